"""The rows and the whole groups that a fit did not use."""

from tierfit.inference.fitted import Fitted
from tierfit.inference.pooling.field_rules import RecordRule, by_key
from tierfit.inference.pooling.fitted import AnyFitted
from tierfit.model.columns.inputs import read_sources
from tierfit.model.formula import read_formula
from tierfit.model.rows.frame import Frame, frame_of
from tierfit.schemas.batches import LeftOut

_MOST = RecordRule(LeftOut, rows=max, groups=by_key(max))


def left_out_of(fitted: AnyFitted) -> LeftOut:
    """Count the rows and groups that a fit did not use, whatever the cause.

    For a pooled fit, each count is the largest over its imputations.
    """
    return _MOST([_left_out_of_single(fit) for fit in fitted.single_fits])


def _left_out_of_single(fit: Fitted) -> LeftOut:
    design = fit.design
    if design.rows is None:
        return LeftOut(rows=0, groups=dict.fromkeys(fit.result.n_groups, 0))
    formula = read_formula(design.spec.formula)
    sources = read_sources(fit.table, formula, design.spec)
    given = frame_of(sources, {}, None)
    used = frame_of(sources, {}, design.rows)
    groups = {}
    for grouping in formula.random:
        columns = list(grouping.columns)
        groups[grouping.name] = _count_groups(given, columns) - _count_groups(used, columns)
    return LeftOut(rows=len(fit.table) - design.n_obs, groups=groups)


def _count_groups(frame: Frame, columns: list[str]) -> int:
    return frame.only(columns, ~frame.lacks(columns)).groups(columns).size
