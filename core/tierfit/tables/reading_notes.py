"""The notes that say how a file was read."""

import pandas as pd

from tierfit.result import Note
from tierfit.tables.columns import TypedColumn
from tierfit.tables.formats.contents import Contents
from tierfit.tables.options import DecimalMark
from tierfit.wording import counted, listed, quoted


def describe_reading(
    table: pd.DataFrame, contents: Contents, decimals: dict[str, DecimalMark]
) -> list[Note]:
    """Return the notes on the file as a whole: its size, format, decimal marks and header."""
    message = f"Read {counted(len(table), 'row')} and {counted(table.shape[1], 'column')} "
    message += contents.form
    if with_comma := [quoted(name) for name, mark in decimals.items() if mark == "comma"]:
        message += f" with decimal commas in {listed(with_comma)}"
    elif contents.separator:
        message += " with decimal points"
    line = contents.header_line
    message += f"; the names are on line {line}." if line else "."
    notes = [Note(code="file_format", message=message)]
    if line > 1:
        message = (
            f"What stands above line {line} is left out. "
            "The option header_row chooses another line."
        )
        notes.append(Note(code="lines_above_header", message=message))
    return notes


def describe_columns(typed: dict[str, TypedColumn]) -> list[Note]:
    """Return one note for each kind of finding, with the columns that it concerns."""
    marks = [
        f"{quoted(mark)} in {quoted(name)} ({counted(count, 'row')})"
        # Among labels a mark is likeliest to be a label itself, so those come first.
        for name in sorted(typed, key=lambda n: not isinstance(typed[n].values, pd.Categorical))
        for mark, count in typed[name].marks_found.items()
    ]
    findings = (
        ("missing_marks", marks, "Read as missing: {}. The option not_missing keeps a mark."),
        (
            "declared_missing",
            [
                f"{code} in {quoted(name)} ({counted(count, 'row')})"
                for name, column in typed.items()
                for code, count in column.declared_found.items()
            ],
            "Missing, as declared: {}.",
        ),
        (
            "value_labels",
            [quoted(name) for name, c in typed.items() if c.codes and c.is_category],
            "Every value of {} has a label, so these are categories, in the order of their codes. "
            "Where numbers are needed, as in I(x), the codes are used.",
        ),
        (
            "partly_labelled",
            [quoted(name) for name, c in typed.items() if c.codes and c.values.dtype.kind in "if"],
            "The values of {} stay numbers, because only some have words as labels.",
        ),
        (
            "odd_times",
            [
                f"{quoted(name)} in {counted(len(rows), 'row')} (first in row {rows[0] + 1})"
                for name, column in typed.items()
                if (rows := column.odd_rows)
            ],
            "Missing, because the number is no date or duration that a calendar holds: {}.",
        ),
        (
            "grouped_thousands",
            [
                f"{column.grouped_example} in {quoted(name)}"
                for name, column in typed.items()
                if column.grouped_example
            ],
            "The mark in numbers such as {} is read as grouping thousands. The option decimal "
            "says otherwise.",
        ),
        (
            "na_kept",
            [quoted(name) for name, column in typed.items() if column.keeps_na],
            "NA is kept as a label among the two-letter codes of {}. If it marks a missing "
            "value, set the option missing to NA.",
        ),
        (
            "rounded_ids",
            [quoted(name) for name, column in typed.items() if column.looks_rounded],
            "The numbers in {} are rounded as Excel rounds long ids, such as 1.23457E+11, so "
            "different ids may have become one. Save them again with all their digits.",
        ),
        (
            "spelling_kept",
            [quoted(name) for name, column in typed.items() if column.keeps_spelling],
            "The numbers in {} keep their spelling, as ids such as 007 or 1.10 need. They still "
            "serve as numbers in a model.",
        ),
    )
    return [
        Note(code=code, message=message.format(listed(items)))
        for code, items, message in findings
        if items
    ]
