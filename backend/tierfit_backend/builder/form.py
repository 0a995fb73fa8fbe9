"""The builder's state, and the choices that it offers."""

from contextlib import suppress
from typing import TYPE_CHECKING, Any, Literal

from pydantic import ConfigDict, Field, create_model

from tierfit.batches.plan import outcome_specs
from tierfit.errors import InputError
from tierfit.families import FAMILIES
from tierfit.model.formula import Formula, read_formula
from tierfit.model.formula.expressions import factor_name
from tierfit.model.formula.further_inputs import further_inputs
from tierfit.model.formula.syntax import Node
from tierfit.model.rows.weight_columns import OBSERVATION
from tierfit.model.spec import (
    MAX_IMPUTATIONS,
    MAX_QUADRATURE_POINTS,
    PART_FORMULAS,
    Spec,
    parse_spec,
)
from tierfit.schemas.batches import MAX_FITS, BatchRequest
from tierfit_backend.web.wording import DF_LABELS, ERROR_LABELS, METHOD_LABELS, REML_LABELS

# The keys whose formulas are built by ticking terms.
ONE_SIDED = ("variance", *PART_FORMULAS)
# In the list of a predictor's contrasts, the matrix that the model came with.
OWN_MATRIX = "matrix"
FAMILY_LABELS = {name: family.label for name, family in FAMILIES.items()}
CHOICES = {
    "families": FAMILIES,
    "method_labels": METHOD_LABELS,
    "error_labels": ERROR_LABELS,
    "df_labels": DF_LABELS,
    "reml_labels": REML_LABELS,
    "max_points": MAX_QUADRATURE_POINTS,
}

if TYPE_CHECKING:

    class _SpecKeys(Spec, frozen=False): ...

else:
    # Every key of a specification, without its checks of whether they suit each other.
    _SpecKeys = create_model(
        "_SpecKeys", **{key: (field.annotation, field) for key, field in Spec.model_fields.items()}
    )


class Draft(_SpecKeys):
    """A specification that may not work yet. The builder's address holds it.

    levels, coding    may name columns that the formula has lost, so retyping one keeps them
    weight_kind       None until the question is answered
    plausible_values  may hold sets that the model does not use yet
    by, outcomes      make it a batch; the outcomes are those beside the formula's own
    picked            columns that are ticked for a new set of plausible values
    undecided         groups were ticked, and any doubt whether they are nested awaits an answer
    merged            grouping columns whose labels recur in subgroups that are no longer fitted
                      apart, each with the subgroups' column; these await an answer too
    """

    model_config = ConfigDict(extra="forbid", frozen=False, coerce_numbers_to_str=True)

    formula: str = ""
    quadrature_points: int | None = None
    weight_kind: Literal["conditional", "total"] | None = None  # type: ignore[assignment]
    by: str | None = None
    outcomes: list[str] = Field(default_factory=list, max_length=MAX_FITS - 1)
    picked: list[str] = Field(default_factory=list, max_length=MAX_IMPUTATIONS)
    undecided: bool = False
    merged: dict[str, str] = Field(default_factory=dict)

    @classmethod
    def of(cls, spec: Spec) -> "Draft":
        """Return the draft that stands for a specification."""
        draft = cls(**spec.model_dump())
        if not spec.sampling_weights:
            draft.weight_kind = None
        return draft

    @classmethod
    def of_batch(cls, batch: BatchRequest) -> "Draft":
        """The first outcome takes the formula's left side, which may have been only a name."""
        specs = list(outcome_specs(batch).values())
        draft = cls.of(batch.spec)
        draft.formula, draft.by, draft.outcomes = specs[0].formula, batch.by, batch.outcomes[1:]
        draft.levels = {name: order for each in specs for name, order in each.levels.items()}
        return draft

    @property
    def apart(self) -> list[str]:
        """The columns that split the table into parts, each of which has a fit of its own."""
        return [name for name in (self.imputation, self.by) if name is not None]

    def names_used(self) -> set[str]:
        """The columns and sets that the model reads, as far as its formulas can be read."""
        used = {*self.outcomes, *self.apart, *self.sampling_weights.values()}
        used.update([] if self.ar1 is None else [self.ar1])
        with suppress(InputError):
            used.update(read_formula(self.formula).columns)
        used.update(name for node in self.predictors() for name in node.columns())
        return used

    def predictors(self) -> list[Node]:
        """The variables of all the model's formulas, as far as these can be read."""
        nodes: list[Node] = []
        with suppress(InputError):
            formula = read_formula(self.formula)
            nodes += formula.predictors
            spec = Spec.model_construct(**self.model_dump(include=set(ONE_SIDED)))
            nodes += further_inputs(formula, spec).predictors
        return nodes

    def weights_have_a_kind(self, formula: Formula) -> bool:
        """Whether it matters if they are conditional or total."""
        return len(self.sampling_weights) > 1 or self.weights_are_scaled(formula)

    def weights_are_scaled(self, formula: Formula) -> bool:
        return OBSERVATION in self.sampling_weights and bool(formula.random)

    def allows_tests(self, errors: str, df: str) -> bool:
        """Whether these standard errors and df suit the rest of the model."""
        keys = self.model_dump(include=set(Spec.model_fields))
        keys.update(errors=errors, df=df)
        return Spec.model_construct(**keys).error_fault() is None

    def keys_in_use(self) -> dict[str, Any]:
        """Return the specification's keys, without those that wait for a column or a weight."""
        used, keys = self.names_used(), self.model_dump(include=set(Spec.model_fields))
        for key in ("levels", "plausible_values"):
            keys[key] = {name: value for name, value in keys[key].items() if name in used}
        predictors = set(map(factor_name, self.predictors()))
        keys["coding"] = {name: how for name, how in keys["coding"].items() if name in predictors}
        if not self.sampling_weights:
            del keys["weight_scaling"]
        if not (self.sampling_weights and self.weight_kind):
            del keys["weight_kind"]
        return keys

    def spec(self) -> Spec:
        """Return the specification, or refuse keys that do not suit each other."""
        return parse_spec(**self.keys_in_use())

    def batch(self) -> BatchRequest | None:
        """Return the request for many fits, or None for a single model."""
        if self.by is None and not self.outcomes:
            return None
        first = read_formula(self.formula).outcome.label
        outcomes = list(dict.fromkeys([first, *self.outcomes])) if self.outcomes else []
        return BatchRequest(spec=self.spec(), by=self.by, outcomes=outcomes)

    def as_json(self) -> str:
        return self.model_dump_json(exclude_defaults=True)
