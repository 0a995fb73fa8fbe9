"""What forms call the keys and values of requests, where the name itself is not plain enough."""

from collections.abc import Mapping, Sequence
from typing import Any

from tierfit.model.formula.one_sided import right_side
from tierfit.model.spec import Spec
from tierfit.report.residuals import report_class

LABELS = {
    "adjustment": "Adjustment for many tests",
    "allocation": "Share that is treated",
    "alpha": "Significance level",
    "at": "Values of predictors",
    "by": "Within each category of",
    "cluster": "Clusters",
    "component_interval": "Intervals for variances",
    "confidence": "Confidence level",
    "df": "Degrees of freedom",
    "effects": "Distribution of the group effects",
    "effects_df": "Its degrees of freedom",
    "errors": "Standard errors",
    "group": "Grouping",
    "icc": "Intraclass correlation (ICC)",
    "inner_replicates": "Inner replicates",
    "interaction": "Interaction contrasts",
    "interval": "Kind of interval",
    "kind": "Resampling",
    "level": "Confidence level",
    "lines": "Most lines to draw",
    "min_answered": "Fewest answers needed",
    "moderators": "Numeric moderators",
    "name": "New column",
    "null_formula": "Test against this formula",
    "on": "Id here",
    "other_on": "Id in the other data set",
    "others": "Other predictors",
    "outcome": "Standardise the outcome too",
    "power": "Target power",
    "predictors_by_level": "Add predictors level by level",
    "randomised": "What is randomised",
    "seed": "Random seed",
    "size_cv": "Variation of the group sizes",
    "subgroups": "Subgroups in each group",
    "variance": "Total variance",
}
CHOICES: dict[Any, str] = {
    "bca": "BCa",
    "benjamini_hochberg": "Benjamini–Hochberg",
    "between_within": "Between-within",
    "cr2": "Cluster-robust (CR2)",
    "dunnett": "Dunnett",
    "fitted": "From this model",
    "kenward_roger": "Kenward–Roger",
    "link": "Link scale",
    "means": "At their means",
    "model": "Model-based",
    "multivariate_t": "Multivariate t",
    "observed": "As observed",
    "own": "Own groups",
    "population": "Population average",
    "response": "Outcome's scale",
    "t": "Heavy tails (t)",
    "typical": "Typical group",
    "wang": "Wang, Song and Wang",
}
REML_LABELS = {True: "Restricted (REML)", False: "Not restricted (ML)"}
METHOD_LABELS: dict[str, str] = {
    "auto": "Automatic (recommended)",
    "reml": "Restricted ML (REML)",
    "ml": "Maximum likelihood (ML)",
    "laplace": "Laplace approximation",
    "agq": "Adaptive quadrature",
    "em": "EM algorithm",
    "mql": "Marginal quasi-likelihood (MQL)",
    "pql": "Penalised quasi-likelihood (PQL)",
}
ERROR_LABELS: dict[str, str] = {
    "auto": "Automatic (recommended)",
    **{kind: CHOICES[kind] for kind in ("model", "kenward_roger", "cr2")},
}
DF_LABELS: dict[str, str] = {
    "auto": "Automatic (recommended)",
    "satterthwaite": "Satterthwaite",
    "between_within": CHOICES["between_within"],
    "none": "None: z tests",
}
_FAULTS = {
    "missing": "This is needed.",
    **dict.fromkeys(("int_parsing", "int_from_float"), "This must be a whole number."),
    **dict.fromkeys(("float_parsing", "finite_number"), "This must be a number, such as 0.5."),
}


def label_of(key: str) -> str:
    return LABELS.get(key, key.replace("_", " ").capitalize())


def spec_traits(spec: Spec) -> list[str]:
    """What tells a model from another with the same formula, family and method."""
    traits = []
    if spec.sampling_weights:
        remarks = [", ".join(spec.sampling_weights.values())]
        remarks += ["total"] * (spec.weight_kind == "total")
        remarks += {"effective": ["effective size"], "none": ["not scaled"]}.get(
            spec.weight_scaling, []
        )
        traits.append(f"weighted by {'; '.join(remarks)}")
    if spec.reml is not None:
        traits.append("restricted" if spec.reml else "not restricted")
    for entry in spec.structures:
        traits.append(report_class(entry).trait(getattr(spec, entry.key)))
    for name, formula in spec.part_formulas.items():
        traits.append(f"{name} by {right_side(formula).strip()}")
    if spec.errors != "auto":
        traits.append(f"errors: {ERROR_LABELS[spec.errors]}")
    if spec.df != "auto":
        traits.append("z tests" if spec.df == "none" else f"df: {DF_LABELS[spec.df]}")
    for name, columns in spec.plausible_values.items():
        traits.append(f"{len(columns)} plausible values of {name}")
    if spec.imputation is not None:
        traits.append(f"imputations in {spec.imputation}")
    return traits


def batch_traits(by: str | None, outcomes: Sequence[str]) -> list[str]:
    named = ", ".join(outcomes) if len(outcomes) <= 4 else f"{len(outcomes):,} outcomes"
    return [f"for each {by}"] * (by is not None) + [f"for {named}"] * bool(outcomes)


def plain_fault(fault: Mapping[str, Any]) -> str:
    """One of pydantic's errors, as a sentence to stand beside its field."""
    if fault["type"] in _FAULTS or fault["input"] is None:
        return _FAULTS.get(fault["type"], _FAULTS["missing"])
    message: str = fault["msg"].removeprefix("Value error, ").rstrip(".")
    return f"{message.replace('Input should', 'This must')}."
