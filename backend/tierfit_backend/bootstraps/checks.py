"""Refuses a bootstrap at once where the stored fit or its design shows that it cannot work."""

from tierfit.analyses.bootstrap import BOOTSTRAP
from tierfit.errors import InputError
from tierfit.model.build import build_design
from tierfit.model.terms.factors import derived_spec
from tierfit.model.validation import workable_designs
from tierfit.result import FitResult
from tierfit.schemas.bootstrap import MAX_VALUES, BootstrapRequest
from tierfit.simulation.bootstrap_checks import (
    OF_WHOLE_GROUPS,
    check_independence,
    require_convergence,
)
from tierfit_backend.context import Context
from tierfit_backend.fits.checks import table_to_check
from tierfit_backend.fits.schemas import FitRead


def check_bootstrap(context: Context, fit: FitRead, request: BootstrapRequest) -> None:
    BOOTSTRAP.check(fit.spec, request)
    if fit.result:
        _check_result(fit.result, request.replicates)
    if request.kind not in OF_WHOLE_GROUPS and request.null_formula is None:
        return
    with table_to_check(context, fit.dataset_id) as table:
        design = build_design(table, fit.spec)
        check_independence(design, request.kind_for(fit.spec))
        if request.null_formula is not None:
            used = table if design.rows is None else table.iloc[design.rows]
            workable_designs(used, derived_spec(design, formula=request.null_formula))


def _check_result(result: FitResult, replicates: int) -> None:
    require_convergence(result.converged)
    # The worker knows the few figures that are derived from these.
    if result.n_parameters * replicates > MAX_VALUES:
        raise InputError(
            f"A bootstrap keeps at most {MAX_VALUES:,} values, and each replicate of this model "
            f"has {result.n_parameters:,} parameters and some figures derived from them. "
            f"Ask for well under {MAX_VALUES // result.n_parameters:,} replicates."
        )
