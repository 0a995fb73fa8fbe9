"""Predictions, marginal means, simple slopes and marginal effects."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from tierfit.errors import InputError
from tierfit.families import FAMILIES
from tierfit.model.error_keys import DfKind, ErrorKind
from tierfit.model.formula import read_formula
from tierfit.model.spec import Spec
from tierfit.result import Note, Printable, Record, Tested
from tierfit.schemas.coefficient_tests import Adjustment, ErrorChoice, Name
from tierfit.schemas.request import Request

MAX_NEW_ROWS = 1_000_000
# A few short records with many different keys would make a vast table.
MAX_RECORD_CELLS = 1_000_000

Scale = Literal["response", "link"]
Groups = Literal["typical", "population"]
Average = Literal["mean", "geometric mean", "harmonic mean", "median"]
Value = bool | int | float | str
Setting = dict[str, str | float]
MeansAdjustment = Literal[Adjustment, "tukey", "dunnett", "multivariate_t"]
SIMULTANEOUS: tuple[MeansAdjustment, ...] = ("tukey", "dunnett", "multivariate_t")
RatioKind = Literal["odds", "cumulative_odds", "risk", "rate", "mean"]

# By what a family calls exp(coefficient), the ratios that its means have. The first is that one.
_RATIOS: dict[str | None, tuple[RatioKind, ...]] = {
    "odds ratio": ("odds", "risk"),
    "rate ratio": ("rate",),
    "mean ratio": ("mean",),
}

ABOUT_SCALE = (
    "`response`: the outcome's own units, with a link or a transformation such as log(y) undone. "
    "`link`: the linear predictor."
)
_GROUPS = "`typical`: every random effect is zero. `population`: averaged over the groups."


class _Request(Request):
    confidence: float = Field(0.95, ge=0.5, le=0.9999, description="The intervals' level.")


class PredictionsRequest(_Request):
    rows: dict[str, Annotated[list[Value | None], Field(max_length=MAX_NEW_ROWS)]] | None = Field(
        None, max_length=2000, description="New rows, column by column. Left out: the fitted table."
    )
    groups: Literal["own", "typical", "population"] = Field(
        "own", description=f"`own`: with the effects of each row's groups. {_GROUPS}"
    )
    scale: Scale = Field("response", description=ABOUT_SCALE)
    interval: Literal["confidence", "prediction"] = Field(
        "confidence", description="For the expected outcome, or for one further observation."
    )
    trials: int | None = Field(
        None,
        ge=1,
        le=10**9,
        description="Of the further observation in a binomial model's prediction interval. "
        "Left out: a fitted row's own.",
    )

    @model_validator(mode="before")
    @classmethod
    def _records_become_columns(cls, keys: Any) -> Any:
        """Take a data frame as jsonlite writes it: a record a row, without the missing values."""
        records = keys.get("rows") if isinstance(keys, dict) else None
        if not isinstance(records, list) or not all(isinstance(row, dict) for row in records):
            return keys
        names = dict.fromkeys(name for row in records for name in row)
        if len(names) * len(records) > MAX_RECORD_CELLS:
            raise ValueError(
                f"As records, `rows` can have {MAX_RECORD_CELLS:,} cells. Give it column by column."
            )
        return keys | {"rows": {name: [row.get(name) for row in records] for name in names}}

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if len({len(column) for column in (self.rows or {}).values()}) > 1:
            raise ValueError("Every column of `rows` must have the same length.")
        if self.trials and self.interval != "prediction":
            raise ValueError("`trials` applies only to prediction intervals.")
        return self

    def check_against(self, spec: Spec) -> None:
        """Raise `InputError` if the model cannot give the interval that is asked for."""
        correlating = [entry.phrase for entry in spec.structures if entry.correlates_rows]
        if correlating and (self.interval, self.groups) == ("prediction", "own"):
            raise InputError(
                f"With {correlating[0]}, a further observation depends on its series' own "
                "residuals, which a prediction interval would leave out. Set `groups` to "
                "'population' for a new series, or `interval` to 'confidence' for the expected "
                "outcome."
            )


class Predicted(Record):
    """One entry for each row of the table; null where the row has no prediction."""

    category: str | None = Field(description="Of an ordinal or multinomial outcome.")
    estimate: list[float | None]
    se: list[float | None] = Field(description="Of the expected outcome.")
    lower: list[float | None]
    upper: list[float | None]


class OutcomeScale(Record):
    """What the two scales mean, which matters where a linear model's outcome is an expression."""

    modelled: str = Field(description="The formula's left side, such as `log(rt)`.")
    response: str = Field(
        description="What the response scale measures, such as `rt`. It is `modelled` where "
        "there is nothing to undo, or the expression cannot be undone."
    )
    is_expression: bool = Field(description="The model is linear, and its outcome not a column.")
    average: Average = Field("mean", description="What a figure on the response scale is.")
    ratios_of: str | None = Field(
        None, description="If `modelled` is a logarithm, its argument, which `ratios` compare."
    )


class ScaledResult(Printable):
    """What predictions, marginal means, simple slopes and marginal effects have in common."""

    confidence: float
    scale: Scale
    outcome: OutcomeScale | None = Field(
        None,
        description="Null in a result of an earlier release, where both scales of a linear model "
        "are that of the formula's left side.",
    )
    notes: list[Note]


class PredictionsResult(ScaledResult, Tested):
    groups: Literal["own", "typical", "population"]
    interval: Literal["confidence", "prediction"]
    predicted: list[Predicted] = Field(description="One, or one for each category.")


class _GridRequest(_Request):
    at: dict[str, Annotated[list[Value], Field(min_length=1, max_length=200)]] = Field(
        default_factory=dict,
        max_length=50,
        description="Values to set predictors to. Each combination gets its own results.",
    )


class Figure(Record):
    at: Setting = Field(description="The values that predictors were set to.")
    category: str | None = Field(description="Of an ordinal or multinomial outcome.")
    estimate: float | None
    se: float | None
    df: float | None = Field(description="Of the t distribution; null where z is used.")
    lower: float | None
    upper: float | None


class Effect(Figure):
    """A slope or a difference, with its two-sided test against zero."""

    term: str
    statistic: float | None
    p_value: float | None


class _GridResult(ScaledResult, Tested):
    held: Setting = Field(description="Where the other predictors were held.")
    averaged_over: list[str] = Field(description="Factors whose categories count equally.")


class MarginalMeansRequest(ErrorChoice, _GridRequest):
    factors: list[str] = Field(
        default_factory=list,
        max_length=5,
        description="A mean for each combination of these. Left out: each factor in turn.",
    )
    by: list[str] = Field(
        default_factory=list, max_length=5, description="Compare within each of their categories."
    )
    scale: Scale = Field("response", description=f"Of the means and contrasts. {ABOUT_SCALE}")
    groups: Groups = Field("typical", description=_GROUPS)
    contrasts: Literal["pairwise", "reference", "none"] = Field(
        "pairwise", description="`reference`: each mean against one, such as a control."
    )
    reference: Name | None = Field(
        None, description="The label of that one mean, such as placebo. Left out: the first."
    )
    interaction: bool = Field(
        False, description="Give differences of differences, between two or more factors."
    )
    ratios: Literal["auto", "odds", "risk", "rate", "mean", "none"] = Field(
        "auto", description="`auto`: those that go with a logit or a logarithm."
    )
    adjustment: MeansAdjustment = Field(
        "holm",
        description="`tukey` is for all pairs, `dunnett` for a reference, and `multivariate_t` for "
        "any contrasts. These three also make the intervals simultaneous.",
    )

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if self.reference is not None and self.contrasts != "reference":
            raise ValueError("A `reference` applies only if `contrasts` is 'reference'.")
        if self.interaction and len(set(self.factors)) < 2:
            raise ValueError("Interaction contrasts need two or more `factors`.")
        if self.ratios not in ("auto", "none") and self.scale == "link":
            raise ValueError("Ratios are on the response scale. Set `scale` to 'response'.")
        if self.contrasts == "none" and (self.interaction or self.ratios not in ("auto", "none")):
            raise ValueError("Ratios and interaction contrasts need `contrasts` other than 'none'.")
        needed = {"tukey": "pairwise", "dunnett": "reference"}.get(self.adjustment)
        if needed and (self.interaction or self.contrasts != needed):
            remedy = "" if self.interaction else f"Set `contrasts` to '{needed}', or "
            raise ValueError(
                f"{self.adjustment.capitalize()}'s adjustment is only for {needed} contrasts of "
                f"means. {remedy}{'set' if remedy else 'Set'} `adjustment` to 'multivariate_t'."
            )
        return self

    def check_against(self, spec: Spec) -> None:
        """Raise `InputError` if the model cannot give the adjustment or the ratios."""
        if spec.pooled and self.adjustment in ("dunnett", "multivariate_t"):
            raise InputError(
                f"The adjustment '{self.adjustment}' needs the correlations of the contrasts, "
                "which are not pooled over plausible values or imputations. Use 'holm' or 'tukey'."
            )
        self.ratio_kind(spec)

    def ratio_kind(self, spec: Spec) -> RatioKind | None:
        """Return the ratios to give, apart from those of a linear model of logarithms."""
        if self.ratios == "none":
            return None
        family = FAMILIES[spec.family]
        offered = _RATIOS.get(family.ratio, ())
        obstacle = None
        if family.has_thresholds or family.has_predictor_per_category:
            is_averaged = self.groups == "population" and read_formula(spec.formula).random
            if is_averaged or spec.chosen_link != "logit":
                offered = ("risk",)
                obstacle = "Its odds ratios need the logit link and a typical group."
        if self.ratios == "auto":
            if obstacle or not offered or spec.chosen_link not in ("log", "logit"):
                return None
            kind = offered[0]
        elif self.ratios in offered:
            kind = self.ratios
        else:
            advice = "For ratios of geometric means, model the outcome's logarithm."
            if offered:
                advice = f"It has: {', '.join(offered)}. {obstacle or ''}".rstrip()
            raise InputError(f"This {spec.family} model has no {self.ratios} ratios. {advice}")
        return "cumulative_odds" if kind == "odds" and family.has_thresholds else kind


class MarginalMean(Figure):
    factor: str
    level: str


class Contrast(Effect):
    factor: str
    p_adjusted: float | None


class MarginalMeansResult(_GridResult):
    groups: Groups
    errors: ErrorKind | None = Field(None, description="Null if stored without it.")
    df: DfKind | None = Field(None, description="Null if stored without it.")
    adjustment: MeansAdjustment
    interaction: bool = Field(False, description="The contrasts are differences of differences.")
    means: list[MarginalMean]
    contrasts: list[Contrast] = Field(description="Differences, on the result's scale.")
    ratios: list[Contrast] = Field(
        default_factory=list,
        description="The contrasts as ratios, on the response scale. Tests are against 1.",
    )
    ratio_kind: RatioKind | None = Field(
        None, description="Null if there are no ratios, or they are those of `outcome.ratios_of`."
    )


class SimpleSlopesRequest(_GridRequest):
    predictor: str | None = Field(None, description="Left out: each one in an interaction.")
    moderator: str | None = Field(
        None,
        description="Left out: each one that the predictor interacts with. Unless `at` gives "
        "its values: its categories, or its mean and one SD either side.",
    )


class Region(Record):
    lower: float
    upper: float
    effect: Literal["negative", "not significant", "positive"]
    share_of_rows: float


class SlopeCurve(Record):
    """A slope with its interval over the moderator's observed range. The lists follow `along`."""

    along: list[float] = Field(description="Evenly spaced values, and the regions' boundaries.")
    along_dates: bool = Field(description="`along` counts days since 1 January 1970.")
    estimate: list[float | None]
    lower: list[float | None]
    upper: list[float | None]
    is_difference: bool = Field(description="It is between two categories, and no derivative.")
    link: str | None = Field(description="Null for a linear model.")
    histogram: list[float] = Field(description="The rows' shares in equal bins of that range.")


class JohnsonNeyman(Record):
    """The moderator's observed range, divided where the slope's test changes its verdict."""

    term: str
    moderator: str
    at: Setting
    category: str | None
    regions: list[Region]
    curve: SlopeCurve | None = Field(
        None, description="Null if the slope has no test, or was stored without it."
    )


class SimpleSlopesResult(_GridResult):
    slopes: list[Effect]
    ratios: list[Effect] = Field(
        default_factory=list,
        description="For a logarithm as the outcome: the slopes as factors. Tests are against 1.",
    )
    johnson_neyman: list[JohnsonNeyman]


class MarginalEffectsRequest(_GridRequest):
    predictors: list[str] = Field(
        default_factory=list, max_length=500, description="Left out: all of the fixed part's."
    )
    others: Literal["observed", "means", "reference"] = Field(
        "observed",
        description="`observed`: average the effect over the fitted rows. `means`: numbers at "
        "their means, categories weighted equally. `reference`: first categories, terms at zero.",
    )
    scale: Scale = Field("response", description=ABOUT_SCALE)
    groups: Groups | None = Field(
        None, description=f"{_GROUPS} Left out: `population` for `observed`, otherwise `typical`."
    )


class MarginalEffectsResult(_GridResult):
    groups: Groups
    others: Literal["observed", "means", "reference"]
    baseline: list[Figure] = Field(description="The prediction from which the effects start.")
    effects: list[Effect]
