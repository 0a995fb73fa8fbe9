"""Which combinations of the fixed columns the fitted rows can tell anything about."""

import numpy as np

from tierfit.arrays import Bools, Floats
from tierfit.estimation.basis import chunks, find_basis
from tierfit.inference.fitted import Fitted
from tierfit.model.columns.labels import some_of
from tierfit.model.design_columns import Columns
from tierfit.result import Note


def dense(columns: Columns, rows: range) -> Floats:
    """Return some rows of the columns as an array of shape (n_columns, len(rows))."""
    run = slice(rows.start, rows.stop)
    return np.array(
        [np.ones(len(rows)) if column is None else column[run] for column in columns.values]
    )


class Estimability:
    """Checks whether a combination x′β is estimable.

    It is if its aliased entries follow from the others as they do in the fitted rows, and if it has
    no weight on a coefficient that separation leaves infinite.
    """

    def __init__(self, fitted: Fitted) -> None:
        design = fitted.design
        estimates = fitted.estimates
        self._names = design.fixed.names
        self._kept = list(estimates.kept)
        self._aliased = sorted(set(range(len(self._names))) - set(self._kept))
        extra = estimates.coefficients.size - len(self._kept)
        if design.family.has_thresholds:
            owners = self._kept[:1] * extra + self._kept
        else:
            owners = self._kept * (1 + extra // len(self._kept))
        self._separated = sorted({owners[index] for index in estimates.unbounded})
        self._blamed: set[int] = set()
        if not self._aliased:
            return
        basis = find_basis(design.fixed.only(self._kept).values, design.n_obs)
        sums = np.zeros((len(basis.kept), len(basis.kept) + len(self._aliased)))
        for rows in chunks(range(design.n_obs), len(self._names)):
            x = dense(design.fixed, rows)
            scaled = basis.transform.T @ (x[self._kept] - basis.centres[:, None])
            sums += scaled @ np.concatenate([scaled, x[self._aliased]]).T
        self._relation = (basis.to_original() @ np.linalg.solve(*np.hsplit(sums, [len(sums)]))).T
        aliased = design.fixed.only(self._aliased).values
        self._spread = np.array([[1.0 if c is None else c.std()] for c in aliased])

    def check(self, x: Floats, less: Floats | None = None, reach: float = 1.0) -> Bools:
        """Return whether each column of x, or of x − `less`, is estimable, with shape (n,).

        x has shape (n_fixed_columns, n). A difference is about `reach` standard deviations large.
        """
        change = x if less is None else x - less
        is_finite = self._blame(self._separated, change[self._separated] != 0)
        return is_finite & self.check_aliases(x, less, reach)

    def check_aliases(self, x: Floats, less: Floats | None = None, reach: float = 1.0) -> Bools:
        """As `check`, but without regard to separation."""
        if not self._aliased:
            return np.ones(x.shape[1], np.bool_)
        change = x if less is None else x - less
        gap = change[self._aliased] - self._relation @ change[self._kept]
        rounding = 1e-12 * (np.abs(self._relation) @ np.abs(x[self._kept]))
        return self._blame(self._aliased, np.abs(gap) > 1e-6 * reach * self._spread + rounding)

    def _blame(self, suspects: list[int], faults: Bools) -> Bools:
        """Remember the suspects (rows) with a fault, and return which combinations have none."""
        self._blamed |= {suspects[k] for k in np.flatnonzero(faults.any(axis=1))}
        return np.asarray(~faults.any(axis=0))

    def notes(self, what: str) -> list[Note]:
        """Return a note on the terms for which `check` has failed so far, if it has."""
        if not self._blamed:
            return []
        terms = some_of(self._names[column] for column in sorted(self._blamed))
        message = (
            f"{what} cannot be estimated, and are left empty. They need {terms}, for which the "
            "fitted rows give no finite estimate (an empty cell, collinearity or separation)."
        )
        return [Note(code="not_estimable", message=message)]
