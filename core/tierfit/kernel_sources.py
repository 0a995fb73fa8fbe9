"""What a kernel's machine code was made from, so that the cache notices when any of it changes.

Numba copies into a kernel the functions that it calls and the values of the constants that it
names. It also copies the methods of the tuples that it is given, whose module it need not import.
"""

import inspect
import sys
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from pathlib import Path
from types import CodeType
from typing import Any

import numpy as np
from numba import types

from tierfit.kernel_cache import short_hash

# The compiled functions of each module that has any.
_FUNCTIONS: defaultdict[str, list[Callable[..., Any]]] = defaultdict(list)
# Its options decide how every function is compiled.
_DECORATORS = "tierfit.compiled"


def register(function: Callable[..., Any]) -> None:
    """Note that a function is compiled. Its file is read now, before anyone can edit it."""
    _FUNCTIONS[function.__module__].append(function)
    source_of(function.__module__)


@cache
def source_of(module: str) -> bytes:
    """Return the contents of an imported module's file."""
    return Path(inspect.getfile(sys.modules[module])).read_bytes()


def dependencies_hash(module: str, argument_types: Iterable[types.Type]) -> str:
    """Return a hash of all that goes into a kernel of this module, except the module's source."""
    classes = list(_tuple_classes(argument_types))
    modules: set[str] = set()
    constants = {_as_text(tuple_class) for tuple_class in classes}
    waiting = {module, *(tuple_class.__module__ for tuple_class in classes)}
    while waiting := (waiting & _FUNCTIONS.keys()) - modules:
        current = waiting.pop()
        modules.add(current)
        named_modules, named_constants = _named_by(current)
        waiting |= named_modules
        constants |= named_constants
    sources = [_source_hash(name) for name in sorted(modules - {module} | {_DECORATORS})]
    return short_hash(sources, sorted(constants))


@cache
def _source_hash(module: str) -> str:
    return short_hash(source_of(module))


def _tuple_classes(argument_types: Iterable[types.Type]) -> Iterator[type]:
    """Yield the class of each NamedTuple among these types, however deep it lies."""
    for argument_type in argument_types:
        if isinstance(argument_type, types.BaseNamedTuple):
            yield argument_type.instance_class  # type: ignore[attr-defined]
        if isinstance(argument_type, types.BaseTuple):
            yield from _tuple_classes(argument_type)  # type: ignore[arg-type]


@cache
def _named_by(module: str) -> tuple[set[str], set[str]]:
    """Return the modules of what this one's compiled functions name, and their constants."""
    modules, constants = set(), set()
    for function in _FUNCTIONS[module]:
        for name, value in _globals_of(function):
            modules.add(getattr(value, "__module__", ""))
            if text := _as_text(value):
                constants.add(f"{module}.{name} = {text}")
    return modules, constants


def _globals_of(function: Callable[..., Any]) -> Iterator[tuple[str, Any]]:
    """Yield the name and value of what a function takes from its module, or through another."""
    yield function.__qualname__, function.__defaults__
    names = set(_names_in(function.__code__))
    namespaces = [function.__globals__]
    for namespace in namespaces:
        for name in names & namespace.keys():
            value = namespace[name]
            if not inspect.ismodule(value):
                yield name, value
            elif not any(vars(value) is known for known in namespaces):
                namespaces.append(vars(value))


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for inner in filter(inspect.iscode, code.co_consts):
        yield from _names_in(inner)


def _as_text(value: Any) -> str:
    """Return the text of a value that Numba treats as a constant, and "" for any other."""
    if isinstance(value, np.ndarray | np.generic):
        return repr((value.dtype, value.shape, value.tobytes()))
    if isinstance(value, tuple):
        return repr([_as_text(item) for item in value])
    if isinstance(value, type) and issubclass(value, tuple):
        return repr((value.__name__, getattr(value, "_fields", ())))
    if isinstance(value, int | float | complex | str | bytes):
        return repr(value)
    return ""
