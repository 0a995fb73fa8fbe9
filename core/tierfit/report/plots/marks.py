"""Marks that several plots draw."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from tierfit.arrays import Floats
from tierfit.report.plots.style import (
    BLUE,
    GREY,
    MOST_SERIES,
    add_legend,
    label_axes,
    label_categories,
    series,
    wrapped,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Values = Sequence[float | None]


class Interval(NamedTuple):
    label: str
    estimate: float | None
    lower: float | None
    upper: float | None


class Series(NamedTuple):
    label: str
    x: Sequence[float] | Sequence[str]
    y: Values
    lower: Values | None = None
    upper: Values | None = None


def floats(values: Values) -> Floats:
    """Return the values as an array, in which None is NaN and so is not drawn."""
    return np.array(values, dtype=np.float64)


def page_title(title: str, start: int, count: int, total: int) -> str:
    """Return the title of a plot with `count` rows from `start` on, out of `total`."""
    if count < total:
        return f"{title} ({start + 1}–{start + count} of {total})"
    return title


def draw_intervals(axes: "Axes", rows: Sequence[Interval], axis: str, *, zero: bool = True) -> None:
    """Draw each interval in a labelled row, from the top down."""
    labels = [wrapped(row.label, 24) for row in rows]
    estimate, lower, upper = floats([row[1:] for row in rows]).T  # type: ignore[misc]
    places = np.arange(len(rows))
    if zero:
        axes.axvline(0, color=GREY, linewidth=1)
    axes.hlines(places, lower, upper, color=BLUE, linewidth=1.8)
    axes.plot(estimate, places, "o", color=BLUE, markersize=6)
    label_axes(axes, "", "")
    axes.set_xlabel(wrapped(axis, 34))
    axes.locator_params(axis="x", nbins=4)
    axes.set_yticks(places, labels)
    axes.set_ylim(len(rows) - 0.4, -0.6)
    axes.tick_params(axis="y", length=0)
    axes.spines["left"].set_visible(False)
    figure: Any = axes.figure
    pitch = 0.42 if any("\n" in label for label in labels) else 0.27
    figure.set_figheight(max(2.4, 1.6 + pitch * len(rows)))


def draw_series(
    axes: "Axes",
    lines: Sequence[Series],
    x_label: str,
    y_label: str,
    legend: str = "",
    *,
    marked: bool = False,
    along_dates: bool = False,
) -> None:
    """Draw lines with bands over numbers, or points with bars over categories."""
    if len(lines) > MOST_SERIES:
        legend = f"{legend} (the first {MOST_SERIES} of {len(lines)})".strip()
    lines = lines[:MOST_SERIES]
    entries = []
    categories = [x for x in lines[0].x if isinstance(x, str)]
    shade = min(0.14, 0.4 / len(lines))
    for k, line in enumerate(lines):
        style = series(k)
        x = np.array(line.x)
        if categories:
            x = np.arange(len(x)) + (k - (len(lines) - 1) / 2) * min(0.1, 0.6 / len(lines))
            style |= {"linewidth": 1} if len(lines) > 1 else {"linestyle": "none"}
        elif not marked:
            style["marker"] = None
        entries.append((axes.plot(x, floats(line.y), **style)[0], line.label))
        if line.lower is not None and line.upper is not None:
            limits = floats(line.lower), floats(line.upper)
            if categories:
                axes.vlines(x, *limits, color=style["color"])
            else:
                axes.fill_between(x, *limits, color=style["color"], alpha=shade, linewidth=0)
    label_axes(axes, x_label, y_label)
    if categories:
        label_categories(axes, categories)
    elif along_dates:
        _label_dates(axes)
    if any(line.label for line in lines):
        add_legend(axes, entries, legend)


def _label_dates(axes: "Axes") -> None:
    """Matplotlib too counts dates in days since 1970."""
    from matplotlib.dates import AutoDateLocator, ConciseDateFormatter

    locator = AutoDateLocator(maxticks=8)
    axes.xaxis.set_major_locator(locator)
    axes.xaxis.set_major_formatter(ConciseDateFormatter(locator))


def label_points(axes: "Axes", points: Sequence[tuple[str, float, float]]) -> None:
    """Label points, given as (label, x, y). A label that would cover another is left out."""
    left, right = axes.get_xlim()
    low, high = axes.get_ylim()
    taken: list[tuple[float, float]] = []
    for label, x, y in points:
        across = (x - left) / (right - left)
        up = (y - low) / (high - low)
        if all(abs(across - a) > 0.35 or abs(up - b) > 0.06 for a, b in taken):
            taken.append((across, up))
            shift, side = (5, "left") if across < 0.6 else (-5, "right")
            place = {"textcoords": "offset points", "ha": side, "va": "center", "fontsize": 10}
            axes.annotate(wrapped(label, 16, 1), (x, y), (shift, 0), **place)  # type: ignore[arg-type]
