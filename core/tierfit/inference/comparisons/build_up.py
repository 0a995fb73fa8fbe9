"""One model reached in steps, from a single-level model without predictors."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from tierfit.errors import InputError
from tierfit.inference.comparisons.compare import side_by_side
from tierfit.inference.comparisons.estimators import common_estimator
from tierfit.inference.fitted import Fitted, fit_design
from tierfit.model.build import build_design
from tierfit.model.derived.term_columns import is_part_of
from tierfit.model.design import Design
from tierfit.model.formula import Formula, Term, Terms, read_formula
from tierfit.model.formula.syntax import quote
from tierfit.model.spec import Spec
from tierfit.model.terms.factors import derived_spec
from tierfit.result import Note
from tierfit.schemas.comparisons import BuildUpRequest, ComparisonResult

_USUAL = BuildUpRequest()


def build_up(fitted: Fitted, request: BuildUpRequest = _USUAL) -> ComparisonResult:
    """Return the comparison of ever larger models, of which the fit is the last.

    Steps that add nothing to the one before are left out.
    """
    full = fitted.design
    notes = []
    *steps, (last, _) = _specs(full, request).items()
    if not steps:
        groups = "its sampling weights need its groups" if full.groupings else "no groups"
        raise InputError(f"This model has no predictors and {groups}, so nothing builds up to it.")
    table = fitted.table
    if full.rows is not None:
        table = table.iloc[full.rows]
        message = f"Every step uses the {full.n_obs:,} rows of the full model."
        notes.append(Note(code="refitted_rows", message=message))

    def leave_out(name: str, error: InputError) -> None:
        notes.append(Note(code="step_left_out", message=f"'{name}' cannot be fitted. {error}"))

    designs = {}
    for name, step in steps:
        try:
            designs[name] = build_design(table, step)
        except InputError as error:
            leave_out(name, error)
    (*specs, spec), reason = common_estimator([*designs.values(), full])
    fits = {}
    for (name, design), step_spec in zip(designs.items(), specs, strict=True):
        try:
            fits[name] = fit_design(table, replace(design, spec=step_spec))
        except InputError as error:
            leave_out(name, error)
    refit = spec != full.spec
    if refit:
        notes.append(Note(code="refitted_method", message=f"All steps are fitted {reason}."))
    fits[last] = fit_design(fitted.table, replace(full, spec=spec)) if refit else fitted
    refitted = [refit and name == last for name in fits]
    return side_by_side(list(fits), list(fits.values()), refitted, notes)


def _specs(design: Design, request: BuildUpRequest) -> dict[str, Spec]:
    """Return each step's model: the mean is built up first, then the parts and the residuals."""
    full = design.spec
    formulas = _steps(design, request)
    if design.weights and design.groupings:
        # Without the groups there would be nothing to carry their weights or to cluster by.
        del formulas["Single-level"]
    titles = {key: f"{key.capitalize()} formula" for key in full.part_formulas}
    titles |= {entry.key: entry.title for entry in full.structures}
    left_out = dict.fromkeys(titles)
    specs = {
        name: derived_spec(design, formula=formula, **left_out)
        for name, formula in formulas.items()
    }
    for key, title in titles.items():
        del left_out[key]
        specs[title] = derived_spec(design, **left_out)
    return specs


def _steps(design: Design, request: BuildUpRequest) -> dict[str, str]:
    """Return each step's formula, by the step's name."""
    formula = read_formula(design.spec.formula)
    levels = _levels(design, formula)
    # Terms whose variables all lie at one level, so not cross-level interactions.
    plain = [term for term in formula.fixed.terms if len({levels[node.text] for node in term}) == 1]
    of_rows = [term for term in plain if not levels[term[0].text]]
    intercepts = list(_random_terms(formula, False))
    slopes = list(_random_terms(formula, True))
    candidates: dict[str, tuple[Sequence[Term], list[str]]] = {
        "Single-level": ([], []),
        "Null": ([], intercepts),
        "Row predictors": (of_rows if request.predictors_by_level else [], intercepts),
        "Fixed predictors": (plain, intercepts),
        "Random slopes": (plain, slopes),
        "Cross-level interactions": (formula.fixed.terms, slopes),
    }
    offsets = [f"offset({node.text})" for node in formula.offsets]
    names: dict[str, str] = {}
    for name, (terms, random) in candidates.items():
        fixed = _spelt(Terms(formula.fixed.intercept or not terms, tuple(terms)))
        names.setdefault(f"{formula.outcome.text} ~ {' + '.join([fixed, *offsets, *random])}", name)
    return {name: text for text, name in names.items()}


def _levels(design: Design, formula: Formula) -> dict[str, frozenset[str]]:
    """Return, for each fixed variable, the groupings within which it is constant."""
    # Several columns can share one array of values, which then needs only one check.
    parts = {}
    for column in design.fixed.parts:
        for key, values in column.items():
            parts[key, id(values)] = values
    levels = {}
    for node in formula.predictors:
        arrays = [values for (key, _), values in parts.items() if is_part_of(key, node)]
        levels[node.text] = frozenset(
            grouping.name
            for grouping in design.groupings
            if all(map(grouping.has_one_each, arrays))
        )
    return levels


def _random_terms(formula: Formula, with_slopes: bool) -> Iterator[str]:
    for part in formula.random:
        group = ":".join(map(quote, part.columns))
        for terms, correlated in part.effects:
            if with_slopes and terms.terms:
                yield f"({_spelt(terms)} {'|' if correlated else '||'} {group})"
            elif terms.intercept:
                yield f"(1 | {group})"


def _spelt(side: Terms) -> str:
    terms = [":".join(node.text for node in term) for term in side.terms]
    return " + ".join(["1" if side.intercept else "0", *terms])
