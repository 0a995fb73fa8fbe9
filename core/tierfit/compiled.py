"""How kernels are compiled and cached, and how they reach one another."""

import hashlib
import re
import sys
import threading
from collections.abc import Callable
from functools import cache, wraps
from inspect import ismodule
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core.ccallback import CFunc
from numba.extending import overload, overload_method

from tierfit import runtime
from tierfit.kernel_files import KernelFiles

Function = TypeVar("Function", bound=Callable[..., Any])

# Sums may be reordered, so that they vectorise; NaN and infinity keep their meaning.
_OPTIONS: dict[str, Any] = {
    "fastmath": {"reassoc", "contract", "nsz"},
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
}
_INTERNAL: Any = _OPTIONS | {"no_cpython_wrapper": True}
# The modules that hold compiled code.
_MODULES = {__name__}
_FROM_IMPORT = re.compile(r"^from ([\w.]+) import", re.MULTILINE)
_compiling = threading.RLock()


def non_literal(value: int) -> Any:
    """A constant for kernels. For each plain literal, Numba would compile the callee again."""
    return np.array(value)[()]


def kernel(function: Function) -> Function:
    """Compile, on first use, a function that Python calls. It runs without the GIL."""
    dispatcher: Any = numba.njit(nogil=True, **_OPTIONS)(function)
    dispatcher._cache = _files_of(function)
    return cast(Function, dispatcher)


def helper(function: Function) -> Function:
    """Compile a function that only kernels call."""
    _MODULES.add(function.__module__)
    return cast(Function, numba.njit(**_INTERNAL)(function))


def inlined(function: Function) -> Function:
    """Compile a scalar function into its callers' loops, keeping its order of operations."""
    _MODULES.add(function.__module__)
    options: dict[str, Any] = _INTERNAL | {"fastmath": {"contract"}, "forceinline": True}
    return cast(Function, numba.njit(**options)(function))


def template(function: Function) -> Function:
    """A body that is pasted into kernels, which may fill it in with a function."""
    _MODULES.add(function.__module__)
    return cast(Function, numba.njit(inline="always", **_OPTIONS)(function))


def python_or_compiled(function: Function) -> Function:
    """A sequence of calls to kernels that runs as it stands in Python, or compiled in a kernel.

    Compiled, it saves Python's overhead on small problems. In Python it takes any object with
    the right methods, and passes checkpoints.
    """
    _MODULES.add(function.__module__)
    overload(function, jit_options=_INTERNAL, strict=False)(_always(function))
    return function


def method(function: Function) -> Function:
    """A kernel that is a method of a NamedTuple, in Python and in other kernels alike.

    Its name must be unique among such methods.
    """
    options: Any = {"jit_options": _INTERNAL, "strict": False}
    overload_method(types.BaseNamedTuple, function.__name__, **options)(_always(function))
    return kernel(function)


def _always(function: Function) -> Callable[..., Function]:
    """What an overload asks for: a choice of implementation, with the same parameters."""
    return wraps(function)(lambda *_: function)


def intrinsic(definition: Callable[..., Any]) -> Callable[..., Any]:
    """A function for kernels that is given as machine instructions."""
    return numba.extending.intrinsic(definition)


class Addressed:
    """A function that kernels reach through `call_at`, by its address, and that returns nothing.

    So a caller is compiled once, without a copy of each function that it may be given. Nothing
    checks the types of such a call: it must always pass those that `address` saw first.
    """

    def __init__(self, function: Callable[..., None]) -> None:
        _MODULES.add(function.__module__)
        self.function = function
        self._compiled: Any = None

    def address(self, *arguments: Any) -> int:
        with _compiling:
            if self._compiled is None:
                signature = tuple(map(numba.typeof, arguments)), types.void
                options: Any = {key: _OPTIONS[key] for key in ("fastmath", "error_model")}
                # As `numba.cfunc`, which compiles before it can be given another cache.
                compiled: Any = CFunc(self.function, signature, locals={}, options=options)
                compiled._cache = _files_of(self.function)
                compiled.compile()
                self._compiled = compiled
            return self._compiled.address


@intrinsic
def call_at(_: Any, address: Any, arguments: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        values = [builder.extract_value(given[1], k) for k in range(len(arguments))]
        kind = ir.FunctionType(context.get_value_type(types.void), [v.type for v in values])
        builder.call(builder.inttoptr(given[0], kind.as_pointer()), values)
        return context.get_dummy_value()

    return types.void(types.int64, arguments), generate


# Compiled code is given only short work, between the checkpoints of its caller.
overload(runtime.checkpoint)(lambda: lambda: None)


def _files_of(function: Callable[..., Any]) -> KernelFiles:
    """A kernel holds a copy of its callees, so their sources name its folder."""
    _MODULES.add(function.__module__)
    return KernelFiles(function, folder=_digest(function.__module__))


@cache
def _digest(module: str) -> str:
    """Hash the modules with compiled code that this one imports, directly or not."""
    digest = hashlib.sha256()
    for imported in sorted(_MODULES & _imports_of(module) - {module}):
        digest.update(_source_of(imported).encode())
        digest.update(_digest(imported).encode())
    return digest.hexdigest()[:16]


def _imports_of(module: str) -> set[str]:
    """Return the names of the modules that this one imports, or imports anything from."""
    # A constant is compiled in too, but only the source says where it came from.
    names = set(_FROM_IMPORT.findall(_source_of(module)))
    for value in vars(sys.modules[module]).values():
        names.add(getattr(value, "__name__" if ismodule(value) else "__module__", ""))
    return names


@cache
def _source_of(module: str) -> str:
    return Path(str(sys.modules[module].__file__)).read_text("utf-8")
