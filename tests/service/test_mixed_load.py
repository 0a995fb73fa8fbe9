"""The small version of benchmarks/lose_nothing.py."""

import pytest

import mixed_load

pytestmark = pytest.mark.needs("mount as root")


def test_the_default_runner_loses_nothing(compiled_core):
    with mixed_load.default_runner() as target:
        outcome = mixed_load.run(*target, jobs=35, rounds=1)
    assert outcome.problems == []
    assert outcome.interrupted


@pytest.mark.needs("postgres", "redis-server")
def test_celery_loses_nothing(compiled_core):
    with mixed_load.celery_runner() as target:
        outcome = mixed_load.run(*target, jobs=63, rounds=1)
    assert outcome.problems == []
    assert outcome.interrupted
