"""Bootstraps, Monte Carlo studies and power."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from tierfit.report.bootstrap import estimate_name
from tierfit.report.plots.marks import Interval, Series, Values, draw_intervals, draw_series, floats
from tierfit.report.plots.plot import Drawing
from tierfit.report.plots.style import (
    BLUE,
    GREY,
    INK,
    MOST_SERIES,
    ORANGE,
    add_legend,
    label_axes,
    series,
    wrapped,
)
from tierfit.report.study_power import terms_of_interest
from tierfit.report.study_wording import condition_text, parameter_name
from tierfit.result import Z_95
from tierfit.schemas.bootstrap import BootstrapEstimate, BootstrapResult
from tierfit.schemas.studies import (
    Figure,
    ParameterSummary,
    Pooled,
    Rate,
    SearchResult,
    StudyResult,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_OVER = {"groups": "Number of groups", "subgroups": "Subgroups in a group", "size": "Group size"}
# Conditions: the longest label that fits under an axis, and the most that get a row each.
_SHORT_LABEL, _MOST_ROWS = 14, 20


def bootstrap(result: BootstrapResult) -> Iterator[Drawing]:
    draws = dict(zip(result.draws.names, result.draws.columns, strict=True))
    level = f"{100 * result.level:g}% interval"
    for each in (*result.fixed, *result.thresholds, *result.components, *result.measures):
        if each.mean is not None and each.se is not None:
            yield Drawing(
                f"Bootstrap distribution of {estimate_name(each)}",
                f"A histogram of the replicates, with mean {each.mean:z.4g} and SD {each.se:.3g}. "
                f"Lines mark the estimate and its {level}.",
                partial(_draw_replicates, draws=draws[each.term], figure=each, level=level),
            )


def _draw_replicates(axes: "Axes", draws: Values, figure: BootstrapEstimate, level: str) -> None:
    values = floats(draws)
    values = values[np.isfinite(values)]
    low, high = values.min(), values.max()
    # Replicates that differ only by rounding get one narrow bar.
    pad = 0.0 if high - low > 1e-9 * abs(high) else 0.05 * abs(high) or 0.05
    counts, edges = np.histogram(
        values, int(np.clip(values.size**0.5, 5, 40)), (low - pad, high + pad)
    )
    axes.stairs(counts, edges, fill=True, color=BLUE, alpha=0.45)
    marks = ((figure.estimate, "Estimate"), (figure.lower, level), (figure.upper, level))
    lines = {
        label: axes.axvline(at, color=ORANGE if k else INK, linestyle="--" if k else "-")
        for k, (at, label) in enumerate(marks)
        if at is not None
    }
    label_axes(axes, estimate_name(figure), "Replicates")
    axes.locator_params(axis="y", integer=True)
    if lines:
        add_legend(axes, [(line, label) for label, line in lines.items()])


def power_curve(result: StudyResult) -> Iterator[Drawing]:
    if result.search:
        yield from _search(result.search)
    target, leading = result.request.target, terms_of_interest(result)
    several = len(result.request.estimators) > 1
    varied = _varied_keys(result)
    plots: dict[tuple[str, str], list[Series]] = {}
    for curve in result.curves:
        held = {key: value for key, value in curve.held.items() if key in varied}
        label = [curve.estimator] * several + [condition_text(held)] * bool(held)
        line = Series(", ".join(label), curve.at, *_columns(curve.power))
        plots.setdefault((curve.term, curve.over), []).append(line)
    for (term, over), lines in sorted(plots.items(), key=lambda plot: plot[0][0] not in leading):
        powers = floats([power for line in lines for power in line.y])
        yield Drawing(
            curve_title(term, over),
            f"Simulated power, with 95% intervals, lies between {powers.min():.2f} and "
            f"{powers.max():.2f}. A dotted line marks {target:.2f}.",
            partial(_draw_power, lines=lines, over=_axis(over), target=target),
        )


def _varied_keys(result: StudyResult) -> list[str]:
    """Return the keys whose values tell a study's conditions apart."""
    conditions = [cell.condition for cell in result.cells]
    keys = dict.fromkeys(key for condition in conditions for key in condition)
    return [k for k in keys if any(c.get(k) != conditions[0].get(k) for c in conditions)]


def curve_title(term: str, over: str) -> str:
    """Return the title of the plot of a term's power over one of a condition's keys."""
    axis = _axis(over)
    return f"Power for {term}, by {axis[0].lower()}{axis[1:]}"


def _axis(over: str) -> str:
    key, _, column = over.partition(".")
    return f"{_OVER[key]} ({column})" if column else _OVER[key]


def _columns(rates: Sequence[Rate]) -> tuple[Values, Values, Values]:
    return [r.value for r in rates], [r.lower for r in rates], [r.upper for r in rates]


def _draw_power(axes: "Axes", lines: Sequence[Series], over: str, target: float) -> None:
    axes.axhline(target, color=GREY, linewidth=1, linestyle=":")
    draw_series(axes, lines, over, "Power (95% interval)", marked=True)
    axes.locator_params(axis="x", integer=True)
    axes.set_ylim(0, 1.03)


def _search(search: SearchResult) -> Iterator[Drawing]:
    rows = [
        Interval(f"{each.groups:,} groups of {each.size:,}, cost {each.cost:,.0f}", *figures)
        for each in search.candidates
        if each.power and each.groups and each.cost is not None
        for figures in [(each.power.value, each.power.lower, each.power.upper)]
    ]
    if rows:
        yield Drawing(
            f"Designs with power {search.target:g} for {search.term}",
            f"The simulated power of each design: {'; '.join(row.label for row in rows)}.",
            partial(draw_intervals, rows=rows, axis="Power (95% interval)", zero=False),
        )


def bias(result: StudyResult) -> Iterator[Drawing]:
    """A plot a parameter: estimators as rows, or as series where there are several conditions."""
    found: dict[str, dict[str, dict[int, tuple[Figure, Figure | None]]]] = {}
    for k, cell in enumerate(result.cells):
        for estimator in cell.estimators:
            for each in estimator.parameters:
                if each.bias:
                    cells = found.setdefault(parameter_name(each), {}).setdefault(
                        estimator.name, {}
                    )
                    cells[k] = each.bias, each.relative_bias
    for name, estimators in found.items():
        relative = all(pair[1] for cells in estimators.values() for pair in cells.values())
        axis, unit = ("Relative bias (%)", 100.0) if relative else ("Bias", 1.0)
        rows = {
            estimator: [
                _bias_interval(estimator, cells[k][relative] if k in cells else None, unit)
                for k in range(len(result.cells))
            ]
            for estimator, cells in estimators.items()
        }
        overall = "; ".join(
            f"{estimator}: {unit * figure.value:z.3g}"
            for estimator, parameter in _over_all_conditions(result)
            if parameter_name(parameter) == name
            and (figure := parameter.relative_bias if relative else parameter.bias)
        )
        yield Drawing(
            f"Bias of {name}, by estimator",
            f"{axis} with 95% Monte Carlo intervals."
            + (f" Over all conditions: {overall}." if overall else ""),
            partial(_draw_bias, result=result, rows=list(rows.values()), axis=axis),
        )


def _over_all_conditions(result: StudyResult) -> list[tuple[str, Pooled | ParameterSummary]]:
    """Return each estimator's name with each of its parameters' figures for the whole study."""
    if len(result.cells) > 1:
        return [(pooled.estimator, pooled) for pooled in result.pooled]
    return [(run.name, p) for run in result.cells[0].estimators for p in run.parameters]


def _bias_interval(label: str, figure: Figure | None, unit: float) -> Interval:
    if figure is None:
        return Interval(label, None, None, None)
    value, margin = unit * figure.value, unit * Z_95 * (figure.mc_se or 0.0)
    return Interval(label, value, value - margin, value + margin)


def _draw_bias(
    axes: "Axes", result: StudyResult, rows: Sequence[Sequence[Interval]], axis: str
) -> None:
    if len(result.cells) == 1:
        draw_intervals(axes, [row[0] for row in rows], f"{axis}, 95% MC interval")
        return
    conditions = [cell.condition for cell in result.cells]
    keys = _varied_keys(result)
    at = [", ".join(str(condition.get(key, "–")) for key in keys) for condition in conditions]
    across, axis = ", ".join(keys), f"{axis}, 95% MC interval"
    if max(map(len, at)) > _SHORT_LABEL:
        if len(conditions) <= _MOST_ROWS:
            labels = [
                "\n".join(wrapped(f"{key} = {each[key]}", 32) for key in keys if key in each)
                for each in conditions
            ]
            _draw_conditions(axes, [label or "as given" for label in labels], rows, axis)
            return
        at = [str(k + 1) for k in range(len(conditions))]
        across = "Condition, in the order of the tables"
    lines = [Series(row[0].label, at, *list(zip(*row, strict=True))[1:]) for row in rows]
    axes.axhline(0, color=GREY, linewidth=1)
    draw_series(axes, lines, across, axis)


def _draw_conditions(
    axes: "Axes", labels: Sequence[str], rows: Sequence[Sequence[Interval]], axis: str
) -> None:
    """A band for each condition, from the top down, with an interval for each estimator."""
    shown, places, entries = rows[:MOST_SERIES], np.arange(len(labels)), []
    axes.axvline(0, color=GREY, linewidth=1)
    for k, row in enumerate(shown):
        style: dict[str, Any] = series(k) | {"linestyle": "none"}
        y = places + (k - (len(shown) - 1) / 2) * 0.6 / len(shown)
        estimate, lower, upper = map(floats, list(zip(*row, strict=True))[1:])
        axes.hlines(y, lower, upper, color=style["color"])
        entries.append((axes.plot(estimate, y, **style)[0], row[0].label))
    axes.set_xlabel(wrapped(axis, 24))
    axes.locator_params(axis="x", nbins=4)
    axes.set_yticks(places, labels, fontsize=10)
    axes.set_yticks(places[1:] - 0.5, minor=True)
    axes.set_ylim(len(labels) - 0.5, -0.5)
    axes.tick_params(axis="y", which="both", length=0)
    axes.grid(False, axis="y")
    axes.grid(True, axis="y", which="minor")
    figure: Any = axes.figure
    lines = max(len(shown), *(label.count("\n") + 1 for label in labels))
    figure.set_figheight(1.4 + len(labels) * (0.17 * lines + 0.17))
    add_legend(axes, entries)
