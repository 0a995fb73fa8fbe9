"""The points of the analyses that feed plots, with a row for each point."""

from collections.abc import Iterator

from tierfit.frames.columns import Kind
from tierfit.frames.fields import cells_of
from tierfit.frames.table import Block, Rows, TidyTable, numbers, texts
from tierfit.schemas.plot_data import (
    CurveSet,
    CurvesResult,
    GroupLinesResult,
    Line,
    LineSet,
    ResidualPatternsResult,
)


def _curves_of(curve_set: CurveSet) -> Iterator[Block]:
    for curve in curve_set.curves:
        yield dict(curve_set) | dict(curve)


def _curves(result: CurvesResult) -> Iterator[Block]:
    for curve_set in result.sets:
        yield from _curves_of(curve_set)


def _three_way_curves(result: CurvesResult) -> Iterator[Block]:
    for panel_set in result.three_way:
        for panel in panel_set.panels:
            held = {"second_moderator": panel_set.second_moderator, "second_moderator_at": panel.at}
            yield from ({**block, **held} for block in _curves_of(panel.curve_set))


_CURVE = {
    "predictor": Kind.TEXT,
    "at": Kind.NUMBER_OR_TEXT,
    "along_dates": Kind.BOOLEAN,
    "moderator": Kind.TEXT,
    "moderator_at": Kind.NUMBER_OR_TEXT,
}
_PANEL = {"second_moderator": Kind.TEXT, "second_moderator_at": Kind.NUMBER_OR_TEXT}
_EXPECTED = texts("category") | numbers("estimate", "lower", "upper")

CURVE_TABLES = (
    TidyTable(
        "curves",
        "The expected outcome along each predictor, at values of its moderator.",
        Rows(_CURVE | _EXPECTED, _curves),
    ),
    TidyTable(
        "three_way",
        "The same at values of a second moderator.",
        Rows(_CURVE | _PANEL | _EXPECTED, _three_way_curves),
    ),
)


def _line(line_set: LineSet, line: Line) -> Block:
    categories = line_set.categories
    x = [categories[int(position)] for position in line.x] if categories else line.x
    labels = {"grouping": line_set.group, "group": line.label, "predictor": line_set.predictor}
    return {**labels, "x": x, "y": line.y}


def _lines(result: GroupLinesResult) -> Iterator[Block]:
    for line_set in result.sets:
        for line in line_set.lines:
            yield _line(line_set, line)


_LINE = {"predictor": Kind.TEXT, "x": Kind.NUMBER_OR_TEXT, "y": Kind.NUMBER}

LINE_TABLES = (
    TidyTable(
        "lines", "Each group's fitted line.", Rows(texts("grouping", "group") | _LINE, _lines)
    ),
    TidyTable(
        "typical",
        "The line of a typical group.",
        Rows(
            texts("grouping") | _LINE,
            lambda result: [_line(line_set, line_set.typical) for line_set in result.sets],
        ),
    ),
)

_PATTERN = texts("group", "term", "against")


def _points(field: str) -> Rows:
    def blocks(result: ResidualPatternsResult) -> Iterator[Block]:
        for pattern in result.patterns:
            yield dict(pattern) | cells_of(getattr(pattern, field))

    return Rows(_PATTERN | numbers("x", "y"), blocks)


def _outliers(result: ResidualPatternsResult) -> Iterator[Block]:
    for pattern in result.patterns:
        for outlier in pattern.outliers:
            yield dict(pattern) | cells_of(outlier)


PATTERN_TABLES = (
    TidyTable("scatter", "Standardised residuals at each level, thinned.", _points("scatter")),
    TidyTable("trend", "Their smoothed trend.", _points("trend")),
    TidyTable("normal", "The points of their normal quantile plot.", _points("normal")),
    TidyTable(
        "outliers",
        "The largest few, if beyond ±2.5.",
        Rows(_PATTERN | texts("label") | numbers("x", "y"), _outliers),
    ),
)
