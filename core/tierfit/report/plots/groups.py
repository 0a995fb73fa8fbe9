"""How the groups differ."""

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from tierfit.report.plots.marks import Interval, draw_intervals, floats
from tierfit.report.plots.plot import Drawing
from tierfit.report.plots.style import (
    BLUE,
    GREY,
    INK,
    ORANGE,
    add_legend,
    label_axes,
    label_categories,
)
from tierfit.result import Z_95
from tierfit.schemas.groups import GroupingEffects, GroupsResult, TermByGroup
from tierfit.schemas.plot_data import GroupLinesResult, LineSet

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_NAMED = 25
_MOST_INTERVALS = 200
_MOST_SHRUNK = 100


def caterpillar(result: GroupsResult) -> Iterator[Drawing]:
    """Yield a plot of each random term's conditional modes in rank order, with intervals."""
    for grouping in result.groupings:
        for term in grouping.terms:
            mode = floats(term.mode)
            margin = Z_95 * floats(term.sd)
            yield Drawing(
                f"Group effects: {term.term} by {grouping.group}",
                f"The effects of {mode.size:,} groups in rank order, from {mode.min():z.3g} to "
                f"{mode.max():z.3g}. The 95% intervals of {np.sum(mode > margin):,} lie above "
                f"zero, and of {np.sum(mode < -margin):,} below.",
                partial(_draw_caterpillar, grouping=grouping, term=term),
            )


def _draw_caterpillar(axes: "Axes", grouping: GroupingEffects, term: TermByGroup) -> None:
    axis = "Effect (95% interval)"
    order = np.argsort(term.mode)
    mode = floats(term.mode)[order]
    margin = Z_95 * floats(term.sd)[order]
    n = order.size
    if n <= _MOST_NAMED:
        labels = (grouping.labels[k] for k in order)
        rows = list(map(Interval, labels, mode, mode - margin, mode + margin))
        draw_intervals(axes, rows[::-1], axis)
        return
    ranks = np.linspace(0, n - 1, min(n, _MOST_INTERVALS)).round().astype(np.intp)
    mode = mode[ranks]
    margin = margin[ranks]
    colours = np.where(np.abs(mode) > margin, BLUE, "#b9b9b9").tolist()
    axes.axhline(0, color=GREY, linewidth=1)
    width = min(2.0, 170 / ranks.size)
    axes.vlines(ranks + 1, mode - margin, mode + margin, colors=colours, linewidth=width)
    axes.plot(ranks + 1, mode, "o", color=INK, markersize=1 + 1.2 * width)
    shown = f" ({ranks.size} evenly spaced ranks shown)" if ranks.size < n else ""
    label_axes(axes, f"Rank among {n:,} groups{shown}", axis)
    keys = [axes.plot([], [], color=colour)[0] for colour in (BLUE, "#b9b9b9")]
    add_legend(axes, list(zip(keys, ("Excludes zero", "Includes zero"), strict=True)))


def shrinkage(result: GroupsResult) -> Iterator[Drawing]:
    """Yield a plot for each random term, from least-squares to empirical Bayes coefficients."""
    for grouping in result.groupings:
        for term in grouping.terms:
            ols = floats(term.ols or [])
            known = np.isfinite(ols)
            if known.sum() > 1:
                pairs = np.array([ols[known], floats(term.empirical_bayes)[known]])
                before, after = pairs.std(axis=1, ddof=1)
                yield Drawing(
                    f"Shrinkage: {term.term} by {grouping.group}",
                    "A line joins each group's least-squares coefficient to its empirical Bayes "
                    f"one. Their SD over {known.sum():,} groups goes from {before:.3g} to "
                    f"{after:.3g}.",
                    partial(_draw_shrinkage, pairs=pairs, term=term.term),
                )


def _draw_shrinkage(axes: "Axes", pairs: np.ndarray, term: str) -> None:
    n = pairs.shape[1]
    count = min(n, _MOST_SHRUNK)
    ranks = ((np.arange(count) + 0.5) * n / count).astype(np.intp)
    pairs = pairs[:, pairs[0].argsort()[ranks]]
    axes.plot([0, 1], pairs, color=BLUE, alpha=0.6 if count < 40 else 0.35, linewidth=1)
    axes.plot(np.zeros(count), pairs[0], "o", color=ORANGE, markersize=4, markerfacecolor="none")
    axes.plot(np.ones(count), pairs[1], "o", color=BLUE, markersize=4)
    label_axes(axes, f"{count} of {n:,} groups, at evenly spaced ranks" if count < n else "", term)
    label_categories(axes, ["Own rows (OLS)", "Empirical Bayes"])
    axes.set_xlim(-0.25, 1.25)


def group_lines(result: GroupLinesResult) -> Iterator[Drawing]:
    """Yield a plot of the groups' fitted lines, for each grouping and predictor."""
    for line_set in result.sets:
        yield Drawing(
            f"{line_set.quantity} in each {line_set.group}, by {line_set.predictor}",
            f"A thin fitted line for {_count(line_set)}, over each one's own range of "
            f"{line_set.predictor}, and a thick line for a typical group.",
            partial(_draw_lines, line_set=line_set),
        )


def _count(line_set: LineSet) -> str:
    shown = len(line_set.lines)
    n = line_set.n_groups
    return f"each of {n:,} groups" if shown == n else f"{shown} random groups of {n:,}"


def _draw_lines(axes: "Axes", line_set: LineSet) -> None:
    for line in line_set.lines:
        marker = "." if len(line.x) == 1 else ""
        [thin] = axes.plot(line.x, floats(line.y), color=BLUE, alpha=0.45, lw=0.9, marker=marker)
    [thick] = axes.plot(line_set.typical.x, floats(line_set.typical.y), color=INK, linewidth=2.6)
    label_axes(axes, line_set.predictor, line_set.quantity)
    if line_set.categories:
        label_categories(axes, line_set.categories)
    add_legend(axes, [(thin, _count(line_set).capitalize()), (thick, line_set.typical.label)])
