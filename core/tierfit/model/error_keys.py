"""The values of the keys `errors` and `df`, which say how coefficients are tested."""

from typing import Literal

ErrorKind = Literal["model", "kenward_roger", "cr2"]
ErrorsChoice = Literal["auto", "model", "kenward_roger", "cr2"]
DfKind = Literal["satterthwaite", "between_within", "none"]
DfChoice = Literal["auto", "satterthwaite", "between_within", "none"]

# In a restricted likelihood, a factor with at most so many groups gets Kenward and Roger's term.
FEW_GROUPS = 50

NO_SATTERTHWAITE = (
    "The df 'satterthwaite' need a linear model without sampling weights, or the errors 'cr2'. "
    "Choose 'between_within' or 'none'."
)
