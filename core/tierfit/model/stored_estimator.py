"""A stored fit keeps its estimator, though the default may have changed since."""

from typing import Any

from tierfit.families import FAMILIES
from tierfit.model.spec import Spec
from tierfit.result import FitResult


def has_same_estimator(refit: FitResult, stored: FitResult) -> bool:
    """Return whether the default made the same choices for both."""
    keys = ("method", "reml", "errors", "df")
    return all(getattr(refit, key) == getattr(stored, key) for key in keys)


def with_stored_estimator(spec: Spec, stored: FitResult) -> Spec:
    """Return the specification with each choice that it left open, as the result records it.

    A result without `errors` is from before they could be chosen, when they were the model's own.
    """
    chosen = {"errors": stored.errors or "model", "df": stored.df or spec.df}
    return with_stored_likelihood(spec, stored).model_copy(update=chosen)


def with_stored_likelihood(spec: Spec, stored: FitResult) -> Spec:
    """Return the specification whose estimates are the stored ones. Errors and df stay open."""
    chosen: dict[str, Any] = {}
    if spec.method in ("auto", "ml") and not FAMILIES[spec.family].is_linear and stored.random:
        if spec.method == "auto" and spec.reml is None and not spec.sampling_weights:
            chosen["reml"] = stored.reml
        if stored.method == "laplace":
            chosen |= {"method": "laplace", "quadrature_points": None}
    return spec.model_copy(update=chosen)
