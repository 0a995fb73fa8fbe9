"""Marginal means and their contrasts."""

from itertools import combinations
from typing import Any

import numpy as np

from tierfit.errors import InputError
from tierfit.inference.fitted import Fitted
from tierfit.inference.linear_tests import adjust
from tierfit.inference.predictions.curves import is_continuous
from tierfit.inference.predictions.figures import as_column, figure_notes, figures_of, ratios_of
from tierfit.inference.predictions.grid import (
    Grid,
    Settings,
    check_names,
    fixed_inputs,
    read_choices,
    usual_values,
)
from tierfit.inference.predictions.surface import Estimated, Surface
from tierfit.model.columns.labels import label_of
from tierfit.runtime import serial_blas
from tierfit.schemas.predictions import (
    Contrast,
    MarginalMean,
    MarginalMeansRequest,
    MarginalMeansResult,
)

MAX_CONTRASTS = 20_000

Labels = list[dict[str, Any]]
Pairs = list[tuple[int, int]]


def marginal_means(fitted: Fitted, request: MarginalMeansRequest) -> MarginalMeansResult:
    """Return the estimated marginal means of each factor's categories, and their contrasts."""
    with serial_blas, np.errstate(all="ignore"):
        surface = Surface(fitted, request.scale, request.groups)
        coding = surface.coding
        grid = Grid(surface.coding)
        check_names(coding, request.factors + request.by)
        if shared := set(request.factors) & set(request.by):
            raise InputError(f"'{min(shared)}' cannot be in both `factors` and `by`.")
        choices = {name: usual_values(coding, name) for name in request.by}
        choices |= read_choices(coding, request.at)
        if request.factors:
            tables = [list(dict.fromkeys(request.factors))]
        else:
            names = [name for name in fixed_inputs(coding) if name not in choices]
            # Without any factor there is one table, of the grand mean.
            tables = [[name] for name in names if not is_continuous(coding, name)] or [[]]
        means = []
        contrasts = []
        ratios = []
        for factors in tables:
            compared = {name: choices.get(name, usual_values(coding, name)) for name in factors}
            within = {name: values for name, values in choices.items() if name not in factors}
            settings = Settings.crossing(within | compared)
            labels: Labels = [
                {
                    "factor": ":".join(factors),
                    "level": ":".join(label_of(setting[name]) for name in factors),
                    "at": {name: setting[name] for name in within},
                }
                for setting in settings.describe(coding)
            ]
            estimated = surface.at(grid.code(settings))
            figures = figures_of(surface, estimated, labels, request.confidence, kind="level")
            means += [MarginalMean(**figure) for figure in figures]
            if pairs := _pairs(request, estimated, labels, Settings.crossing(compared).size):
                contrasts += _differences(surface, request, estimated, labels, pairs)
                ratios += _ratios(surface, request, estimated, labels, pairs)
    return MarginalMeansResult(
        **request.model_dump(include={"confidence", "scale", "groups", "adjustment"}),
        **grid.describe([*choices, *(tables[0] if len(tables) == 1 else ())]),
        outcome=surface.outcome.scale,
        means=means,
        contrasts=contrasts,
        ratios=ratios,
        notes=figure_notes(surface, [*means, *contrasts]),
    )


def _pairs(request: MarginalMeansRequest, means: Estimated, labels: Labels, size: int) -> Pairs:
    """Return the positions of the earlier and the later mean, within each run of `size`."""
    if request.contrasts == "none" or size == 1:
        return []
    pairwise = request.contrasts == "pairwise"
    count = means.values.size * (size - 1) // 2
    if pairwise and count > MAX_CONTRASTS:
        raise InputError(
            f"'{labels[0]['factor']}' has {count:,} pairwise contrasts; the limit is "
            f"{MAX_CONTRASTS:,}. Set `contrasts` to 'reference' or 'none'."
        )
    pairs = list(combinations(range(size), 2)) if pairwise else [(0, k) for k in range(1, size)]
    return [(start + a, start + b) for start in range(0, len(labels), size) for a, b in pairs]


def _differences(
    surface: Surface, request: MarginalMeansRequest, means: Estimated, labels: Labels, pairs: Pairs
) -> list[Contrast]:
    differences = _later_less_earlier(surface.turn_back(means), pairs)
    names = _named(labels, pairs, "−")
    figures = figures_of(surface, differences, names, request.confidence, kind="difference")
    return _adjusted(list(figures), request)


def _ratios(
    surface: Surface, request: MarginalMeansRequest, means: Estimated, labels: Labels, pairs: Pairs
) -> list[Contrast]:
    if request.scale == "link":
        return []
    differences = _later_less_earlier(means, pairs)
    names = _named(labels, pairs, "/")
    return _adjusted(ratios_of(surface, differences, names, request.confidence), request)


def _later_less_earlier(means: Estimated, pairs: Pairs) -> Estimated:
    earlier, later = zip(*pairs, strict=True)
    return means.take(later).minus(means.take(earlier))


def _named(labels: Labels, pairs: Pairs, sign: str) -> Labels:
    return [
        {
            "factor": labels[a]["factor"],
            "term": f"{labels[b]['level']} {sign} {labels[a]['level']}",
            "at": labels[a]["at"],
        }
        for a, b in pairs
    ]


def _adjusted(figures: list[dict[str, Any]], request: MarginalMeansRequest) -> list[Contrast]:
    p_values = adjust([figure["p_value"] for figure in figures], request.adjustment)
    return [
        Contrast(**figure, p_adjusted=p)
        for figure, p in zip(figures, as_column(p_values), strict=True)
    ]
