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
    if isinstance(value, str) or value is None:
        return value or ""
    return f"{value:z.0f}" if value % 1 == 0 and abs(value) < 1e9 else significant(value, digits)


def point_text(curves: CurveSet, index: int) -> str:
    """Return the predictor's value at one point of its curves."""
    value = curves.at[index]
    return date_label(float(value)) if curves.along_dates else value_text(value)


def prediction_curves_tables(result: CurvesResult) -> list[Table]:
    """A continuous predictor's ends and middle stand for its curve."""
    tables = []
    for each in result.sets:
        ends = (0, len(each.at) // 2, len(each.at) - 1)
        rows = [
            [
                *[value_text(curve.moderator_at)] * bool(each.moderator),
                *[curve.category or ""] * (curve.category is not None),
                point_text(each, k),
                *(significant(column[k]) for column in (curve.estimate, curve.lower, curve.upper)),
            ]
            for curve in each.curves
            for k, at in enumerate(each.at)
            if isinstance(at, str) or k in ends
        ]
        labels = [each.moderator] if each.moderator else []
        labels += [*["Category"] * (each.curves[0].category is not None), each.predictor]
        header = [*labels, "Estimate", "95% lower", "95% upper"]
        by = " and ".join(filter(None, (each.predictor, each.moderator)))
        tables.append(Table(f"{result.quantity}, by {by}", header, rows, len(labels)))
    return tables


def group_lines_tables(result: GroupLinesResult) -> list[Table]:
    tables = []
    for each in result.sets:
        rows = [
            [
                line.label,
                *(
                    each.categories[int(x)] if each.categories else value_text(x)
                    for x in (line.x[0], line.x[-1])
                ),
                significant(line.y[0]),
                significant(line.y[-1]),
            ]
            for line in (each.typical, *each.lines)
        ]
        header = [each.group, f"From {each.predictor}", "To", "Start", "End"]
        tables.append(Table(f"{each.quantity}, along {each.predictor}", header, rows, 3))
    return tables


def residual_patterns_tables(result: ResidualPatternsResult) -> list[Table]:
    rows = [
        [
            each.group or "Rows",
            each.term or "",
            f"{each.n:,}",
            decimals(each.normal.y[0], 2),
            decimals(each.normal.y[-1], 2),
        ]
        for each in result.patterns
    ]
    header = ["Level", "Term", "Count", "Lowest", "Highest"]
    return [without_empty_columns(Table("Standardised residuals", header, rows, 2))]
