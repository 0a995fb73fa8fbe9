"""A user's script with right calls and wrong ones, and what a type checker must say of it."""

import re
import subprocess

SCRIPT = """
from typing import assert_type

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa

import tierfit
from tierfit.schemas.bootstrap import BootstrapResult
from tierfit.schemas.predictions import MarginalMeansResult

table = pd.DataFrame()
formula = "passed ~ ses + (1 | school)"
server = tierfit.connect("https://lab.example", "token", project="Reading")

fit = tierfit.fit(table, formula, family="binomial", link="probit", levels={"grade": [1, 2]})
tierfit.fit(pl.DataFrame(), formula, variance="~ sex", coding={"sex": "sum"})
tierfit.fit(duckdb.sql("select 1"), formula)
tierfit.fit("schools.csv", formula, null_models=True)
remote = server.fit(table, formula, family="ordinal")
assert_type(fit.result.fixed[0].estimate, float | None)
assert_type(fit.marginal_means(factors="sex", at={"ses": np.arange(3)}), MarginalMeansResult)
assert_type(remote.marginal_means(factors=("sex", "sector")), MarginalMeansResult)
assert_type(fit.update(". ~ . + sex", reml=True).bootstrap(workers=2, seed=1), BootstrapResult)
fit.predict(table, interval="prediction").to_frame()
tierfit.compare(fit, fit.update(method="ml"))
tierfit.fit_each(table, formula, by="sector", family="binomial").to_frame()
server.study({"generator": {"kind": "fitted"}}, remote, replicates=20)
tierfit.power(groups=40, size=25, icc=0.15, effect_size=0.3)

tierfit.fit(table, formula, familly="binomial")  # wrong: did you mean "family"
tierfit.fit(table, formula, family="binomail")  # wrong: Argument "family"
server.fit(table, formula, family="poison")  # wrong: Argument "family"
fit.update(metod="ml")  # wrong: did you mean "method"
fit.marginal_mean()  # wrong: has no attribute "marginal_mean"
remote.marginal_means(factor=["sex"])  # wrong: did you mean "factors"
fit.type3_tests(errors="kenward")  # wrong: Argument "errors"
fit.predict(table, intervall="prediction")  # wrong: did you mean "interval"
fit.bootstrap(replicates="many")  # wrong: Argument "replicates"
fit.groups().grouping  # wrong: maybe "groupings"
tierfit.power(groups=40, size=25)  # wrong: Missing named argument "icc"
tierfit.conect()  # wrong: has no attribute "conect"
"""


def check_script(python, folder):
    """Check it with the mypy and the tierfit of this interpreter."""
    script = folder / "script.py"
    script.write_text(SCRIPT)
    # As a user would run it: outside the checkout, without the project's settings and plugin.
    command = [python, "-m", "mypy", "--ignore-missing-imports", script.name]
    report = subprocess.run(command, cwd=folder, capture_output=True, text=True).stdout
    errors = dict(re.findall(r"^script\.py:(\d+): error: (.*)", report, re.MULTILINE))
    expected = {
        str(number): line.partition("# wrong: ")[2]
        for number, line in enumerate(SCRIPT.splitlines(), 1)
        if "# wrong: " in line
    }
    assert errors.keys() == expected.keys(), report
    assert all(words in errors[number] for number, words in expected.items()), report
