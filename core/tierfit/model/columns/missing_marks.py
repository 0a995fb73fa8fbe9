"""The marks that usually stand for a missing value."""

_SPREADSHEET_ERRORS = ("#N/A", "#NULL!", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?", "#NV")
USUAL_MARKS = frozenset(
    ("", "NA", "N/A", "n/a", ".", "NaN", "nan", "<NA>", "NULL", "\\N", *_SPREADSHEET_ERRORS)
)
# Among words these can be labels (sodium, a null condition). `None` and `-` are in neither
# set, because among numbers they can mean zero. Stata and SAS write .a to .z, the World
# Bank writes .. and Eurostat a colon.
MARKS_AMONG_NUMBERS = USUAL_MARKS | {
    *("na", "Na", "n.a.", "N.A.", "N/a", "null", "Null", "NAN", "..", ":"),
    *(f".{letter}" for letter in "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"),
}
