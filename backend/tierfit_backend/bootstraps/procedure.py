"""The form that bootstraps a fit."""

from dataclasses import replace

from tierfit.analyses.bootstrap import BOOTSTRAP
from tierfit.schemas.bootstrap import BootstrapRequest
from tierfit_backend.bootstraps.service import create_bootstrap
from tierfit_backend.context import Context
from tierfit_backend.results.procedure import Procedure, passes
from tierfit_backend.results.terms import FitTerms
from tierfit_backend.web.forms import Field, Form, schema_fields
from tierfit_worker.store.tables import Job


class BootstrapProcedure(Procedure):
    name = "bootstrap"
    title = "Bootstrap"
    help = "Refits the model to resampled data, for errors and intervals that hold with few groups."
    extensions = BOOTSTRAP.all_extensions

    def applies(self, terms: FitTerms) -> bool:
        return terms.result.converged

    def fields(self, context: Context, terms: FitTerms) -> list[Field]:
        spec, fields = terms.fit.spec, {each.name: each for each in schema_fields(BootstrapRequest)}
        kinds = {
            kind: label
            for kind, label in fields["kind"].choices.items()
            if passes(BOOTSTRAP.check, spec, BootstrapRequest(kind=kind))
        }
        fields["kind"] = replace(fields["kind"], choices=kinds)
        if not passes(BOOTSTRAP.check, spec, BootstrapRequest(null_formula=spec.formula)):
            del fields["null_formula"]
        return list(fields.values())

    def start(self, context: Context, terms: FitTerms, form: Form) -> Job:
        return create_bootstrap(context, fit_id=terms.fit.id, request=form.parse(BootstrapRequest))
