"""Registers a copy of the negative binomial, and prints all that it and the original give.

It runs as a program of its own, because the schemas read the registry when they are imported.
"""

import io
import json
import sys
import zipfile
from dataclasses import replace
from pathlib import Path

from tierfit.families import FAMILIES

ORIGINAL = FAMILIES["negative_binomial"]
COPY = replace(ORIGINAL, name="polya")
GENERATOR = {
    "formula": "y ~ x + (1 | g)",
    "groups": 12,
    "size": 6,
    "predictors": {"x": {}},
    "coefficients": {"x": 0.4},
    "variances": {"g": 0.5},
    "dispersion": 2.0,
}


def results_of(family, folder):
    """Return each result as JSON, each refusal as its message, and each export as text."""
    import pandas as pd

    import tierfit
    from analysed_models import SPECS, outcome_of, pupils_csv
    from tierfit.analyses import ANALYSES
    from tierfit.report.exports.registry import EXPORTS

    table, formula = pd.read_csv(io.BytesIO(pupils_csv())), SPECS[ORIGINAL.name]["formula"]
    fit = tierfit.fit(table, formula, family=family)
    bootstrap = fit.bootstrap(replicates=40, seed=1)
    few = {"replicates": 6, "seed": 1}
    records = {
        "fit": fit.result,
        "bootstrap": bootstrap,
        "prediction_interval": fit.predict(interval="prediction"),
        "comparison": tierfit.compare(tierfit.fit(table, formula, family="poisson"), fit),
        "study": tierfit.study(generator=GENERATOR | {"family": family}, **few),
        "study_of_the_fit": tierfit.study({"generator": {"kind": "fitted"}}, fit, **few),
    }
    results = {name: record.model_dump(mode="json") for name, record in records.items()}
    results |= {name: outcome_of(fit, name) for name in ANALYSES}
    for name, export in EXPORTS.items():
        path = folder / f"{name}.{export.extension}"
        fit.export(path, bootstrap, kind=name)
        results[f"export_{name}"] = text_of(path)
    return results


def text_of(path):
    if not zipfile.is_zipfile(path):
        return path.read_text(errors="replace")
    with zipfile.ZipFile(path) as archive:
        # The properties hold the time of writing.
        parts = [name for name in archive.namelist() if not name.startswith("docProps/")]
        return "".join(archive.read(name).decode(errors="replace") for name in parts)


if __name__ == "__main__":
    FAMILIES[COPY.name] = COPY
    folder = Path(sys.argv[1])
    print(json.dumps({name: results_of(name, folder) for name in (ORIGINAL.name, COPY.name)}))
