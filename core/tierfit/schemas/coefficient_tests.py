"""Requests and results of further tests of the coefficients."""

from typing import Annotated, ClassVar, Literal

from pydantic import ConfigDict, Field

from tierfit.model.error_keys import DfChoice, DfKind, ErrorKind, ErrorsChoice
from tierfit.result import Coefficient, Note, Record, Tested
from tierfit.schemas.request import Request

Adjustment = Literal["holm", "benjamini_hochberg", "none"]
ModeratorPlace = Literal["mean", "zero"]
Moderators = Annotated[
    ModeratorPlace,
    Field(description="Where a term's effect is taken, if it interacts with a numeric variable."),
]
Held = Annotated[
    dict[str, float], Field(description="The value at which each numeric moderator was held.")
]
Name = Annotated[str, Field(max_length=2000)]
_Number = Annotated[float, Field(ge=-1e100, le=1e100)]


class KenwardRogerRequest(Request):
    """Kenward and Roger's errors and df for every coefficient of a linear model."""


class KenwardRogerResult(Tested):
    """The REML coefficients with adjusted errors and df."""

    errors: ClassVar[ErrorKind] = "kenward_roger"
    df: ClassVar[DfKind] = "satterthwaite"

    coefficients: list[Coefficient]
    notes: list[Note]


class ClusterRobustRequest(Request):
    """Bias-reduced (CR2) cluster-robust errors with Satterthwaite df."""

    cluster: Name | None = Field(
        None, description="The column of independent clusters. Left out: the top-level groups."
    )


class ClusterRobustResult(Tested):
    """The fit's coefficients with robust errors and df."""

    errors: ClassVar[ErrorKind] = "cr2"
    df: ClassVar[DfKind] = "satterthwaite"

    cluster: str
    n_clusters: int
    correction: Literal["cr2", "cr2_scores"] = Field(
        description="Whether residuals (unweighted linear models) or scores were corrected."
    )
    coefficients: list[Coefficient]
    notes: list[Note]


class ErrorChoice(Request):
    """Which standard errors and df a test rests on."""

    errors: ErrorsChoice = Field("auto", description="`auto` is what the fit itself reports.")
    df: DfChoice = Field(
        "auto", description="`auto`: the fit's own or, with other errors, those that go with them."
    )
    cluster: Name | None = Field(
        None, description="For `cr2`, the column of clusters. Left out: the top-level groups."
    )


class JointTest(Record):
    """A Wald F test of several combinations at once."""

    term: str
    df_num: int
    f: float | None = None
    df_den: float | None = Field(None, description="Null where df_num · F is taken as χ².")
    p_value: float | None = None


class Type3Request(ErrorChoice):
    """A test of each fixed term, averaged equally over the factors that it interacts with."""

    moderators: Moderators = "mean"


class Type3Result(Tested):
    """One test a term."""

    errors: ErrorKind
    df: DfKind | None = None
    tests: list[JointTest]
    moderators: Moderators = "zero"  # as in results that were stored without it
    held: Held = Field(default_factory=dict)
    notes: list[Note]


class Contrast(Request):
    """The hypothesis that a weighted sum of coefficients equals `value`."""

    model_config = ConfigDict(title="LinearHypothesis")

    weights: dict[Name, _Number] = Field(
        min_length=1, max_length=1000, description="By term, as the fit names them."
    )
    value: _Number = Field(0.0, description="The sum under the null hypothesis.")
    name: Name | None = Field(None, description="Left out: the sum, written out.")


class ContrastsRequest(ErrorChoice):
    """Linear contrasts, tested one by one and together."""

    contrasts: list[Contrast] = Field(
        default_factory=list,
        max_length=1000,
        description="Left out: each coefficient other than intercepts and thresholds.",
    )
    adjustment: Adjustment = Field("holm", description="For the number of contrasts.")


class ContrastTest(Coefficient):
    """The estimate is the weighted sum less its null value. The interval is not adjusted."""

    p_adjusted: float | None


class ContrastsResult(Tested):
    """Each contrast's test, and the test that all of them hold."""

    errors: ErrorKind
    df: DfKind | None = None
    adjustment: Adjustment
    contrasts: list[ContrastTest]
    joint: JointTest
    notes: list[Note]
