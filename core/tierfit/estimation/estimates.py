"""What every estimator hands to inference. It is plain data, and never changes."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

import numpy as np

from tierfit.arrays import Bools, Floats, read_only
from tierfit.estimation.optimiser import Optimum, Point
from tierfit.estimation.parameters import Immutable, ParameterVector
from tierfit.estimation.random_part import GroupVariance, RandomPart
from tierfit.families.description import MethodName
from tierfit.model.error_keys import DfKind, ErrorKind
from tierfit.result import Note

# Beyond this a dispersion is as good as zero or infinite, yet it and its inverse stay finite.
MAX_LOG_DISPERSION = 60.0


class CovarianceSensitivity(NamedTuple):
    """How sure the covariance of a linear model's coefficients is itself.

    slopes       (k, p, p)  its derivatives in Λ's k parameters, with σ² at its best for each Λ
    covariance   (k, k)     of those parameters
    residual_df             the df of σ² for a given Λ
    """

    slopes: Floats
    covariance: Floats
    residual_df: float


class Moments(Protocol):
    """A corrected covariance of p coefficients, and the t and F that match its first moments."""

    @property
    def covariance(self) -> Floats:
        """The covariance, of shape (p, p)."""

    def df(self, weights: Floats) -> Floats:
        """Return the df of each row of weights, which have the shape (n, p). NaN: no test."""

    def f_references(self, hypotheses: Sequence[Floats]) -> list[tuple[float, float]]:
        """Return the factor on each Wald F and its denominator df, or two NaN without a test.

        A hypothesis has q independent rows of weights, in the shape (q, p).
        """


class PartEstimates(NamedTuple):
    """The coefficients of a predictor beside the mean, such as a `dispersion` formula's.

    kept       its columns that are not aliased
    unbounded  positions of coefficients that have no finite estimate
    """

    kept: Sequence[int]
    coefficients: Floats
    covariance: Floats
    unbounded: Sequence[int]

    @property
    def errors(self) -> Floats:
        """The coefficients' standard errors."""
        return np.sqrt(self.covariance.diagonal())

    def linear_predictor(self, columns: Sequence[Floats | None], n_rows: int) -> Floats:
        """Return Xβ, of shape (n_rows,), for all the part's columns. None is the intercept."""
        eta = np.zeros(n_rows)
        for position, coefficient in zip(self.kept, self.coefficients, strict=True):
            column = columns[position]
            eta += coefficient if column is None else coefficient * column
        return eta


def inverse_dispersions(part: PartEstimates, columns: Sequence[Floats | None], n: int) -> Floats:
    """Return 1 / dispersion in each of n rows, for the columns of a dispersion formula."""
    return np.exp(-part.linear_predictor(columns, n).clip(-MAX_LOG_DISPERSION, MAX_LOG_DISPERSION))


class StatedDf(NamedTuple):
    """Each coefficient's df, and whether today's rules would give it others."""

    values: Floats
    differs: Bools


class GroupEffects(NamedTuple):
    """One grouping's joint conditional modes, (q, n_codes), and covariances, (q, q, n_codes).

    The covariances take the parameters as known.
    """

    modes: Floats
    covariances: Floats


class Modes:
    """The groups' effects. Most fits are never asked for them, so they are found on first use."""

    def __init__(self, effects: Sequence[GroupEffects] | None = None) -> None:
        self._effects = effects

    def get(self, find: Callable[[], Sequence[GroupEffects]]) -> list[GroupEffects]:
        """Return the effects of each grouping, read-only. `find` is called if there are none yet.

        Two threads may both call it. They find the same values, so no lock is needed.
        """
        if self._effects is None:
            self._effects = find()
        return [GroupEffects(*map(read_only, effects)) for effects in self._effects]


@dataclass(frozen=True)
class Estimates(Immutable):
    """A fitted model. It holds no likelihood: `objective_of` builds one for whoever needs it.

    In the user's own units:

    kept            the fixed columns that are not aliased
    coefficients    of the kept columns; of each category in turn in a multinomial model. In an
                    ordinal model the thresholds stand first, in place of the intercept
    covariance      of the coefficients, as their tests use it
    unbounded       positions of coefficients that separation leaves without a finite estimate
    parts           by name, the other predictors' coefficients. A dispersion without a formula is
                    not among them, and stands in `dispersion`; that is None where it is infinite
    mean_inverse_dispersion
                    1 / dispersion, which is finite; under a formula, its mean over the rows
    random          by grouping, in the design's order
    fixed_variance  of Xβ over the rows, with divisor n; None where the estimator has no scale on
                    which to compare variances
    is_restricted   a model that is not gaussian was fitted by restricted likelihood
    modes           read with `group_effects`
    model_based     with sampling weights, the coefficients' covariance before the sandwich
    error_kind      what `covariance` is. Unless that is `model`, `moments` gives its own df
    named_df        the df that tests use, where those are not the ones that belong to the errors
    uncorrected     the estimates with the likelihood's own covariance, if `covariance` is another
    stated_df       the df of a stored summary, where other rules than today's gave them
    without         the log-likelihood without each residual structure, by its key

    On the scale of the search; under quasi-likelihood, that of the last working model:

    parameters      all of them in named blocks, with their transforms and joint covariance
    z_products      Z′Z / n of each grouping's scaled columns, in the order of elimination
    optimum         where the search ended. A search that goes on from there takes `restart()`
    """

    method: MethodName
    kept: Sequence[int]
    coefficients: Floats
    covariance: Floats
    random: Sequence[GroupVariance]
    fixed_variance: float | None
    log_likelihood: float | None
    n_parameters: int
    converged: bool
    parameters: ParameterVector
    z_products: Sequence[Floats]
    optimum: Optimum
    modes: Modes = field(default_factory=Modes)
    parts: Mapping[str, PartEstimates] = field(default_factory=dict)
    quadrature_points: int | None = None
    is_restricted: bool = False
    residual_variance: float | None = None
    dispersion: float | None = None
    mean_inverse_dispersion: float | None = None
    sensitivity: CovarianceSensitivity | None = None
    unbounded: Sequence[int] = ()
    notes: Sequence[Note] = ()
    error_kind: ErrorKind = "model"
    moments: Moments | None = None
    named_df: DfKind | None = None
    stated_df: StatedDf | None = None
    uncorrected: "Estimates | None" = None
    model_based: Floats | None = None
    without: Mapping[str, float | None] = field(default_factory=dict)

    def __post_init__(self) -> None:
        fields = vars(self)
        fields["coefficients"] = read_only(self.coefficients)
        fields["covariance"] = read_only(self.covariance)
        fields["optimum"] = _with_arrays(self.optimum, read_only)
        fields["z_products"] = tuple(map(read_only, self.z_products))
        for group in self.random:
            group.covariance.setflags(write=False)
        for part in self.parts.values():
            part.coefficients.setflags(write=False)
            part.covariance.setflags(write=False)
        if self.sensitivity:
            slopes, covariance, residual_df = self.sensitivity
            fields["sensitivity"] = CovarianceSensitivity(
                read_only(slopes), read_only(covariance), residual_df
            )
        if self.model_based is not None:
            fields["model_based"] = read_only(self.model_based)

    def restart(self) -> Optimum:
        """Return a copy of `optimum` that a search, or any kernel, can be given."""
        return _with_arrays(self.optimum, np.copy)

    @property
    def random_part(self) -> RandomPart:
        """The random effects' scaled columns, and the pattern of each Λ."""
        return self.parameters.factors.random_part

    @property
    def usual(self) -> "Estimates":
        """These estimates with the covariance that the likelihood gives."""
        return self.uncorrected or self

    @property
    def finite_covariance(self) -> Floats:
        """The coefficients' covariance, with zeros for those that have no finite estimate."""
        covariance = self.covariance.copy()
        unbounded = list(self.unbounded)
        covariance[unbounded] = 0.0
        covariance[:, unbounded] = 0.0
        return covariance

    @property
    def errors(self) -> Floats:
        """The coefficients' standard errors."""
        return np.sqrt(self.covariance.diagonal())


def _with_arrays(optimum: Optimum, change: Callable[[Floats], Floats]) -> Optimum:
    x, value, gradient, derived = optimum.point
    point = Point(change(x), value, change(gradient), change(derived))
    return Optimum(
        point, change(optimum.covariance), change(optimum.derived_jacobian), optimum.converged
    )
