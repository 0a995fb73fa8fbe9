"""Requests take what R and NumPy send, and what is valid keeps its meaning."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import TypeAdapter, ValidationError

from tierfit.errors import InputError
from tierfit.model.spec import Spec, describe_faults, parse_spec
from tierfit.schemas.generators import FormulaGenerator
from tierfit.schemas.predictions import MarginalMeansRequest, PredictionsRequest
from tierfit.schemas.preparation import PreparationRequest
from tierfit.schemas.studies import StudyRequest

FORMULA = {"formula": "y ~ x + (1 + x | g)"}
GENERATOR = FORMULA | {"variances": {"g": 1}}
STUDY = {"generator": {"kind": "bassiri"}}
JOIN = {"op": "join", "table": "schools"}
CROSSED = {"formula": "y ~ (1 | a) + (1 | b)", "groups": {"a": 4, "b": 5}, "variances": {"a": 1}}

CASES = [
    # jsonlite without `auto_unbox`
    (
        Spec,
        {"formula": ["y ~ x"], "reml": [True], "link": [None], "coding": {"x": ["sum"]}},
        {"formula": "y ~ x", "reml": True, "coding": {"x": "sum"}},
    ),
    (
        PreparationRequest,
        {"steps": [{"op": ["join"], "table": ["schools"], "on": ["id"]}]},
        {"steps": [JOIN | {"on": ["id"]}]},
    ),
    (
        StudyRequest,
        {"generator": {"kind": ["bassiri"], "groups": [20]}, "seed": [1]},
        {"generator": {"kind": "bassiri", "groups": 20}, "seed": 1},
    ),
    # NULL
    (Spec, FORMULA | {"family": {}, "link": {}, "reml": {}}, FORMULA),
    (StudyRequest, STUDY | {"seed": {}, "estimators": {}}, STUDY),
    (FormulaGenerator, CROSSED | {"size": {}}, CROSSED | {"size": 1}),
    (PredictionsRequest, {"rows": {"x": [[1], {}]}}, {"rows": {"x": [1, None]}}),
    # A data frame with missing values
    (
        PredictionsRequest,
        {"rows": [{"x": 1}, {}, {"g": "a", "x": 2}]},
        {"rows": {"x": [1, None, 2], "g": [None, None, "a"]}},
    ),
    (MarginalMeansRequest, [], {}),
    (MarginalMeansRequest, {"factors": "sex", "at": []}, {"factors": ["sex"], "at": {}}),
    (MarginalMeansRequest, {"at": {"ses": 0}, "by": {}}, {"at": {"ses": [0]}, "by": []}),
    (PredictionsRequest, {"rows": {"x": 1.5, "g": None}}, {"rows": {"x": [1.5], "g": [None]}}),
    (Spec, FORMULA | {"levels": {"a": "x"}}, FORMULA | {"levels": {"a": ["x"]}}),
    (Spec, FORMULA | {"levels": [], "coding": []}, FORMULA | {"levels": {}, "coding": {}}),
    (PreparationRequest, {"steps": JOIN | {"on": "id"}}, {"steps": [JOIN | {"on": ["id"]}]}),
    (
        StudyRequest,
        STUDY | {"grid": {"groups": 20}, "estimators": [[]], "other_alphas": 0.01},
        STUDY | {"grid": {"groups": [20]}, "estimators": [{}], "other_alphas": [0.01]},
    ),
    (
        StudyRequest,
        {"generator": GENERATOR | {"predictors": {"x": []}, "coefficients": []}},
        {"generator": GENERATOR | {"predictors": {"x": {}}, "coefficients": {}}},
    ),
    (
        StudyRequest,
        STUDY | {"grid": {"groups": np.array([10, 20]), "size": np.int64(5)}},
        STUDY | {"grid": {"groups": [10, 20], "size": [5]}},
    ),
    (
        FormulaGenerator,
        FORMULA | {"variances": {"g": np.eye(2)}, "size": np.int32(4)},
        FORMULA | {"variances": {"g": [[1, 0], [0, 1]]}, "size": 4},
    ),
]


@pytest.mark.parametrize(("model", "lenient", "plain"), CASES)
def test_a_lenient_request_is_the_plain_one(model, lenient, plain):
    written = [model.model_validate(keys).model_dump_json() for keys in (lenient, plain)]
    assert written[0] == written[1]


@pytest.mark.parametrize(
    "sequence", [tuple, np.array, pd.Series, pd.Index, lambda values: list(np.array(values))]
)
def test_any_sequence_keeps_its_whole_numbers(sequence):
    values = sequence(range(3))
    assert repr(MarginalMeansRequest(at={"x": values}).at) == "{'x': [0, 1, 2]}"
    assert parse_spec(**FORMULA, levels={"x": values}).levels == {"x": ["0", "1", "2"]}


def test_dates_do_not_become_nanoseconds():
    with pytest.raises(ValidationError):
        PredictionsRequest(rows={"day": pd.Series(pd.date_range("2020-01-01", periods=2))})
    with pytest.raises(InputError):
        parse_spec(**FORMULA, levels={"day": np.array(["2020-01-01"], "datetime64[ns]")})


@pytest.mark.parametrize(
    ("model", "keys", "message"),
    [
        (PreparationRequest, {"steps": "filter"}, "steps: Input should be a valid list."),
        (MarginalMeansRequest, {"factors": None}, "factors: Input should be a valid list."),
        (MarginalMeansRequest, {"factors": {"a": 1}}, "factors: Input should be a valid list."),
        (MarginalMeansRequest, {"at": ["ses"]}, "at: Input should be a valid dictionary."),
        (Spec, {"formula": ["y ~ x", "z"]}, "formula: Input should be a valid string."),
        (Spec, {"formula": {}}, "formula: Input should be a valid string."),
        (MarginalMeansRequest, {"at": [{"ses": 1}]}, "at: Input should be a valid dictionary."),
        (
            PredictionsRequest,
            {"rows": [{str(k): 1} for k in range(1001)]},
            "As records, `rows` can have 1,000,000 cells. Give it column by column.",
        ),
        (Spec, [], "formula: Field required."),
    ],
)
def test_other_shapes_are_refused_under_their_own_key(model, keys, message):
    with pytest.raises(ValidationError) as refusal:
        model.model_validate(keys)
    assert describe_faults(refusal.value.errors()) == message


_NUMBERS = st.integers(2, 9)
_VALUES = st.recursive(
    _NUMBERS | st.just("sum"),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.just("g"), inner),
    max_leaves=4,
)
_UNIONS = {
    key: TypeAdapter(FormulaGenerator.model_fields[key].annotation)
    for key in ("groups", "size", "variances", "coding")
}


@settings(max_examples=150, derandomize=True, deadline=None)
@given(_VALUES)
def test_a_value_that_its_type_takes_is_not_reshaped(value):
    for key, field_type in _UNIONS.items():
        for candidate in (value, {"g": value}):
            try:
                expected = field_type.validate_python(candidate)
            except ValidationError:
                continue
            assert getattr(FormulaGenerator(**GENERATOR | {key: candidate}), key) == expected
