"""Unordered categories, each compared with the first."""

from tierfit.families.description import LIKELIHOOD_METHODS, Family, RSpelling, Support

MULTINOMIAL = Family(
    name="multinomial",
    title="multinomial",
    label="Unordered categories (multinomial)",
    notation="Categorical",
    ratio="odds ratio",
    support=Support.UNORDERED_CATEGORIES,
    max_categories=30,
    is_linear=False,
    links=("logit",),
    parts={},
    methods=LIKELIHOOD_METHODS,
    parameters={},
    level_one=None,
    nests=None,
    in_r=RSpelling(fitter="poisson_form", family=None, weighted=None, saturated=None),
    kernel="tierfit.families.kernels.multinomial:Multinomial",
)
