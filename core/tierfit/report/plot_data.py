"""The figures behind the plots, in brief."""

from tierfit.model.columns.times import date_label
from tierfit.report.numbers import decimals, significant
from tierfit.report.tables import Table, without_empty_columns
from tierfit.schemas.plot_data import (
    CurveSet,
    CurvesResult,
    GroupLinesResult,
    ResidualPatternsResult,
)


def value_text(value: str | float | None, digits: int = 4) -> str:
    """Show a predictor's value: a label as it is, and a whole number without decimals."""
    if isinstance(value, str) or value is None:
        return value or ""
    return f"{value:z.0f}" if value % 1 == 0 and abs(value) < 1e9 else significant(value, digits)


def point_text(curves: CurveSet, index: int) -> str:
    """Return the predictor's value at one point of its curves."""
    value = curves.at[index]
    return date_label(float(value)) if curves.along_dates else value_text(value)


def prediction_curves_tables(result: CurvesResult) -> list[Table]:
    """Return a table for each set of curves. A continuous predictor has its ends and middle."""
    tables = []
    for curve_set in result.sets:
        count = len(curve_set.at)
        shown = [
            k
            for k, at in enumerate(curve_set.at)
            if isinstance(at, str) or k in (0, count // 2, count - 1)
        ]
        rows = []
        for curve in curve_set.curves:
            cells = [value_text(curve.moderator_at)] if curve_set.moderator else []
            if curve.category is not None:
                cells.append(curve.category)
            for k in shown:
                figures = (curve.estimate[k], curve.lower[k], curve.upper[k])
                rows.append([*cells, point_text(curve_set, k), *map(significant, figures)])
        labels = [curve_set.moderator] if curve_set.moderator else []
        if curve_set.curves[0].category is not None:
            labels.append("Category")
        labels.append(curve_set.predictor)
        header = [*labels, "Estimate", "95% lower", "95% upper"]
        by = " and ".join(filter(None, (curve_set.predictor, curve_set.moderator)))
        tables.append(Table(f"{result.quantity}, by {by}", header, rows, len(labels)))
    return tables


def group_lines_tables(result: GroupLinesResult) -> list[Table]:
    """Return a table for each set of lines, with each line's two ends."""
    tables = []
    for line_set in result.sets:
        categories = line_set.categories
        rows = []
        for line in (line_set.typical, *line_set.lines):
            ends = (line.x[0], line.x[-1])
            labels = [categories[int(x)] if categories else value_text(x) for x in ends]
            rows.append([line.label, *labels, significant(line.y[0]), significant(line.y[-1])])
        header = [line_set.group, f"From {line_set.predictor}", "To", "Start", "End"]
        tables.append(Table(f"{line_set.quantity}, along {line_set.predictor}", header, rows, 3))
    return tables


def residual_patterns_tables(result: ResidualPatternsResult) -> list[Table]:
    """Return the table of the standardised residuals' count and range at each level."""
    rows = [
        [
            pattern.group or "Rows",
            pattern.term or "",
            f"{pattern.n:,}",
            decimals(pattern.normal.y[0], 2),
            decimals(pattern.normal.y[-1], 2),
        ]
        for pattern in result.patterns
    ]
    header = ["Level", "Term", "Count", "Lowest", "Highest"]
    return [without_empty_columns(Table("Standardised residuals", header, rows, 2))]
