"""The further analyses of a fit: the one list from which Python, REST and the command line work.

Importing this package loads no numerical library; an analysis loads its code when it first runs.
"""

from collections.abc import Sequence
from difflib import get_close_matches
from typing import TYPE_CHECKING

from tierfit.analyses.analysis import Analysis
from tierfit.analyses.catalogue import CATALOGUE
from tierfit.errors import InputError
from tierfit.runtime import repeatable_arithmetic
from tierfit.schemas.comparisons import ComparisonResult

if TYPE_CHECKING:
    from tierfit.inference.pooling.fitted import AnyFitted


ANALYSES = {analysis.name: analysis for analysis in CATALOGUE}


def find_analysis(name: str) -> Analysis:
    """Return the analysis of this name, or refuse it with the nearest names."""
    if name not in ANALYSES:
        choices = get_close_matches(name[:100], ANALYSES) or ANALYSES
        raise InputError(f"There is no analysis {name[:100]!r}. Try: {', '.join(choices)}.")
    return ANALYSES[name]


def run_comparison(fits: Sequence["AnyFitted"]) -> ComparisonResult:
    """Return the fits side by side, with likelihood-ratio tests."""
    from tierfit.inference.comparisons.compare import compare

    with repeatable_arithmetic():
        return compare(fits)
