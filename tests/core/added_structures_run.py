"""Registers the structures of `added_structures`, and prints all that a model with them gives.

It runs as a program of its own, because the schemas read the registry when they are imported.
"""

import json
import pickle
import sys
from functools import cache
from pathlib import Path

import numpy as np
from repeated_tables import waves

from tierfit.model.structure_registry import STRUCTURES, Registration

MOVING_AVERAGE = Registration(
    key="ma1",
    phrase="MA(1) residuals",
    title="MA(1) residuals",
    null_hypothesis="No moving average",
    correlates_rows=True,
    setting=(str | None, None),
    figures=("list[Coefficient]", []),
    home="added_structures:MovingAverage",
    report="added_structures:MovingAverageReport",
)
PRECISIONS = Registration(
    key="precisions",
    phrase="precisions",
    title="Precisions",
    null_hypothesis="Equal precisions",
    correlates_rows=False,
    setting=(str | None, None),
    figures=("str | None", None),
    home="added_structures:Precisions",
    report="added_structures:PrecisionsReport",
)
RIGHT_SIDE = "t + x + (1 | s) + (1 | p)"
KEYS = {"ma1": "t", "precisions": "w"}
VALUES = ["y", "y2", "y3"]


@cache
def table():
    rows = waves(rho=0.3)
    noise = np.random.default_rng(1).normal(0.0, 0.3, (2, len(rows)))
    return rows.assign(w=np.exp(-0.6 * rows.x), y2=rows.y + noise[0], y3=rows.y + noise[1])


def results(folder):
    """Return each result as JSON, and each refusal as its message. Exports go to the folder."""
    import tierfit
    from analysed_models import outcome_of
    from tierfit.analyses import ANALYSES
    from tierfit.report.equations import model_equations
    from tierfit.report.exports.methods import methods_paragraph
    from tierfit.simulation.bootstrap.outcomes import OutcomeSampler

    def fitted(outcome="y", without_site=None, **keys):
        rows = table()[table().s != without_site]
        return tierfit.fit(rows, f"{outcome} ~ {RIGHT_SIDE}", **KEYS | keys)

    def refusal(work):
        try:
            work()
        except tierfit.InputError as error:
            return str(error)

    fit = fitted()
    pooled = fitted("score", plausible_values={"score": VALUES})
    resampling = {"replicates": 40, "seed": 1, "component_interval": "percentile"}
    records = {
        "reml": fit.result,
        "ml": fitted(method="ml").result,
        "precisions_alone": fitted(ma1=None).result,
        "with_variance_formula": fitted(variance="~ t").result,
        "pooled": pooled.result,
        **{name: fitted(name).result for name in VALUES},
        "parametric": fit.bootstrap(**resampling),
        "case": fit.bootstrap(kind="case", **resampling),
        "comparison": tierfit.compare(fitted(ma1=None), fit),
        "unpickled": pickle.loads(pickle.dumps(fit)).residuals(),
    }
    for extension in ("md", "tex", "html", "docx", "xlsx", "py", "R"):
        fit.export(folder / f"model.{extension}")
    sampler = OutcomeSampler(fit, "parametric")
    draws = np.array(list(sampler.draw([np.random.default_rng(k) for k in range(2000)])))
    np.save(folder / "draws.npy", draws - sampler.fixed_part)
    return {
        **{name: record.model_dump(mode="json") for name, record in records.items()},
        "analyses": {name: outcome_of(fit, name) for name in ANALYSES},
        "without_each_site": [
            fitted(without_site=site).result.residual_model.ma1[0].estimate
            for site in table().s.unique()
        ],
        "text": str(fit),
        "html": fit._repr_html_(),
        "pooled_text": str(pooled),
        "comparison_text": str(records["comparison"]),
        "methods": methods_paragraph(fit.result),
        "equations": [line.text for line in model_equations(fit.design)[0].distributions],
        "refusals": [
            refusal(lambda: fitted(ar1="t")),
            refusal(lambda: fitted(family="poisson")),
            refusal(lambda: fitted(ma1="s")),
            refusal(lambda: fitted(precisions="x")),
            refusal(lambda: fit.bootstrap(kind="wild")),
            refusal(lambda: fit.predict(table(), interval="prediction", groups="population")),
        ],
    }


if __name__ == "__main__":
    STRUCTURES.update({entry.key: entry for entry in (MOVING_AVERAGE, PRECISIONS)})
    print(json.dumps(results(Path(sys.argv[1]))))
