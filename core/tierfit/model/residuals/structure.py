"""What a structure of the level-1 residuals provides.

The residuals e have the covariance σ²R, where R = D^½ P D^½ for a diagonal D of variance ratios
dᵢ and a correlation matrix P. A structure has parameters θ without bounds, and gives D, P or both.

P comes in its antedependence form, or modified Cholesky factor (Pourahmadi 1999), which every
correlation matrix has: the standardised residual sᵢ = eᵢ / (σ √dᵢ) is regressed on the K rows
before it in its series,

    sᵢ = Σₖ φₖᵢ s_before(k, i) + κᵢ εᵢ,   for independent standard normal ε.

From d, φ and κ, `estimation.whitening` derives the whitening, log |R|, the gradient and draws.

The web process loads a structure's file to check a model, so that file must not import Numba or
SciPy at its top.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any, ClassVar, NamedTuple, Self

from tierfit.arrays import Floats
from tierfit.errors import InputError
from tierfit.model.design_columns import Columns
from tierfit.model.residuals.series import Series
from tierfit.model.structure_registry import STRUCTURES, Registration
from tierfit.result import ChiSquareTest, Coefficient, Note


class Inputs(NamedTuple):
    """What a structure reads from the table.

    formula    a one-sided formula, which is coded as the structure's `columns`
    time       a column of numbers, which orders the structure's `series`
    predicted  what the formula predicts, for messages
    """

    formula: str | None = None
    time: str | None = None
    predicted: str = "variance"


class Variances(NamedTuple):
    """The diagonal of D at some θ.

    ratios      (n,)  dᵢ, whose mean is 1 if σ² is to be the rows' mean variance
    chain_rule        turns a function's gradient in each log dᵢ into its gradient in θ
    """

    ratios: Floats
    chain_rule: Callable[[Floats], Floats]


class Correlations(NamedTuple):
    """The antedependence form of P at some θ.

    coefficients    (K, n)  φ, for the lags 1 to K; 0 where a series has no row so far back
    innovation_sds  (n,)    κ
    chain_rule              turns a function's gradients in φ and in κ into its gradient in θ
    """

    coefficients: Floats
    innovation_sds: Floats
    chain_rule: Callable[[Floats, Floats], Floats]


class Start(NamedTuple):
    """A θ to search from, and a factor on the Λ of the model with plain residuals."""

    parameters: Floats
    random_scale: float = 1.0


class Reported(NamedTuple):
    """A structure's parameters as users see them.

    values    (m,)
    jacobian  (m, 1 + n_parameters)  their derivatives in log σ², and then in θ
    """

    values: Floats
    jacobian: Floats


@dataclass(frozen=True)
class ResidualStructure(ABC):
    """A structure for the rows of one design. Arrays over the rows are in the design's order.

    setting  the value of its key in the specification
    columns  its coded predictors, if it has any
    series   the rows that it correlates, if it does. A series lies within a lowest-level group

    These fields are all that it holds of the data, so that subsets, resamples and comparisons of
    models need no code of its own.

    key       in the registry
    quantity  what kind of figure each reported parameter is, as the bootstrap names them
    tested    the reported parameters that are zero without the structure
    """

    key: ClassVar[str]
    quantity: ClassVar[str]
    tested: ClassVar[slice] = slice(None)

    setting: Any
    columns: Columns | None = None
    series: Series | None = None

    @property
    def registration(self) -> Registration:
        return STRUCTURES[self.key]

    # From the table.

    @classmethod
    @abstractmethod
    def inputs(cls, setting: Any) -> Inputs:
        """Return what the structure reads from the table."""

    def check(self) -> None:  # noqa: B027
        """Raise `InputError` if the rows cannot support the structure."""

    # The covariance.

    @property
    @abstractmethod
    def n_parameters(self) -> int:
        """The length of θ."""

    @property
    def n_on_boundary(self) -> int:
        """How many parameters lie at an end of their range in the model without the structure."""
        return 0

    @property
    def has_unequal_variances(self) -> bool:
        """Whether `variances` gives any."""
        return False

    @abstractmethod
    def starts(self) -> list[Start]:
        """Return where to search from, the most promising first."""

    def variances(self, parameters: Floats) -> Variances | None:
        """Return D at this θ, or None if the structure leaves the variances equal."""
        return None

    def correlations(self, parameters: Floats) -> Correlations | None:
        """Return P at this θ, or None if the structure leaves the rows independent."""
        return None

    def new_row_variances(self, figures: Any, columns: Floats) -> Floats:
        """Return σ²dᵢ, of shape (m,), for new rows whose `columns` have the shape (k, m).

        Only a structure with unequal variances is asked. Without a formula, k is 0.
        """
        raise InputError(
            f"Prediction intervals for new rows are not offered with {self.registration.phrase}."
        )

    # The result.

    @property
    @abstractmethod
    def terms(self) -> Sequence[str]:
        """The names of the reported parameters."""

    @property
    def bootstrap_terms(self) -> Sequence[str]:
        """Their names among all of a model's figures."""
        return self.terms

    @property
    def quantities(self) -> Sequence[str]:
        """The kind of each one. A structure with both variances and correlations overrides this."""
        return [self.quantity] * len(self.terms)

    @abstractmethod
    def reported(self, parameters: Floats, variance: float, like: Self) -> Reported:
        """Return the reported parameters at θ and σ², defined as they are for `like`.

        `like` is this structure itself or, for a bootstrap's replicate, that of the real rows.
        """

    def has_errors(self, parameters: Floats, covariance: Floats) -> bool:
        """Return whether standard errors mean anything at this θ, given its covariance."""
        return True

    def figures(self, tests: list[Coefficient], parameters: Floats, covariance: Floats) -> Any:
        """Return the structure's field of `ResidualModel`, which is neither None nor empty.

        `tests` has a z test of each reported parameter, and `covariance` is that of θ.
        """
        return tests

    @classmethod
    def pooled_figures(cls, tests: list[Coefficient], imputations: Sequence[Self]) -> Any:
        """Return that field for a pooled fit, whose `tests` follow Rubin's rules."""
        return tests

    @classmethod
    def notes(cls, figures: Any, test: ChiSquareTest | None) -> Iterator[Note]:
        """Yield what a reader should know about the figures of a fit that has converged."""
        yield from ()


def structure_class(entry: Registration) -> type[ResidualStructure]:
    """Return the class of a registered structure."""
    return resolve_name(entry.home)
