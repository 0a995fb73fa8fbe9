"""The one pass over a linear model's rows, which leaves their cross-products by group."""

import numpy as np

from tierfit.algebra.columns import Reading, on_a_line, read_rows
from tierfit.algebra.products import fill_cross_products
from tierfit.algebra.system import System
from tierfit.compiled import kernel
from tierfit.estimation.basis import chunk_size
from tierfit.estimation.scaled_rows import ScaledRows
from tierfit.estimation.top_sums import Share
from tierfit.runtime import checkpoint, may_fuse

# Narrow chunks go by without Python, for which threads take turns. Wide ones need checkpoints.
_COLUMNS_AT_ONCE = 512
_NO_SHARE = Share(np.empty((0, 0, 0)), np.empty(0, np.uint32), 0, 0)


def read_block(
    rows: ScaledRows, run: range, system: System | None, share: Share | None = None
) -> None:
    """Read a block's run of the sorted rows into its system, and into its share of `TopSums`."""
    is_fused = system is not None and system.is_compilable and may_fuse()
    take = _take_compiled if is_fused else _take
    size = chunk_size(2 * rows.n_read)
    step = size * max(_COLUMNS_AT_ONCE // rows.n_read, 1)
    for start in range(run.start, run.stop, step):
        checkpoint()
        stop = min(start + step, run.stop)
        take(rows.reading, system, share or _NO_SHARE, run.start, start, stop, size)


def _take(
    reading: Reading,
    system: System | None,
    share: Share,
    first: int,
    start: int,
    stop: int,
    size: int,
) -> None:
    """Read the rows from `start` to `stop`, `size` at a time, of a block that begins at `first`."""
    rows = on_a_line(reading.transform.shape[1], min(size, stop - start))
    for begin in range(start, stop, size):
        if stop - begin < rows.shape[1]:
            rows = on_a_line(len(rows), stop - begin)
        read_rows(reading, begin, rows)
        if system is not None:
            system.set_rows(begin - first, rows)
        if share.values.size:
            p = share.values.shape[1] - 1
            extra = rows[len(rows) - share.width :]
            fill_cross_products(extra, p, share.bounds, begin - first, share.first, share.values)


_take_compiled = kernel(_take)
