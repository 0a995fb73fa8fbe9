"""What lists and headings call a study."""

from functools import cache
from typing import Any

from tierfit.model.design import INTERCEPT
from tierfit.report.study_wording import size_in_words
from tierfit.schemas.conditions import generator_at, grid_conditions
from tierfit.schemas.generators import FittedGenerator, FormulaGenerator
from tierfit.schemas.studies import StudyRequest
from tierfit.simulation.studies.presets import PRESETS, preset
from tierfit.wording import counted, listed

PAPERS = {
    "kamali": "Kamali (1992)",
    "bassiri": "Bassiri (1988)",
    "wang": "Wang, Song and Wang (2017)",
}
_SOURCES = {
    "bassiri": "Bassiri's model",
    "fitted": "Studies like a fitted model",
    "subsample": "Subsamples of groups",
}


def study_title(request: StudyRequest) -> str:
    """Return the paper that a study repeats, or else its formula or the source of its data."""
    generator = request.generator
    for name in PRESETS:
        if _design(request) == _preset_design(name):
            return f"{PAPERS[name]}, repeated"
    return generator.formula if generator.kind == "formula" else _SOURCES[generator.kind]


def study_gist(request: StudyRequest) -> str:
    """Return a line that tells a study from others with its title: its first design and effects."""
    condition, *others = grid_conditions(request)
    generator = generator_at(request, condition)
    parts = ["A search for the cheapest design" if request.search else size_in_words(generator)]
    if others:
        parts[0] += f", and {counted(len(others), 'more condition')}"
    if isinstance(generator, FormulaGenerator | FittedGenerator):
        effects = generator.coefficients.items()
        parts.append(
            listed([f"{term} = {true:.3g}" for term, true in effects if term != INTERCEPT])
        )
    return "; ".join(part for part in parts if part)


def _design(request: StudyRequest) -> dict[str, Any]:
    return request.model_dump(exclude={"replicates", "seed"})


@cache
def _preset_design(name: str) -> dict[str, Any]:
    return _design(preset(name))
