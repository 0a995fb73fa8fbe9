"""Loads and saves compiled kernels, in place of Numba's own cache.

Numba keeps an index beside each kernel's files and trusts both, so a damaged one ends every fit.
Here each signature has one file, which is either whole and current, or compiled again.
"""

import hashlib
import inspect
import pickle
from collections.abc import Callable
from typing import Any

from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.serialize import dumps
from numba.core.sigutils import normalize_signature

from tierfit.kernel_cache import read_entry, short_hash, toolchain, write_entry
from tierfit.kernel_sources import dependencies_hash, source_of


class KernelFiles(NullCache):
    """The compiled forms of one function, one for each set of argument types.

    A file begins with a hash of the function's own module. Its folder is named after everything
    else that went into it.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        if function.__closure__:
            raise TypeError(f"{function} is a closure, whose values the cache would not notice.")
        self._function = function
        self._path = inspect.getfile(function)
        self._source = hashlib.sha256(source_of(function.__module__)).digest()

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        target_context.refresh()
        content = read_entry(self._name(sig, target_context.codegen()))
        # The source comes first, because an older one's types may no longer exist.
        if content is None or not content.startswith(self._source):
            return None
        try:
            signature, reduced = pickle.loads(content.removeprefix(self._source))
        except (ImportError, AttributeError):  # an argument's class has moved since it was kept
            return None
        # The file's name has only the names of types, which two classes may share.
        return CompileResult._rebuild(target_context, *reduced) if signature == sig else None

    def save_overload(self, sig: Any, cres: Any) -> None:
        if not cres.library.has_dynamic_globals:  # addresses that hold only in this process
            write_entry(self._name(sig, cres.codegen), self._source + dumps((sig, cres._reduce())))

    def _name(self, signature: Any, codegen: Any) -> str:
        function = self._function
        target = toolchain(), codegen.magic_tuple()
        key = short_hash(self._path, function.__qualname__, str(signature), target)
        argument_types, _ = normalize_signature(signature)
        folder = dependencies_hash(function.__module__, argument_types)
        return f"{folder}/{function.__name__}-{key}"
