"""Further analyses of a pooled fit: each is run on every imputation, and its figures are pooled."""

from collections.abc import Callable, Sequence
from itertools import groupby
from typing import Any

from scipy import special

from tierfit.errors import InputError
from tierfit.inference.fitted import Fitted
from tierfit.inference.fixed.error_choice import failure_notes
from tierfit.inference.linear_tests import adjust
from tierfit.inference.pooling.components import pool_components
from tierfit.inference.pooling.rules import Pooled, averaged, complete_df, figures, pool
from tierfit.inference.predictions.figures import as_column, level_columns, tested_columns
from tierfit.inference.predictions.surface import Surface
from tierfit.inference.predictions.transformation import TO_RATIO, Transformation
from tierfit.result import Note
from tierfit.runtime import checkpoint

# By analysis, the lists of figures in its result.
_FIGURES = {
    "kenward_roger": ("coefficients",),
    "cluster_robust": ("coefficients",),
    "marginal_means": ("means", "contrasts", "ratios"),
    "simple_slopes": ("slopes", "ratios"),
    "marginal_effects": ("baseline", "effects"),
}
_LABELS = ("term", "factor", "level", "category")
_NO_REGIONS = Note(
    code="no_johnson_neyman",
    message="Johnson–Neyman regions are not pooled. Give values of the moderator in `at`.",
)


def pool_analysis(name: str, function: Callable[..., Any], pooled: Fitted, request: Any) -> Any:
    """`function` is the analysis of an ordinary fit."""
    if name in ("contrasts", "type3_tests"):  # they pool through `chosen_uncertainty`
        return function(pooled, request)
    results = []
    for fit in pooled.imputations:
        checkpoint()
        results.append(function(fit, request))
    if name == "variance_components":
        return pool_components(results)
    first, notes = results[0], [note for result in results for note in result.notes]
    changes: dict[str, Any] = {
        key: _pool_figures(pooled, first, [getattr(result, key) for result in results], key)
        for key in _FIGURES[name]
    }
    if hasattr(first, "held"):
        changes["held"] = _common([result.held for result in results])
    if name == "marginal_means":
        for key in ("contrasts", "ratios"):
            changes[key] = _adjusted(changes[key], first.adjustment)
    if name == "simple_slopes" and any(result.johnson_neyman for result in results):
        changes["johnson_neyman"] = []
        notes.append(_NO_REGIONS)
    changes["notes"] = list(dict.fromkeys([*failure_notes(pooled), *notes]))
    return first.model_copy(update=changes)


def _pool_figures(
    pooled: Fitted, result: Any, each: Sequence[Sequence[Any]], key: str
) -> list[Any]:
    if len({tuple(getattr(f, name, None) for f in own for name in _LABELS) for own in each}) > 1:
        raise _unlike()
    if not each[0]:
        return []
    sample, surface = each[0][0], None
    transformation = TO_RATIO if key == "ratios" else Transformation()
    if not hasattr(sample, "p_value"):
        surface = Surface(pooled.imputations[0], result.scale, result.groups)
        transformation = surface.transformation
    found = _pool_on_model_scale(each, transformation)
    margins = special.stdtrit(found.df, 0.5 + getattr(result, "confidence", 0.95) / 2) * found.se
    if surface:
        table = level_columns(surface, found.estimate, found.se, found.df, margins)
    else:
        table = tested_columns(
            found.estimate, found.se, found.df, margins, as_ratios=key == "ratios"
        )
    columns: dict[str, list[Any]] = {name: as_column(column) for name, column in table.items()}
    if hasattr(sample, "at"):
        columns["at"] = [_common([f.at for f in same]) for same in zip(*each, strict=True)]
    return [
        figure.model_copy(update=dict(zip(columns, row, strict=True)))
        for figure, *row in zip(each[0], *columns.values(), strict=True)
    ]


def _pool_on_model_scale(each: Sequence[Sequence[Any]], transformation: Transformation) -> Pooled:
    """Rubin's rules want estimates that are normal, as they are before they are turned back."""
    estimates = transformation.forward(figures(each, "estimate"))
    errors = figures(each, "se") / transformation.inverse(estimates)[1]
    return pool(estimates, errors**2, complete_df(each))


def _common(settings: Sequence[dict[str, Any]]) -> dict[str, Any]:
    """An imputed predictor's mean, or its mean and one SD, differs a little between imputations."""
    mean = averaged(settings)
    if mean is None or None in mean.values():
        raise _unlike()
    return mean


def _unlike() -> InputError:
    return InputError(
        "The usual values of an imputed predictor differ between the imputations, so these "
        "figures cannot be pooled. Give its values in `at`."
    )


def _adjusted(contrasts: Sequence[Any], method: Any) -> list[Any]:
    done = []
    for _, members in groupby(contrasts, lambda contrast: contrast.factor):
        family = list(members)
        p_values = as_column(adjust([contrast.p_value for contrast in family], method))
        done += [
            contrast.model_copy(update={"p_adjusted": p})
            for contrast, p in zip(family, p_values, strict=True)
        ]
    return done
