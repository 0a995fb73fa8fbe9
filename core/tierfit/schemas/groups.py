"""Each group's own effects and coefficients."""

from pydantic import Field

from tierfit.result import Note, Printable, Record
from tierfit.schemas.request import Request


class GroupsRequest(Request):
    """Conditional modes, empirical-Bayes and least-squares coefficients, and reliabilities."""

    group: str | None = Field(
        None, max_length=1000, description="One grouping factor. Left out: all of them."
    )


class TermByGroup(Record):
    """One random term. The lists follow the grouping's `labels`."""

    term: str
    mode: list[float] = Field(description="The group's deviation from what the model expects.")
    sd: list[float] = Field(description="The mode's conditional standard deviation.")
    empirical_bayes: list[float] = Field(description="The expected coefficient plus mode.")
    ols: list[float | None] | None = Field(description="From the group's rows alone; gaussian.")
    reliability: list[float | None] | None = Field(description="τ / (τ + sampling variance).")
    mean_reliability: float | None


class GroupingEffects(Record):
    """The groups of one factor."""

    group: str
    labels: list[str]
    n_obs: list[int]
    terms: list[TermByGroup]


class GroupsResult(Printable):
    """From the factor with the fewest groups to that with the most."""

    groupings: list[GroupingEffects]
    notes: list[Note]
