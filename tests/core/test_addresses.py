"""A call by address is as safe as any other call between kernels."""

import sys

import numpy as np
import pytest

from tierfit.compiled import Addressed, AddressedKernel, call_at, kernel, value_at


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


@AddressedKernel
def sum_of_ends(pair):
    left, right = pair
    return left[:1].sum() + right[-1:].sum()


@kernel
def value(address, arguments):
    return value_at(address, arguments)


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


def test_a_value_reaches_python_and_kernels_and_the_arrays_keep_their_owners():
    pair = np.array([1.0, 2.0]), np.array([4.0, 8.0])
    references = [sys.getrefcount(array) for array in pair]
    assert sum_of_ends.kernel(pair) == value(sum_of_ends.address(pair), (pair,)) == 9.0
    assert [sys.getrefcount(array) for array in pair] == references


def test_a_call_that_expects_the_other_kind_of_result_is_refused():
    pair = np.ones(2), np.ones(2)
    with pytest.raises(TypeError, match="was not compiled for"):
        call(sum_of_ends.address(pair), (pair,))
    with pytest.raises(TypeError, match="was not compiled for"):
        value(address(), (np.ones(2),))
