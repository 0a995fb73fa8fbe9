"""Monte Carlo and power studies: the request, the pieces of work, and the result."""

from typing import Annotated, Literal, Self

from pydantic import ConfigDict, Field, JsonValue, model_validator

from tierfit.families.description import MethodName
from tierfit.model.error_keys import DfChoice, ErrorsChoice
from tierfit.model.spec import MAX_QUADRATURE_POINTS, Spec
from tierfit.result import Note, Printable, Record
from tierfit.schemas.bootstrap import BootstrapRequest
from tierfit.schemas.generators import Count, Generator, Groups
from tierfit.schemas.request import Request

MAX_CELLS = 500
USUAL_TARGET = 0.8

Alpha = Annotated[float, Field(ge=1e-6, le=0.5)]
TargetPower = Annotated[float, Field(ge=0.5, le=0.99)]
Condition = dict[str, JsonValue]
ParameterKind = Literal["coefficient", "variance", "covariance", "dispersion"]


class Estimator(Request):
    """A way to analyse each data set. With no keys: the generator's model, fitted by default."""

    name: str | None = Field(None, min_length=1, max_length=100)
    formula: str | None = Field(None, description="Another model of the same outcome.")
    single_level: bool = Field(False, description="Leave out the random terms.")
    method: MethodName = "auto"
    quadrature_points: int | None = Field(None, ge=1, le=MAX_QUADRATURE_POINTS)
    reml: bool | None = None
    errors: ErrorsChoice = Field(
        "auto", description="`auto`: those that the generator's fit names, where they suit."
    )
    df: DfChoice = Field("auto", description="Likewise.")
    z_tests: bool = Field(False, description="In place of t, as older programs do.")
    bootstrap: BootstrapRequest | None = Field(
        None, description="Take the coefficients' errors and intervals from this bootstrap."
    )
    bootstrap_mean: bool = Field(
        False,
        description="Estimate by the replicates' mean, with the interval mean ± z × their SD.",
    )
    replicates: Count | None = Field(None, description="Analyse only the first so many data sets.")

    @property
    def label(self) -> str:
        """The estimator's name or, without one, a list of how it differs from the default."""
        if self.name:
            return self.name
        parts = []
        if self.formula:
            parts.append(self.formula)
        if self.single_level:
            parts.append("single-level")
        if self.method != "auto":
            parts.append(self.method)
        if self.quadrature_points:
            parts.append(f"{self.quadrature_points} points")
        if self.reml is not None:
            parts.append("REML" if self.reml else "no REML")
        if self.errors != "auto":
            parts.append(f"{self.errors} errors")
        if self.df != "auto":
            parts.append("z" if self.df == "none" else f"{self.df} df")
        if self.z_tests:
            parts.append("z")
        if self.bootstrap:
            parts.append(f"{self.bootstrap.kind.replace('auto', 'residual')} bootstrap")
        if self.bootstrap_mean:
            parts.append("mean")
        return ", ".join(parts) or "default"


class Search(Request):
    """Find the cheapest number and size of groups that reach a power."""

    term: str
    power: TargetPower = USUAL_TARGET
    group_cost: float = Field(ge=0, le=1e12)
    subgroup_cost: float = Field(0.0, ge=0, le=1e12)
    member_cost: float = Field(1.0, ge=0, le=1e12)
    sizes: list[Count] = Field([5, 10, 20, 40], min_length=1, max_length=20)
    min_groups: Groups = 6
    max_groups: Groups = 500
    step: int = Field(2, ge=1, le=1000, description="Groups are added so many at a time.")

    @model_validator(mode="after")
    def _has_a_range(self) -> Self:
        if self.min_groups > self.max_groups:
            raise ValueError("min_groups exceeds max_groups.")
        if not (self.group_cost or self.subgroup_cost or self.member_cost):
            raise ValueError("A search for the cheapest design needs a cost above 0.")
        return self


class StudyRequest(Request):
    """A generator, a grid of conditions and a list of estimators."""

    generator: Generator
    grid: dict[str, Annotated[list[JsonValue], Field(min_length=1, max_length=MAX_CELLS)]] = Field(
        default_factory=dict,
        max_length=20,
        description="Values of the generator's keys, all crossed. `coefficients.x` reaches inside.",
    )
    conditions: list[Annotated[Condition, Field(max_length=20)]] = Field(
        default_factory=list,
        max_length=MAX_CELLS,
        description="Settings that change together. Each is crossed with the grid.",
    )
    estimators: list[Estimator] = Field([Estimator()], min_length=1, max_length=20)
    replicates: int = Field(1000, ge=2, le=100_000, description="Data sets a condition.")
    alpha: Alpha = Field(0.05, description="Of two-sided tests; intervals have level 1 − alpha.")
    other_alphas: list[Alpha] = Field(default_factory=list, max_length=5, description="For power.")
    term: str | None = Field(None, description="The term whose power the result leads with.")
    target_power: TargetPower | None = Field(None, description=f"Left out: {USUAL_TARGET}.")
    search: Search | None = None
    seed: int | None = Field(None, ge=0, lt=2**53, description="Left out: chosen and recorded.")

    @property
    def term_of_interest(self) -> str | None:
        """The term that the study or its search names, if one does."""
        return self.search.term if self.search else self.term

    @property
    def target(self) -> float:
        """The power that a design should reach."""
        return self.search.power if self.search else self.target_power or USUAL_TARGET

    @model_validator(mode="after")
    def _parts_suit_each_other(self) -> Self:
        labels = [estimator.label for estimator in self.estimators]
        for estimator in self.estimators:
            if labels.count(estimator.label) > 1:
                raise ValueError(f"Two estimators are called '{estimator.label}'. Name them apart.")
            if estimator.bootstrap and estimator.z_tests:
                raise ValueError("z_tests does not apply to an estimator with a bootstrap.")
            if estimator.bootstrap_mean and not estimator.bootstrap:
                raise ValueError("bootstrap_mean needs a bootstrap.")
        if self.search and (self.grid or self.conditions or len(labels) > 1):
            raise ValueError("A search takes one estimator, and no grid or conditions.")
        if self.search and (self.term or self.target_power):
            raise ValueError("A search has a term and a power of its own. Give them there.")
        if self.search and self.generator.kind == "subsample":
            raise ValueError("A search needs a generator that can make groups of any size.")
        return self


class SourceDesign(Record):
    """The model and the rows of the fit or data set that a study draws on."""

    spec: Spec
    n_obs: int
    n_dropped: int
    groups: list[tuple[str, int]] = Field(description="Each grouping with its number of groups.")
    nested: bool
    term_levels: list[tuple[str, str | None]] = Field(
        description="Each term with the highest grouping within which it is constant, if any."
    )


class StudyPlan(Record):
    """A study that has passed its checks.

    The fitted rows' counts are those of a data set or fit that the study draws on.
    """

    request: StudyRequest
    seed: int
    spec: Spec | None = Field(description="The model fitted to the data set, if there is one.")
    fitted_rows: int = 0
    fitted_groups: list[int] = Field(default_factory=list)
    source: SourceDesign | None = None


class Chunk(Record):
    """Consecutive replicates of one cell: about a second's work."""

    cell: int
    first: int
    count: int


class Parameter(Record):
    kind: ParameterKind
    group: str | None = Field(None, description="Of a random effect; null for the residual.")
    term: str
    true: float | None = Field(description="Null where the generator does not say.")


class ParameterDraws(Parameter):
    """For each usable fit: estimate, standard error, df, and the interval's two limits."""

    figures: list[tuple[float, float | None, float | None, float | None, float | None]]


class EstimatorDraws(Record):
    n_fitted: int
    n_singular: int
    failures: dict[str, int]
    parameters: list[ParameterDraws]


class ChunkResult(Chunk):
    truth: list[Parameter] = Field(default_factory=list)
    estimators: list[EstimatorDraws]


class Figure(Record):
    """A simulated figure with its Monte Carlo standard error."""

    model_config = ConfigDict(title="SimulatedFigure")

    value: float
    mc_se: float | None


class Rate(Figure):
    """A share of `n` data sets, with Wilson's 95% interval."""

    model_config = ConfigDict(title="Rate")

    n: int
    lower: float
    upper: float


class PowerAt(Record):
    alpha: float
    simulated: Rate | None
    nominal: float | None


class ParameterSummary(Parameter):
    """One parameter over the fits that did not fail, singular ones among them."""

    n: int
    mean: Figure
    sd: Figure | None = None
    bias: Figure | None = None
    relative_bias: Figure | None = Field(None, description="Bias / true value.")
    log_bias: Figure | None = Field(None, description="Mean log(estimate / true), where above 0.")
    mse: Figure | None = None
    mean_se: Figure | None = Field(None, description="Root of the mean squared standard error.")
    se_bias: Figure | None = Field(None, description="mean_se / sd − 1.")
    coverage: Rate | None = Field(None, description="Among the fits that have an interval.")
    width: Figure | None = None
    type_i_error: Rate | None = Field(None, description="Rejections of the true value.")
    power: Rate | None = Field(None, description="Rejections of 0, among the fits with a test.")
    power_of_all: Rate | None = Field(None, description="Among all data sets, failed ones too.")
    cramer_rao_se: float | None = Field(None, description="With Bassiri's generator.")
    nominal_power: float | None = Field(None, description="Of a z test with that error.")
    other_powers: list[PowerAt] = Field(default_factory=list)


class EstimatorSummary(Record):
    name: str
    n_replicates: int
    n_singular: int
    n_failed: int
    failures: dict[str, int] = Field(description="The failed fits, by cause.")
    parameters: list[ParameterSummary]


class Cell(Record):
    condition: Condition
    truth: list[Parameter] = Field(default_factory=list, description="Of the generator's model.")
    estimators: list[EstimatorSummary]


class Pooled(Record):
    """One parameter over the fits of all cells, each fit counting alike."""

    estimator: str
    kind: ParameterKind
    group: str | None
    term: str
    n_cells: int
    n: int | None = Field(
        None, description="The fits. Null in a stored study that averaged its cells' ratios."
    )
    true: float | None = Field(description="The mean of the fits' true values.")
    mean: Figure | None
    bias: Figure | None
    relative_bias: Figure | None
    se_bias: Figure | None
    coverage: Figure | None
    width: Figure | None
    type_i_error: Figure | None
    power: Figure | None


class PowerCurve(Record):
    """Power over the number or the size of groups, with the other settings held."""

    estimator: str
    term: str
    over: str = Field(description="`groups`, `subgroups` or `size`; if crossed, as `groups.item`.")
    held: Condition
    at: list[int]
    power: list[Rate] = Field(description="Among all data sets, failed ones too.")


class Candidate(Record):
    """The fewest groups of one size that reached the target. Failed fits count against it."""

    size: int
    groups: int | None = Field(description="Null where max_groups fell short.")
    cost: float | None
    power: Rate | None = Field(description="From fresh data sets, which had no say in the choice.")


class SearchResult(Record):
    term: str
    target: float
    cheapest: Candidate | None
    candidates: list[Candidate]


class StudyResult(Printable):
    """`request` holds the seed, so that running it again gives the same numbers."""

    request: StudyRequest
    seed: int
    source: SourceDesign | None = None
    cells: list[Cell]
    pooled: list[Pooled]
    curves: list[PowerCurve]
    search: SearchResult | None
    notes: list[Note]
