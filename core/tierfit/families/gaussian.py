"""Measurements with normal residuals: the linear model."""

from tierfit.families.description import Family, LevelOneVariance, RSpelling, Support

GAUSSIAN = Family(
    name="gaussian",
    title="gaussian",
    label="Continuous (gaussian)",
    notation="N",
    ratio=None,
    support=Support.REAL,
    max_categories=None,
    is_linear=True,
    links=("identity",),
    parts={},
    methods=("auto", "reml", "ml", "em"),
    parameters={"residual_variance": "σ²"},
    level_one=LevelOneVariance("observed", lambda link, mean, variance: variance),
    nests=None,
    in_r=RSpelling(
        fitter="lmer", family=None, weighted='gaussian(link = "{link}")', saturated=None
    ),
    kernel="tierfit.families.kernels.gaussian:Gaussian",
)
