"""An exported script takes each column and expression as the fit did, whatever the file."""

import io
import os
import subprocess
from functools import cache

import numpy as np
import pandas as pd
import pytest
from table_files import package_file, table_in

import programs
import tierfit
from r_scripts import OTHER_ESTIMATOR, assert_same_fit, run_in_r
from tierfit.model.formula.syntax import quote

pytestmark = pytest.mark.needs("Rscript")

CODE = '"); stop("ran") #\n`+stop("ran")+`\\'
N_ROWS = 240


def pupils(**columns):
    rng = np.random.default_rng(3)
    school = np.arange(N_ROWS) % 12
    x, z = rng.normal(size=(2, N_ROWS)).round(2)
    edu = rng.integers(1, 5, N_ROWS)
    y = x + 0.3 * edu**2 + rng.normal(size=12)[school] * (1 + x / 2) + rng.normal(size=N_ROWS)
    table = {"y": y, "x": x, "z": z, "edu": edu, "school": school, "passed": y > np.median(y)}
    table["f"] = rng.choice(["a", "b", "c"], N_ROWS)
    table["day"] = pd.Timestamp("1970-02-01") + pd.to_timedelta(np.arange(N_ROWS) // 12 * 7, "D")
    return pd.DataFrame(table).assign(**columns)


def labelled(*labels, suffix="sav"):
    declared = {"edu": dict(enumerate(labels, 1))}
    table = pupils()[["y", "x", "edu", "school"]]
    return table_in(package_file(table, suffix, variable_value_labels=declared))


def with_declared_code():
    table = pupils(x=lambda t: t.x.where(t.index % 20 > 0, 99))[["y", "x", "school"]]
    return table_in(package_file(table, "sav", missing_ranges={"x": [99]}))


def german_text():
    table = pupils(f=lambda t: t.f.map({"a": "männlich", "b": "weiblich", "c": "Übrige"}))
    table.loc[::30, "x"] = -99
    text = table.to_csv(index=False, sep=";", decimal=",", date_format="%d.%m.%Y")
    return table_in(f"Schüler\n\n{text}".encode("cp1252"), missing="x=-99")


def ids_and_dots():
    table = pupils(school=lambda t: [f"{k // 2}.1{'0' * (k % 2)}" for k in t.school])
    return table_in(table.assign(x=table.x.where(table.index % 20 > 0)).to_csv(na_rep="."))


def workbook():
    pupils().to_excel(sink := io.BytesIO(), index=False)
    return table_in(sink.getvalue())


def tutored():
    table = pupils(arm=np.where(np.arange(N_ROWS) < 160, "tutored", "control"))
    return table.assign(tutor=table.school.where(table.arm == "tutored"))


def imputed():
    rng = np.random.default_rng(4)
    return pd.concat([pupils(m=k, x=lambda t: t.x + rng.normal(size=N_ROWS) / 3) for k in range(4)])


def recent():
    return pupils(day=lambda table: table.day + pd.Timedelta(days=18_000))


def relabelled(*labels):
    return pupils(f=lambda table: table.f.map(dict(zip("abc", labels, strict=True))))


SCHOOL = " + (1 | school)"
SCHOOLING = ("primary", "lower", "upper", "degree")
# Each is a table, a formula and any further keywords.
MODELS = {
    "value labels": (lambda: labelled(*SCHOOLING), "y ~ edu" + SCHOOL),
    "labels that are mostly numbers": (lambda: labelled("2", "5", "10", "20+"), "y ~ edu" + SCHOOL),
    "labels that are numbers": (lambda: labelled("1", "2", "4", "8", suffix="dta"), "y ~ edu"),
    "codes behind labels": (lambda: labelled(*SCHOOLING), "y ~ I(edu)" + SCHOOL),
    "codes and labels": (lambda: labelled(*SCHOOLING), 'y ~ edu + x:I(edu) + I(edu == "lower"):x'),
    "levels by code": (lambda: labelled(*SCHOOLING), "y ~ edu", {"levels": {"edu": [3, 1, 2, 4]}}),
    "labelled outcome": (lambda: labelled(*SCHOOLING), "edu ~ y", {"family": "ordinal"}),
    "codes as outcome": (lambda: labelled(*SCHOOLING), "edu ~ y"),
    "text that is mostly numbers": (lambda: relabelled("10", "5", "20+"), "y ~ f"),
    "declared missing code": (with_declared_code, "y ~ x" + SCHOOL),
    "ids as spelt, and dots": (ids_and_dots, "y ~ x + center(z, school)" + SCHOOL),
    "dialect, encoding and dates": (german_text, "y ~ x + f + day" + SCHOOL),
    "workbook": (workbook, "y ~ passed + I(passed):x + day" + SCHOOL),
    "durations": (lambda: pupils(wait=lambda t: pd.to_timedelta(t.edu * 36, "h")), "y ~ wait"),
    "dates as categories": (pupils, "y ~ factor(day) + (0 + center(day) | school)"),
    "a date compared": (pupils, 'y ~ I(day == "1970-02-08") + I(day > 100)'),
    "dates as times": (pupils, "y ~ x" + SCHOOL, {"ar1": "day"}),
    "uneven times": (lambda: pupils(t=np.arange(N_ROWS) ** 1.1), "z ~ x" + SCHOOL, {"ar1": "t"}),
    "no margins": (pupils, "y ~ x:z + x:f" + SCHOOL),
    "no margins among random effects": (pupils, "y ~ x + (0 + x:z + x:passed | school)"),
    "aliased under nlme": (pupils, "y ~ f + I(f == 'b') + x" + SCHOOL, {"variance": "z"}),
    "one expression under two names": (pupils, "y ~ abs(x):I(abs(x))"),
    "rows without a group": (tutored, "y ~ arm + (0 + arm | tutor)"),
    "stacked imputations": (imputed, "y ~ center(x) + f" + SCHOOL, {"imputation": "m"}),
    "a reference beyond ASCII": (lambda: relabelled("männlich", "weiblich", "😀"), "y ~ f"),
    "labels that R cannot hold": (lambda: relabelled("a\0", "a\ufffd", "NA"), "y ~ x:f"),
    "code as a label": (lambda: relabelled(CODE, "a\r\nb", "a\nb"), "y ~ x:f + (f || school)"),
    "code as a name": (lambda: pupils(**{CODE: lambda t: t.x}), f"y ~ log(abs({quote(CODE)}) + 1)"),
    "names of functions": (
        lambda: pupils(min=lambda t: t.day, mean=lambda t: t.x, c=lambda t: t.z),
        "y ~ center(mean) + c" + SCHOOL,
        {"ar1": "min"},
    ),
    "rounding": (pupils, "y ~ round(x, 1) + round(z * 100, digits = -1) + round(edu / 2)"),
    "logic": (pupils, "y ~ I(!x > 0 || z < -1 && edu != 2) + I((x > 0) * 2 - (passed != TRUE))"),
    "truth": (pupils, "y ~ I(edu == TRUE) + ifelse(x > z, TRUE, FALSE) + I(passed == 'true')"),
    "loose labels": (pupils, "y ~ I(edu == '2.0') + I(x * (f != 'z'))"),
    "precedence": (pupils, "y ~ I(-x^2) + I(2 * I(x + z)) + I(1 / center(x - z)^2^2 > 1):z"),
    "functions": (pupils, "log2(abs(y)) ~ log10(edu) + pmin(x, z, 0) + exp(pmax(x, 0))"),
    "nested centring": (pupils, "y ~ I(scale(x - z)^2) + center(mean(x > 0, school:f))"),
    "bases": (pupils, "y ~ ns(x, df = 3)[2] + poly(z, 2):f"),
    "means in a branch": (pupils, "y ~ ifelse(x > 0, center(log(x)), 0) + ifelse(1 > 0, z, x)"),
    "computed categories": (pupils, "y ~ x:factor(edu > 2) + factor(edu * 0.1 + 0.7 - edu / 10)"),
    "no variance": (pupils, "z ~ x + (x | f)"),
    "no variance under nlme": (pupils, "z ~ x + (1 | f)", {"variance": "x"}),
    "no variance under WeMix": (
        pupils,
        "z ~ x + (1 | f)",
        {"sampling_weights": {"observation": "edu"}},
    ),
    "no variance under clmm": (
        pupils,
        "edu ~ z + (1 | f)",
        {"family": "ordinal", "method": "laplace"},
    ),
    "no predictor": (pupils, "edu ~ 1", {"family": "ordinal"}),
    "no predictor of categories": (pupils, "f ~ 1", {"family": "multinomial"}),
    "an effect for each row": (
        lambda: pupils(row=range(N_ROWS), n=lambda t: np.exp(t.y / 3).round()),
        "n ~ x + (1 | row)",
        {"family": "poisson", "method": "laplace"},
    ),
    "dates in a logit model": (
        recent,
        "passed ~ center(day)" + SCHOOL,
        {"family": "binomial", "method": "laplace"},
    ),
    "computed outcome": (pupils, "I(y > 2) ~ x", {"family": "binomial"}),
    "two categories": (pupils, "passed ~ x + offset(z)", {"family": "multinomial"}),
}


@cache
def fitted(name):
    make_table, formula, *keywords = MODELS[name]
    return tierfit.fit(make_table(), formula, **dict(*keywords))


@pytest.fixture(scope="module", params=["C", "C.UTF-8"])
def runs(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("scripts")
    scripts = {name: folder / f"{number}.R" for number, name in enumerate(MODELS)}
    for name, script in scripts.items():
        fitted(name).export(script)
        assert script.read_bytes().isascii()
    return dict(zip(scripts, run_in_r(list(scripts.values()), request.param), strict=True))


@pytest.mark.parametrize("name", MODELS)
def test_r_finds_the_same_fit(runs, name):
    assert_same_fit(runs[name], fitted(name).result)


def test_r_shows_the_labels_and_counts_the_groups(runs):
    assert "edu20+" in runs["labels that are mostly numbers"].printed
    assert "edu2 " not in runs["labels that are mostly numbers"].printed
    assert "obs: 228, groups:  school, 12" in runs["ids as spelt, and dots"].printed
    assert len(runs["no margins"].estimates) == 5


def test_a_script_runs_on_its_own_after_a_move_and_asks_for_its_data(tmp_path):
    def run(folder):
        command = [programs.find("Rscript"), script.name]
        environment = os.environ | {"LC_ALL": "C"}
        return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)

    (script := tmp_path / "here" / "it's.R").parent.mkdir()
    fitted("dates as times").export(script)
    moved = script.parent.rename(tmp_path / "there")
    figure = f"{fitted('dates as times').result.log_likelihood:.4f}"
    assert f"{figure} in R, {figure} in tierfit" in run(moved).stdout
    (moved / "it's-data.rds").unlink()
    assert 'Export the fit\'s "R data"' in run(moved).stderr


def test_a_script_says_when_r_ends_elsewhere_or_has_another_model(tmp_path):
    scripts = [tmp_path / "other-rows.R", tmp_path / "größe.R"]
    tierfit.fit(pupils(), "y ~ x").export(scripts[0])
    tierfit.fit(pupils()[1:], "y ~ x").export(tmp_path / "other-rows-data.rds")
    two_groups = tierfit.fit(pupils(), "edu ~ x + (1 | passed)", family="ordinal")
    two_groups.export(scripts[1])
    other_rows, ordinal = run_in_r([scripts[0], scripts[1].rename(tmp_path / "b.R")])
    assert "another point" in other_rows.messages
    assert ordinal.error is None and f"{OTHER_ESTIMATOR}: clmm needs three" in ordinal.messages


def test_a_script_names_a_predictor_that_hinders_rs_search(runs, tmp_path):
    tierfit.fit(recent(), "passed ~ day" + SCHOOL, family="binomial").export(tmp_path / "a.R")
    (run,) = run_in_r([tmp_path / "a.R"])
    assert run.error is None and "'day' lies far from zero" in run.messages
    assert "far from zero" not in runs["dates in a logit model"].messages
