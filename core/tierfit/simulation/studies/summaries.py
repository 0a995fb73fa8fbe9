"""From a cell's fits to its figures."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import special

from tierfit.schemas.conditions import generator_at
from tierfit.schemas.generators import BassiriGenerator
from tierfit.schemas.studies import (
    Cell,
    ChunkResult,
    Condition,
    EstimatorSummary,
    ParameterSummary,
    PowerAt,
    StudyRequest,
)
from tierfit.simulation.power.nominal import cramer_rao_errors, nominal_power
from tierfit.simulation.studies.draws import Draws, gather
from tierfit.simulation.studies.monte_carlo import (
    mean,
    rate,
    relative,
    root,
    se_bias,
    squared_deviations,
)


def summarise_cell(
    request: StudyRequest, condition: Condition, chunks: Sequence[ChunkResult]
) -> Cell:
    """Return every estimator's figures in one condition. The chunks may come in any order."""
    generator = generator_at(request, condition)
    bassiri = generator if isinstance(generator, BassiriGenerator) else None
    positions = range(len(request.estimators))
    return Cell(
        condition=condition,
        truth=chunks[0].truth,
        estimators=[_estimator(request, position, chunks, bassiri) for position in positions],
    )


def _estimator(
    request: StudyRequest,
    position: int,
    chunks: Sequence[ChunkResult],
    bassiri: BassiriGenerator | None,
) -> EstimatorSummary:
    parts = [chunk.estimators[position] for chunk in chunks]
    failures: Counter[str] = Counter()
    for part in parts:
        failures.update(part.failures)
    total = sum(part.n_fitted for part in parts)
    summaries = []
    for draws in gather(chunks, position):
        figures = _accuracy(draws) | _intervals(draws)
        if draws.parameter.kind == "coefficient":
            figures |= _power(request, draws, total, bassiri)
        count = draws.estimates.size
        summaries.append(ParameterSummary(**dict(draws.parameter), n=count, **figures))
    return EstimatorSummary(
        name=request.estimators[position].label,
        n_replicates=total,
        n_singular=sum(part.n_singular for part in parts),
        n_failed=failures.total(),
        failures=dict(sorted(failures.items())),
        parameters=summaries,
    )


def _accuracy(draws: Draws) -> dict[str, Any]:
    values = draws.estimates
    errors = draws.errors
    true = draws.parameter.true
    figures = {
        "mean": mean(values),
        "mean_se": root(mean(errors[~np.isnan(errors)] ** 2)),
        "se_bias": se_bias([values], [errors]),
    }
    if values.size > 1:
        figures["sd"] = root(mean(squared_deviations(values)))
    if true is not None:
        figures |= {"bias": mean(values - true), "mse": mean((values - true) ** 2)}
        figures["relative_bias"] = relative(figures["bias"], true)
        if figures["relative_bias"] and draws.parameter.kind in ("variance", "dispersion"):
            figures["log_bias"] = mean(np.log(values[values > 0] / true))
    return figures


def _intervals(draws: Draws) -> dict[str, Any]:
    figures: dict[str, Any] = {"width": mean(draws.widths())}
    if draws.parameter.true is not None:
        misses = draws.excludes(draws.parameter.true)
        figures["coverage"] = rate(~misses)
        if draws.parameter.kind == "coefficient":
            figures["type_i_error"] = rate(misses)
    return figures


def _power(
    request: StudyRequest, draws: Draws, total: int, bassiri: BassiriGenerator | None
) -> dict[str, Any]:
    term = draws.parameter.term

    def nominal(alpha: float) -> float | None:
        return nominal_power(bassiri, alpha).get(term) if bassiri else None

    rejects = draws.excludes(0.0)
    tested = ~(np.isnan(draws.errors) | np.isnan(draws.df))
    statistics = draws.estimates[tested] / draws.errors[tested]
    p_values = 2 * special.stdtr(draws.df[tested], -np.abs(statistics))
    return {
        "power": rate(rejects),
        "power_of_all": rate(np.arange(total) < rejects.sum()),
        "cramer_rao_se": cramer_rao_errors(bassiri).get(term) if bassiri else None,
        "nominal_power": nominal(request.alpha),
        "other_powers": [
            PowerAt(alpha=alpha, simulated=rate(p_values < alpha), nominal=nominal(alpha))
            for alpha in request.other_alphas
        ],
    }
