"""From a table and a specification to a design, or to the reason why there is none."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from tierfit.arrays import Bools, add_up
from tierfit.errors import InputError
from tierfit.families import FAMILIES
from tierfit.model.checks.identification import check_identified, check_room_between_groups
from tierfit.model.checks.magnitudes import check_magnitudes
from tierfit.model.columns.inputs import describe_gaps, frame_of, other_columns, read_sources
from tierfit.model.columns.source import Source
from tierfit.model.design import Columns, Design
from tierfit.model.formula import Formula, read_formula
from tierfit.model.grouping import Grouping
from tierfit.model.matrices.groupings import (
    arrange,
    build_grouping,
    random_columns,
    rows_without_group,
    without_ungrouped_arms,
)
from tierfit.model.matrices.outcome import build_outcome
from tierfit.model.matrices.predictors import fixed_columns, predictor_values
from tierfit.model.matrices.residuals import (
    MAX_VARIANCE_COEFFICIENTS,
    VarianceFormula,
    check_groups,
    check_time_column,
    read_times,
    variance_formula,
)
from tierfit.model.matrices.weights import build_weights, population_factors
from tierfit.model.rows.frame import Frame
from tierfit.model.spec import Spec
from tierfit.model.terms.coding import Coder, for_each
from tierfit.model.terms.functions import evaluate_numbers
from tierfit.wording import describe_look_alikes

# By its note's code, what a row has that counts for nothing.
_NOTHING = {"zero_trials": "no trials", "zero_weight": "a weight of zero"}


def build_design(table: pd.DataFrame, spec: Spec) -> Design:
    """Code the rows that a model can use. Raises `InputError` for a model that cannot work."""
    if spec.pooled:
        raise InputError("This is not offered for a model with plausible values or imputations.")
    return design_from(read_sources(table, read_formula(spec.formula), spec), spec)


def design_from(sources: Mapping[str, Source], spec: Spec) -> Design:
    """As `build_design`, from the model's columns."""
    formula = read_formula(spec.formula)
    needed = set(other_columns(formula, spec))
    gaps = [s.missing for s in sources.values() if s.name not in formula.optional - needed]
    masks = [mask for mask in gaps if mask is not None]
    left_out = {"missing": np.logical_or.reduce(masks)} if masks else {}
    while True:
        # Some rows show only once coded that they are of no use; the rest are then coded anew.
        try:
            return _code_rows(formula, spec, sources, left_out)
        except _LeaveOut as found:
            left_out[found.cause] = found.rows | left_out.get(found.cause, False)


class _LeaveOut(Exception):
    """Rows of the table that are `missing` a group which they need, or that count for nothing."""

    def __init__(self, cause: str, flags: Bools, frame: Frame, n_table: int) -> None:
        self.cause, self.rows = cause, np.zeros(n_table, np.bool_)
        self.rows[slice(None) if frame.rows is None else frame.rows] = flags


def _code_rows(
    formula: Formula,
    spec: Spec,
    sources: Mapping[str, Source],
    left_out: Mapping[str, Bools],
) -> Design:
    n_table = sources[formula.columns[0]].data.size
    rows = (~np.logical_or.reduce([*left_out.values()])).nonzero()[0] if left_out else None
    frame = frame_of(sources, spec.levels, rows)
    n_rows = n_table if frame.rows is None else frame.rows.size
    if not n_rows:
        causes = "".join(f" Some have {_NOTHING[c]}." for c in left_out if c in _NOTHING)
        raise InputError(f"No row has all that the model needs.{causes}{describe_gaps(sources)}")
    if spec.sampling_weights:
        frame.weight_factors, zeros = population_factors(spec, formula, frame)
        if zeros is not None:
            raise _LeaveOut("zero_weight", zeros, frame, n_table)

    outcome = build_outcome(formula.outcome, FAMILIES[spec.family], frame)
    if outcome.trials is not None and not outcome.trials.all():
        raise _LeaveOut("zero_trials", outcome.trials == 0, frame, n_table)
    variance = variance_formula(spec, formula)
    predictors = (*formula.predictors, *(variance.predictors if variance else ()))
    coder = Coder({n.text: predictor_values(n, frame, sources) for n in predictors}, n_rows)
    fixed, groupings = _code_terms(formula, spec, coder, frame, n_rows, n_table)

    if (n_rows if outcome.trials is None else outcome.trials.sum()) <= len(fixed.names):
        raise InputError(
            f"The model has {len(fixed.names):,} coefficients but only {n_rows:,} rows. "
            f"It needs more rows than coefficients.{describe_gaps(sources)}"
        )
    for grouping in groupings:
        check_identified(grouping, FAMILIES[spec.family], outcome, frame)
        if FAMILIES[spec.family].is_linear and spec.method != "ml" and not spec.sampling_weights:
            check_room_between_groups(grouping, fixed)
    groupings, nested = arrange(groupings, formula.random, frame)
    offsets = [evaluate_numbers(node, frame) for node in formula.offsets]
    offset = add_up(offsets) if offsets else None

    more = _extensions(formula, variance, spec, coder, frame, groupings, nested)

    _note_data(frame, sources, left_out)
    n_dropped = int(np.count_nonzero(left_out.get("missing", False)))
    labels = {name: label for name in formula.columns if (label := sources[name].column.label)}
    design = Design(
        spec,
        outcome,
        fixed,
        offset,
        groupings,
        nested,
        frame.rows,
        n_dropped,
        frame.notes,
        labels,
        **more,
    )
    check_magnitudes(design)
    return design


def _code_terms(
    formula: Formula, spec: Spec, coder: Coder, frame: Frame, n_rows: int, n_table: int
) -> tuple[Columns, list[Grouping]]:
    tasks: list[Callable[[], Any]] = [partial(fixed_columns, formula, spec, coder, frame)]
    for part in formula.random:
        columns, blocks = random_columns(part, coder)
        if (blank := rows_without_group(part, frame)) is not None:
            columns, blocks = without_ungrouped_arms(part, coder, columns, blocks, blank)
            lacking = blank & np.logical_or.reduce([values != 0 for values in columns.values])
            if lacking.any():
                raise _LeaveOut("missing", lacking, frame, n_table)
        tasks.append(partial(build_grouping, part, columns, blocks, frame))
    fixed, *groupings = for_each(lambda task: task(), tasks, n_rows)
    return fixed, groupings


def _extensions(
    formula: Formula,
    variance: VarianceFormula | None,
    spec: Spec,
    coder: Coder,
    frame: Frame,
    groupings: list[Grouping],
    nested: bool,
) -> dict[str, Any]:
    """The design's fields for sampling weights, a variance formula and AR(1) residuals."""
    more: dict[str, Any] = {}
    if spec.sampling_weights:
        more["weights"] = build_weights(spec, formula, groupings, nested, frame)
    if variance or spec.ar1 is not None:
        check_groups(spec, groupings, nested)
    if variance:
        more["variance"] = coder.columns(
            variance.fixed, MAX_VARIANCE_COEFFICIENTS, "coefficients of the variance"
        )
    if spec.ar1 is not None:
        check_time_column(spec, formula)
        more["times"] = read_times(spec.ar1, groupings[-1], frame)
    return more


def _note_data(
    frame: Frame,
    sources: Mapping[str, Source],
    left_out: Mapping[str, Bools],
) -> None:
    """Rows that count for nothing, and labels that look alike."""
    for cause, mask in left_out.items():
        if cause in _NOTHING:
            count = np.count_nonzero(mask)
            frame.note(cause, f"Rows left out because they have {_NOTHING[cause]}: {count:,}.")
    for name, source in sources.items():
        alike, values = source.column.look_alikes, source.values
        if alike and values is not None and all(label in values for label in alike):
            frame.note("similar_labels", describe_look_alikes(name, alike))
