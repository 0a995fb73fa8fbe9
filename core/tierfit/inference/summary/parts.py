"""The coefficients of the predictors beside the mean, such as a dispersion formula's."""

from collections.abc import Iterator

import numpy as np

from tierfit.estimation.estimates import Estimates
from tierfit.inference.coefficients import t_tests
from tierfit.model.derived.coefficient_names import part_names
from tierfit.model.design import Design
from tierfit.result import Coefficient, Note
from tierfit.wording import listed, quoted


def part_tests(design: Design, estimates: Estimates) -> dict[str, list[Coefficient]]:
    """Return, by part, a Wald test of each coefficient.

    These are z tests. A sandwich rests on the top-level groups alone, so under sampling weights
    they are t tests with one df fewer than those groups, unless the df are `none`.
    """
    df = np.inf
    if design.weights and design.groupings and estimates.named_df != "none":
        df = design.groupings[0].n_groups - 1.0
    tests = {}
    for name, part in estimates.parts.items():
        values = part.coefficients.copy()
        errors = part.errors
        values[list(part.unbounded)] = np.nan
        errors[list(part.unbounded)] = np.nan
        terms = part_names(design, name, part.kept)
        tests[name] = t_tests(terms, values, errors, np.full(values.size, df))
    return tests


def part_notes(design: Design, estimates: Estimates) -> Iterator[Note]:
    """Yield a note for each part with coefficients that are left out or have no finite estimate."""
    for name, part in estimates.parts.items():
        names = design.predictor(name).columns.names
        if aliased := [quoted(term) for k, term in enumerate(names) if k not in part.kept]:
            yield Note(
                code="aliased",
                message=f"Left out of the {name} formula: {listed(aliased)}. In these rows each is "
                "zero, or follows from the terms before it, so it has no estimate of its own.",
            )
        if unbounded := [quoted(names[part.kept[k]]) for k in part.unbounded]:
            yield Note(
                code="unbounded_part",
                message=f"In the {name} formula, no finite estimate exists for {listed(unbounded)}"
                f": {_cause(design, name)}. Merge sparse categories, or leave out the term.",
            )


def _cause(design: Design, name: str) -> str:
    if name == "dispersion" and (nested := design.family.nests):
        return f"some rows vary no more than {nested.title} counts, or have no events at all"
    return "the likelihood keeps rising as some rows' value goes to its limit"
