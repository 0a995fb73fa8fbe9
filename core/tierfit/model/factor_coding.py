"""A categorical predictor's contrast matrix, as R's function for the same coding gives it.

A contrast matrix C has a row for each of the k categories and a column for each of the k − 1
coefficients. With an intercept, the categories' means are β₀ + Cβ.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pkgutil import resolve_name

import numpy as np

from tierfit.arrays import Bools, Floats
from tierfit.errors import InputError
from tierfit.model.coding_registry import CODINGS, TREATMENT, CodingSetting
from tierfit.wording import counted, listed, quoted

_LARGEST_CONDITION_NUMBER = 1e7

_Rows = tuple[tuple[float, ...], ...]


def treatment_matrix(k: int) -> Floats:
    """Return the indicators of all categories but the first."""
    return np.eye(k, k - 1, -1)


def sum_matrix(k: int) -> Floats:
    """Return the identity matrix above a row of −1."""
    return np.vstack([np.eye(k - 1), np.full(k - 1, -1.0)])


def successive_matrix(k: int) -> Floats:
    """Return a step at each category after the first, centred over the categories."""
    steps = np.tri(k, k - 1, -1)
    return steps - steps.mean(axis=0)


def helmert_matrix(k: int) -> Floats:
    """Return columns that have j at category j + 1, and −1 at each one before it."""
    return np.eye(k, k - 1, -1) * np.arange(1, k) - np.triu(np.ones((k, k - 1)))


def polynomial_matrix(k: int) -> Floats:
    """Return orthonormal polynomials in evenly spaced scores, by Arnoldi's recurrence."""
    scores = np.linspace(-1.0, 1.0, k)
    polynomials = np.full((k, k), k**-0.5)
    for degree in range(1, k):
        lower = polynomials[:, :degree]
        column = scores * lower[:, -1]
        for _ in range(2):  # The second pass takes out the rounding of the first.
            column -= lower @ (lower.T @ column)
        # Each polynomial is exactly even or odd, so an odd one is zero at the middle category.
        column += (-1) ** degree * column[::-1]
        polynomials[:, degree] = column / np.linalg.norm(column)
    return polynomials[:, 1:]


@dataclass(frozen=True)
class CodedFactor:
    """A categorical predictor with its coding.

    label    what the coefficients' names call it, such as `factor(dose)`
    name     what the specification calls it, such as `dose`
    coding   a key of `CODINGS`, or the rows of the user's matrix
    columns  what the coefficients' names hold in brackets
    """

    label: str
    name: str
    categories: tuple[str, ...]
    coding: str | _Rows
    columns: tuple[str, ...]

    @classmethod
    def of(
        cls, label: str, name: str, categories: Sequence[str], setting: CodingSetting
    ) -> "CodedFactor":
        """Return the factor coded as a specification asks. Refuses a matrix that does not suit."""
        labels = tuple(categories)
        coding: str | _Rows
        if isinstance(setting, str):
            coding = setting
            columns = tuple(CODINGS[setting].columns(labels))
        elif isinstance(setting, dict):
            coding = _usable(np.array(list(setting.values())).T, name, labels)
            columns = tuple(setting)
        else:
            coding = _usable(np.array(setting), name, labels)
            columns = tuple(f"contrast {j}" for j in range(1, len(labels)))
        if coding != TREATMENT and (shared := set(columns) & set(labels)):
            raise InputError(
                f"In the coding of {quoted(name)}, the column {quoted(min(shared))} has the name "
                "of a category. Rename one of them."
            )
        return cls(label, name, labels, coding, columns)

    @property
    def has_reference(self) -> bool:
        """Whether its contrasts are the indicators of all categories but the first."""
        return self.coding == TREATMENT

    @cached_property
    def matrix(self) -> Floats:
        """C, of shape (k, k − 1)."""
        if isinstance(self.coding, str):
            return resolve_name(f"{__name__}:{CODINGS[self.coding].matrix}")(len(self.categories))
        return np.array(self.coding)

    @cached_property
    def indicator_keys(self) -> list[str]:
        """The names of the categories' indicators, which are their keys in `Columns.parts`."""
        return [f"{self.label}[{label}]" for label in self.categories]

    @cached_property
    def contrast_keys(self) -> list[str]:
        """The names of the columns of C, likewise."""
        return [f"{self.label}[{column}]" for column in self.columns]

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {key: j for j, key in enumerate([*self.indicator_keys, *self.contrast_keys])}

    def values_of(self, keys: Sequence[str]) -> Floats:
        """Return the value of each indicator or contrast in each category, (k, len(keys))."""
        both = np.hstack([np.eye(len(self.categories)), self.matrix])
        return both[:, [self._positions[key] for key in keys]]

    def rows_by_category(self, parts: dict[str, Floats]) -> list[Bools]:
        """Flag each category's rows, given some of its indicators or contrasts by their keys.

        Categories that these do not tell apart share their rows.
        """
        return [
            np.logical_and.reduce(list(map(np.equal, parts.values(), pattern)))
            for pattern in self.values_of(list(parts))
        ]


def _usable(matrix: Floats, name: str, labels: Sequence[str]) -> _Rows:
    """Return the rows of a user's matrix, having refused it unless it spans the categories."""
    k = len(labels)
    if matrix.shape != (k, k - 1):
        raise InputError(
            f"{quoted(name)} has {k} categories in the rows used ({listed(labels)}), so the matrix "
            f"of its coding needs {k} rows and {counted(k - 1, 'column')}, not "
            f"{matrix.shape[0]} and {matrix.shape[1]}."
        )
    with_intercept = np.column_stack([np.ones(k), matrix])
    sizes = np.abs(with_intercept).max(axis=0)
    if not sizes.all() or np.linalg.cond(with_intercept / sizes) > _LARGEST_CONDITION_NUMBER:
        raise InputError(
            f"In the coding of {quoted(name)}, a column is constant or follows from the others, so "
            "the coefficients could not tell all the categories apart."
        )
    return tuple(map(tuple, matrix.tolist()))
