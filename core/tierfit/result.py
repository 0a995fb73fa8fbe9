"""The result of a fit, shared by the library, REST, storage and the pages."""

from dataclasses import dataclass, field, replace
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, PrivateAttr

from tierfit.families.description import MethodName
from tierfit.families.links import LinkName
from tierfit.model.coding_registry import CodingSetting
from tierfit.model.error_keys import DfKind, ErrorKind
from tierfit.model.spec import FamilyName
from tierfit.model.structure_registry import with_structure_fields

if TYPE_CHECKING:
    import pandas as pd

# Half the width of a 95% normal interval, in standard errors.
Z_95 = 1.959963984540054


class Record(BaseModel):
    """Read-only, and free of NaN and infinity: an undefined figure is None."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)


@dataclass(frozen=True)
class Origin:
    """Where a result in Python came from. It is no figure, so it is neither stored nor compared.

    index   of the table whose rows the result describes
    url     of its page, if a server computed it
    """

    index: "pd.Index | None" = field(default=None, compare=False)
    url: str | None = field(default=None, compare=False)


class Result(Record):
    """What a fit, an analysis or a simulation returns.

    Its tables are named and not imported, because they depend on the results.
    """

    _origin: Origin = PrivateAttr(Origin())

    def to_frame(self, name: str | None = None) -> "pd.DataFrame":
        """Return the main table as a DataFrame, or the one of this name from `frame_names`."""
        return resolve_name("tierfit.frames:frame_of")(self, name, self._origin.index)

    @property
    def frame_names(self) -> list[str]:
        """The names that `to_frame` takes, with the main table's first."""
        return resolve_name("tierfit.frames:frame_names")(self)

    @property
    def url(self) -> str | None:
        """The address of its page, if a server computed it."""
        return self._origin.url

    def _with_origin(self, **known: Any) -> Self:
        copy = self.model_copy()
        copy._origin = replace(self._origin, **known)
        return copy


class Printable(Result):
    """A result that shows itself as tables, in a terminal and in a notebook.

    The report is named and not imported, because it depends on the results.
    """

    def __str__(self) -> str:
        return str(resolve_name("tierfit.report.printing:as_text")(self))

    def __repr__(self) -> str:
        return str(self)

    def _repr_html_(self) -> str:
        return str(resolve_name("tierfit.report.printing:as_html")(self))


class Tested(Printable):
    """The result of an analysis that tests coefficients, or combinations of them."""

    how_tested: str | None = Field(
        None, description="How its errors and df were found. Null if stored without it."
    )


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


class Covariance(Record):
    """The covariance matrix of the estimates. Its diagonal holds their squared errors."""

    terms: list[str] = Field(description="The thresholds, then the fixed coefficients.")
    matrix: list[list[float | None]] = Field(
        description="A coefficient without a standard error has a row and a column of nulls."
    )

    def to_frame(self) -> "pd.DataFrame":
        """Return the matrix as a DataFrame, with the terms on both axes."""
        return resolve_name("tierfit.frames.fits:covariance_frame")(self)


class RandomEffects(Record):
    """The covariance matrix of one grouping factor's effects."""

    group: str
    terms: list[str]
    covariance: list[list[float]]


class Component(Record):
    """A variance, standard deviation or correlation, with its Wald error and 95% interval."""

    kind: Literal["variance", "sd", "correlation"]
    group: str | None = Field(description="Null for the residual.")
    terms: list[str]
    estimate: float | None
    se: float | None
    lower: float | None
    upper: float | None


class Ratio(Record):
    """exp(coefficient) with its 95% interval: an odds ratio, or for counts a rate ratio."""

    term: str
    estimate: float | None
    lower: float | None
    upper: float | None


class ChiSquareTest(Record):
    """A Wald or likelihood-ratio test."""

    statistic: float
    df: int
    p_value: float
    chi_bar: bool = Field(False, description="The p-value is from ½χ²(df − 1) + ½χ²(df).")


class WaldTest(ChiSquareTest):
    """The p-value is from an F of statistic / df, which Kenward–Roger and sandwiches rescale."""

    df_den: float | None = Field(None, description="Of that F; null where χ² is used.")


class Autocorrelation(Record):
    """The correlation of two residuals of one group, with its 95% interval."""

    time: str
    group: str
    lag: float = Field(description="The time between the two; over k lags it is estimate^k.")
    estimate: float
    se: float | None = None
    lower: float | None = None
    upper: float | None = None


@with_structure_fields(
    lambda entry: {entry.key: entry.figures, entry.test_key: (ChiSquareTest | None, None)}
)
class ResidualModel(Record):
    """The level-1 residuals' structure. Each part is tested against the model without it."""

    if TYPE_CHECKING:  # The registry adds these.
        variance: list[Coefficient] = Field(default_factory=list)
        variance_test: ChiSquareTest | None = None
        ar1: Autocorrelation | None = None
        ar1_test: ChiSquareTest | None = None


class ByPrediction(Record):
    """A measure from the fixed part alone, and with the groups' conditional modes added."""

    fixed: float
    fixed_and_random: float


class ByNullModel(Record):
    """A figure for each of the two null models, fitted to the same rows."""

    random_intercept_only: float | None
    fixed_intercept_only: float | None


class LikelihoodRatios(Record):
    """Tests of the model, by maximum likelihood, against simpler ones that are nested in it."""

    random_intercept_only: ChiSquareTest | None
    fixed_intercept_only: ChiSquareTest | None
    single_level: ChiSquareTest | None = Field(description="The same fixed part, without groups.")


class LevelShare(Record):
    """The variance beyond the fixed part that lies at one level."""

    group: str | None = Field(description="Null for the level of the rows.")
    variance: float = Field(description="With random slopes, its mean over the rows.")
    vpc: float = Field(description="This level's share.")
    icc: float | None = Field(None, description="Its share with those of the levels above.")
    median_ratio: float | None = Field(None, description="The median odds or rate ratio.")


class NullLevelShare(LevelShare):
    """A level of the model with random intercepts only."""

    explained: float | None = Field(description="The share of it that the predictors remove.")


class VpcCurve(Record):
    """One level's share of the variance at values of a predictor that has a random slope."""

    group: str
    predictor: str
    at: list[float] | list[str]
    vpc: list[float]


class Measures(Record):
    """How well the model fits. Those from `null_log_likelihood` on come with the null models."""

    r2_marginal: float | None = Field(None, description="Share due to the fixed part.")
    r2_conditional: float | None = Field(None, description="Share due to fixed and random parts.")
    icc_adjusted: float | None = Field(
        None, description="Share of the variance beyond the fixed part that lies between groups."
    )
    r2_mckelvey_zavoina: ByPrediction | None = None
    wald: WaldTest | None = Field(None, description="Of all coefficients but the intercepts.")
    levels: list[LevelShare] = Field(default_factory=list)
    design_effect: float | None = None

    null_log_likelihood: ByNullModel | None = Field(None, description="By maximum likelihood.")
    ml_log_likelihood: float | None = Field(
        None, description="The model's own, which is compared with those; a REML fit is refitted."
    )
    likelihood_ratio: LikelihoodRatios | None = None
    r2_mcfadden: ByNullModel | None = None
    r2_cox_snell: ByNullModel | None = None
    r2_nagelkerke: ByNullModel | None = None
    r2_aldrich_nelson: ByNullModel | None = None
    r2_veall_zimmermann: ByNullModel | None = None
    r2_efron: ByPrediction | None = None
    icc_null: float | None = Field(None, description="Of the model with random intercepts only.")
    null_levels: list[NullLevelShare] = Field(default_factory=list)
    vpc_curves: list[VpcCurve] = Field(default_factory=list)
    reference_probabilities: dict[str, float] | None = Field(
        None, description="Of an ordinal outcome's categories, with all predictors and effects 0."
    )


class FTest(Record):
    """A Wald test of pooled estimates (D1)."""

    f: float
    df_num: int
    df_den: float | None = Field(description="Null where df_num · F is taken as χ².")
    p_value: float


class MissingInformation(Record):
    """Where a pooled coefficient's variance comes from."""

    term: str
    within: float | None = Field(description="The mean of the fits' squared errors.")
    between: float | None = Field(description="The variance of the fits' estimates.")
    fmi: float | None = Field(description="The fraction of missing information.")


@with_structure_fields(
    lambda entry: {
        entry.test_key: (FTest | None, Field(None, description=f"Of {entry.phrase}.")),
    }
)
class Pooling(Record):
    """How the fits to plausible values or imputations were combined, by Rubin's rules."""

    count: int
    plausible_values: dict[str, list[str]]
    imputation: str | None
    coefficients: list[MissingInformation] = Field(description="The thresholds come first.")
    wald: FTest | None = Field(description="Of all coefficients but the intercepts.")

    if TYPE_CHECKING:  # The registry adds these.
        variance_test: FTest | None = None
        ar1_test: FTest | None = None


class FitResult(Result):
    """A fitted model."""

    formula: str
    family: FamilyName
    link: LinkName
    method: MethodName = Field(description="The estimator used; never `auto`.")
    quadrature_points: int | None
    quadrature_group: str | None = Field(
        default=None,
        description="Of crossed factors, the one that quadrature integrated. The others got the "
        "Laplace approximation.",
    )
    reml: bool = Field(description="Whether the variances maximise a restricted likelihood.")
    errors: ErrorKind | None = Field(
        None, description="The standard errors used; never `auto`. Null if stored without it."
    )
    df: DfKind | None = Field(
        None,
        description="The df used; never `auto`. With `kenward_roger` or `cr2`, `satterthwaite` "
        "stands for that method's own approximation. Null if stored without it.",
    )
    outcome: str
    categories: list[str] | None = Field(
        description="A categorical outcome's values in order, reference first."
    )
    event: str | None = Field(description="The value of a binary outcome that is modelled.")
    coding: dict[str, CodingSetting] = Field(
        default_factory=dict,
        description="As in the specification. Other categorical predictors have treatment coding.",
    )
    predictors: dict[str, list[str] | None] = Field(
        default_factory=dict,
        description="Each predictor as a formula spells it, with its categories in order, or null "
        "if it is numeric. Empty if stored without it.",
    )
    variable_labels: dict[str, str] = Field(
        default_factory=dict, description="What the model's columns measure, if the file says."
    )
    sampling_weights: dict[str, str] = Field(
        default_factory=dict, description="If any, the log-likelihood is a pseudo-likelihood."
    )
    weight_kind: str | None = Field(None, description="As in the specification, with weights.")
    weight_scaling: str | None = None
    n_obs: int
    n_dropped: int = Field(description="Rows left out for a missing value in a used column.")
    n_groups: dict[str, int]
    n_parameters: int
    log_likelihood: float | None
    aic: float | None
    bic: float | None
    fixed: list[Coefficient]
    thresholds: list[Coefficient]
    covariance: Covariance | None = Field(
        None,
        description="Null if stored without it, within a batch or a comparison, and in a list of "
        "fits if it has more than 50 terms.",
    )
    ratios: list[Ratio] = Field(default_factory=list, description="For the logit and log links.")
    random: list[RandomEffects]
    components: list[Component] = Field(
        default_factory=list, description="They come with the measures that need null models."
    )
    residual_variance: float | None = Field(
        description="With a variance formula, its mean over the rows."
    )
    residual_model: ResidualModel | None = None
    dispersion: float | None = Field(
        description="Null where it is infinite, has a formula, or the family has none."
    )
    parts: dict[str, list[Coefficient]] = Field(
        default_factory=dict,
        description="The coefficients of each formula beside the mean's, on its link's scale: "
        "under `dispersion`, those of the dispersion's logarithm.",
    )
    measures: Measures
    pooling: Pooling | None = None
    singular: bool = Field(description="A variance is zero or a correlation is ±1.")
    converged: bool
    notes: list[Note]

    @property
    def is_cox_reid(self) -> bool:
        """Whether a model that is not gaussian maximised Cox and Reid's restricted likelihood."""
        return self.reml and self.method in ("ml", "laplace", "agq")
