"""A call by address is as safe as any other call between kernels."""

import numpy as np
import pytest

from tierfit.compiled import Addressed, call_at, kernel


@Addressed
def take_root(values):
    if values[0] < 0.0:
        raise ValueError("negative")
    values[0] **= 0.5


@Addressed
def first(values):
    return values[0]


@kernel
def call(address, arguments):
    call_at(address, arguments)


def address():
    return take_root.address(np.empty(0))


def test_the_function_runs_and_its_errors_reach_the_caller():
    values = np.array([9.0])
    call(address(), (values,))
    assert values[0] == 3.0
    with pytest.raises(ValueError, match="negative"):
        call(address(), (-values,))


@pytest.mark.parametrize(
    "arguments",
    [(np.ones(2, np.int64),), (np.ones((2, 2)),), (np.ones(4)[::2],), (np.ones(2), 1.0)],
    ids=["integers", "a matrix", "strided", "one too many"],
)
def test_arguments_of_other_types_are_refused(arguments):
    with pytest.raises(TypeError, match="was not compiled for"):
        call(address(), arguments)


def test_a_function_that_returns_a_value_has_no_address():
    with pytest.raises(TypeError, match="returns a value"):
        first.address(np.empty(0))
