"""The result of a fit, shared by the library, REST, storage and the pages."""

from pydantic import BaseModel, ConfigDict, Field

from tierfit.model.spec import FamilyName, LinkName, MethodName


class Record(BaseModel):
    """Read-only, and free of NaN and infinity: an undefined figure is None."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)


class Note(Record):
    """Something about the data or the fit that a reader should know."""

    code: str
    message: str


class Coefficient(Record):
    """An estimate with its two-sided test against zero and its 95% interval."""

    term: str
    estimate: float | None
    se: float | None
    df: float | None = Field(description="Of the t distribution; null where z is used.")
    statistic: float | None
    p_value: float | None
    lower: float | None
    upper: float | None


class RandomEffects(Record):
    """The covariance matrix of one grouping factor's effects."""

    group: str
    terms: list[str]
    covariance: list[list[float]]


class Measures(Record):
    """How much of the outcome's (latent) variance the model's parts account for."""

    r2_marginal: float | None = Field(None, description="Share due to the fixed part.")
    r2_conditional: float | None = Field(None, description="Share due to fixed and random parts.")
    icc_adjusted: float | None = Field(
        None, description="Share of the variance beyond the fixed part that lies between groups."
    )


class FitResult(Record):
    """A fitted model."""

    formula: str
    family: FamilyName
    link: LinkName
    method: MethodName = Field(description="The estimator used; never `auto`.")
    quadrature_points: int | None
    reml: bool = Field(description="Whether the variances maximise a restricted likelihood.")
    outcome: str
    categories: list[str] | None = Field(
        description="A categorical outcome's values in order, reference first."
    )
    event: str | None = Field(description="The value of a binary outcome that is modelled.")
    n_obs: int
    n_dropped: int = Field(description="Rows left out for a missing value in a used column.")
    n_groups: dict[str, int]
    n_parameters: int
    log_likelihood: float | None
    aic: float | None
    bic: float | None
    fixed: list[Coefficient]
    thresholds: list[Coefficient]
    random: list[RandomEffects]
    residual_variance: float | None
    dispersion: float | None
    measures: Measures
    singular: bool = Field(description="A variance is zero or a correlation is ±1.")
    converged: bool
    notes: list[Note]
