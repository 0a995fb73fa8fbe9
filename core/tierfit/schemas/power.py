"""Closed-form power of randomised trials."""

from typing import Literal, Self

from pydantic import Field, model_validator

from tierfit.result import Note, Printable
from tierfit.schemas.generators import Groups
from tierfit.schemas.request import Request


class PowerRequest(Request):
    """A trial with two arms and a normal outcome. Variances are shares of the outcome's own."""

    randomised: Literal["groups", "subgroups", "members"] = Field(
        "groups", description="`groups` is a cluster trial; the others are multisite trials."
    )
    groups: Groups = Field(description="At the top level, in both arms together.")
    subgroups: float | None = Field(None, ge=1, le=1e6, description="In each, with three levels.")
    size: float = Field(ge=1, le=1e9, description="Members of each lowest group.")
    icc: float = Field(ge=0, lt=1, description="The share of variance between groups.")
    icc_subgroups: float = Field(0.0, ge=0, lt=1, description="That between their subgroups.")
    r2_groups: float = Field(0.0, ge=0, lt=1, description="Explained by covariates at that level.")
    r2_subgroups: float = Field(0.0, ge=0, lt=1)
    r2_members: float = Field(0.0, ge=0, lt=1)
    covariates: int | None = Field(
        None, ge=0, description="At the top level; each costs a df. Left out: 1 if r2_groups > 0."
    )
    effect_variance: float = Field(0.0, ge=0, le=100, description="Of the effect, over sites.")
    effect_variance_subgroups: float = Field(0.0, ge=0, le=100)
    allocation: float = Field(0.5, ge=0.001, le=0.999, description="The share that is treated.")
    alpha: float = Field(0.05, ge=1e-6, lt=0.5)
    sides: Literal[1, 2] = 2
    effect_size: float | None = Field(None, ge=-100, le=100, description="In the outcome's SDs.")
    power: float = Field(0.8, ge=0.5, le=0.9999, description="The target.")

    @property
    def n_covariates(self) -> int:
        """The covariates at the top level, each of which costs a degree of freedom."""
        if self.covariates is not None:
            return self.covariates
        return int(self.randomised == "groups" and self.r2_groups > 0)

    @property
    def spent_df(self) -> int:
        """What the fixed part takes from the groups' degrees of freedom."""
        return (2 if self.randomised == "groups" else 1) + self.n_covariates

    @model_validator(mode="after")
    def _is_a_design(self) -> Self:
        middle = self.icc_subgroups or self.r2_subgroups or self.effect_variance_subgroups
        if self.subgroups is None and (middle or self.randomised == "subgroups"):
            raise ValueError("A design of three levels needs 'subgroups'.")
        if self.icc + self.icc_subgroups >= 1:
            raise ValueError("icc and icc_subgroups must sum to less than 1.")
        if self.effect_variance and self.randomised == "groups":
            raise ValueError("effect_variance applies only to multisite trials.")
        if self.effect_variance_subgroups and self.randomised != "members":
            raise ValueError("effect_variance_subgroups applies only where members are randomised.")
        within = {"groups": self.groups, "subgroups": self.subgroups, "members": self.size}
        if (within[self.randomised] or 0) < 2:
            raise ValueError(f"Each site needs at least two {self.randomised}, one for each arm.")
        if self.groups <= self.spent_df:
            raise ValueError(f"This design needs at least {self.spent_df + 1} groups for a test.")
        return self


class PowerResult(Printable):
    request: PowerRequest
    se: float = Field(description="Of the standardised effect.")
    df: int
    mdes: float = Field(description="The smallest effect size that has the target power.")
    power: float | None = Field(description="For `effect_size`, if it was given.")
    groups_needed: int | None = Field(description="For the target power at `effect_size`.")
    notes: list[Note]
