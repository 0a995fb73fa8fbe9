"""The tables of the analyses whose results are nested. Those of the others are derived."""

from collections.abc import Iterator

from tierfit.frames import row_wise
from tierfit.frames.columns import Kind
from tierfit.frames.fields import cells_of, kinds_of
from tierfit.frames.table import Block, Rows, TidyTable, numbers, table_at, texts
from tierfit.schemas.descriptives import DescriptivesResult
from tierfit.schemas.diagnostics import InfluenceResult, ResidualsResult
from tierfit.schemas.groups import GroupsResult
from tierfit.schemas.predictions import (
    JohnsonNeyman,
    MarginalEffectsResult,
    Region,
    SimpleSlopesResult,
)
from tierfit.schemas.variance_components import Correlation, VarianceComponentsResult

PREDICTION_TABLES = (
    TidyTable(
        "predictions",
        "A row for each row of the data.",
        row_wise.predictions,
        index="row",
    ),
)

MARGINAL_EFFECT_TABLES = (
    table_at(MarginalEffectsResult, "effects", "effects", "Each predictor's effect."),
)


def _correlations(result: VarianceComponentsResult) -> Iterator[Block]:
    for row in result.correlations:
        yield cells_of(row) | {"term": row.terms[0], "other_term": row.terms[1]}


VARIANCE_COMPONENT_TABLES = (
    table_at(VarianceComponentsResult, "variances", "variances", "Each variance and its SD."),
    TidyTable(
        "correlations",
        "Each covariance and correlation that was estimated.",
        Rows(texts("group", "term", "other_term") | kinds_of(Correlation), _correlations),
    ),
)


def _group_terms(result: GroupsResult) -> Iterator[Block]:
    for grouping in result.groupings:
        groups = {"grouping": grouping.group, "group": grouping.labels, "rows": grouping.n_obs}
        for term in grouping.terms:
            yield groups | cells_of(term)


GROUP_TABLES = (
    TidyTable(
        "groups",
        "A row for each group and random term.",
        Rows(
            texts("grouping", "group")
            | {"rows": Kind.INTEGER}
            | texts("term")
            | numbers("mode", "sd", "empirical_bayes", "ols", "reliability"),
            _group_terms,
        ),
    ),
    TidyTable(
        "reliabilities",
        "Each random term's mean reliability.",
        Rows(texts("grouping", "term") | numbers("mean_reliability"), _group_terms),
    ),
)


def _within_and_between(result: DescriptivesResult) -> Iterator[Block]:
    names = [variable.name for variable in result.variables]
    for grouping in result.groupings:
        yield cells_of(grouping) | {"name": names}


def _variable_correlations(result: DescriptivesResult) -> Iterator[Block]:
    names = [variable.name for variable in result.variables]
    matrices: list[tuple[str, str | None, list[list[float | None]]]]
    matrices = [("total", None, result.correlations)]
    for grouping in result.groupings:
        matrices.append(("between", grouping.group, grouping.correlations_between))
        matrices.append(("within", grouping.group, grouping.correlations_within))
    for kind, group, matrix in matrices:
        for k, row in enumerate(matrix):
            pairs = {"name": names[k], "other_name": names[k + 1 :], "correlation": row[k + 1 :]}
            yield {"kind": kind, "group": group, **pairs}


DESCRIPTIVE_TABLES = (
    table_at(DescriptivesResult, "variables", "variables", "Each variable's mean, SD and range."),
    table_at(DescriptivesResult, "groupings", "groupings", "The number and sizes of the groups."),
    TidyTable(
        "within_and_between",
        "Each variable's SDs within and between the groups.",
        Rows(
            texts("group", "name") | numbers("mean_between", "sd_between", "sd_within"),
            _within_and_between,
        ),
    ),
    TidyTable(
        "correlations",
        "Each pair's correlation in total, between groups and within them.",
        Rows(
            texts("kind", "group", "name", "other_name") | numbers("correlation"),
            _variable_correlations,
        ),
    ),
)


def _regions(result: SimpleSlopesResult) -> Iterator[Block]:
    for slope in result.johnson_neyman:
        for region in slope.regions:
            yield dict(slope) | cells_of(region)


def _slope_curves(result: SimpleSlopesResult) -> Iterator[Block]:
    for slope in result.johnson_neyman:
        if slope.curve:
            yield dict(slope) | cells_of(slope.curve)


_SLOPE = kinds_of(JohnsonNeyman, nested=False)

SIMPLE_SLOPE_TABLES = (
    table_at(SimpleSlopesResult, "slopes", "slopes", "The slope at each value of the moderator."),
    TidyTable(
        "johnson_neyman",
        "The moderator's range, divided where the slope's test changes its verdict.",
        Rows(_SLOPE | kinds_of(Region), _regions),
    ),
    TidyTable(
        "curves",
        "The slope with its interval along the moderator.",
        Rows(
            _SLOPE | numbers("along", "estimate", "lower", "upper") | {"along_dates": Kind.BOOLEAN},
            _slope_curves,
        ),
    ),
)


def _group_residuals(result: ResidualsResult) -> Iterator[Block]:
    for level in result.levels:
        for effect in level.effects:
            yield {"grouping": level.group, "group": level.labels, **cells_of(effect)}


RESIDUAL_TABLES = (
    TidyTable("residuals", "A row for each row of the data.", row_wise.residuals, index="row"),
    TidyTable(
        "groups",
        "A row for each group and random term.",
        Rows(
            texts("grouping", "group", "term") | numbers("mode", "standardised"), _group_residuals
        ),
    ),
)


def _distances(result: InfluenceResult) -> Iterator[Block]:
    groups = {"grouping": result.group, "group": result.labels, "rows": result.n_rows}
    yield groups | {"cooks_distance": result.cooks_distance}


def _changes(result: InfluenceResult) -> Iterator[Block]:
    for changes in result.coefficients:
        yield {"grouping": result.group, "group": result.labels, **cells_of(changes)}


INFLUENCE_TABLES = (
    TidyTable(
        "groups",
        "Each group's Cook's distance.",
        Rows(
            texts("grouping", "group") | {"rows": Kind.INTEGER} | numbers("cooks_distance"),
            _distances,
        ),
    ),
    TidyTable(
        "changes",
        "How far each coefficient moves without each group, beside its standard error.",
        Rows(texts("grouping", "group", "term") | numbers("change", "se"), _changes),
    ),
)
