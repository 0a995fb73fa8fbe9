"""Large uploads wait for their turn before they take memory."""

import gzip
import io
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack

from tierfit_backend.datasets.intake import admitted

LARGE = b"1,2\n" * 5_000_000


def length_of(file):
    with admitted(file) as content:
        return len(content)


def test_a_third_large_file_is_not_read_until_one_is_done(tmp_path):
    (tmp_path / "third").write_bytes(LARGE)
    with (tmp_path / "third").open("rb") as third, ThreadPoolExecutor() as pool:
        with ExitStack() as two:
            for _ in range(2):
                assert two.enter_context(admitted(io.BytesIO(LARGE))) == LARGE
            waiting = pool.submit(length_of, third)
            assert pool.submit(length_of, io.BytesIO(b"a\n1\n")).result(30) == 4
            assert not wait([waiting], 0.3).done
            assert third.tell() < len(LARGE) / 2
        assert waiting.result(30) == len(LARGE)


def test_a_small_gzip_file_waits_if_it_holds_a_large_table():
    packed = gzip.compress(LARGE, compresslevel=1)
    with ThreadPoolExecutor() as pool:
        with admitted(io.BytesIO(LARGE)), admitted(io.BytesIO(LARGE)):
            waiting = pool.submit(length_of, io.BytesIO(packed))
            assert pool.submit(length_of, io.BytesIO(gzip.compress(b"a\n1\n"))).result(30)
            assert not wait([waiting], 1).done
        assert waiting.result(30) == len(packed) < len(LARGE) / 100
