"""The codings that a specification can give a categorical predictor. This file needs no NumPy."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Annotated, Any, Literal, NamedTuple

from pydantic import BeforeValidator

from tierfit.wording import quoted

TREATMENT = "treatment"
_DEGREES = ("linear", "quadratic", "cubic")
_LARGEST_ENTRY = 1e9


class NamedCoding(NamedTuple):
    """A coding that is asked for by name.

    title    what reports call it, before the word "contrasts"
    meaning  what its coefficients are
    matrix   the function of `factor_coding` that gives the contrast matrix for k categories
    columns  gives what the coefficients' names hold in brackets, from the categories' labels
    words    gives each coefficient in words, with what it is compared with, from the same
    in_r     the R function that gives the same matrix
    """

    title: str
    meaning: str
    matrix: str
    columns: Callable[[Sequence[str]], Sequence[str]]
    words: Callable[[Sequence[str]], Sequence[tuple[str, str | None]]]
    in_r: str


def _degrees(labels: Sequence[str]) -> list[str]:
    higher = (f"degree {degree}" for degree in range(len(_DEGREES) + 1, len(labels)))
    return [*_DEGREES[: len(labels) - 1], *higher]


CODINGS = {
    TREATMENT: NamedCoding(
        "treatment",
        "each category against the first",
        "treatment_matrix",
        lambda labels: labels[1:],
        lambda labels: [(label, labels[0]) for label in labels[1:]],
        "contr.treatment",
    ),
    "sum": NamedCoding(
        "sum",
        "each category but the last against the mean of all",
        "sum_matrix",
        lambda labels: [f"{label} vs mean" for label in labels[:-1]],
        lambda labels: [(label, "mean of categories") for label in labels[:-1]],
        "contr.sum",
    ),
    "successive": NamedCoding(
        "successive-difference",
        "each category against the one before it",
        "successive_matrix",
        lambda labels: [f"{labels[k]} vs {labels[k - 1]}" for k in range(1, len(labels))],
        lambda labels: list(zip(labels[1:], labels, strict=False)),
        "MASS::contr.sdif",
    ),
    "helmert": NamedCoding(
        "Helmert",
        "the j-th category against the mean of those before it, divided by j",
        "helmert_matrix",
        lambda labels: [f"helmert {label}" for label in labels[1:]],
        lambda labels: [(label, "earlier categories, Helmert") for label in labels[1:]],
        "contr.helmert",
    ),
    "polynomial": NamedCoding(
        "polynomial",
        "orthonormal trends over evenly spaced categories",
        "polynomial_matrix",
        _degrees,
        lambda labels: [(f"{degree} trend", None) for degree in _degrees(labels)],
        "contr.poly",
    ),
}

if TYPE_CHECKING:
    CodingName = str
else:
    CodingName = Literal[tuple(CODINGS)]


def _checked(setting: Any) -> Any:
    """Return a coding with any matrix as plain lists, or say in one sentence what is wrong."""
    if isinstance(setting, list) and len(setting) == 1 and isinstance(setting[0], str):
        setting = setting[0]  # as jsonlite writes a name
    if isinstance(setting, str):
        if setting not in CODINGS:
            raise ValueError(
                f"{quoted(setting)} is not a coding. Choose from {', '.join(CODINGS)}, "
                "or give a matrix."
            )
        return setting
    names = list(setting.keys()) if hasattr(setting, "keys") else None
    try:
        given = list(setting) if names is None else [setting[name] for name in names]
        lines = [list(map(float, line)) for line in given if not isinstance(line, str)]
        is_matrix = len(lines) == len(given) and len(set(map(len, lines))) == 1
    except (TypeError, ValueError, OverflowError):
        is_matrix = False
    if not (is_matrix and all(abs(value) <= _LARGEST_ENTRY for line in lines for value in line)):
        raise ValueError(
            "A coding's matrix needs a row of numbers for each category, as in [[-0.5], [0.5]], or "
            'named columns, as in {"drug": [-0.5, 0.5]}. They must be equally long, and no number '
            f"may be beyond ±{_LARGEST_ENTRY:,.0f}."
        )
    return lines if names is None else dict(zip(map(str, names), lines, strict=True))


# As a specification gives it: a name, the rows of a matrix, or a matrix's columns by their names.
CodingSetting = Annotated[
    CodingName | list[list[float]] | dict[str, list[float]], BeforeValidator(_checked)
]
