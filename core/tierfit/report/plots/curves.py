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
    for each in result.sets:
        if each.moderator is not None:
            labels = _short_labels([curve.moderator_at for curve in each.curves])
            for category in dict.fromkeys(curve.category for curve in each.curves):
                curves = [
                    (labels[curve.moderator_at], curve)
                    for curve in each.curves
                    if curve.category == category
                ]
                quantity = result.quantity + f" = {category}" * (category is not None)
                yield _drawing(result, each, curves, quantity, each.moderator)


def _short_labels(values: Sequence[str | float | None]) -> dict[str | float | None, str]:
    """With as few digits as tell the values apart."""
    for digits in range(3, 17):
        labels = {value: value_text(value, digits) for value in values}
        if len(set(labels.values())) == len(labels):
            break
    return labels


def predicted(result: CurvesResult) -> Iterator[Drawing]:
    for each in result.sets:
        if each.moderator is None and each.curves[0].category is None:
            yield _drawing(result, each, [("", each.curves[0])], result.quantity, "")


def category_probabilities(result: CurvesResult) -> Iterator[Drawing]:
    for each in result.sets:
        if each.moderator is None and each.curves[0].category is not None:
            curves = [(curve.category or "", curve) for curve in each.curves]
            yield _drawing(result, each, curves, result.quantity, "Category")


def _drawing(
    result: CurvesResult,
    which: CurveSet,
    curves: Sequence[tuple[str, Curve]],
    quantity: str,
    legend: str,
) -> Drawing:
    lines = [Series(label, which.at, c.estimate, c.lower, c.upper) for label, c in curves]
    by = " and ".join(filter(None, (which.predictor, which.moderator)))
    groups = "for a typical group" if result.groups == "typical" else "averaged over groups"
    ends = "; ".join(
        f"for {line.label} " * bool(line.label)
        + f"from {value_text(line.y[0]) or 'unknown'} to {value_text(line.y[-1]) or 'unknown'}"
        for line in lines[:6]
    )
    return Drawing(
        f"{quantity}, by {by}",
        f"{quantity} {groups}, with 95% intervals, as {which.predictor} goes from "
        f"{point_text(which, 0)} to {point_text(which, -1)}. It runs {ends}.",
        partial(
            draw_series,
            lines=lines,
            x_label=which.predictor,
            y_label=f"{quantity} (95% interval)",
            legend=legend,
            along_dates=which.along_dates,
        ),
    )
