"""One piece of work at a time on each fit. Importing this loads no numerical library."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from threading import Lock, RLock
from typing import TYPE_CHECKING
from weakref import WeakValueDictionary

from tierfit.runtime import serial_blas

if TYPE_CHECKING:
    from tierfit.inference.fitted import Fitted

# By the id of a fit's estimates. A lock lasts only while it is used, so a fit holds none and can
# be copied.
_locks: WeakValueDictionary[int, RLock] = WeakValueDictionary()
_locks_guard = Lock()


@contextmanager
def working_on(fits: Sequence["Fitted"]) -> Iterator[None]:
    """Sole use of the fits, whose likelihoods evaluate into buffers, and repeatable arithmetic."""
    import numpy as np

    fits = [each for fit in fits for each in fit.imputations or [fit]]
    with _locks_guard:
        # Always taken in one order, so that two comparisons cannot wait for each other.
        keys = sorted({id(fit.estimates) for fit in fits})
        locks = [_locks.setdefault(key, RLock()) for key in keys]
    with ExitStack() as stack:
        for lock in locks:
            stack.enter_context(lock)
        with serial_blas, np.errstate(all="ignore"):
            for fit in fits:
                # A search for the groups' modes starts from the last one, and finite differences
                # magnify its tolerance. So every analysis starts from the modes at the optimum.
                if not fit.design.family.is_linear:
                    fit.estimates.likelihood.evaluate(fit.estimates.optimum.point.x)
            yield
