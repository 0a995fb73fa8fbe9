"""How kernels are compiled and cached."""

import hashlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core.dispatcher import Dispatcher

from tierfit.kernel_cache import cache_directory

Function = TypeVar("Function", bound=Callable[..., Any])

# Sums may be reordered, so that they vectorise; NaN and infinity keep their meaning.
_OPTIONS: dict[str, Any] = {
    "fastmath": {"reassoc", "contract", "nsz"},
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
}
_INTERNAL = _OPTIONS | {"no_cpython_wrapper": True}


def kernel(function: Function) -> Function:
    """Compile, on first use, a function that Python calls. It runs without the GIL."""
    # Numba notices a change only in the kernel's own file, so its callees name the folder.
    key = _digest(tuple(sorted(_callee_files(function))))
    config: Any = numba.config
    usual = config.CACHE_DIR
    config.CACHE_DIR = str(cache_directory() / key)
    try:
        return cast(Function, numba.njit(cache=True, nogil=True, **_OPTIONS)(function))
    finally:
        config.CACHE_DIR = usual


def helper(function: Function) -> Function:
    """Compile a function that only kernels call."""
    return cast(Function, numba.njit(**_INTERNAL)(function))


def inlined(function: Function) -> Function:
    """Compile a scalar function into its callers' loops, keeping its order of operations."""
    options: dict[str, Any] = _INTERNAL | {"fastmath": {"contract"}, "forceinline": True}
    return cast(Function, numba.njit(**options)(function))


def template(function: Function) -> Function:
    """A body that kernels fill in with a function: one passed at run time cannot be cached."""
    return cast(Function, numba.njit(inline="always", **_OPTIONS)(function))


def intrinsic(definition: Callable[..., Any]) -> Callable[..., Any]:
    """A function for kernels that is given as machine instructions."""
    return numba.extending.intrinsic(definition)


def _callee_files(function: Callable[..., Any]) -> set[str]:
    """The files of the compiled functions that this function's module imports by name."""
    files = {__file__}
    for value in function.__globals__.values():
        if isinstance(value, Dispatcher) and value.py_func.__module__ != function.__module__:
            files |= {value.py_func.__code__.co_filename} | _callee_files(value.py_func)
    return files


@cache
def _digest(files: tuple[str, ...]) -> str:
    return hashlib.sha256(b"".join(Path(file).read_bytes() for file in files)).hexdigest()[:16]
