"""The form that bootstraps a fit."""

from tierfit.schemas.bootstrap import BootstrapRequest
from tierfit_backend.bootstraps.service import create_bootstrap
from tierfit_backend.context import Context
from tierfit_backend.results.procedure import Procedure
from tierfit_backend.results.terms import FitTerms
from tierfit_backend.web.forms import Field, Form, schema_fields
from tierfit_worker.store.tables import Job


class BootstrapProcedure(Procedure):
    name = "bootstrap"
    title = "Bootstrap"
    help = "Refits the model to resampled data, for errors and intervals that hold with few groups."

    def suits(self, terms: FitTerms) -> bool:
        return terms.result.converged

    def fields(self, context: Context, terms: FitTerms) -> list[Field]:
        return schema_fields(BootstrapRequest)

    def start(self, context: Context, terms: FitTerms, form: Form) -> Job:
        return create_bootstrap(context, fit_id=terms.fit.id, request=form.parse(BootstrapRequest))
