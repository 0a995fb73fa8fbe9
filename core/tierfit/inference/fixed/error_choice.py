"""The standard errors that a request asks its tests to rest on."""

from collections.abc import Sequence
from dataclasses import replace

from tierfit.arrays import Floats
from tierfit.errors import InputError
from tierfit.inference.fitted import Fitted
from tierfit.inference.fixed.cluster_robust import robust_uncertainty
from tierfit.inference.fixed.clusters import find_clusters
from tierfit.inference.fixed.kenward_roger import adjusted_uncertainty, by_reml
from tierfit.inference.linear_tests import Uncertainty, model_based
from tierfit.inference.pooling.field_rules import union
from tierfit.inference.pooling.fitted import AnyFitted, PooledFitted
from tierfit.inference.pooling.uncertainty import pool_uncertainty
from tierfit.result import Note
from tierfit.schemas.coefficient_tests import ErrorChoice
from tierfit.wording import listed, quoted

_FAILURES = ("separation", "not_converged")


def chosen_uncertainty(
    fitted: AnyFitted, choice: ErrorChoice, rows: Floats, hypotheses: Sequence[Floats]
) -> tuple[AnyFitted, Uncertainty, list[Note]]:
    """Return the fit to test, which for Kenward–Roger may be a refit, its uncertainty and notes."""
    if not isinstance(fitted, PooledFitted):
        return _of_single_fit(fitted, choice, rows, hypotheses)
    chosen = [_of_single_fit(fit, choice, rows, hypotheses) for fit in fitted.imputations]
    fits, uncertainties, note_lists = zip(*chosen, strict=True)
    # The pooled fit's own notes on failures say which imputations failed.
    others = [note for note in union(note_lists) if note.code not in _FAILURES]
    return (
        replace(fitted, imputations=fits),
        pool_uncertainty(fits, uncertainties, rows, hypotheses),
        [*failure_notes(fitted), *others],
    )


def _of_single_fit(
    fitted: Fitted, choice: ErrorChoice, rows: Floats, hypotheses: Sequence[Floats]
) -> tuple[Fitted, Uncertainty, list[Note]]:
    if choice.errors == "cr2":
        clusters = find_clusters(fitted, choice.cluster)
        return fitted, robust_uncertainty(fitted, clusters, rows, hypotheses), []
    if choice.cluster is not None:
        raise InputError("A cluster applies only to the errors 'cr2'.")
    if choice.errors == "kenward_roger":
        fitted, notes = by_reml(fitted)
        return fitted, adjusted_uncertainty(fitted, rows, hypotheses), notes
    return fitted, model_based(fitted, rows, hypotheses), failure_notes(fitted)


def failure_notes(fitted: AnyFitted) -> list[Note]:
    """Return the fit's notes on separation and on failure to converge."""
    return [note for note in fitted.result.notes if note.code in _FAILURES]


def untested_notes(names: Sequence[str]) -> list[Note]:
    """Return a note that these terms have no test, or no note if there are none."""
    message = (
        f"There is no test of {listed([quoted(name) for name in names])}: there are too few "
        "groups or clusters for it, or a coefficient in it has no finite estimate."
    )
    return [Note(code="no_test", message=message)] if names else []
