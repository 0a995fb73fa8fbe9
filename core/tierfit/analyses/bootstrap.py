"""The bootstrap is asked for like any analysis, but is not listed: a server runs it in chunks."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from tierfit.analyses.analysis import Analysis, NotPooled
from tierfit.model.spec import PART_FORMULAS, Spec
from tierfit.model.structure_registry import STRUCTURES
from tierfit.runtime import repeatable_arithmetic
from tierfit.schemas.bootstrap import BootstrapRequest, BootstrapResult

if TYPE_CHECKING:
    from tierfit.inference.pooling.fitted import AnyFitted


@dataclass(frozen=True)
class _Bootstrap(Analysis):
    def check(self, spec: Spec, request: Any) -> None:
        self.check_extensions(spec)
        request.kind_for(spec)

    def run(self, fitted: "AnyFitted", request: Any, **more: Any) -> BootstrapResult:
        from tierfit.inference.pooling.fitted import require_single
        from tierfit.simulation.bootstrap import bootstrap

        self.check(fitted.spec, request)
        with repeatable_arithmetic():
            return bootstrap(require_single(fitted), request, **more)


BOOTSTRAP = _Bootstrap(
    "bootstrap",
    "Resampling",
    "Errors and intervals from refits to resampled data.",
    BootstrapRequest,
    BootstrapResult,
    "bootstrap",
    "bootstrap:bootstrap_tables",
    pooling=NotPooled("Resampling would have to impute each sample anew."),
    extensions=("sampling_weights", *STRUCTURES, *PART_FORMULAS),
)
