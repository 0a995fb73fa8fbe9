"""Fitting a model in this process."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from os import PathLike, fspath
from typing import TYPE_CHECKING, Any, Self, TypeAlias, cast

import pandas as pd
from pydantic import BaseModel

from tierfit.inference.covariance import with_covariance
from tierfit.inference.fitted import Fitted, fit_design
from tierfit.inference.measures.null_models import with_null_models
from tierfit.inference.pooling.fitted import PooledFitted
from tierfit.library.fit import Fit
from tierfit.library.progress import Report
from tierfit.model.build import build_design
from tierfit.model.columns.doubts import refuse_doubtful_columns
from tierfit.model.design import Design
from tierfit.model.spec import Spec
from tierfit.result import FitResult
from tierfit.runtime import repeatable_arithmetic, serial_blas
from tierfit.tables.given import Table, as_frame

if TYPE_CHECKING:
    from tierfit.analyses import Analysis
    from tierfit.schemas.bootstrap import BootstrapRequest, BootstrapResult
    from tierfit.schemas.comparisons import ComparisonResult


class LocalFit(Fit):
    """A `SingleFit` or a `PooledFit`, whose analyses run in this process."""

    # A fit equals only itself. Its fields cannot be compared, since one is a DataFrame.
    __eq__ = object.__eq__
    __hash__ = object.__hash__

    @property
    def _model(self) -> "AnyFit":
        return cast("AnyFit", self)

    @property
    def _index(self) -> pd.Index:
        return self.table.index

    def _run(self, analysis: "Analysis", request: BaseModel, table: pd.DataFrame | None) -> Any:
        new_rows = {} if table is None else {"table": table}
        return analysis.run(self._model, request, **new_rows)

    def _designs(self) -> list[Design]:
        return [fit.design for fit in self._model.single_fits]

    def _refit(self, spec: Spec, table: Table | None) -> "AnyFit":
        null_models = self.result.measures.null_log_likelihood is not None
        if table is not None:
            return fit_new_model(table, spec, null_models=null_models)
        refit = fit_new_model(self.table, spec, null_models=null_models)
        return replace(refit, data_file=self.data_file)

    def _bootstrap(
        self, request: "BootstrapRequest", workers: int, report: Report
    ) -> "BootstrapResult":
        from tierfit.analyses.bootstrap import BOOTSTRAP

        return BOOTSTRAP.run(self._model, request, progress=report, workers=workers)

    def _compare(self, fits: Sequence[Self]) -> "ComparisonResult":
        from tierfit.analyses import run_comparison

        return run_comparison([fit._model for fit in fits])


@dataclass(frozen=True, repr=False, eq=False)
class SingleFit(LocalFit, Fitted):
    """A fit to one table."""

    request: Spec
    data_file: str | None = None

    def _result_with_null_models(self) -> FitResult:
        with repeatable_arithmetic():
            return with_null_models(self).result


@dataclass(frozen=True, repr=False, eq=False)
class PooledFit(LocalFit, PooledFitted):
    """A fit to plausible values or imputations. `imputations` holds the single fits."""

    request: Spec
    data_file: str | None = None

    @property
    def design(self) -> list[Design]:
        """The imputations' designs, which `model_equations` takes together."""
        return self._designs()

    def _result_with_null_models(self) -> FitResult:
        return fit_spec(self.table, self.spec, null_models=True).result


AnyFit: TypeAlias = SingleFit | PooledFit


def fit_new_model(table: Table, spec: Spec, *, null_models: bool = False) -> AnyFit:
    """Fit a model that nobody has checked, unless the meaning of its columns is in doubt."""
    fitted = with_covariance(fit_spec(as_frame(table), spec, null_models=null_models, is_new=True))
    return replace(fitted, data_file=fspath(table)) if isinstance(table, str | PathLike) else fitted


def fit_spec(
    table: pd.DataFrame, spec: Spec, *, null_models: bool = False, is_new: bool = False
) -> AnyFit:
    """Fit a model. A new one is refused if the meaning of its columns is in doubt."""
    # pandas copies a shared column before writing to it, so later edits leave the fit alone.
    table = table.copy(deep=False)
    if spec.pooled:
        from tierfit.inference.pooling.fit import fit_pooled

        if is_new:
            refuse_doubtful_columns(table, spec)
        pooled = fit_pooled(table, spec, null_models=null_models)
        return PooledFit(table, spec, pooled.imputations, pooled.result, spec)
    with serial_blas:
        design = build_design(table, spec, is_new=is_new)
        fitted = fit_design(table, design, check_dispersion=True)
        if null_models:
            fitted = with_null_models(fitted)
    return SingleFit(table, fitted.design, fitted.estimates, fitted.result, spec)
