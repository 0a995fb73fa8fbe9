"""A bootstrap of a fit: the request, the pieces of work, and the result."""

from typing import Literal

from pydantic import Field

from tierfit.errors import InputError
from tierfit.families import FAMILIES, Family
from tierfit.families.description import MethodName
from tierfit.families.links import LinkName
from tierfit.model.spec import FamilyName, Spec
from tierfit.result import Note, Printable, RandomEffects, Ratio, Record
from tierfit.schemas.request import Request

Kind = Literal["residual", "wang", "parametric", "case", "wild"]
IntervalName = Literal["normal", "percentile", "basic", "bca", "studentised", "guarded"]
Quantity = Literal[
    "coefficient",
    "threshold",
    "variance",
    "covariance",
    "correlation",
    "overdispersion",
    "log_variance",
    "part_coefficient",
    "measure",
]
Column = list[float | None]

MAX_REPLICATES = 100_000
MAX_INNER_REPLICATES = 200
# Replicates times the figures of each, all of which the result keeps.
MAX_VALUES = 2_000_000


class BootstrapRequest(Request):
    """Refit the model to resampled data, for errors and intervals that hold with few groups."""

    kind: Literal["auto", Kind] = Field(
        "auto",
        description="How a replicate's data are drawn. `auto` is `residual`; but `case` with "
        "sampling weights, and `parametric` with unequal or correlated residuals.",
    )
    replicates: int = Field(1000, ge=2, le=MAX_REPLICATES, description="How many are drawn.")
    seed: int | None = Field(
        None, ge=0, lt=2**63, description="Left out: one is chosen, and the result records it."
    )
    level: float = Field(0.95, ge=0.5, lt=1.0, description="Of the intervals.")
    interval: IntervalName = Field(
        "guarded",
        description="For coefficients and thresholds. `guarded` is the studentised interval, "
        "widened at either end where the summary's t interval reaches further.",
    )
    component_interval: IntervalName = Field(
        "guarded",
        description="For variance components, ICC and R². `guarded` allows for few groups: it has "
        "the shape of a χ² interval for variances and ICC, and takes wider percentiles elsewhere.",
    )
    inner_replicates: int = Field(
        25,
        ge=5,
        le=MAX_INNER_REPLICATES,
        description="Of each replicate, when `component_interval` is `studentised`.",
    )
    null_formula: str | None = Field(
        None, description="A smaller model to test against, by the bootstrap likelihood ratio."
    )

    def kind_for(self, spec: Spec) -> Kind:
        """Return the kind that is drawn for this model. Raise `InputError` if it is unsuitable."""
        kind = _usual_kind(spec) if self.kind == "auto" else self.kind
        _check_extensions(kind, spec)
        _check_family(kind, FAMILIES[spec.family])
        if spec.sampling_weights and self.null_formula is not None:
            raise InputError(
                "Sampling weights give no likelihood-ratio test, with a bootstrap or without. "
                "Leave out null_formula, and compare the two models for a Wald test."
            )
        return kind


def _usual_kind(spec: Spec) -> Kind:
    if spec.sampling_weights:
        return "case"
    return "parametric" if spec.structures else "residual"


def _check_extensions(kind: Kind, spec: Spec) -> None:
    if spec.sampling_weights and kind == "wild" and not FAMILIES[spec.family].is_linear:
        raise InputError("The wild bootstrap is for linear models. Use the kind 'case'.")
    if spec.sampling_weights and kind not in ("case", "wild"):
        raise InputError(
            f"The {kind} bootstrap would cut the link between the outcomes and the sampling "
            "weights, which is what the weights are for. Use the kind 'case'."
        )
    if spec.structures and kind not in ("parametric", "case"):
        raise InputError(
            f"The {kind} bootstrap is not offered for a model with {spec.structures[0].phrase}. "
            "Use the kind 'parametric' or 'case'."
        )


def _check_family(kind: Kind, family: Family) -> None:
    if kind == "wild" and not family.is_linear:
        raise InputError(
            f"The wild bootstrap is for linear models, not {family.name} ones. "
            "Use the kind 'residual'."
        )
    if kind == "wang" and not (family.is_linear or family.takes_trials):
        raise InputError(
            "Wang, Song and Wang define their bootstrap for linear and binomial models, "
            f"not {family.name} ones. Use the kind 'residual'."
        )


class BootstrapChunk(Record):
    """The replicates from `start` on. Each column has one entry a replicate, null if it failed."""

    seed: int
    start: int
    converged: list[bool]
    singular: list[bool]
    values: list[Column] = Field(description="One column a figure.")
    errors: list[Column] = Field(description="Of as many of the first figures as are studentised.")
    likelihood_ratios: Column = Field(description="Empty without a null formula.")

    @property
    def stop(self) -> int:
        """The number of the first replicate after this chunk."""
        return self.start + len(self.converged)


class Interval(Record):
    """Both ends are null where the replicates do not define it."""

    lower: float | None
    upper: float | None


class BootstrapEstimate(Record):
    """One figure of the fit, with what its replicates say about it."""

    term: str
    quantity: Quantity
    estimate: float | None = Field(description="The fit's own.")
    mean: float | None = Field(description="Of the replicates.")
    bias: float | None = Field(description="`mean` less `estimate`.")
    se: float | None = Field(description="The replicates' standard deviation.")
    lower: float | None = Field(description="Of the interval that was asked for.")
    upper: float | None
    intervals: dict[IntervalName, Interval] = Field(
        description="That one, and all others that need no further fits."
    )


class BootstrapRandomEffects(RandomEffects):
    """The fit's covariance matrix. An entry that the model fixes at zero has null beside it."""

    se: list[Column]
    lower: list[Column]
    upper: list[Column]


class BootstrapTest(Record):
    """The likelihood ratio against a null model, among those of data drawn from that model."""

    null_formula: str
    statistic: float
    df: int
    p_value: float | None
    p_value_se: float | None = Field(description="Its Monte Carlo error.")
    chi_square_p_value: float = Field(description="From the large-sample distribution.")
    n_failed: int


class Replicates(Record):
    """Every replicate, column by column. A failed one holds nulls."""

    converged: list[bool]
    singular: list[bool]
    names: list[str]
    columns: list[Column]


class BootstrappedModel(Record):
    """The fit that was resampled, by the fields of the same names in its result."""

    formula: str
    family: FamilyName
    link: LinkName
    method: MethodName
    reml: bool = False
    outcome: str
    event: str | None
    n_obs: int
    n_dropped: int
    n_groups: dict[str, int]


class BootstrapResult(Printable):
    """Singular replicates are kept. Failed ones are counted and left out."""

    model: BootstrappedModel | None = Field(None, description="Null from an earlier release.")
    kind: Kind
    replicates: int
    seed: int
    level: float
    interval: IntervalName
    component_interval: IntervalName
    n_failed: int
    n_singular: int
    fixed: list[BootstrapEstimate]
    thresholds: list[BootstrapEstimate]
    ratios: list[Ratio] = Field(
        default_factory=list, description="The fit's odds or rate ratios, with these intervals."
    )
    random: list[BootstrapRandomEffects]
    components: list[BootstrapEstimate] = Field(
        description="Variances, covariances, correlations and a residual structure, one by one."
    )
    measures: list[BootstrapEstimate] = Field(description="ICC and R², named as in a fit.")
    likelihood_ratio: BootstrapTest | None
    draws: Replicates
    notes: list[Note]
