"""Fitting a model: the library's front door."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from inspect import Parameter, Signature
from os import PathLike, fspath
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias, cast

import pandas as pd

from tierfit.errors import InputError
from tierfit.inference.covariance import with_covariance
from tierfit.inference.fitted import Fitted, fit_design
from tierfit.inference.measures.null_models import with_null_models
from tierfit.inference.pooling.fitted import AnyFitted, PooledFitted
from tierfit.model.build import build_design
from tierfit.model.columns.doubts import refuse_doubtful_columns
from tierfit.model.columns.inputs import declared_orders
from tierfit.model.design import Design
from tierfit.model.spec import Spec, parse_spec
from tierfit.report.files import write_file
from tierfit.report.html import as_html
from tierfit.report.text import as_text
from tierfit.result import FitResult, Record
from tierfit.runtime import serial_blas
from tierfit.tables.given import Table, as_frame

if TYPE_CHECKING:
    from tierfit.report.plots.plot import Plot
    from tierfit.schemas.bootstrap import BootstrapResult
    from tierfit.schemas.comparisons import ComparisonResult
    from tierfit.schemas.predictions import PredictionsResult


class _AnalysisMethod:
    """The analysis of the same name, with its request's keys as keywords.

    It is made on first use, so that a plain fit does not pay for loading every schema.
    """

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, fitted: "Fit | None", owner: type) -> Callable[..., Any]:
        return _method(self._name).__get__(fitted, owner)


@cache
def _method(name: str) -> Any:
    from tierfit.analyses import ANALYSES

    analysis = ANALYSES[name]

    def method(self: AnyFitted, /, **options: Any) -> Any:
        return analysis.run(self, analysis.parse(options))

    fields = analysis.request.model_fields
    keywords = [
        Parameter(key, Parameter.KEYWORD_ONLY, default=field.get_default(call_default_factory=True))
        for key, field in fields.items()
    ]
    parameters = [Parameter("self", Parameter.POSITIONAL_ONLY), *keywords]
    vars(method)["__signature__"] = Signature(parameters, return_annotation=analysis.result)
    method.__name__, method.__qualname__ = name, f"Fit.{name}"
    described = (f"{key}: {field.description}" for key, field in fields.items())
    method.__doc__ = "\n\n".join([analysis.help, *described])
    return method


class Fit:
    """A `SingleFit` or a `PooledFit`. It prints as a table; `result` holds the figures."""

    result: FitResult

    kenward_roger = _AnalysisMethod()
    cluster_robust = _AnalysisMethod()
    type3_tests = _AnalysisMethod()
    contrasts = _AnalysisMethod()
    standardised_coefficients = _AnalysisMethod()
    hedges_g = _AnalysisMethod()
    variance_components = _AnalysisMethod()
    random_term_tests = _AnalysisMethod()
    profile_intervals = _AnalysisMethod()
    groups = _AnalysisMethod()
    descriptives = _AnalysisMethod()
    build_up = _AnalysisMethod()
    marginal_means = _AnalysisMethod()
    simple_slopes = _AnalysisMethod()
    marginal_effects = _AnalysisMethod()
    residuals = _AnalysisMethod()
    influence = _AnalysisMethod()
    collinearity = _AnalysisMethod()
    overdispersion = _AnalysisMethod()
    proportional_odds = _AnalysisMethod()
    prediction_curves = _AnalysisMethod()
    group_lines = _AnalysisMethod()
    residual_patterns = _AnalysisMethod()

    def predict(self, table: Table | None = None, **options: Any) -> "PredictionsResult":
        """Return expected outcomes with intervals, for a DataFrame, a file or the fitted rows.

        The keywords are `groups`, `scale`, `interval`, `confidence`, `trials` and `rows`.
        """
        from tierfit.analyses import ANALYSES

        analysis = ANALYSES["predictions"]
        request = analysis.parse(options)
        return analysis.run(self._model, request, table=None if table is None else as_frame(table))

    def bootstrap(
        self, *, progress: Callable[[int, int], None] | None = None, **options: Any
    ) -> "BootstrapResult":
        """Return errors and intervals from refits. `progress` is told how many are done, of all.

        The keywords are `kind`, `replicates`, `seed`, `level`, `interval`, `component_interval`,
        `inner_replicates` and, for a likelihood-ratio test, `null_formula`.
        """
        from tierfit.simulating import BOOTSTRAP

        return BOOTSTRAP.run(self._model, BOOTSTRAP.parse(options), progress=progress)

    def plot(self, name: str = "coefficients", /, *further: Record, **options: Any) -> "Plot":
        """Return a plot, which shows in a notebook and has `save(path)`.

        It comes from a further result if one is given, such as a bootstrap. Otherwise the
        analysis behind it is run, with the keywords as its options. Any plot also takes `title`,
        `x_label`, `y_label`, `legend_title`, `width` and `height` in inches, and `greyscale`.
        """
        from tierfit.outputs import plot_fit

        return plot_fit(self._model, name, further, options)

    def export(
        self,
        path: str | PathLike[str],
        *further: Record,
        kind: str | None = None,
        data_file: str | None = None,
        decimals: int | None = None,
    ) -> None:
        """Write the tables of the fit and of further results, in the format of the extension.

        `kind` names an export instead, such as `predictions`. Python and curl code reads
        `data_file`: by default the file that was fitted, or data.csv after a DataFrame. `model.R`
        reads `model-data.rds`, which is written beside it. `decimals` sets the tables' places.
        """
        from tierfit.outputs import export_fit, files_of
        from tierfit.report.exports.document import Recipe
        from tierfit.report.exports.registry import export_for, find_export

        export = export_for(path) if kind is None else find_export(kind)
        model = self._model
        recipe = Recipe(model.spec, data_file or model.data_file or Recipe.data_file)
        if recipe.data_file != model.data_file:
            recipe = replace(recipe, levels=declared_orders(model.table, model.spec))
        for file, its_export, its_recipe in files_of(export, Path(path), recipe):
            write_file(file, export_fit(model, further, its_export, its_recipe, decimals))

    @property
    def _model(self) -> "AnyFit":
        return cast("AnyFit", self)

    def __repr__(self) -> str:
        return as_text(self.result)

    def _repr_html_(self) -> str:
        return as_html(self.result)


@dataclass(frozen=True, repr=False)
class SingleFit(Fitted, Fit):
    """A fit to one table. `data_file` is the path that was fitted, if one was."""

    data_file: str | None = None


@dataclass(frozen=True, repr=False)
class PooledFit(PooledFitted, Fit):
    """A fit to plausible values or imputations. `imputations` holds the single fits."""

    data_file: str | None = None

    @property
    def design(self) -> list[Design]:
        """The imputations' designs, which `model_equations` takes together."""
        return [fit.design for fit in self.imputations]


AnyFit: TypeAlias = SingleFit | PooledFit


def fit(
    table: Table,
    formula: str,
    *,
    null_models: bool = False,
    **options: Any,
) -> AnyFit:
    """Fit a model to a DataFrame or a data file. The keywords are the specification's keys.

    `null_models` adds the measures that need further fits, such as McFadden's R².
    """
    spec = parse_spec(formula=formula, **options)
    fitted = fit_new_model(as_frame(table), spec, null_models=null_models)
    return replace(fitted, data_file=fspath(table)) if isinstance(table, str | PathLike) else fitted


def compare(*fits: Fit | Sequence[Fit]) -> "ComparisonResult":
    """Return fits side by side, with likelihood-ratio tests. Give them one by one, or as a list."""
    from tierfit.analyses import run_comparison

    models: list[Any] = []
    for given in fits:
        models += given if isinstance(given, list | tuple) else [given]
    for model in models:
        if not isinstance(model, AnyFitted):
            raise InputError(f"compare takes fits, not a {type(model).__name__}.")
    return run_comparison(models)


def fit_new_model(table: pd.DataFrame, spec: Spec, *, null_models: bool = False) -> AnyFit:
    """Fit a model that nobody has checked, unless the meaning of its columns is in doubt."""
    return with_covariance(fit_spec(table, spec, null_models=null_models, is_new=True))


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
        return PooledFit(table, spec, pooled.imputations, pooled.result)
    with serial_blas:
        design = build_design(table, spec, is_new=is_new)
        fitted = fit_design(table, design, check_dispersion=True)
        if null_models:
            fitted = with_null_models(fitted)
    return SingleFit(table, fitted.design, fitted.estimates, fitted.result)
