"""Small tables and designs for the tests of the model layer."""

import numpy as np
import pandas as pd
import pytest

from tierfit.errors import InputError
from tierfit.model.build import build_design
from tierfit.model.spec import Spec


def pupils(**columns):
    """72 pupils in 18 classes in 6 schools. `room` numbers the classes anew in each school."""
    rng = np.random.default_rng(1)
    row = np.arange(72)
    table = pd.DataFrame(
        {
            "y": rng.normal(size=72),
            "x": rng.normal(size=72),
            "z": rng.uniform(1, 2, 72),
            "w": rng.normal(size=6)[row // 12],
            "v": rng.normal(size=18)[row // 4],
            "f": np.array(["a", "b", "c"])[row % 3],
            "h": np.array(["p", "q"])[row % 2],
            "passed": rng.integers(2, size=72),
            "school": row // 12,
            "class": row // 4,
            "room": row // 4 % 3 + 1,
        }
    )
    return table.assign(**columns)


def repeated(*values):
    return list(values) * (72 // len(values))


def changed(column, row, value):
    return [value if index == row else old for index, old in enumerate(column)]


def design(formula, table=None, **keys):
    return build_design(pupils() if table is None else table, Spec(formula=formula, **keys))


def refusal(formula, table=None, **keys):
    with pytest.raises(InputError) as caught:
        design(formula, table, **keys)
    return str(caught.value)


def matrix(columns, n_rows=72):
    return np.column_stack([np.ones(n_rows) if c is None else c for c in columns.values])


def row_labels(grouping):
    labels = grouping.labels()
    return [labels[code] for code in grouping.group_of_each_row()]


def note_codes(built):
    return [note.code for note in built.notes]
