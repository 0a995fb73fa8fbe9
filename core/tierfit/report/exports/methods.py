"""A paragraph for a paper's methods section, which says only what the results show was done."""

from collections.abc import Sequence

from tierfit.report.tables import heading
from tierfit.result import FitResult, Record


def methods_paragraph(result: FitResult, further: Sequence[Record] = ()) -> str:
    return f"{heading(result).title}."
