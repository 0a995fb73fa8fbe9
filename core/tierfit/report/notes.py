"""Which of a result's tables each of its notes stands under."""

from collections.abc import Sequence
from dataclasses import replace

from tierfit.report.tables import Table
from tierfit.result import Note

_VARIANCES = ("Variance components", "Variances", "Models")
_TESTS_BETWEEN_MODELS = ("Likelihood-ratio tests", "Wald tests of the added coefficients")
# By a note's code, how the titles of the tables that it is about begin, the most apt first.
_SUBJECTS: dict[str, Sequence[str]] = {
    "singular": _VARIANCES,
    "unbounded_variance": _VARIANCES,
    "variance_on_boundary": _VARIANCES,
    "no_variance_errors": _VARIANCES,
    "wild_variances": _VARIANCES,
    "zero_residual_variance": ("Level-1 variance",),
    "irregular_times": ("Autocorrelation",),
    "no_autocorrelation_error": ("Autocorrelation",),
    "no_null_model": ("Tests of the model", "Fit measures"),
    "no_likelihood": ("Fit measures",),
    "no_r2": ("Fit measures",),
    "no_overdispersion": ("Fit measures",),
    "conservative_test": _TESTS_BETWEEN_MODELS,
    "not_nested": _TESTS_BETWEEN_MODELS,
    "no_test": _TESTS_BETWEEN_MODELS,
    "refitted_categories": ("Coefficients",),
    "too_few_replicates": ("Coefficients",),
    "wang_shrinks": ("Coefficients",),
    "no_variation": ("Correlations within", "Correlations"),
    "not_fitted": ("Models",),
    "no_subgroup": ("Models",),
    "singular_fits": ("Fits",),
    "failed_fits": ("Fits",),
}


def with_notes(tables: Sequence[Table], notes: Sequence[Note]) -> list[Table]:
    """Return one result's tables, each with the notes that are about it after its own.

    A note that is about no table in particular goes with the first, which is the main one.
    """
    if not tables:
        return []
    messages = [list(table.notes) for table in tables]
    for note in notes:
        messages[_subject_of(note, tables)].append(note.message)
    return [
        replace(table, notes=list(dict.fromkeys(texts)))
        for table, texts in zip(tables, messages, strict=True)
    ]


def _subject_of(note: Note, tables: Sequence[Table]) -> int:
    for beginning in _SUBJECTS.get(note.code, ()):
        for position, table in enumerate(tables):
            if table.title.startswith(beginning):
                return position
    return 0
