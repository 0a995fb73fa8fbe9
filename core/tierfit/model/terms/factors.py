"""The coding that a specification gives to each categorical predictor."""

from collections.abc import Mapping, Sequence

from tierfit.arrays import Floats
from tierfit.errors import InputError
from tierfit.model.coding_registry import TREATMENT
from tierfit.model.columns.labels import some_of
from tierfit.model.design import Design
from tierfit.model.factor_coding import CodedFactor
from tierfit.model.formula import read_formula
from tierfit.model.formula.expressions import factor_name
from tierfit.model.formula.further_inputs import all_predictors
from tierfit.model.formula.syntax import Node, quote
from tierfit.model.partitions import Factor
from tierfit.model.spec import Spec
from tierfit.wording import quoted


def coded_factors(
    nodes: Sequence[Node], values: Mapping[str, Floats | Factor], spec: Spec
) -> dict[str, CodedFactor]:
    """Return, by its spelling, each categorical predictor. Refuses a coding of anything else."""
    factors = {}
    for node in nodes:
        if isinstance(value := values[node.text], Factor):
            name = factor_name(node)
            setting = spec.coding.get(name, TREATMENT)
            factors[node.text] = CodedFactor.of(node.label, name, value.labels(), setting)
    names = list(dict.fromkeys(factor.name for factor in factors.values()))
    for name in spec.coding:
        if name in names:
            continue
        if quote(name) in values:
            raise InputError(
                f"{quoted(name)} is taken as numbers, so it has no coding. For categories, write "
                f"factor({quote(name)}) or give its `levels`."
            )
        raise InputError(
            f"The coding names {quoted(name)}, which is not a categorical predictor of this model. "
            f"It has: {some_of(names) or 'none'}."
        )
    return factors


def derived_spec(design: Design, **changes: object) -> Spec:
    """Return a design's specification with other formulas, and the codings that still apply."""
    spec = design.spec.model_copy(update=changes)
    nodes = all_predictors(read_formula(spec.formula), spec)
    names = {design.factors[node.text].name for node in nodes if node.text in design.factors}
    coding = {name: setting for name, setting in spec.coding.items() if name in names}
    return spec.model_copy(update={"coding": coding})
