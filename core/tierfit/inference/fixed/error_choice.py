"""The standard errors and df that a request asks its tests to rest on."""

from collections.abc import Sequence
from dataclasses import replace

from tierfit.arrays import Floats
from tierfit.errors import InputError
from tierfit.inference.chosen_errors import with_df, with_errors
from tierfit.inference.df.choice import df_kind
from tierfit.inference.fitted import Fitted
from tierfit.inference.fixed.clusters import find_clusters
from tierfit.inference.full_likelihood import by_restricted_likelihood, require_maximum
from tierfit.inference.linear_tests import Uncertainty, fit_uncertainty
from tierfit.inference.pooling.field_rules import union
from tierfit.inference.pooling.fitted import AnyFitted, PooledFitted
from tierfit.inference.pooling.uncertainty import pool_uncertainty
from tierfit.model.error_keys import NO_SATTERTHWAITE
from tierfit.result import Note
from tierfit.schemas.coefficient_tests import ErrorChoice
from tierfit.wording import listed, quoted

_FAILURES = ("separation", "not_converged")
_REFITTED = Note(
    code="refitted_reml",
    message="Kenward–Roger is defined for REML, so these figures come from a refit by REML.",
)


def chosen_uncertainty(
    fitted: AnyFitted, choice: ErrorChoice, rows: Floats, hypotheses: Sequence[Floats]
) -> tuple[AnyFitted, Uncertainty, list[Note]]:
    """Return the fit to test, as `with_requested_errors` does, with its uncertainty and notes."""
    if not isinstance(fitted, PooledFitted):
        fitted, notes = with_requested_errors(fitted, choice)
        return fitted, fit_uncertainty(fitted, rows, hypotheses), failure_notes(fitted) + notes
    chosen = [with_requested_errors(fit, choice) for fit in fitted.imputations]
    fits, note_lists = zip(*chosen, strict=True)
    uncertainties = [fit_uncertainty(fit, rows, hypotheses) for fit in fits]
    used = {"errors": fits[0].result.errors, "df": fits[0].result.df}
    return (
        replace(fitted, imputations=fits, result=fitted.result.model_copy(update=used)),
        pool_uncertainty(fits, uncertainties, rows, hypotheses),
        [*failure_notes(fitted), *union(note_lists)],
    )


def with_requested_errors(fitted: Fitted, choice: ErrorChoice) -> tuple[Fitted, list[Note]]:
    """Return the fit with the covariance and df that a request asks for, and any note on that.

    Whatever then works from its estimates follows the request. Its result's `errors` and `df` say
    what is used; the result's other figures are not renewed. Kenward–Roger may need a refit.
    """
    if choice.cluster is not None and choice.errors != "cr2":
        if choice.errors != "auto" or fitted.estimates.error_kind != "cr2":
            raise InputError("A cluster applies only to the errors 'cr2'.")
        choice = choice.model_copy(update={"errors": "cr2"})
    if (choice.errors, choice.df) == ("auto", "auto"):
        return fitted, []
    notes = []
    clusters = None
    if choice.errors == "kenward_roger":
        if not fitted.result.reml:
            fitted = by_restricted_likelihood(fitted)
            notes.append(_REFITTED)
        require_maximum(fitted, "Kenward–Roger errors")
    design = fitted.design
    estimates = fitted.estimates
    is_as_fitted = choice.errors == estimates.error_kind and choice.cluster is None
    if choice.errors == "auto" or is_as_fitted:
        estimates = with_df(design, estimates, choice.df)
    else:
        if choice.errors == "cr2":
            clusters = find_clusters(fitted.table, design, choice.cluster)
            require_maximum(fitted, "Cluster-robust errors")
        estimates = with_errors(design, estimates, choice.errors, choice.df, clusters)
    used = {"errors": estimates.error_kind, "df": df_kind(design, estimates)}
    if choice.df not in ("auto", used["df"]):
        raise InputError(NO_SATTERTHWAITE)
    return replace(fitted, estimates=estimates, result=fitted.result.model_copy(update=used)), notes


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
