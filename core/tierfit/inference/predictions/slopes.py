"""Simple slopes on the link scale, and the Johnson–Neyman regions where they are significant."""

from collections.abc import Callable
from functools import partial
from itertools import pairwise, permutations
from typing import Literal

import numpy as np

from tierfit.arrays import Floats
from tierfit.errors import InputError
from tierfit.inference.fitted import Fitted
from tierfit.inference.predictions.changes import Change, changes_of
from tierfit.inference.predictions.curves import is_continuous
from tierfit.inference.predictions.figures import figure_notes, figures_of, ratios_of
from tierfit.inference.predictions.grid import (
    Grid,
    Settings,
    check_names,
    read_choices,
    usual_values,
)
from tierfit.inference.predictions.surface import Estimated, Surface, critical_values
from tierfit.model.derived.recoding import Coding, Inputs, input_names
from tierfit.runtime import serial_blas
from tierfit.schemas.predictions import (
    Effect,
    JohnsonNeyman,
    Region,
    SimpleSlopesRequest,
    SimpleSlopesResult,
)

_POINTS = 257
_REFINEMENTS = 3
_VERDICTS: dict[int, Literal["negative", "not significant", "positive"]] = {
    -1: "negative",
    0: "not significant",
    1: "positive",
}


def simple_slopes(fitted: Fitted, request: SimpleSlopesRequest) -> SimpleSlopesResult:
    """Return each predictor's slope at chosen values of its moderators.

    A continuous moderator also gets its Johnson–Neyman regions.
    """
    with serial_blas, np.errstate(all="ignore"):
        surface = Surface(fitted, "link", "typical")
        coding = surface.coding
        grid = Grid(surface.coding)
        choices = read_choices(coding, request.at)
        pairs = _pairs(coding, request)
        slopes = []
        ratios = []
        divisions = []
        for predictor, moderator in pairs:
            others = {name: values for name, values in choices.items() if name != moderator}
            values = choices.get(moderator, usual_values(coding, moderator))
            settings = Settings.crossing(others | {moderator: values})
            for change in changes_of(coding, predictor):
                labels = [{"term": change.term, "at": at} for at in settings.describe(coding)]
                estimated = _slope(surface, grid, change, settings)
                figures = figures_of(
                    surface, estimated, labels, request.confidence, kind="difference"
                )
                slopes += [Effect(**figure) for figure in figures]
                figures_as_ratios = ratios_of(surface, estimated, labels, request.confidence)
                ratios += [Effect(**figure) for figure in figures_as_ratios]
                if is_continuous(coding, moderator):
                    divisions += _divide(
                        surface, grid, change, moderator, others, request.confidence
                    )
    return SimpleSlopesResult(
        confidence=request.confidence,
        scale="link",
        **grid.describe([*choices, *set.intersection(*map(set, pairs))]),
        outcome=surface.outcome.scale,
        slopes=slopes,
        ratios=ratios,
        johnson_neyman=divisions,
        notes=figure_notes(surface, slopes),
    )


def _pairs(coding: Coding, request: SimpleSlopesRequest) -> list[tuple[str, str]]:
    predictor = request.predictor
    moderator = request.moderator
    check_names(coding, [name for name in (predictor, moderator) if name is not None])
    if predictor and moderator:
        return [(predictor, moderator)]
    terms = (input_names(*term) for term in coding.formula.fixed.terms)
    interacting = dict.fromkeys(pair for names in terms for pair in permutations(names, 2))
    pairs = [(a, b) for a, b in interacting if predictor in (None, a) and moderator in (None, b)]
    if not pairs:
        whose = f" with '{predictor or moderator}'" if predictor or moderator else ""
        raise InputError(f"The model has no interaction{whose}, so there are no simple slopes.")
    return pairs


def _slope(surface: Surface, grid: Grid, change: Change, settings: Settings) -> Estimated:
    inputs = {change.name: np.full(settings.size, grid.base[change.name]), **settings.inputs}
    return change.effect(surface, grid.code, Settings(inputs, settings.size))


def _divide(
    surface: Surface, grid: Grid, change: Change, moderator: str, others: Inputs, confidence: float
) -> list[JohnsonNeyman]:
    settings = Settings.crossing(others)
    observed = surface.coding.inputs[moderator]
    weights = surface.fitted.design.population

    def verdicts(row: int, category: int, points: Floats) -> Floats:
        """The slope's sign where it is significant and 0 elsewhere, each with its own df."""
        inputs = {name: np.full(points.size, v[row]) for name, v in settings.inputs.items()}
        slope = _slope(surface, grid, change, Settings(inputs | {moderator: points}, points.size))
        values = slope.values[:, category]
        gradient = slope.gradient[:, category]
        margins = critical_values(surface.df(gradient), confidence)
        margins *= np.sqrt(surface.variances(gradient))
        return np.sign(values) * np.heaviside(np.abs(values) - margins, 0.0)

    return [
        JohnsonNeyman(
            term=change.term,
            moderator=moderator,
            at=at,
            category=category,
            regions=_regions(partial(verdicts, row, index), observed, weights),
        )
        for row, at in enumerate(settings.describe(surface.coding))
        for index, category in enumerate(surface.categories)
    ]


def _regions(
    verdicts: Callable[[Floats], Floats], observed: Floats, weights: Floats | None
) -> list[Region]:
    """Return the stretches of the moderator's range in which the test has one verdict.

    They are found by a search, since the df vary and the moderator may enter in any form. There are
    none without a test.
    """
    points = np.linspace(observed.min(), observed.max(), _POINTS)
    signs = verdicts(points)
    if np.isnan(signs).any():
        return []
    for _ in range(_REFINEMENTS):
        turns = np.diff(signs).nonzero()[0]
        if finer := [np.linspace(points[k], points[k + 1], _POINTS)[1:-1] for k in turns]:
            more = np.concatenate(finer)
            points, order = np.unique(np.append(points, more), return_index=True)
            signs = np.append(signs, np.nan_to_num(verdicts(more)))[order]
    turns = np.diff(signs).nonzero()[0]
    edges = np.concatenate([points[:1], (points[turns] + points[turns + 1]) / 2, points[-1:]])
    counts = np.histogram(observed, edges, weights=weights)[0]
    shares = counts / counts.sum()
    regions = []
    for (lower, upper), sign, share in zip(
        pairwise(edges), signs[[*turns, -1]], shares, strict=True
    ):
        effect = _VERDICTS[int(sign)]
        regions.append(Region(lower=lower, upper=upper, effect=effect, share_of_rows=share))
    return regions
