"""The model form: its fields as a specification, and the choices that it offers."""

from typing import Any

from pydantic import BaseModel, Json

from tierfit.model.spec import (
    LINKS,
    MAX_QUADRATURE_POINTS,
    METHODS,
    FamilyName,
    MethodName,
    Spec,
    parse_spec,
)

FAMILY_LABELS: dict[FamilyName, str] = {
    "gaussian": "Continuous (gaussian)",
    "binomial": "Yes or no (binomial)",
    "ordinal": "Ordered categories (ordinal)",
    "multinomial": "Unordered categories (multinomial)",
    "poisson": "Count (Poisson)",
    "negative_binomial": "Count (negative binomial)",
}
METHOD_LABELS: dict[MethodName, str] = {
    "auto": "Automatic (recommended)",
    "reml": "Restricted ML (REML)",
    "ml": "Maximum likelihood (ML)",
    "laplace": "Laplace approximation",
    "agq": "Adaptive quadrature",
    "em": "EM algorithm",
    "mql": "Marginal quasi-likelihood (MQL)",
    "pql": "Penalised quasi-likelihood (PQL)",
}
CHOICES = {
    "families": FAMILY_LABELS,
    "method_labels": METHOD_LABELS,
    "links": LINKS,
    "methods": METHODS,
    "max_points": MAX_QUADRATURE_POINTS,
}


class ModelForm(BaseModel):
    """What the user entered, not yet checked, so that a refused model can be shown again."""

    formula: str = ""
    family: str = "gaussian"
    link: str | None = None
    method: str = "auto"
    quadrature_points: int | None = None
    reml: bool = False
    levels: Json[dict[str, list[str]]] | None = None

    def entered(self) -> dict[str, Any]:
        return self.model_dump(exclude_none=True)

    def spec(self) -> Spec:
        return parse_spec(**self.entered())
