"""Where a study's data sets come from."""

import json
import math
from typing import Annotated, Any, Literal, Self

from pydantic import Discriminator, Field, Tag, model_validator

from tierfit.errors import InputError
from tierfit.families import DEFAULT_FAMILY, FAMILIES, Family
from tierfit.families.links import LinkName
from tierfit.lenient import is_r_null
from tierfit.model.coding_registry import CodingSetting
from tierfit.model.formula import MAX_GROUPINGS, read_formula
from tierfit.model.spec import FamilyName, Spec, parse_spec
from tierfit.schemas.layout import Layout, layout_of
from tierfit.schemas.request import Request
from tierfit.wording import listed, quoted

MAX_GROUPS = 1_000_000
MAX_ROWS = 5_000_000

Count = Annotated[int, Field(ge=1, le=MAX_ROWS)]
Groups = Annotated[int, Field(ge=2, le=MAX_GROUPS)]
Number = Annotated[float, Field(ge=-1e12, le=1e12)]
Numbers = Annotated[list[Number], Field(min_length=1, max_length=100)]
Correlation = Annotated[float, Field(gt=-1, lt=1)]


class Predictor(Request):
    """How a column is drawn. With no keys it is standard normal, and varies between members."""

    kind: Literal["normal", "uniform", "binary", "arms", "time"] = Field(
        "normal",
        description="`binary` is drawn unit by unit; `arms` are allotted in exact shares within "
        "each unit of the level above, or in a Latin square over crossed groups; `time` takes "
        "the same values in every group.",
    )
    level: str | None = Field(None, description="The grouping column within which it is constant.")
    mean: Number = 0.0
    sd: Number = Field(1.0, gt=0)
    icc: float = Field(0.0, ge=0, lt=1, description="Its variance's share at the level above.")
    low: Number = Field(0.0, description="The least value of `uniform`.")
    high: Number = Field(1.0, description="Its greatest value.")
    share: float = Field(0.5, gt=0, lt=1, description="Of ones, in `binary` or two `arms`.")
    arms: int = Field(2, ge=2, le=20, description="More than two are equal, and categorical.")
    times: Numbers | None = Field(None, description="Left out: 0, 1, 2 and so on.")

    @model_validator(mode="after")
    def _keys_suit_the_kind(self) -> Self:
        usable = {
            "normal": ("mean", "sd", "icc"),
            "uniform": ("low", "high"),
            "binary": ("share",),
            "arms": ("arms", "share") if self.arms == 2 else ("arms",),
            "time": ("times",),
        }[self.kind]
        for key, field in type(self).model_fields.items():
            if key not in ("kind", "level", *usable) and getattr(self, key) != field.default:
                raise ValueError(f"'{key}' does not apply to this predictor ({self.kind}).")
        if self.low >= self.high:
            raise ValueError("A uniform predictor's least value must be below its greatest.")
        return self


class _Effects(Request):
    effects: Literal["normal", "t", "skewed"] = Field(
        "normal", description="The group effects' distribution, scaled to their variances."
    )
    effects_df: float = Field(4.0, gt=0, le=1e6, description="Of t, or of the χ² of `skewed`.")

    @model_validator(mode="after")
    def _has_a_variance(self) -> Self:
        if self.effects == "t" and self.effects_df <= 2:
            raise ValueError("A t distribution has a variance only with effects_df above 2.")
        return self


# The keys that only some families take, and whether those families need them.
_KEYS_OF_FAMILIES = {
    "residual_variance": False,
    "trials": False,
    "thresholds": True,
    "categories": True,
    "dispersion": True,
}


def generator_keys(family: Family) -> list[str]:
    """Return the keys with which a `FormulaGenerator` completes a family's distribution."""
    keys: list[str] = list(family.parameters)
    if family.takes_trials:
        keys.append("trials")
    if family.has_predictor_per_category:
        keys.append("categories")
    return keys


class FormulaGenerator(_Effects):
    """A model with nested or crossed groups, and its true values."""

    kind: Literal["formula"] = "formula"
    formula: str
    family: FamilyName = DEFAULT_FAMILY
    link: LinkName | None = None
    coding: dict[str, CodingSetting] = Field(
        default_factory=dict,
        max_length=50,
        description="Of a term such as `factor(arm)`, as in a fit.",
    )
    groups: Groups | Annotated[dict[str, Groups], Field(max_length=MAX_GROUPINGS)] = Field(
        30, description="At the top level. With crossed groups, a number for each column."
    )
    subgroups: Count | None = Field(None, description="In each group, with three levels.")
    size: Count | Annotated[list[Count], Field(min_length=1, max_length=1000)] = Field(
        20,
        description="Members of each lowest group. A list is used in turn. With crossed groups, "
        "the rows of each combination; left out, 1.",
    )
    size_cv: float = Field(0.0, ge=0, le=3, description="SD / mean of sizes, drawn from a gamma.")
    predictors: dict[str, Predictor] = Field(default_factory=dict, max_length=50)
    keep_predictors: bool = Field(False, description="Draw them, and the sizes, once a condition.")
    coefficients: dict[str, Number] = Field(
        default_factory=dict, max_length=100, description="By term. An intercept left out is 0."
    )
    variances: dict[str, Number | Numbers | Annotated[list[Numbers], Field(max_length=100)]] = (
        Field(
            max_length=MAX_GROUPINGS,
            description="By grouping column: one variance for all its effects, one for each, "
            "or their covariance matrix.",
        )
    )
    residual_variance: Number | None = Field(None, gt=0, description="Gaussian; left out, 1.")
    thresholds: Numbers | None = Field(None, description="Ordinal; categories are 1, 2, …")
    categories: int | None = Field(None, ge=2, le=30, description="Multinomial; named 1, 2, …")
    dispersion: Number | None = Field(None, ge=1e-6, description="For a family that has one.")
    trials: Count | None = Field(None, description="A row, for `cbind(successes, failures)`.")

    @property
    def spec(self) -> Spec:
        """The specification of the model that generates the data."""
        return parse_spec(
            formula=self.formula, family=self.family, link=self.link, coding=self.coding
        )

    @property
    def layout(self) -> Layout:
        """The nesting and crossing of the groups. Unsuitable numbers raise `InputError`."""
        layout = layout_of(read_formula(self.formula), self.predictors)
        named = set(self.groups) if isinstance(self.groups, dict) else None
        has_one_top = named is None or named == {layout.tops[0]}
        if self.subgroups and has_one_top and len(layout.tops) == len(layout.columns) == 2:
            return layout.second_within_first()
        tops = listed([quoted(name) for name in layout.tops])
        if named is None and layout.is_crossed:
            example = json.dumps(dict.fromkeys(layout.tops, 20), ensure_ascii=False)
            raise InputError(
                f"The formula crosses {tops}, so 'groups' needs a number for each, as in "
                f"{example}. For groups within groups, write (1 | school/class)."
            )
        if named is not None and named != set(layout.tops):
            raise InputError(f"'groups' must have a number for {tops}, and no other.")
        if (layout.inner is None) != (self.subgroups is None):
            raise InputError(
                "Give 'subgroups' if the formula has groups within groups, as in "
                "(1 | school/class), and only then."
            )
        return layout

    @property
    def top_counts(self) -> dict[str, int]:
        """The number of groups of each top column, in the formula's order."""
        groups = self.groups
        return {top: groups if isinstance(groups, int) else groups[top] for top in self.layout.tops}

    @property
    def expected_rows(self) -> float:
        """The rows of a data set, on average."""
        size = self.size if isinstance(self.size, int) else sum(self.size) / len(self.size)
        return math.prod(self.top_counts.values()) * (self.subgroups or 1) * size

    @model_validator(mode="before")
    @classmethod
    def _crossed_groups_meet_once(cls, keys: Any) -> Any:
        groups = keys.get("groups") if isinstance(keys, dict) else None
        is_crossed = isinstance(groups, dict) and len(groups) > 1
        if is_crossed and ("size" not in keys or is_r_null(keys["size"])):
            return keys | {"size": 1}
        return keys

    @model_validator(mode="after")
    def _keys_suit_the_family(self) -> Self:
        chosen = self.spec.family  # which also checks the link
        for key, needed in _KEYS_OF_FAMILIES.items():
            takers = [name for name, family in FAMILIES.items() if key in generator_keys(family)]
            given = getattr(self, key) is not None
            if given and chosen not in takers:
                raise ValueError(f"'{key}' applies only to the {' or '.join(takers)} family.")
            if needed and not given and chosen in takers:
                raise ValueError(f"The {chosen} family needs '{key}'.")
        if self.thresholds and self.thresholds != sorted(set(self.thresholds)):
            raise ValueError("The thresholds must rise.")
        return self


class BassiriGenerator(_Effects):
    """y ~ x * w + (1 + x | group) in the standardised terms of Bassiri (1988)."""

    kind: Literal["bassiri"]
    groups: Groups = 30
    size: Count = 25
    icc: float = Field(0.1, gt=0, lt=1, description="Her d.")
    slope_ratio: float = Field(0.1, ge=0, description="Her c: slope over intercept variance.")
    rho_xy: Correlation = Field(0.25, description="Of x and y within groups.")
    rho_intercept: Correlation = Field(0.25, description="Of w and the groups' intercepts.")
    rho_slope: Correlation = Field(0.25, description="Of w and the groups' slopes.")

    @property
    def _residual_share(self) -> float:
        """The residual variance as a share of the outcome's total variance."""
        return (1 - self.icc) * (1 - self.rho_xy**2) - self.slope_ratio * self.icc

    @model_validator(mode="after")
    def _is_possible(self) -> Self:
        if self._residual_share < 1e-9:
            raise ValueError(
                "No model has these values: (1 − icc)(1 − rho_xy²) must exceed slope_ratio × icc."
            )
        return self

    def in_natural_terms(self) -> tuple[dict[str, float], tuple[float, float]]:
        """Return the coefficients by term, and the intercepts' and slopes' variances given w.

        The residual variance is 1.
        """
        intercepts = self.icc / self._residual_share
        slopes = self.slope_ratio * intercepts
        coefficients = {
            "(Intercept)": 0.0,
            "x": self.rho_xy * math.sqrt((slopes + 1) / (1 - self.rho_xy**2)),
            "w": self.rho_intercept * math.sqrt(intercepts),
            "x:w": self.rho_slope * math.sqrt(slopes),
        }
        variances = intercepts * (1 - self.rho_intercept**2), slopes * (1 - self.rho_slope**2)
        return coefficients, variances

    def as_formula(self) -> FormulaGenerator:
        """Return the same model as a formula with true values."""
        coefficients, variances = self.in_natural_terms()
        return FormulaGenerator(
            formula="y ~ x * w + (1 + x | group)",
            groups=self.groups,
            size=self.size,
            predictors={"x": Predictor(), "w": Predictor(level="group")},
            coefficients=coefficients,
            variances={"group": list(variances)},
            effects=self.effects,
            effects_df=self.effects_df,
        )


class FittedGenerator(_Effects):
    """A fitted model as the truth: its rows, with new effects and outcomes."""

    kind: Literal["fitted"]
    groups: Groups | None = Field(None, description="Top-level groups, copied from the fit's.")
    size: Count | None = Field(None, description="Rows of each lowest group, copied from its own.")
    coefficients: dict[str, Number] = Field(
        default_factory=dict, max_length=100, description="True values in place of the estimates."
    )


class SubsampleGenerator(Request):
    """Some of a population's top-level groups. The fit to all of them is the truth."""

    kind: Literal["subsample"]
    model: Spec | None = Field(None, description="Left out: that of the fit which is passed in.")
    groups: Groups = 10
    replace: bool = Field(False, description="Whether a group can be drawn twice.")
    population: FormulaGenerator | None = Field(
        None, description="Drawn once, in place of a data set."
    )


def _kind(value: Any) -> Any:
    return value.get("kind", "formula") if isinstance(value, dict) else getattr(value, "kind", None)


Generator = Annotated[
    Annotated[FormulaGenerator, Tag("formula")]
    | Annotated[BassiriGenerator, Tag("bassiri")]
    | Annotated[FittedGenerator, Tag("fitted")]
    | Annotated[SubsampleGenerator, Tag("subsample")],
    Discriminator(
        _kind,
        custom_error_type="generator_kind",
        custom_error_message="Its kind must be formula, bassiri, fitted or subsample",
    ),
]
