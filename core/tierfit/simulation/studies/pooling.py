"""A study's figures over all its conditions.

Sums and variances are pooled, and ratios are taken last. A mean of the conditions' own ratios
would be far off with few replicates, and ruled by the conditions with the smallest true values.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from fractions import Fraction

from tierfit.schemas.studies import ChunkResult, Pooled, StudyRequest
from tierfit.simulation.studies.draws import Draws, gather
from tierfit.simulation.studies.monte_carlo import mean, relative, se_bias


def pool(request: StudyRequest, cells: Sequence[Sequence[ChunkResult]]) -> Iterator[Pooled]:
    """Yield the pooled figures of each estimator's parameters, from each cell's chunks."""
    for position, estimator in enumerate(request.estimators):
        alike = defaultdict(list)
        for chunks in cells:
            for draws in gather(chunks, position):
                parameter = draws.parameter
                alike[parameter.kind, parameter.group, parameter.term].append(draws)
        for conditions in alike.values():
            yield _pooled(estimator.label, conditions)


def _pooled(estimator: str, conditions: Sequence[Draws]) -> Pooled:
    parameter = conditions[0].parameter
    estimates = [draws.estimates for draws in conditions]
    count = sum(sample.size for sample in estimates)
    judged = [(draws, true) for draws in conditions if (true := draws.parameter.true) is not None]
    misses = [draws.excludes(true) for draws, true in judged]

    mean_true = bias = None
    if len(judged) == len(conditions):
        # In fractions, so that a true value which never changes keeps every digit.
        mean_true = float(sum(Fraction(true) * d.estimates.size for d, true in judged) / count)
        bias = mean(*(draws.estimates - true for draws, true in judged))
    # True values of both signs cancel, and leave nothing that a bias could be a share of.
    signs = {true > 0 for _, true in judged if true}
    is_tested = parameter.kind == "coefficient"
    return Pooled(
        estimator=estimator,
        kind=parameter.kind,
        group=parameter.group,
        term=parameter.term,
        n_cells=len(conditions),
        n=count,
        true=mean_true,
        mean=mean(*estimates),
        bias=bias,
        relative_bias=relative(bias, mean_true) if len(signs) == 1 else None,
        se_bias=se_bias(estimates, [draws.errors for draws in conditions]),
        coverage=mean(*(~missed for missed in misses)),
        width=mean(*(draws.widths() for draws in conditions)),
        type_i_error=mean(*misses) if is_tested else None,
        power=mean(*(draws.excludes(0.0) for draws in conditions)) if is_tested else None,
    )
