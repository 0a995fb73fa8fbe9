"""What the model expects along a predictor."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING

from tierfit.report.plot_data import point_text, value_text
from tierfit.report.plots.marks import Series, draw_series
from tierfit.report.plots.plot import Drawing
from tierfit.result import FitResult, VpcCurve
from tierfit.schemas.plot_data import Curve, CurveSet, CurvesResult

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def vpc_curve(result: FitResult) -> Iterator[Drawing]:
    """Yield a plot of the variance partition coefficient along each random slope's predictor."""
    for curve in result.measures.vpc_curves:
        yield Drawing(
            f"VPC of {curve.group}, by {curve.predictor}",
            f"The variance partition coefficient lies between {min(curve.vpc):.2f} and "
            f"{max(curve.vpc):.2f} over the values of {curve.predictor}.",
            partial(_draw_vpc, curve=curve),
        )


def _draw_vpc(axes: "Axes", curve: VpcCurve) -> None:
    draw_series(axes, [Series("", curve.at, curve.vpc)], curve.predictor, "Share of variance")
    axes.set_ylim(0, min(1.02, max(0.01, 1.15 * max(curve.vpc))))


def interaction(result: CurvesResult) -> Iterator[Drawing]:
    """Yield a plot for each predictor and moderator, with a curve for each moderator value."""
    for curve_set in result.sets:
        if curve_set.moderator is not None:
            labels = _short_labels([curve.moderator_at for curve in curve_set.curves])
            for category in dict.fromkeys(curve.category for curve in curve_set.curves):
                curves = [
                    (labels[curve.moderator_at], curve)
                    for curve in curve_set.curves
                    if curve.category == category
                ]
                quantity = result.quantity
                if category is not None:
                    quantity += f" = {category}"
                yield _drawing(result, curve_set, curves, quantity, curve_set.moderator)


def _short_labels(values: Sequence[str | float | None]) -> dict[str | float | None, str]:
    """Return each value's label, with as few digits as tell the values apart."""
    for digits in range(3, 17):
        labels = {value: value_text(value, digits) for value in values}
        if len(set(labels.values())) == len(labels):
            break
    return labels


def predicted(result: CurvesResult) -> Iterator[Drawing]:
    """Yield a plot of the expected outcome along each predictor."""
    for curve_set in result.sets:
        if curve_set.moderator is None and curve_set.curves[0].category is None:
            yield _drawing(result, curve_set, [("", curve_set.curves[0])], result.quantity, "")


def category_probabilities(result: CurvesResult) -> Iterator[Drawing]:
    """Yield a plot along each predictor, with a curve for each category of the outcome."""
    for curve_set in result.sets:
        if curve_set.moderator is None and curve_set.curves[0].category is not None:
            curves = [(curve.category or "", curve) for curve in curve_set.curves]
            yield _drawing(result, curve_set, curves, result.quantity, "Category")


def _drawing(
    result: CurvesResult,
    curve_set: CurveSet,
    curves: Sequence[tuple[str, Curve]],
    quantity: str,
    legend: str,
) -> Drawing:
    lines = [
        Series(label, curve_set.at, curve.estimate, curve.lower, curve.upper)
        for label, curve in curves
    ]
    by = " and ".join(filter(None, (curve_set.predictor, curve_set.moderator)))
    groups = "for a typical group" if result.groups == "typical" else "averaged over groups"
    ends = "; ".join(_describe_ends(line) for line in lines[:6])
    return Drawing(
        f"{quantity}, by {by}",
        f"{quantity} {groups}, with 95% intervals, as {curve_set.predictor} goes from "
        f"{point_text(curve_set, 0)} to {point_text(curve_set, -1)}. It runs {ends}.",
        partial(
            draw_series,
            lines=lines,
            x_label=curve_set.predictor,
            y_label=f"{quantity} (95% interval)",
            legend=legend,
            along_dates=curve_set.along_dates,
        ),
    )


def _describe_ends(line: Series) -> str:
    first = value_text(line.y[0]) or "unknown"
    last = value_text(line.y[-1]) or "unknown"
    ends = f"from {first} to {last}"
    return f"for {line.label} {ends}" if line.label else ends
