"""The registry of residual structures. It needs no NumPy: their files are loaded on first use."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar

from pydantic import BaseModel, Field, create_model

Model = TypeVar("Model", bound=type[BaseModel])
# A field's type and its `Field`, as `pydantic.create_model` takes them.
FieldDefinition = tuple[Any, Any]


@dataclass(frozen=True)
class Registration:
    """What schemas, forms and refusals know of a structure without loading it.

    key              in a specification and in `ResidualModel`; `<key>_test` holds its test there
    phrase           how a message speaks of it, as in "a model with ...". One that correlates rows
                     has a plural, such as "AR(1) residuals"
    title            of the step of a build-up that adds it
    null_hypothesis  what holds without it
    correlates_rows  whether it correlates residuals; a model has at most one structure that does
    setting          its field in a specification, whose default is None
    figures          its field in `ResidualModel`. The type is a string, read in `tierfit.result`
    home             its `ResidualStructure`, as "module:class"
    report           its `StructureReport`, likewise
    """

    key: str
    phrase: str
    title: str
    null_hypothesis: str
    correlates_rows: bool
    setting: FieldDefinition
    figures: FieldDefinition
    home: str
    report: str

    @property
    def test_key(self) -> str:
        """The name of its test in `ResidualModel` and in `Pooling`."""
        return f"{self.key}_test"


_VARIANCE_FORMULA = Registration(
    key="variance",
    phrase="a variance formula",
    title="Variance formula",
    null_hypothesis="Equal level-1 variances",
    correlates_rows=False,
    setting=(
        str | None,
        Field(
            None,
            description="Predictors of the logarithm of the level-1 variance, such as `~ sex`.",
        ),
    ),
    figures=(
        "list[Coefficient]",
        Field(default_factory=list, description="The coefficients of the variance's logarithm."),
    ),
    home="tierfit.structures.variance_formula:VarianceFormula",
    report="tierfit.structures.variance_formula:VarianceFormulaReport",
)
_AUTOREGRESSION = Registration(
    key="ar1",
    phrase="AR(1) residuals",
    title="AR(1) residuals",
    null_hypothesis="No autocorrelation",
    correlates_rows=True,
    setting=(
        str | None,
        Field(
            None,
            description="The time column, for residuals that are autocorrelated within the lowest "
            "level's groups.",
        ),
    ),
    figures=("Autocorrelation | None", Field(None)),
    home="tierfit.structures.ar1:Autoregression",
    report="tierfit.structures.ar1:AutoregressionReport",
)

# By key, in the order of their parameters, of a build-up's steps and of reports.
STRUCTURES = {entry.key: entry for entry in (_VARIANCE_FORMULA, _AUTOREGRESSION)}


def with_structure_fields(
    fields_of: Callable[[Registration], Mapping[str, FieldDefinition]],
) -> Callable[[Model], Model]:
    """Return a decorator that gives a pydantic model the fields of every registered structure."""

    def extend(model: Any) -> Any:
        fields: dict[str, Any] = {}
        for entry in STRUCTURES.values():
            fields |= fields_of(entry)
        return create_model(
            model.__name__,
            __base__=model,
            __module__=model.__module__,
            __doc__=model.__doc__,
            **fields,
        )

    return extend
