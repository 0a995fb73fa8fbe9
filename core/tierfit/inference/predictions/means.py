"""Marginal means and their contrasts."""

from itertools import combinations
from typing import Any

import numpy as np

from tierfit.errors import InputError
from tierfit.inference.fitted import Fitted
from tierfit.inference.linear_tests import adjust
from tierfit.inference.predictions.figures import as_column, figure_notes, figures_of
from tierfit.inference.predictions.grid import (
    Grid,
    Settings,
    check_names,
    fixed_inputs,
    read_choices,
    two_values,
    usual_values,
)
from tierfit.inference.predictions.surface import Estimated, Surface
from tierfit.model.labels import label_of
from tierfit.runtime import serial_blas
from tierfit.schemas.predictions import (
    Contrast,
    MarginalMean,
    MarginalMeansRequest,
    MarginalMeansResult,
)

MAX_CONTRASTS = 20_000


def marginal_means(fitted: Fitted, request: MarginalMeansRequest) -> MarginalMeansResult:
    with serial_blas, np.errstate(all="ignore"):
        surface = Surface(fitted, request.scale, request.groups)
        coding, grid = surface.coding, Grid(surface.coding)
        check_names(coding, request.factors + request.by)
        if shared := set(request.factors) & set(request.by):
            raise InputError(f"'{min(shared)}' cannot be in both `factors` and `by`.")
        choices = {name: usual_values(coding, name) for name in request.by}
        choices |= read_choices(coding, request.at)
        each = [
            [name]
            for name in fixed_inputs(coding)
            if name not in choices
            and (name in coding.categories or two_values(coding, name) is not None)
        ]
        tables = [list(dict.fromkeys(request.factors))] if request.factors else each or [[]]
        means, contrasts = [], []
        for factors in tables:
            compared = {name: choices.get(name, usual_values(coding, name)) for name in factors}
            within = {name: values for name, values in choices.items() if name not in factors}
            settings = Settings.crossing(within | compared)
            labels: list[dict[str, Any]] = [
                {
                    "factor": ":".join(factors),
                    "level": ":".join(label_of(setting[name]) for name in factors),
                    "at": {name: setting[name] for name in within},
                }
                for setting in settings.describe(coding)
            ]
            estimated = surface.at(grid.code(settings))
            figures = figures_of(surface, estimated, labels, request.confidence, tested=False)
            means += [MarginalMean(**figure) for figure in figures]
            size = Settings.crossing(compared).size
            contrasts += _contrasts(surface, request, estimated, labels, size)
    return MarginalMeansResult(
        **request.model_dump(include={"confidence", "scale", "groups", "adjustment"}),
        **grid.describe([*choices, *(tables[0] if len(tables) == 1 else ())]),
        means=means,
        contrasts=contrasts,
        notes=figure_notes(surface, [*means, *contrasts]),
    )


def _contrasts(
    surface: Surface,
    request: MarginalMeansRequest,
    means: Estimated,
    labels: list[dict[str, Any]],
    size: int,
) -> list[Contrast]:
    """Within each run of `size` means, the later less the earlier."""
    if request.contrasts == "none" or size == 1:
        return []
    pairwise = request.contrasts == "pairwise"
    if pairwise and (count := means.values.size * (size - 1) // 2) > MAX_CONTRASTS:
        raise InputError(
            f"'{labels[0]['factor']}' has {count:,} pairwise contrasts; the limit is "
            f"{MAX_CONTRASTS:,}. Set `contrasts` to 'reference' or 'none'."
        )
    pairs = list(combinations(range(size), 2)) if pairwise else [(0, k) for k in range(1, size)]
    pairs = [(start + a, start + b) for start in range(0, len(labels), size) for a, b in pairs]
    earlier, later = zip(*pairs, strict=True)
    named = [
        {
            "factor": labels[a]["factor"],
            "term": f"{labels[b]['level']} − {labels[a]['level']}",
            "at": labels[a]["at"],
        }
        for a, b in pairs
    ]
    differences = means.take(later).minus(means.take(earlier))
    figures = list(figures_of(surface, differences, named, request.confidence, tested=True))
    p_values = adjust([figure["p_value"] for figure in figures], request.adjustment)
    return [Contrast(**f, p_adjusted=p) for f, p in zip(figures, as_column(p_values), strict=True)]
