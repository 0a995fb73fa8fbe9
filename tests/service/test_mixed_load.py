"""The small version of benchmarks/lose_nothing.py."""

import pytest

import mixed_load


def test_the_default_runner_loses_nothing(tmp_path, compiled_core):
    with mixed_load.default_runner(tmp_path) as target:
        outcome = mixed_load.run(*target, jobs=21, rounds=1)
    assert outcome.problems == []
    assert outcome.interrupted


@pytest.mark.needs("postgres", "redis-server")
def test_celery_loses_nothing(compiled_core):
    with mixed_load.celery_runner() as target:
        outcome = mixed_load.run(*target, jobs=49, rounds=1)
    assert outcome.problems == []
    assert outcome.interrupted
