"""Work on several threads: its order, its failures, and work within work."""

import threading
import time

import pytest

from tierfit.runtime import checkpoint, in_parallel, interruptible


@pytest.fixture(autouse=True, params=["1", "2", "5"])
def threads(request, monkeypatch):
    monkeypatch.setenv("TIERFIT_THREADS", request.param)
    return int(request.param)


def test_every_thread_takes_part_and_sees_the_callers_checkpoint(threads):
    meeting, seen = threading.Barrier(threads), set()

    def work(item):
        meeting.wait(timeout=20)
        checkpoint()
        return -item

    with interruptible(lambda: seen.add(threading.get_ident())):
        assert in_parallel(work, range(threads)) == [-item for item in range(threads)]
    assert len(seen) == threads


def test_work_within_work_does_not_wait_for_busy_threads():
    found = in_parallel(lambda n: sum(in_parallel(abs, range(n))), range(40))
    assert found == [n * (n - 1) // 2 for n in range(40)]


def test_the_first_items_failure_is_raised_though_a_later_one_comes_sooner():
    begun = []

    def work(item):
        begun.append(item)
        time.sleep(0.05 if item == 0 else 0.001)
        raise ValueError(f"item {item}")

    with pytest.raises(ValueError, match="item 0"):
        in_parallel(work, range(100))
    assert len(begun) <= 5
    assert in_parallel(abs, [-1, -2]) == [1, 2]
