"""Where the rows of delimited text end: before blank lines, remarks and rows of totals."""

import re
from itertools import islice

from tierfit.errors import InputError
from tierfit.result import Note
from tierfit.tables.layout import SAMPLE_BYTES, Layout, is_word, split_rows
from tierfit.tables.options import ReadOptions
from tierfit.wording import quoted

_SUMMARY_LABEL = re.compile(r"((grand )?totals?|sum|summe|gesamt|totaal|mean|average):?", re.I)
_DIGIT = re.compile(r"\d")
_BLANK = b' \t\r\n,;|"\x1a'
_BLOCK = 1 << 17
_FIRST_ROWS = 100
_FEWEST_ROWS = 3
_MOST_FOOTER_ROWS = 20


def end_of_data(
    text: bytes, start: int, layout: Layout, options: ReadOptions, notes: list[Note]
) -> int:
    """Return the offset after the last row of data. `start` is that of the first."""
    end = _before_blank_lines(text, start, len(text))
    if options.footer_rows is not None:
        for _ in range(options.footer_rows):
            end = _before_blank_lines(text, start, start_of_line(text, start, end))
        return end
    sample = text[start : min(end, start + SAMPLE_BYTES)]
    rows = [
        row.cells
        for row in islice(
            split_rows(sample, layout.separator, layout.data_line, strict=False), 2 * _FIRST_ROWS
        )
    ]
    # The footer of a short table is among its first rows, but not in their first half.
    usual = [[cell.strip() for cell in cells] for cells in rows[: (len(rows) + 1) // 2]]
    for n_left_out in range(_MOST_FOOTER_ROWS):
        last = start_of_line(text, start, end)
        line = text[last:end].decode(errors="replace")
        cells = _cells_of(line, layout, options)
        label = next((cell for cell in cells if cell), "")
        # A label that other rows have too is a category.
        if last == start or not is_word(label) or not _is_odd(cells, usual):
            break
        if _is_a_cell(label, text, start, last):
            break
        if not (_SUMMARY_LABEL.fullmatch(label) or n_left_out or _has_gaps(cells, usual)):
            raise InputError(
                f"The last row has {quoted(label)} where the others have a number: {quoted(line)}. "
                "If it is a summary or a remark, set the option footer_rows to the number of such "
                "rows. If it holds data, set it to 0."
            )
        message = (
            f"The row {quoted(line)} at the end is left out as a summary or a remark. "
            "To keep it, set the option footer_rows to 0."
        )
        notes.append(Note(code="summary_row", message=message))
        end = _before_blank_lines(text, start, last)
    return end


def _cells_of(line: str, layout: Layout, options: ReadOptions) -> list[str]:
    """None for a line that is no whole row, which is refused later with its number."""
    if line.count('"') % 2:
        return []
    try:
        (row,) = split_rows(line.encode(), layout.separator, 1, strict=True)
    except ValueError:
        return []
    cells = [cell.strip() for cell in row.cells]
    is_whole = len(cells) >= len(layout.names) or options.short_rows == "fill"
    is_summary = len(cells) > 1 and _SUMMARY_LABEL.fullmatch(next(filter(None, cells)))
    return cells + [""] * (len(layout.names) - len(cells)) if is_whole or is_summary else []


def _is_odd(cells: list[str], usual: list[list[str]]) -> bool:
    """Whether a row that begins with a word is unlike the usual rows, in any language."""
    filled = [j for j, cell in enumerate(cells) if cell]
    label = cells[filled[0]]
    if len(cells) > 1 and _SUMMARY_LABEL.fullmatch(label):
        return True
    if len(usual) < _FEWEST_ROWS or len(cells) < 2:
        return False
    above = [row[filled[0]] for row in usual if filled[0] < len(row) and row[filled[0]]]
    among_numbers = bool(above) and not any(map(is_word, above))
    if len(filled) == 1:
        is_sentence = ":" in label or len(label.split()) > 2
        others_are_fuller = all(sum(map(bool, row)) > 1 for row in usual)
        return others_are_fuller and (among_numbers or is_sentence or len(cells) > 2)
    if filled[0] and all(any(row[: filled[0]]) for row in usual) and not among_numbers:
        return False
    # An id such as 240a or S240 has a digit, and a label such as Mittelwert has none.
    among_ids = bool(above) and all(map(_DIGIT.search, above))
    if not _DIGIT.search(label):
        return among_numbers or (among_ids and _has_gaps(cells, usual))
    return among_ids and " " in label and _has_gaps(cells, usual)


def _has_gaps(cells: list[str], usual: list[list[str]]) -> bool:
    """Whether a row lacks a value that every usual row has."""
    return any(
        not cell and all(j < len(row) and row[j] for row in usual) for j, cell in enumerate(cells)
    )


def _is_a_cell(label: str, text: bytes, start: int, end: int) -> bool:
    cell = re.escape(label.removesuffix(":").encode()) + rb':?"? *[,;\t|]'
    return re.compile(cell).search(text, start, end) is not None


def start_of_line(text: bytes, start: int, end: int) -> int:
    """Return where the last line before `end` begins."""
    after_newline = max(start, text.rfind(b"\n", start, end) + 1)
    return max(after_newline, text.rfind(b"\r", after_newline, end) + 1)


def _before_blank_lines(text: bytes, start: int, end: int) -> int:
    """The end of the last line that holds more than spaces and separators."""
    filled = end
    while filled > start:
        block = max(start, filled - _BLOCK)
        filled = block + len(text[block:filled].rstrip(_BLANK))
        if filled > block:
            # A closing quote on a line of its own belongs to the row.
            closing = re.compile(rb'([\r\n]+"(?!"))?[^\r\n]*').match(text, filled, end)
            return closing.end() if closing else filled
    return start
