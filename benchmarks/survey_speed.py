"""Times fits of ten weighted plausible values, and a weighted logit against WeMix.

    python benchmarks/survey_speed.py [--seed 1] [--rscript Rscript]

WeMix is left out without --rscript. The exit status is 1 if the target against it is missed.
"""

import argparse
import subprocess
import sys
import tempfile
import timeit
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import tierfit

WEIGHTS = {"observation": "w1", "school": "w2"}
VALUES = {"math": [f"pv{k}" for k in range(1, 11)]}
MODELS = {
    "numbers only, random intercept": "ses + age + size + (1 | school)",
    "numbers only, random slope": "ses + age + size + (ses | school)",
    "with categories, centring and gaps": "center(escs, school) + mean(escs, school) + gender"
    " + origin + size + (1 | school)",
}
LOGIT, POINTS = "passed ~ ses + size + (1 | school)", 13


def assessment(seed: int, n_pupils: int, n_schools: int) -> pd.DataFrame:
    random = np.random.default_rng(seed)
    school = np.sort(random.integers(n_schools, size=n_pupils))
    ses, age = random.normal(size=(2, n_pupils))
    size, level, slope = random.normal(size=(3, n_schools))[:, school]
    ability = 500 + (20 + 8 * slope) * ses + 5 * size + 40 * level + random.normal(0, 70, n_pupils)
    columns = {
        "school": school,
        "ses": ses,
        "escs": np.where(random.random(n_pupils) < 0.03, np.nan, ses),
        "age": age,
        "size": size,
        "gender": pd.Categorical.from_codes(random.integers(2, size=n_pupils), ["girl", "boy"]),
        "origin": pd.Categorical.from_codes(random.integers(3, size=n_pupils), list("abc")),
        "w1": random.uniform(1, 3, n_pupils),
        "w2": random.uniform(1, 9, n_schools)[school],
        "passed": (ability > 480).astype(int),
    }
    values = {name: ability + random.normal(0, 25, n_pupils) for name in VALUES["math"]}
    return pd.DataFrame(columns | values)


def seconds(work: partial) -> float:
    return min(timeit.repeat(work, number=1, repeat=15))


def time_plausible_values(seed: int) -> None:
    table = assessment(seed, 500_000, 18_000)
    keys = {"plausible_values": VALUES, "sampling_weights": WEIGHTS}
    print("| Model | Ten plausible values, weighted and pooled |\n|---|--:|")
    for name, terms in MODELS.items():
        taken = seconds(partial(tierfit.fit, table, f"math ~ {terms}", **keys))
        print(f"| {name} | {taken * 1e3:.1f} ms |", flush=True)


def against_wemix(seed: int, rscript: str) -> bool:
    table = assessment(seed, 4_000, 150)
    keys = {"sampling_weights": WEIGHTS, "weight_scaling": "none", "quadrature_points": POINTS}
    work = partial(tierfit.fit, table, LOGIT, family="binomial", **keys)
    ours, found = seconds(work), work().result.fixed
    with tempfile.TemporaryDirectory() as folder:
        table.to_csv(path := Path(folder) / "pupils.csv", index=False)
        command = [rscript, Path(__file__).with_suffix(".R"), path, LOGIT, str(POINTS)]
        theirs, *estimates = map(float, subprocess.check_output(command, text=True).split())
    gap = max(abs(c.estimate - other) / c.se for c, other in zip(found, estimates, strict=True))
    print(
        f"\nA weighted logit of {len(table):,} pupils: {ours * 1e3:.1f} ms, WeMix {theirs:.1f} s, "
        f"{theirs / ours:,.0f} times as long. The estimates differ by {gap:.1g} standard errors."
    )
    return theirs >= 20 * ours and gap < 0.01


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--rscript")
    options = parser.parse_args()
    time_plausible_values(options.seed)
    if options.rscript and not against_wemix(options.seed, options.rscript):
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
