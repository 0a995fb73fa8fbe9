"""Checks a draft as its job will be checked, and finds the control that a refusal is about."""

from typing import Any, NamedTuple

import pandas as pd

from tierfit.batches.plan import Plan, check_batch, plan_batch
from tierfit.errors import InputError
from tierfit.model.design import Design
from tierfit.model.validation import checked_design
from tierfit_backend.builder.form import ONE_SIDED, Draft

# By field, what a draft is without it. Those that split the table go last, since the others may
# work only within its parts.
_WITHOUT: dict[str, dict[str, Any]] = {
    "plausible": {"plausible_values": {}},
    "ar1": {"ar1": None},
    **{key: {key: None} for key in ONE_SIDED},
    "weights": {"sampling_weights": {}},
    "each": {"by": None, "outcomes": []},
    "imputation": {"imputation": None},
    "points": {"quadrature_points": None},
}


class Checked(NamedTuple):
    """Of several designs, the first that works. A single model has no plan."""

    design: Design
    plan: Plan | None


def check_draft(draft: Draft, table: pd.DataFrame) -> Checked:
    if batch := draft.batch():
        plan = plan_batch(table, batch)
        return Checked(check_batch(plan), plan)
    return Checked(checked_design(table, draft.spec()), None)


def blame(draft: Draft, table: pd.DataFrame, refusal: InputError) -> tuple[str, InputError]:
    """The field and its problem. In `table`, each set's name stands for its first column."""
    for field, without in _WITHOUT.items():
        if (simpler := draft.model_copy(update=without)) == draft:
            continue
        try:
            check_draft(simpler, table)
        except InputError as error:
            draft, refusal = simpler, error
        else:
            return field, refusal
    return "formula", refusal
