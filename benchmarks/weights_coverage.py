"""Bias and coverage of weighted and unweighted fits to informative two-stage samples.

    python benchmarks/weights_coverage.py [--samples 2000] [--seed 1] [--pupils 100]

Each sample comes from a new population of 500 schools of 100 pupils. In the `usual` design, after
Rabe-Hesketh and Skrondal (2006), schools with effects beyond one SD and pupils with positive
residuals are sampled a third as often as the others. In the `harsh` one, chances rise with effects
and residuals, the more so as the predictors rise, which biases the slopes too. The exit status is 1
unless every weighted interval of the usual design covers 93-97%.
"""

import argparse
import sys
from itertools import product

import numpy as np
import pandas as pd
from scipy.special import expit

import tierfit

TRUTH = {"(Intercept)": 0.0, "x": 0.5, "z": 0.5}
SCHOOL_VARIANCE, SCHOOLS = 0.5, 500
WEIGHTS = {"observation": "pupil_weight", "school": "school_weight"}
# A school's chance from its standardised effect and z, and a pupil's from the residual and x.
DESIGNS = {
    "usual": (
        lambda u, _: np.where(abs(u) > 1, 0.25, 0.75),
        lambda e, _: np.where(e > 0, 0.25, 0.75),
    ),
    "harsh": (
        lambda u, z: 0.1 + 0.35 * expit(u * (1.5 + z)),
        lambda e, x: 0.2 + 0.3 * expit(e * (1.0 + x)),
    ),
}


def sample(generator: np.random.Generator, design: str, family: str, pupils: int) -> pd.DataFrame:
    of_school, of_pupil = DESIGNS[design]
    z, u = generator.normal(size=(2, SCHOOLS))
    chances = of_school(u, z)
    schools = np.flatnonzero(generator.random(SCHOOLS) < chances).repeat(pupils)
    x = generator.normal(size=schools.size)
    e = (generator.normal if family == "gaussian" else generator.logistic)(size=schools.size)
    y = np.dot([*TRUTH.values()], [np.ones(x.size), x, z[schools]])
    y += SCHOOL_VARIANCE**0.5 * u[schools] + e
    own = of_pupil(e, x)
    table = pd.DataFrame(
        {
            "y": y if family == "gaussian" else y > 0,
            "x": x,
            "z": z[schools],
            "school": schools,
            "pupil_weight": 1 / own,
            "school_weight": 1 / chances[schools],
        }
    )
    return table[generator.random(x.size) < own]


def figures(table: pd.DataFrame, family: str, weights: dict[str, str]) -> list[list[float]]:
    """By parameter: the error, and whether the interval holds the truth."""
    fit = tierfit.fit(table, "y ~ x + z + (1 | school)", family=family, sampling_weights=weights)
    school = fit.variance_components().variances[0]
    found = [(c.estimate, c.lower, c.upper, TRUTH[c.term]) for c in fit.result.fixed]
    found.append((school.variance, school.lower, school.upper, SCHOOL_VARIANCE))
    return [[value - truth, low <= truth <= high] for value, low, high, truth in found]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--samples", type=int, default=2000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--pupils", type=int, default=100, help="in each school of the population")
    options, missed = parser.parse_args(), False
    print("| Design | Parameter | Bias, unweighted | weighted | Coverage, unweighted | weighted |")
    print("| --- " * 6 + "|")
    for design, family in product(DESIGNS, ("gaussian", "binomial")):
        generator = np.random.default_rng(options.seed)
        tables = (sample(generator, design, family, options.pupils) for _ in range(options.samples))
        each = [[figures(table, family, weights) for weights in ({}, WEIGHTS)] for table in tables]
        plain, weighted = np.mean(each, axis=0)
        for name, (bias, covered), (left, holds) in zip(
            [*TRUTH, "school variance"], plain, weighted, strict=True
        ):
            row = f"{bias:.3f} | {left:.3f} | {covered:.1%} | {holds:.1%}"
            print(f"| {design}, {family} | {name} | {row} |", flush=True)
            missed |= design == "usual" and not 0.93 <= holds <= 0.97
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
