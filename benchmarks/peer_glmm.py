"""Time the `glmm` package on the workloads in a folder, as `workloads.py` writes it.

usage: peer_glmm.py FOLDER [WORKLOAD...]

Prints a line of JSON for each workload that `glmm` can fit, with the keys `workload`, `peer`,
`seconds` and `log_likelihood`. The time runs from a table in memory to estimates with their errors.
"""

import argparse
import json
import warnings
from pathlib import Path
from typing import Any

import glmm
import pandas as pd

from workload_files import best_time, read_workloads

FAMILIES = ("gaussian", "binomial", "poisson")


def measure(table: pd.DataFrame, spec: dict[str, Any]) -> dict[str, float]:
    """Return the best time in seconds, and the log-likelihood reached."""
    points = spec.get("quadrature_points", 1)
    log_likelihoods = []

    def fit() -> None:
        # By default it would refit a Poisson model for likelihood-ratio tests, which tierfit omits.
        fitted = glmm.fit(table, spec["formula"], spec["family"], nagq=points, anova_test="Wald")
        log_likelihoods.append(fitted.loglik)

    seconds = best_time(fit)
    return {"seconds": seconds, "log_likelihood": log_likelihoods[-1]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("names", nargs="*", metavar="WORKLOAD")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    for name, table, spec in read_workloads(options.folder, options.names):
        if spec["family"] in FAMILIES:
            print(
                json.dumps({"workload": name, "peer": "glmm", **measure(table, spec)}), flush=True
            )


if __name__ == "__main__":
    main()
