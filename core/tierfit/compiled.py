"""How functions are compiled with Numba, and how compiled functions reach one another.

    decorator           called from Python     called from a kernel
    kernel              runs compiled          runs compiled
    method              the same, for a method of a NamedTuple
    python_or_compiled  runs as it stands      is compiled with that kernel
    inlined             cannot be              becomes part of that kernel's loop
    template            cannot be              is pasted into it, and may take a function
    Addressed           cannot be              is compiled apart, and reached through `call_at`
    AddressedKernel     runs compiled          is compiled apart, and reached through `value_at`

Compiled code does not check its indices: callers build every operand from one layout. A loop whose
bounds come from an array converts them to `np.uint64`. Numba would otherwise test each index for
being negative, and the loop would not vectorise.
"""

import threading
from collections.abc import Callable, Iterable
from functools import wraps
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba import types
from numba.extending import intrinsic, overload, overload_method

from tierfit import runtime
from tierfit.arrays import Ints
from tierfit.kernel_cache import short_hash
from tierfit.kernel_files import KernelFiles
from tierfit.kernel_sources import register

Function = TypeVar("Function", bound=Callable[..., Any])

# Sums may be reordered, so that they vectorise. NaN and infinity keep their meaning.
_OPTIONS: dict[str, Any] = {
    "fastmath": {"reassoc", "contract", "nsz"},
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
}
# Without the code that converts Python's objects, for functions that Python never calls.
_INTERNAL: Any = _OPTIONS | {"no_cpython_wrapper": True}


def kernel(function: Function) -> Function:
    """Compile a function on its first use, and keep it in the cache. It runs without the GIL."""
    return cast(Function, _cached(function, _OPTIONS | {"nogil": True}))


def method(function: Function) -> Function:
    """Make a kernel of a NamedTuple's method. Its name must be unique among such methods."""
    options: Any = {"jit_options": _INTERNAL, "strict": False}
    overload_method(types.BaseNamedTuple, function.__name__, **options)(_always(function))
    return kernel(function)


def python_or_compiled(function: Function) -> Function:
    """Let kernels call a function, and leave it as it is for Python.

    So a sequence of calls to kernels is written once. Compiled, it saves Python's overhead on small
    problems. In Python it takes any object with the right methods, and passes checkpoints.
    """
    register(function)
    overload(function, jit_options=_INTERNAL, strict=False)(_always(function))
    return function


def inlined(function: Function) -> Function:
    """Compile a scalar function into its callers' loops, keeping its order of operations."""
    register(function)
    options: dict[str, Any] = _INTERNAL | {"fastmath": {"contract"}, "forceinline": True}
    return cast(Function, numba.njit(**options)(function))


def template(function: Function) -> Function:
    """Paste a function's body into its callers, which may then pass it a function, such as a link.

    Numba cannot cache a kernel that passes a function in any other way.
    """
    register(function)
    return cast(Function, numba.njit(inline="always", **_OPTIONS)(function))


def _cached(function: Callable[..., Any], options: Any) -> Any:
    register(function)
    dispatcher: Any = numba.njit(**options)(function)
    dispatcher._cache = KernelFiles(function)
    return dispatcher


def _always(function: Function) -> Callable[..., Function]:
    """Return what an overload asks for: a choice of implementation, with the same parameters."""
    return wraps(function)(lambda *_: function)


# Compiled code is given only short work, between the checkpoints of its caller.
overload(runtime.checkpoint)(lambda: lambda: None)


class Addressed:
    """A function that returns nothing, and that kernels reach through `call_at` by its address.

    So the likelihood is compiled once, and not again for each family and link.
    """

    _options = _INTERNAL
    _result_type: types.Type = types.none

    def __init__(self, function: Callable[..., Any]) -> None:
        self._name = function.__qualname__
        self._dispatcher = _cached(function, self._options)
        self._lock = threading.Lock()
        # What the address points to: where the code begins, and the `_fingerprint` of its types.
        self._entry: Ints = np.zeros(2, np.int64)
        self._address = 0

    def address(self, *examples: Any) -> int:
        """Return the address to call. The first examples given fix the arguments' types."""
        with self._lock:
            if not self._address:
                argument_types = tuple(map(numba.typeof, examples))
                self._dispatcher.compile(argument_types)
                compiled = self._dispatcher.overloads[argument_types]
                if compiled.signature.return_type != self._result_type:
                    raise TypeError(f"{self._name} returns a value that its caller would lose.")
                start = compiled.library.get_pointer_to_function(compiled.fndesc.llvm_func_name)
                self._entry[:] = start, _fingerprint([*argument_types, self._result_type])
                self._address = self._entry.ctypes.data
            return self._address


class AddressedKernel(Addressed):
    """A function that returns a float. Python calls its `kernel`, and kernels use `value_at`."""

    _options = _OPTIONS | {"nogil": True}
    _result_type = types.float64

    @property
    def kernel(self) -> Callable[..., float]:
        """The compiled function, for Python."""
        return self._dispatcher


def _call_at(_: Any, address: Any, arguments: Any) -> Any:
    """In a kernel, call an `Addressed` function with a tuple of arguments."""
    return _call(arguments, types.none)


def _value_at(_: Any, address: Any, arguments: Any) -> Any:
    """In a kernel, return the value of an `AddressedKernel` for a tuple of arguments."""
    return _call(arguments, types.float64)


def _call(arguments: Any, result_type: types.Type) -> Any:
    """Return the signature and the code generator of a call by address.

    It raises TypeError unless the function was compiled for these types, and passes on whatever
    that raises.
    """
    argument_types = [types.unliteral(argument) for argument in arguments]
    complaint = f"The function at this address was not compiled for {argument_types}."

    def generate(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        convention = context.call_conv
        integer = context.get_value_type(types.int64)
        entry = builder.inttoptr(given[0], integer.as_pointer())
        fingerprint = builder.load(builder.gep(entry, [integer(1)]))
        expected = integer(_fingerprint([*argument_types, result_type]))
        differs = builder.icmp_signed("!=", fingerprint, expected)
        with builder.if_then(differs, likely=False):
            convention.return_user_exc(builder, TypeError, (complaint,))

        function_type = convention.get_function_type(result_type, argument_types)
        function = builder.inttoptr(builder.load(entry), function_type.as_pointer())
        borrowed = _borrowed(context, builder, arguments, given[1])
        values = [builder.extract_value(borrowed, k) for k in range(len(argument_types))]
        status, result = convention.call_function(
            builder, function, result_type, argument_types, values
        )
        with builder.if_then(status.is_error, likely=False):
            convention.return_status_propagate(builder, status)
        return result

    return result_type(types.int64, arguments), generate


call_at = cast(Callable[[int, tuple[Any, ...]], None], intrinsic(_call_at))
value_at = cast(Callable[[int, tuple[Any, ...]], float], intrinsic(_value_at))


def _borrowed(context: Any, builder: Any, value_type: types.Type, value: Any) -> Any:
    """Return the value with arrays that have no owner, so that their references are not counted.

    Counting takes an atomic instruction for each array in a tuple, whenever a kernel passes that
    on. It is needless here: the caller holds the arrays, and the function cannot return one.
    """
    if isinstance(value_type, types.Array):
        array = context.make_array(value_type)(context, builder, value)
        array.meminfo = array.meminfo.type(None)
        return array._getvalue()
    if isinstance(value_type, types.BaseTuple):
        for k, member_type in enumerate(cast(Iterable[types.Type], value_type)):
            member = _borrowed(context, builder, member_type, builder.extract_value(value, k))
            value = builder.insert_value(value, member, k)
    return value


def _fingerprint(argument_types: Iterable[types.Type]) -> int:
    """Return a hash of the types that fits a signed 64-bit integer."""
    return int(short_hash([str(argument) for argument in argument_types]), 16) >> 1
