"""The twelve workloads on which fits are timed: seeded tables, each with its specification.

usage: workloads.py FOLDER [--seed N] [--scale X] [WORKLOAD...]

Writes `NAME.csv` for each workload, and `specs.json`, which the peers' scripts read. The scale
multiplies the number of top-level groups, and in crossed designs the number of rows too.
"""

import argparse
import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.random import Generator

# The predictors and grouping columns, and each row's linear predictor.
Drawn = tuple[dict[str, np.ndarray], np.ndarray]
FEWEST_GROUPS = 8
ORDINAL_THRESHOLDS = (-2.5, -1.2, 0.2)


def _scaled(count: int, scale: float) -> int:
    return max(FEWEST_GROUPS, round(count * scale))


def _memberships(rng: Generator, n_groups: int, mean_size: int) -> np.ndarray:
    """Return each member's group, in order. Sizes are Poisson, and no group is empty."""
    sizes = rng.poisson(mean_size, n_groups).clip(min=1)
    return np.arange(n_groups).repeat(sizes)


@dataclass(frozen=True)
class TwoLevels:
    """Rows in groups `g`, with a random slope of `x` that the group's `w` moderates."""

    n_groups: int
    mean_size: int
    n_covariates: int = 0

    @property
    def covariates(self) -> list[str]:
        return [f"c{k}" for k in range(self.n_covariates)]

    def draw(self, rng: Generator, scale: float) -> Drawn:
        n_groups = _scaled(self.n_groups, scale)
        group = _memberships(rng, n_groups, self.mean_size)
        x = rng.standard_normal(group.size)
        w = rng.standard_normal(n_groups)
        intercepts = -1.8 - 1.2 * w + rng.normal(0, np.sqrt(0.85), n_groups)
        slopes = -0.5 + 0.75 * w + rng.normal(0, np.sqrt(0.15), n_groups)
        covariates = {name: rng.standard_normal(group.size) for name in self.covariates}
        predictor = intercepts[group] + slopes[group] * x + 0.1 * sum(covariates.values())
        return {"g": group, "x": x, "w": w[group], **covariates}, predictor


@dataclass(frozen=True)
class ThreeLevels:
    """Rows in groups `g` within sites `s`. The intercept and the slope of `x` vary over both."""

    n_sites: int
    groups_per_site: int
    mean_size: int

    def draw(self, rng: Generator, scale: float) -> Drawn:
        n_sites = _scaled(self.n_sites, scale)
        site = _memberships(rng, n_sites, self.groups_per_site)
        group = _memberships(rng, site.size, self.mean_size)
        x = rng.standard_normal(group.size)
        intercepts = rng.normal(-0.5, 0.7, n_sites)[site] + rng.normal(0, 0.9, site.size)
        slopes = rng.normal(0.5, 0.3, n_sites)[site] + rng.normal(0, 0.3, site.size)
        return {"s": site[group], "g": group, "x": x}, intercepts[group] + slopes[group] * x


@dataclass(frozen=True)
class Crossed:
    """Each row has a rater `a` and an item `b`, chosen independently."""

    n_rows: int
    n_raters: int
    n_items: int

    def draw(self, rng: Generator, scale: float) -> Drawn:
        n_rows = _scaled(self.n_rows, scale)
        n_raters = _scaled(self.n_raters, scale)
        n_items = _scaled(self.n_items, scale)
        rater = rng.integers(n_raters, size=n_rows)
        item = rng.integers(n_items, size=n_rows)
        x = rng.standard_normal(n_rows)
        rater_effects = rng.normal(0, 0.6, n_raters)
        item_effects = rng.normal(0, 0.5, n_items)
        return {"a": rater, "b": item, "x": x}, 0.3 * x + rater_effects[rater] + item_effects[item]


# Each family's outcome, given the linear predictor.
OUTCOMES = {
    "gaussian": lambda rng, predictor: rng.normal(predictor),
    "binomial": lambda rng, predictor: np.digitize(rng.logistic(predictor), [0]),
    "ordinal": lambda rng, predictor: 1 + np.digitize(rng.logistic(predictor), ORDINAL_THRESHOLDS),
    "poisson": lambda rng, predictor: rng.poisson(np.exp(1 + predictor / 2)),
}


@dataclass(frozen=True)
class Workload:
    """A design, and the model that is fitted to it. Any covariates join its `terms`."""

    design: TwoLevels | ThreeLevels | Crossed
    terms: str
    family: str
    method: str

    @property
    def spec(self) -> dict[str, Any]:
        terms = " + ".join([self.terms, *getattr(self.design, "covariates", [])])
        points = {"quadrature_points": 7} if self.method == "agq" else {}
        return {"formula": f"y ~ {terms}", "family": self.family, "method": self.method, **points}


INTERCEPT = "x*w + (1 | g)"
SLOPE = "x*w + (1 + x | g)"
NESTED_INTERCEPTS = "x + (1 | s/g)"
NESTED_SLOPES = "x + (1 + x | s) + (1 + x | g)"
CROSSED = "x + (1 | a) + (1 | b)"
WORKLOADS = {
    "linear-small": Workload(TwoLevels(160, 45), SLOPE, "gaussian", "reml"),
    "linear-large": Workload(TwoLevels(20_000, 50, 6), SLOPE, "gaussian", "reml"),
    "linear-3level": Workload(ThreeLevels(500, 20, 20), NESTED_SLOPES, "gaussian", "reml"),
    "logit-small": Workload(TwoLevels(60, 10), SLOPE, "binomial", "laplace"),
    "logit-slope": Workload(TwoLevels(60, 60), SLOPE, "binomial", "laplace"),
    "logit-slope-agq": Workload(TwoLevels(60, 60), SLOPE, "binomial", "agq"),
    "logit-large-agq": Workload(TwoLevels(2_000, 50, 6), INTERCEPT, "binomial", "agq"),
    "logit-3level": Workload(ThreeLevels(160, 10, 8), NESTED_INTERCEPTS, "binomial", "laplace"),
    "ordinal-agq": Workload(TwoLevels(27, 414, 11), INTERCEPT, "ordinal", "agq"),
    "poisson-slope": Workload(TwoLevels(300, 30), SLOPE, "poisson", "laplace"),
    "linear-crossed": Workload(Crossed(70_000, 3_000, 1_100), CROSSED, "gaussian", "reml"),
    "logit-crossed": Workload(Crossed(8_000, 320, 24), CROSSED, "binomial", "laplace"),
}


def simulate(seed: int, scale: float) -> Iterator[tuple[str, pd.DataFrame]]:
    """Yield each workload's name and table. They share one stream, so a new one belongs last."""
    rng = np.random.default_rng(seed)
    for name, workload in WORKLOADS.items():
        columns, predictor = workload.design.draw(rng, scale)
        outcome = OUTCOMES[workload.family](rng, predictor)
        yield name, pd.DataFrame({**columns, "y": outcome}).round(5)


def write_workloads(folder: Path, seed: int, scale: float, names: Sequence[str] = ()) -> None:
    """Write the named workloads, or all of them, with their specifications."""
    if unknown := [name for name in names if name not in WORKLOADS]:
        raise SystemExit(f"No workload is called {unknown[0]!r}. Choose: {', '.join(WORKLOADS)}.")
    specs = {name: WORKLOADS[name].spec for name in names or WORKLOADS}
    folder.mkdir(parents=True, exist_ok=True)
    for name, table in simulate(seed, scale):
        if name in specs:
            table.to_csv(folder / f"{name}.csv", index=False)
    (folder / "specs.json").write_text(json.dumps(specs, indent=2))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("names", nargs="*", metavar="WORKLOAD")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--scale", type=float, default=1.0)
    options = parser.parse_intermixed_args()
    write_workloads(options.folder, options.seed, options.scale, options.names)


if __name__ == "__main__":
    main()
