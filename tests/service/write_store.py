"""Write a release's store for `test_earlier_stores.py`, by using a real server as a lab would.

    PYTHONPATH=tests python tests/service/write_store.py tests/service/stores/VERSION.sql.xz

The server is the tierfit that Python imports, so run this with the release installed. Add each new
kind of file, step, model or job here before the next release.
"""

import lzma
import sqlite3
import sys
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import pyreadstat

import lab
from servers import ENDLESS_FIT, eventually, local_service

ORDER = {"motivation": ["low", "medium", "high"]}
WEIGHTS = {"observation": "pupil_weight", "school": "school_weight"}
VALUES = {"ability": ["pv1", "pv2", "pv3"]}
TRIALS = "cbind(cured, 40 - cured) ~ treated"

# By name, each fit's data set and specification.
FITS = {
    "linear": ("pupils", {"formula": "score ~ ses * sex + age + (1 + ses | school)"}),
    "empty": ("pupils", {"formula": "score ~ 1 + (1 | school)", "method": "em"}),
    "moderated": ("pupils", {"formula": "score ~ sex * age + (1 | school/class)", "method": "ml"}),
    "crossed": ("pupils", {"formula": "score ~ poly(ses, 2) + (1 | school) + (1 | rater)"}),
    "crossed binary": (
        "pupils",
        {"formula": "passed ~ ses + (1 | class) + (1 | rater)", "family": "binomial"},
    ),
    "borrowing": ("pupils", {"formula": "score ~ ses + size + (1 + I(ses - 1) | school)"}),
    "single level": ("pupils", {"formula": "passed ~ ses", "family": "binomial", "link": "probit"}),
    "binary": ("pupils", {"formula": "passed ~ ses + size + (1 | school)", "family": "binomial"}),
    "pql": (
        "pupils",
        {"formula": "passed ~ ses + (1 | school)", "family": "binomial", "method": "pql"},
    ),
    "ordinal": (
        "pupils",
        {"formula": "motivation ~ ses + size + (1 | school)", "family": "ordinal", "levels": ORDER},
    ),
    "multinomial": (
        "pupils",
        {"formula": "motivation ~ sex + (1 | school)", "family": "multinomial"},
    ),
    "poisson": (
        "pupils",
        {"formula": "absences ~ 0 + sex + offset(log(age)) + (1 | school)", "family": "poisson"},
    ),
    "negative binomial": (
        "pupils",
        {"formula": "absences ~ ses + (1 | school)", "family": "negative_binomial"},
    ),
    "weighted": (
        "pupils",
        {"formula": "score ~ ses + size + (1 | school)", "sampling_weights": WEIGHTS},
    ),
    "variance": ("pupils", {"formula": "score ~ ses + (1 | school)", "variance": "~ sex"}),
    "plausible values": (
        "pupils",
        {"formula": "ability ~ ses * sex + (1 | school)", "plausible_values": VALUES},
    ),
    "missing code": ("pupils", {"formula": "score ~ income + (1 | school)"}),
    "recoded slope": (
        "trials",
        {"formula": f"{TRIALS} * dose + (1 + I(treated - 0.5) | site)", "family": "binomial"},
    ),
    "random cell means": (
        "trials",
        {"formula": f"{TRIALS} + (0 + factor(treated) | site)", "family": "binomial"},
    ),
    "imputed recoded slope": (
        "imputed",
        {
            "formula": f"{TRIALS} * dose + (1 + I(treated - 0.5) | site)",
            "family": "binomial",
            "imputation": "imputation",
        },
    ),
    "growth": ("long", {"formula": "mood ~ wave * arm + (1 | id)", "ar1": "wave"}),
    "numeric labels": ("spss", {"formula": "mood1 ~ weeks + arm + (1 | clinic)"}),
    "arithmetic on labels": ("spss", {"formula": "mood1 ~ I(weeks) + (1 | clinic)"}),
    "labelled outcome": ("spss", {"formula": "health ~ arm + (1 | clinic)", "family": "ordinal"}),
    "spss dates": ("spss", {"formula": "mood2 ~ arm + (1 | seen)"}),
    "stata": ("stata", {"formula": "mood1 ~ arm + seen + (1 | clinic)"}),
    "excel": ("excel", {"formula": "mood1 ~ arm + seen + (1 | clinic)"}),
    "parquet": ("parquet", {"formula": "mood1 ~ arm + (1 | clinic) + (1 | seen)"}),
    "prepared": ("prepared", {"formula": "mean_pv ~ band + gender + type + wealth + (1 | school)"}),
}
# Analyses that are not run on the linear fit, and further runs with options.
ANALYSED_ON = {"overdispersion": "poisson", "proportional_odds": "ordinal"}
FURTHER_ANALYSES = [
    ("moderated", "type3_tests", {"errors": "kenward_roger"}),
    ("moderated", "standardised_coefficients", {}),
    ("recoded slope", "contrasts", {"contrasts": [{"weights": {"treated": 1, "treated:dose": 2}}]}),
    ("ordinal", "marginal_effects", {}),
    ("plausible values", "marginal_means", {}),
    ("plausible values", "type3_tests", {}),
    ("linear", "predictions", {"rows": {"ses": [0], "sex": ["girl"], "age": [15], "school": [1]}}),
]
BOOTSTRAPS = [
    ("linear", {"kind": "residual"}),
    ("linear", {"kind": "wild", "interval": "percentile"}),
    ("binary", {"kind": "parametric", "null_formula": "passed ~ ses + (1 | school)"}),
    ("binary", {"kind": "wang"}),
    ("weighted", {"kind": "case"}),
    ("recoded slope", {}),
]
TRIAL = {
    "formula": "y ~ arm + (1 | site)",
    "groups": 10,
    "size": 8,
    "predictors": {"arm": {"kind": "arms", "level": "site"}},
    "coefficients": {"arm": 0.8},
    "variances": {"site": 0.1},
}
STUDIES = [
    (None, {"generator": TRIAL, "grid": {"groups": [8, 16]}}),
    (None, {"generator": TRIAL, "estimators": [{}, {"single_level": True}]}),
    (None, {"generator": TRIAL, "search": {"term": "arm", "group_cost": 10, "sizes": [5, 10]}}),
    (None, {"generator": {"kind": "bassiri", "groups": 10, "size": 10}}),
    ("binary", {"generator": {"kind": "fitted", "groups": 20}}),
    ("linear", {"generator": {"kind": "subsample", "groups": 8}}),
]


def pupils(random: np.random.Generator) -> pd.DataFrame:
    """Twelve schools of two classes. Some incomes are the code -99, and some scores are missing."""
    rows = np.arange(240)
    school, ses, girl = rows // 20, random.normal(size=240), random.random(240) < 0.5
    intercept, slope, size = random.normal(size=(3, 12))[:, school]
    latent = 0.8 * intercept + (0.5 + 0.4 * slope) * ses + 0.3 * girl
    others = 0.5 * random.normal(size=24)[rows // 10] + 0.5 * random.normal(size=7)[rows % 7]
    score = 50 + 5 * (latent + others + random.normal(size=240))
    grade = np.digitize(latent + random.logistic(size=240), [-0.7, 0.9])
    columns = {
        "school": school + 1,
        "class": rows // 10 + 1,
        "rater": rows % 7 + 1,
        "sex": np.where(girl, "girl", "boy"),
        "ses": ses,
        "age": random.uniform(14, 17, 240),
        "size": size,
        "income": np.where(rows % 17 == 0, -99, random.integers(10, 80, 240)),
        "score": np.where(rows % 50 == 7, np.nan, score),
        "passed": (latent + random.logistic(size=240) > 0).astype(int),
        "motivation": np.array(ORDER["motivation"])[grade],
        "absences": random.poisson(np.exp(1 - 0.4 * latent) * random.gamma(3, 1 / 3, 240)),
        "pupil_weight": random.uniform(1, 3, 240),
        "school_weight": random.uniform(1, 4, 12)[school],
    }
    columns["passed_again"] = columns["passed"]
    values = {name: score + random.normal(size=240) for name in VALUES["ability"]}
    return pd.DataFrame(columns | values).round(2)


def trials(random: np.random.Generator) -> pd.DataFrame:
    """Ten sites with two arms of 40 patients, whose effect differs from site to site."""
    site, treated = np.arange(20) // 2, np.arange(20) % 2
    intercept, slope, dose = random.normal(size=(3, 10))[:, site]
    cured = random.binomial(40, 1 / (1 + np.exp(-0.8 * intercept - (0.5 + slope) * treated)))
    return pd.DataFrame({"site": site, "treated": treated, "dose": dose.round(2), "cured": cured})


def patients(random: np.random.Generator) -> pd.DataFrame:
    """A wide table of three waves, with dates."""
    rows = np.arange(60)
    level = random.normal(size=6)[rows // 10] + random.normal(size=60)
    moods = {f"mood{k}": (10 + k + level + random.normal(size=60)).round(1) for k in (1, 2, 3)}
    seen = pd.Timestamp("2024-03-01") + pd.to_timedelta(7 * random.integers(0, 5, 60), "D")
    return pd.DataFrame(
        {"id": rows + 1, "clinic": rows // 10 + 1, "arm": rows % 2 + 1, "seen": seen, **moods}
    )


def write_files(folder: Path) -> dict[str, Path]:
    """Write a file of each format, and return them by the names that `FITS` uses."""
    random = np.random.default_rng(1)
    suffixes = {"spss": "sav", "stata": "dta", "excel": "xlsx", "parquet": "parquet"}
    names = ("pupils", "schools", "trials", "imputed", *suffixes)
    paths = {name: folder / f"{name}.{suffixes.get(name, 'csv')}" for name in names}

    pupils(random).to_csv(paths["pupils"], index=False)
    schools = pd.DataFrame({"school": range(1, 13), "type": ["state", "church", "private"] * 4})
    schools.to_csv(paths["schools"], index=False, sep=";")
    sites = trials(random)
    sites.to_csv(paths["trials"], index=False)
    copies = [
        sites.assign(imputation=k, dose=sites.dose + (sites.site < 3) * 0.2 * k) for k in (1, 2, 3)
    ]
    pd.concat(copies).round(2).to_csv(paths["imputed"], index=False)

    wide, arms = patients(random), {1: "waiting list", 2: "therapy"}
    labelled = wide.assign(
        seen=wide.seen.dt.date,
        weeks=random.integers(1, 4, 60),
        health=random.choice([1, 2, 3, 9], 60, p=[0.3, 0.3, 0.3, 0.1]),
        mood3=wide.mood3.where(wide.id % 11 > 0, 999),
    )
    pyreadstat.write_sav(
        labelled,
        paths["spss"],
        column_labels={"mood1": "Mood at intake", "arm": "Trial arm"},
        variable_value_labels={
            "arm": arms,
            "weeks": {1: "2", 2: "6", 3: "12"},
            "health": {1: "poor", 2: "fair", 3: "good", 9: "refused"},
        },
        missing_ranges={"health": [9], "mood3": [999]},
    )
    wide.to_stata(
        paths["stata"], write_index=False, value_labels={"arm": arms}, convert_dates={"seen": "td"}
    )
    named = wide.assign(arm=pd.Categorical(wide.arm.map(arms), list(arms.values())))
    named.to_excel(paths["excel"], index=False)
    named.to_parquet(paths["parquet"], index=False)
    return paths


def post(person, path: str, body: dict, status: str = "succeeded") -> dict:
    """Queue a job, and wait until it has this status."""
    job = lab.created(person.post(f"/api/v1{path}", json=body))

    def now() -> dict:
        return person.get(f"/api/v1/jobs/{job['id']}").json()

    waiting = {"queued", "running"} - {status}
    eventually(lambda: now()["status"] not in waiting, seconds=900)
    assert now()["status"] == status, (path, body, now()["error"])
    return job


def store_data(person, project: dict, paths: dict[str, Path]) -> dict[str, str]:
    """Upload the files and take every kind of step. Returns the data sets' ids by name."""
    ids = {
        name: lab.created(
            lab.upload(person, path.read_bytes(), path.name, project_id=project["id"])
        )["id"]
        for name, path in paths.items()
    }
    waves = {"mood": ["mood1", "mood2", "mood3"]}
    reshaping = [{"op": "wide_to_long", "measures": waves, "occasion": "wave"}]
    steps = [
        {"op": "edit", "column": "income", "missing": [-99], "label": "Household income"},
        {"op": "edit", "column": "motivation", "order": ORDER["motivation"]},
        {"op": "filter", "condition": "age < 16.9"},
        {"op": "join", "table": ids["schools"], "on": ["school"]},
        {"op": "recode", "name": "gender", "column": "sex", "values": {"boy": "m", "girl": "f"}},
        {"op": "cut", "name": "band", "column": "ses", "thresholds": [-0.5, 0.5]},
        {"op": "average", "name": "mean_pv", "columns": VALUES["ability"]},
        {"op": "compute", "name": "wealth", "expression": "log(income)"},
    ]
    for name, source, taken in (("long", "spss", reshaping), ("prepared", "pupils", steps)):
        body = {"name": name, "steps": taken}
        answer = person.post(f"/api/v1/datasets/{ids[source]}/derived", json=body)
        ids[name] = lab.created(answer)["id"]
    return ids


def store_results(person, datasets: dict[str, str]) -> dict[str, str]:
    """Run every kind of job to its end. Returns the fits' ids by name."""
    fits = {
        name: post(person, "/fits", {"dataset_id": datasets[data], "spec": spec})["id"]
        for name, (data, spec) in FITS.items()
    }
    kinds = [kind["name"] for kind in person.get("/api/v1/analysis-kinds").json()]
    usual = [(ANALYSED_ON.get(kind, "linear"), kind, {}) for kind in kinds]
    uploaded_rows = ("linear", "predictions", {"dataset_id": datasets["prepared"]})
    for fit, kind, options in [*usual, *FURTHER_ANALYSES, uploaded_rows]:
        post(person, f"/fits/{fits[fit]}/analyses/{kind}", options)
    for pair in (("empty", "linear"), ("pql", "binary")):
        post(person, "/comparisons", {"fit_ids": [fits[name] for name in pair]})
    for fit, options in BOOTSTRAPS:
        post(person, f"/fits/{fits[fit]}/bootstraps", {"replicates": 40, "seed": 1, **options})
    for fit, request in STUDIES:
        post(person, "/studies", {"fit_id": fits.get(fit), "replicates": 20, "seed": 1, **request})
    batch = {"dataset_id": datasets["pupils"], "spec": {"formula": "score ~ ses + (1 | school)"}}
    post(person, "/batches", batch | {"by": "sex", "outcomes": ["score", "pv1"]})
    # Among those who passed, or did not, the second outcome has one value: its fits fail.
    post(person, "/batches", batch | {"by": "passed", "outcomes": ["score", "passed_again"]})
    return fits


def store_mishaps(person, datasets: dict[str, str], fits: dict[str, str]) -> None:
    """Let an analysis fail, and cancel a fit and a bootstrap while they run."""
    unknown = {"contrasts": [{"weights": {"nothing": 1}}]}
    post(person, f"/fits/{fits['linear']}/analyses/contrasts", unknown, "failed")
    for path, body in (
        ("/fits", {"dataset_id": datasets["pupils"], "spec": ENDLESS_FIT}),
        (f"/fits/{fits['binary']}/bootstraps", {"replicates": 100_000}),
    ):
        job = post(person, path, body, "running")
        lab.created(person.post(f"/api/v1/jobs/{job['id']}/cancel"))


def write_store(target: Path) -> None:
    """Fill a new store, and write it as compressed SQL."""
    with TemporaryDirectory() as name:
        folder = Path(name)
        with local_service(folder, login=True, workers=1) as service:
            owner = lab.first_admin(service)
            lab.invite(service, owner, "reader")
            lab.new_token(owner)
            project = lab.new_project(owner, reader="viewer")
            datasets = store_data(owner, project, write_files(folder))
            store_mishaps(owner, datasets, store_results(owner, datasets))
        with local_service(folder, login=True, workers=1, job_seconds=0.5) as service:
            late = {"dataset_id": datasets["pupils"], "spec": ENDLESS_FIT}
            post(lab.sign_in(service, owner.name), "/fits", late, "failed")
        with closing(sqlite3.connect(folder / "tierfit.sqlite")) as connection:
            target.write_bytes(lzma.compress("\n".join(connection.iterdump()).encode()))


if __name__ == "__main__":
    write_store(Path(sys.argv[1]))
