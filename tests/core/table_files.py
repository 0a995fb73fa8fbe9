"""A DataFrame as the content of a file, written by other libraries than read it here."""

import io
import tempfile
from pathlib import Path

import pyreadstat

from tierfit.tables.options import ReadOptions
from tierfit.tables.read import read_table

_PACKAGES = {
    "sav": pyreadstat.write_sav,
    "dta": pyreadstat.write_dta,
    "xpt": pyreadstat.write_xport,
}


def package_file(table, suffix, **declarations):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / f"table.{suffix}"
        _PACKAGES[suffix](table, str(path), **declarations)
        return path.read_bytes()


def stata_file(table, **options):
    sink = io.BytesIO()
    table.to_stata(sink, write_index=False, **options)
    return sink.getvalue()


def reading_of(content, **options):
    content = content.encode() if isinstance(content, str) else content
    return read_table(content, options=ReadOptions(**options))


def table_in(content, **options):
    return reading_of(content, **options).table
