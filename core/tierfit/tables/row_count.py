"""Counting rows without parsing them, so that too large a table is refused at once."""

from collections.abc import Iterable, Iterator

import numpy as np

_QUOTE = ord('"')


def least_rows(blocks: Iterable[bytes], separator: str, *, blank: bytes = b"") -> Iterator[int]:
    """Yield, after each block of a text, a number of rows that the text has at least.

    A line does not count if it is empty, starts inside quotes, or starts with one of `blank`.
    The count ends at a quotation mark in the middle of a field, which only a parser can judge.
    """
    counts = np.ones(256, bool)
    counts[list(b"\r\n" + blank)] = False
    may_precede_quote = list(b'\r\n"' + separator.encode())
    n_rows, n_quotes, previous = 0, 0, b"\n"
    for block in blocks:
        text = previous + block
        codes = np.frombuffer(block, np.uint8)
        before = np.frombuffer(text, np.uint8)[:-1]  # the byte before each of those
        previous = text[-1:]
        ends_line = before == ord("\n")
        if b"\r" in text:
            ends_line |= before == ord("\r")
        starts = np.flatnonzero(ends_line)
        if n_quotes % 2 or _QUOTE in block:
            quotes = np.flatnonzero(codes == _QUOTE)
            if not np.isin(before[quotes[n_quotes % 2 :: 2]], may_precede_quote).all():
                return
            starts = starts[(quotes.searchsorted(starts) + n_quotes) % 2 == 0]
            n_quotes += quotes.size
        n_rows += int(np.count_nonzero(counts.take(codes.take(starts))))
        yield n_rows
