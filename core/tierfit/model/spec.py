"""The model specification, shared by the library, REST, storage and the pages."""

from typing import TYPE_CHECKING, Any, Literal, Self

from pydantic import ConfigDict, Field, ValidationError, model_validator

from tierfit.errors import InputError
from tierfit.families import DEFAULT_FAMILY, FAMILIES
from tierfit.families.description import LIKELIHOOD_METHODS, MethodName
from tierfit.families.links import LinkName
from tierfit.lenient import LenientModel
from tierfit.model.coding_registry import CodingSetting
from tierfit.model.error_keys import NO_SATTERTHWAITE, DfChoice, ErrorsChoice
from tierfit.model.structure_registry import STRUCTURES, Registration, with_structure_fields

if TYPE_CHECKING:
    FamilyName = str
else:
    # So that schemas, forms and the command line list the families, and refuse other names.
    FamilyName = Literal[tuple(FAMILIES)]

# The keys that hold a one-sided formula for a predictor beside the mean, which has the same name.
PART_FORMULAS = ("dispersion",)

# The keys that take a model beyond the plain one, each with how a message speaks of it.
Extension = str
EXTENSIONS: dict[Extension, str] = {
    "sampling_weights": "sampling weights",
    **{key: entry.phrase for key, entry in STRUCTURES.items()},
    **{key: f"a {key} formula" for key in PART_FORMULAS},
    "plausible_values": "plausible values",
    "imputation": "multiple imputations",
}

MAX_QUADRATURE_POINTS = 201
MAX_IMPUTATIONS = 200


@with_structure_fields(lambda entry: {entry.key: entry.setting})
class Spec(LenientModel):
    """A model to fit. Only the formula is required."""

    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)

    formula: str = Field(description="In lme4's notation, such as `score ~ ses + (1 | school)`.")
    family: FamilyName = DEFAULT_FAMILY
    link: LinkName | None = Field(None, description="Left out: the family's usual link.")
    method: MethodName = "auto"
    quadrature_points: int | None = Field(
        None,
        ge=1,
        le=MAX_QUADRATURE_POINTS,
        description="Points a dimension for `agq`. Left out: as many as the estimates need.",
    )
    reml: bool | None = Field(
        None,
        description="Whether the variances maximise a restricted likelihood. Left out, `auto` "
        "restricts it in a linear model and where the groups are few; `laplace`, `agq`, `mql` and "
        "`pql` do not.",
    )
    errors: ErrorsChoice = Field(
        "auto",
        description="The coefficients' standard errors. With few groups, and the method and df "
        "left to `auto`: `kenward_roger` in a linear model, and `cr2` under sampling weights.",
    )
    df: DfChoice = Field(
        "auto", description="The degrees of freedom of their tests. `none` gives z and χ²."
    )
    levels: dict[str, list[str]] = Field(
        default_factory=dict,
        description="Makes a column categorical and orders it, reference first.",
    )
    coding: dict[str, CodingSetting] = Field(
        default_factory=dict,
        description='A categorical predictor\'s contrasts, as in `{"condition": "sum"}`, in every '
        "part of the model: a name, or a matrix with a row a category. Left out: treatment.",
    )
    not_missing: dict[str, list[int | float | str]] = Field(
        default_factory=dict,
        description='Values that look like missing codes but are real, such as `{"age": [99]}`.',
    )
    sampling_weights: dict[str, str] = Field(
        default_factory=dict,
        description="The column of weights for each level: `observation`, or a grouping factor.",
    )
    weight_kind: Literal["conditional", "total"] = Field(
        "conditional",
        description="Whether a weight is given the levels above, or includes their weights.",
    )
    weight_scaling: Literal["size", "effective", "none"] = Field(
        "size",
        description="The rows' weights sum to their group's size, to its effective size, or "
        "stay as they are.",
    )
    dispersion: str | None = Field(
        None,
        description="Predictors of the logarithm of the dispersion, such as `~ arm`, in a family "
        "that has one.",
    )
    plausible_values: dict[str, list[str]] = Field(
        default_factory=dict,
        description="The columns that a name in the formula stands for. The model is fitted to the "
        "first of each list, then to the second and so on, and the fits are pooled.",
    )
    imputation: str | None = Field(
        None,
        description="The column that numbers stacked imputations, whose fits are pooled. "
        "Rows with 0 are the data before imputation, and are left out.",
    )

    if TYPE_CHECKING:  # The registry adds these.
        variance: str | None = None
        ar1: str | None = None

    @property
    def structures(self) -> list[Registration]:
        """The residual structures that the model has, in the registry's order."""
        return [entry for key, entry in STRUCTURES.items() if getattr(self, key) is not None]

    @property
    def part_formulas(self) -> dict[str, str]:
        """By name, the formula of each predictor beside the mean that has one."""
        return {key: getattr(self, key) for key in PART_FORMULAS if getattr(self, key) is not None}

    @property
    def pooled(self) -> bool:
        return bool(self.plausible_values) or self.imputation is not None

    @property
    def extensions(self) -> list[Extension]:
        return [key for key in EXTENSIONS if getattr(self, key) not in (None, {})]

    @property
    def chosen_link(self) -> LinkName:
        return self.link or FAMILIES[self.family].links[0]

    @property
    def is_linear_reml(self) -> bool:
        """Whether a linear model is fitted by REML. With sampling weights it never is."""
        if self.method == "auto":
            return self.reml is not False and not self.sampling_weights
        return self.method != "ml"

    def by_maximum_likelihood(self) -> Self:
        """Return the same model without a restricted likelihood, integrated as before."""
        if FAMILIES[self.family].is_linear:
            return self.model_copy(update={"method": "ml", "reml": None})
        return self.model_copy(update={"reml": False})

    def by_restricted_likelihood(self) -> Self:
        """Return the same model with a restricted likelihood, integrated as before."""
        if FAMILIES[self.family].is_linear:
            return self.model_copy(update={"method": "reml", "reml": None})
        method = "auto" if self.method == "ml" else self.method
        return self.model_copy(update={"method": method, "reml": True})

    @model_validator(mode="before")
    @classmethod
    def _keys_are_known(cls, keys: Any) -> Any:
        for key in keys if isinstance(keys, dict) else ():
            if key not in cls.model_fields:
                raise ValueError(
                    f"{str(key)[:100]!r} is not a known key. "
                    f"A specification has: {', '.join(cls.model_fields)}."
                )
        return keys

    @model_validator(mode="after")
    def _options_suit_each_other(self) -> Self:
        for kind, value, allowed in (
            ("link", self.chosen_link, FAMILIES[self.family].links),
            ("method", self.method, FAMILIES[self.family].methods),
        ):
            if value not in allowed:
                raise ValueError(
                    f"The {kind} '{value}' does not suit the {self.family} family. "
                    f"Choose from: {', '.join(allowed)}."
                )
        takes_points = not FAMILIES[self.family].is_linear and self.method in ("auto", "ml", "agq")
        agrees_with_laplace = self.method == "laplace" and self.quadrature_points == 1
        if self.quadrature_points and not (takes_points or agrees_with_laplace):
            raise ValueError("quadrature_points applies only to the method 'agq'.")
        if self.reml and self.method == "ml":
            raise ValueError(
                "The method 'ml' contradicts reml. Leave reml out, or choose the method 'auto'."
            )
        return self

    @model_validator(mode="after")
    def _extensions_suit_the_model(self) -> Self:
        structures = self.structures
        residual = [entry.phrase for entry in structures]
        correlating = [entry.phrase for entry in structures if entry.correlates_rows]
        if len(correlating) > 1:
            raise ValueError(f"A model cannot have both {correlating[0]} and {correlating[1]}.")
        if residual and not FAMILIES[self.family].is_linear:
            raise ValueError(f"Only the gaussian family can have {residual[0]}.")
        if residual and self.method == "em":
            raise ValueError(f"The method 'em' cannot fit {residual[0]}. Choose 'reml' or 'ml'.")
        if not self.sampling_weights:
            if (self.weight_kind, self.weight_scaling) != ("conditional", "size"):
                raise ValueError("weight_kind and weight_scaling apply only to sampling_weights.")
        elif residual:
            raise ValueError(f"Sampling weights cannot be combined with {residual[0]}.")
        elif self.reml:
            raise ValueError("Sampling weights give no restricted likelihood. Leave reml out.")
        elif self.method not in LIKELIHOOD_METHODS:
            raise ValueError(
                f"Sampling weights need maximum likelihood, not the method '{self.method}'. "
                "Choose the method 'auto'."
            )
        return self

    @model_validator(mode="after")
    def _errors_suit_the_model(self) -> Self:
        if fault := self.error_fault():
            raise ValueError(fault)
        return self

    def error_fault(self) -> str | None:
        """Return why `errors` or `df` do not suit the rest of the model, or None if they do."""
        is_linear = FAMILIES[self.family].is_linear
        if self.errors in ("kenward_roger", "cr2") and self.structures:
            return (
                f"The errors '{self.errors}' are not offered for a model with "
                f"{self.structures[0].phrase}. Choose 'model'."
            )
        if self.errors == "kenward_roger":
            if not is_linear:
                return "The errors 'kenward_roger' are defined only for the gaussian family."
            if self.sampling_weights:
                return (
                    "The errors 'kenward_roger' need REML, which sampling weights rule out. "
                    "Choose 'cr2'."
                )
            if not self.is_linear_reml:
                return "The errors 'kenward_roger' need REML, not the method 'ml'."
        if self.errors == "cr2" and self.method in ("mql", "pql"):
            return f"The errors 'cr2' need a likelihood, and the method '{self.method}' has none."
        if self.df == "satterthwaite" and self.errors != "cr2":
            # Under sampling weights, `auto` then chooses CR2.
            is_defined = self.errors == "auto" if self.sampling_weights else is_linear
            return None if is_defined else NO_SATTERTHWAITE
        return None

    @model_validator(mode="after")
    def _family_has_the_parts(self) -> Self:
        for name in self.part_formulas:
            suited = [family.name for family in FAMILIES.values() if name in family.part_links(())]
            if self.family not in suited:
                advice = " For unequal variances in a linear model, use `variance`."
                raise ValueError(
                    f"The {self.family} family has no {name} for a formula to predict. "
                    f"These have one: {', '.join(suited)}."
                    f"{advice if FAMILIES[self.family].is_linear else ''}"
                )
        return self

    @model_validator(mode="after")
    def _plausible_values_pair_up(self) -> Self:
        if self.plausible_values and self.imputation is not None:
            raise ValueError(
                "plausible_values and imputation cannot be combined. Put the first plausible value "
                "in the first imputation, the second in the second and so on, in one column."
            )
        count = len(next(iter(self.plausible_values.values()), ()))
        for name, columns in self.plausible_values.items():
            whose = f"The plausible values of {name[:100]!r}"
            if not 2 <= len(columns) <= MAX_IMPUTATIONS:
                raise ValueError(
                    f"{whose} must be from 2 to {MAX_IMPUTATIONS} columns, not {len(columns):,}."
                )
            if len(set(columns)) < len(columns):
                raise ValueError(f"{whose} must list each column once.")
            if len(columns) != count:
                raise ValueError(
                    f"{whose} are {len(columns)} columns, and the first set has {count}. "
                    "Sets are paired by position, so they must be equally long."
                )
        return self


def parse_spec(**keys: Any) -> Spec:
    """A specification from its keys, with any fault as one plain `InputError`."""
    try:
        return Spec(**keys)
    except ValidationError as error:
        raise InputError(describe_faults(error.errors())) from None


def describe_faults(faults: Any) -> str:
    """Pydantic's list of errors as sentences that name each key."""
    sentences = []
    for fault in faults:
        key = ".".join(str(part) for part in fault["loc"] if part != "body")
        if fault["type"] == "value_error":
            sentences.append(fault["msg"].removeprefix("Value error, "))
        elif fault["type"] == "extra_forbidden":
            sentences.append(f"'{key}' is not a known key.")
        else:
            sentences.append(f"{key or 'The request'}: {fault['msg']}.")
    return " ".join(sentences)
