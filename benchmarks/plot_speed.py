"""Seconds from a stored result to an image, with a million rows in 20,000 groups.

python benchmarks/plot_speed.py
"""

from collections.abc import Callable
from functools import partial
from timeit import repeat

import numpy as np
import pandas as pd

import tierfit
from tierfit.analyses import ANALYSES
from tierfit.report.plots.registry import KINDS, find_plot, plots_of
from tierfit.result import Record

ROWS, GROUPS = 1_000_000, 20_000


def fastest(work: Callable[[], object]) -> float:
    return min(repeat(work, number=1, repeat=3))


def draw(kind: type[Record], stored: str, name: str, format: str) -> None:
    find_plot(kind.model_validate_json(stored), name).render(format)


def main() -> None:
    random = np.random.default_rng(1)
    g, x = np.arange(ROWS) % GROUPS, random.normal(size=ROWS)
    w, intercepts, slopes = random.normal(size=(3, GROUPS))[:, g]
    y = intercepts + (1 + 0.3 * w + 0.3 * slopes) * x + 2 * random.normal(size=ROWS)
    table = pd.DataFrame({"y": y, "x": x, "w": w, "g": g})
    fit = tierfit.fit(table, "y ~ x * w + (1 + x | g)", null_models=True)
    results: list[Record] = [fit.result]
    for name in dict.fromkeys(kind.analysis for kind in KINDS.values() if kind.analysis):
        run = partial(ANALYSES[name].run, fit, ANALYSES[name].request())
        results.append(run())
        print(f"analysis {name:<20}{fastest(run):6.2f} s")
    for result in results:
        stored = result.model_dump_json()
        for name in dict.fromkeys(plot.kind for plot in plots_of(result)):
            svg, png = (
                fastest(partial(draw, type(result), stored, name, f)) for f in ("svg", "png")
            )
            print(f"plot {name:<24}{svg:6.2f} s as SVG{png:6.2f} s as PNG")


if __name__ == "__main__":
    main()
