"""The expected outcome along each predictor, and along each pair that interacts."""

from itertools import combinations

from tierfit.errors import InputError
from tierfit.families import FAMILIES
from tierfit.inference.fitted import Fitted
from tierfit.inference.predictions.figures import figures_of
from tierfit.inference.predictions.grid import (
    Grid,
    Settings,
    check_names,
    fixed_inputs,
    shown,
    two_values,
    usual_values,
)
from tierfit.inference.predictions.surface import Surface
from tierfit.inference.rounding import evenly_spaced
from tierfit.model.columns.labels import label_of
from tierfit.model.derived.recoding import Coding, input_names
from tierfit.result import Note
from tierfit.schemas.plot_data import Curve, CurveSet, CurvesRequest, CurvesResult

_POINTS = 31
_MOST_SETS = 30
_MOST_CATEGORIES = 60
_MOST_CURVES = 8

Pair = tuple[str, str | None]


def prediction_curves(fitted: Fitted, request: CurvesRequest) -> CurvesResult:
    """Return the expected outcome with 95% intervals along predictors, and by moderators."""
    surface = Surface(fitted, request.scale, request.groups)
    grid = Grid(surface.coding)
    pairs = _pairs(surface.coding, request)
    cut = []
    if len(pairs) > _MOST_SETS:
        cut.append(f"Of {len(pairs):,} sets of curves, the first {_MOST_SETS} are given.")
    for pair in pairs[:_MOST_SETS]:
        for name, most in zip(pair, (_MOST_CATEGORIES, _MOST_CURVES), strict=True):
            if len(surface.coding.categories.get(name or "", ())) > most:
                cut.append(f"The curves show only the first {most} categories of '{name}'.")
    sets = [_curve_set(surface, grid, *pair) for pair in pairs[:_MOST_SETS]]
    notes = [Note(code="curves_left_out", message=message) for message in dict.fromkeys(cut)]
    return CurvesResult(
        quantity=expected_quantity(surface),
        groups=request.groups,
        sets=sets,
        notes=surface.notes("Some points") + notes,
    )


def expected_quantity(surface: Surface) -> str:
    """Return what the surface's figures are, as the label of an axis."""
    result = surface.fitted.result
    outcome = surface.outcome.scale
    if surface.transformation.steps:
        start = "Expected" if outcome.average == "mean" else f"{outcome.average.capitalize()} of"
        return f"{start} {outcome.response}"
    if surface.linear and not FAMILIES[result.family].is_linear:
        return f"{result.link.capitalize()} of {result.outcome}"
    if result.event is not None:
        return f"Probability of {result.outcome} = {result.event}"
    if FAMILIES[result.family].takes_trials:
        return "Probability of success"
    return f"{'Probability of' if result.categories else 'Expected'} {result.outcome}"


def is_continuous(coding: Coding, name: str) -> bool:
    """Say whether a predictor is numeric with more than two values."""
    return name not in coding.categories and two_values(coding, name) is None


def _pairs(coding: Coding, request: CurvesRequest) -> list[Pair]:
    """Return the (predictor, moderator) pairs to draw.

    Interactions come first, each with a continuous predictor along the axis if it has one.
    """
    predictor = request.predictor
    moderator = request.moderator
    check_names(coding, (name for name in (predictor, moderator) if name is not None))
    if predictor is not None and predictor == moderator:
        raise InputError(f"'{predictor}' cannot be both the predictor and its moderator.")
    names = fixed_inputs(coding) if predictor is None else [predictor]
    names = [name for name in names if name != moderator]
    if not names:
        raise InputError("The model has no predictor to draw a curve along.")
    if moderator is not None:
        return [(name, moderator) for name in names]
    first = {predictor} if predictor else {name for name in names if is_continuous(coding, name)}
    pairs: dict[Pair, None] = {}
    for term in coding.formula.fixed.terms:
        for one, other in combinations(input_names(*term), 2):
            if other in first and one not in first:
                one, other = other, one
            if one in names and (other, one) not in pairs:
                pairs[one, other] = None
    return [*pairs, *((name, None) for name in names)]


def _curve_set(surface: Surface, grid: Grid, predictor: str, moderator: str | None) -> CurveSet:
    coding = surface.coding
    at = None
    if is_continuous(coding, predictor):
        along = evenly_spaced(coding.inputs[predictor], _POINTS)
        at = along.tolist()
    else:
        along = usual_values(coding, predictor)[:_MOST_CATEGORIES]
    choices = {moderator: usual_values(coding, moderator)[:_MOST_CURVES]} if moderator else {}
    settings = Settings.crossing(choices | {predictor: along})
    labels = [{"moderator": setting.get(moderator or "")} for setting in settings.describe(coding)]
    curves: dict[tuple[str | float | None, str | None], dict[str, list[float | None]]] = {}
    estimated = surface.at(grid.code(settings))
    for figure in figures_of(surface, estimated, labels, 0.95, kind="level"):
        curve = curves.setdefault((figure["moderator"], figure["category"]), {})
        for key in ("estimate", "lower", "upper"):
            curve.setdefault(key, []).append(figure[key])
    return CurveSet(
        predictor=predictor,
        moderator=moderator,
        at=at or [label_of(shown(coding, predictor, value)) for value in along],
        along_dates=at is not None and coding.kind_of_time(predictor) == "date",
        curves=[
            Curve(moderator_at=value, category=category, **columns)
            for (value, category), columns in curves.items()
        ],
        **grid.describe(settings.inputs),
    )
