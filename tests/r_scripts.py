"""Runs exported scripts in R, and compares what they find with the fit."""

import json
import os
import subprocess
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest

import programs

OTHER_ESTIMATOR = "The estimates differ"


class Run(NamedTuple):
    error: str | None
    messages: str
    printed: str
    estimates: list[float]
    log_likelihood: float | None


def run_in_r(scripts, locale="C"):
    """One process runs them all, since loading the packages takes longer than most fits."""
    runner = Path(__file__).with_name("run_scripts.R")
    environment = os.environ | {"LC_ALL": locale, "OMP_NUM_THREADS": "1"}
    subprocess.run([programs.find("Rscript"), runner, *scripts], env=environment, check=True)
    return [Run(**json.loads(Path(f"{script}.json").read_bytes())) for script in scripts]


def assert_same_fit(run, result):
    """Coefficients agree to a fiftieth of a standard error. R has its own names and order."""
    assert run.error is None
    assert OTHER_ESTIMATOR not in run.messages and "another point" not in run.messages
    ours = sorted([*result.thresholds, *result.fixed], key=lambda each: each.estimate)
    assert len(run.estimates) == len(ours)
    gaps = np.sort(run.estimates) - [each.estimate for each in ours]
    assert np.abs(gaps / [each.se for each in ours]).max() < 0.02
    # glm has no pseudo-likelihood, and a pooled fit has no likelihood.
    if not result.pooling and (result.random or not result.sampling_weights):
        assert run.log_likelihood == pytest.approx(result.log_likelihood, abs=0.005)
