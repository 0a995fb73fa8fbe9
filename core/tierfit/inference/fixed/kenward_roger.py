"""The table of a linear model's coefficients with Kenward and Roger's errors and df."""

from tierfit.inference.fitted import Fitted
from tierfit.inference.fixed.error_choice import with_requested_errors
from tierfit.inference.linear_tests import coefficient_table
from tierfit.schemas.coefficient_tests import ErrorChoice, KenwardRogerRequest, KenwardRogerResult


def kenward_roger(fitted: Fitted, request: KenwardRogerRequest) -> KenwardRogerResult:
    """Return each coefficient's test with Kenward and Roger's standard error and df."""
    choice = ErrorChoice(errors="kenward_roger", df="satterthwaite")
    fitted, notes = with_requested_errors(fitted, choice)
    return KenwardRogerResult(coefficients=coefficient_table(fitted), notes=notes)
