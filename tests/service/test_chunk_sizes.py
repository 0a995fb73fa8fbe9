"""How long jobs are cut into chunks, on both sides of each size at which that changes."""

import numpy as np
import pandas as pd
import pytest

from tierfit.schemas.studies import Chunk
from tierfit_worker.jobs import long_kinds
from tierfit_worker.jobs.chunking import MOST_AT_ONCE
from tierfit_worker.store.tables import Job


def lengths_of(parts, total):
    """The parts' lengths, once they are seen to cover the whole exactly once."""
    spans = [range(part.work["start"], part.work["stop"]) for part in parts]
    assert [number for span in spans for number in span] == list(range(total))
    assert sum(part.share for part in parts) == pytest.approx(1)
    return [len(span) for span in spans]


def test_work_that_fits_in_one_chunk_is_not_cut():
    assert lengths_of(long_kinds._in_spans(0, 320, 320), 320) == [320]
    assert len(lengths_of(long_kinds._in_spans(0, 321, 320), 321)) > 2


def test_spans_get_shorter_towards_the_end():
    lengths = lengths_of(long_kinds._in_spans(0, 5000, 320), 5000)
    assert lengths == sorted(lengths, reverse=True)
    assert (lengths[0], lengths[-2]) == (320, 320 // long_kinds._SHORTEST)


@pytest.mark.parametrize(
    ("n_chunks", "n_pieces"),
    [(1, [1]), (2, [4, 8]), (5, [1, 2, 4, 8]), (MOST_AT_ONCE // 2, [1, 1, 1, 1])],
)
def test_a_studys_last_chunks_are_cut_finer_if_all_can_be_queued_at_once(n_chunks, n_pieces):
    chunk = Chunk(cell=0, first=40, count=40)
    last = [long_kinds._pieces(chunk, place, n_chunks) for place in range(n_chunks)][-4:]
    assert [len(pieces) for pieces in last] == n_pieces
    for pieces in last:
        replicates = [piece.first + k for piece in pieces for k in range(piece.count)]
        assert replicates == list(range(40, 80))


@pytest.mark.parametrize(
    ("family", "n_subgroups", "is_cut"),
    [
        ("gaussian", 100, False),
        ("gaussian", 150, True),
        ("poisson", 10, False),
        ("poisson", 15, True),
    ],
)
def test_a_batch_is_cut_only_if_its_fits_outweigh_a_chunk(monkeypatch, family, n_subgroups, is_cut):
    rows = np.arange(20 * n_subgroups)
    table = pd.DataFrame({"y": rows % 7, "x": rows % 3, "region": rows // 20})
    monkeypatch.setattr(long_kinds, "table_of", lambda database, dataset_id: table)
    job = Job(request={"spec": {"formula": "y ~ x", "family": family}, "by": "region"})
    parts = long_kinds.LONG_KINDS["batch"](None, job).advance([])
    assert (len(lengths_of(parts, n_subgroups)) > 1) == is_cut
