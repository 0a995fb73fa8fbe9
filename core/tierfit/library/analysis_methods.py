"""Each analysis as a method of a fit.

`make types` writes this file from the schemas. Do not edit it.
"""

from typing import TYPE_CHECKING

from tierfit.library.signatures import AnalysisMethod

if TYPE_CHECKING:
    from collections.abc import Collection, Mapping
    from datetime import date, timedelta
    from typing import Any, Literal

    from pydantic import BaseModel

    from tierfit.schemas.coefficient_tests import (
        ClusterRobustResult,
        ContrastsResult,
        KenwardRogerResult,
        Type3Result,
    )
    from tierfit.schemas.comparisons import ComparisonResult
    from tierfit.schemas.descriptives import DescriptivesResult
    from tierfit.schemas.diagnostics import (
        CollinearityResult,
        InfluenceResult,
        OverdispersionResult,
        ProportionalOddsResult,
        ResidualsResult,
    )
    from tierfit.schemas.effect_sizes import HedgesResult, StandardisedResult
    from tierfit.schemas.groups import GroupsResult
    from tierfit.schemas.likelihood_inference import ProfileResult, RandomTestsResult
    from tierfit.schemas.plot_data import CurvesResult, GroupLinesResult, ResidualPatternsResult
    from tierfit.schemas.predictions import (
        MarginalEffectsResult,
        MarginalMeansResult,
        SimpleSlopesResult,
    )
    from tierfit.schemas.variance_components import VarianceComponentsResult


class AnalysisMethods:
    """Type checkers and editors read the first half, and Python runs the second."""

    if TYPE_CHECKING:

        def kenward_roger(self) -> KenwardRogerResult:
            """Small-sample errors and df for the coefficients of a linear model."""

        def cluster_robust(self, *, cluster: str | None = None) -> ClusterRobustResult:
            """CR2 errors and df, which hold when the variances are modelled wrongly.

            cluster: The column of independent clusters. Left out: the top-level groups.
            """

        def type3_tests(
            self,
            *,
            errors: Literal["auto", "model", "kenward_roger", "cr2"] = "auto",
            df: Literal["auto", "satterthwaite", "between_within", "none"] = "auto",
            cluster: str | None = None,
            moderators: Literal["mean", "zero"] = "mean",
        ) -> Type3Result:
            """One test for each term, however many coefficients it has.

            errors: `auto` is what the fit itself reports.

            df: `auto`: the fit's own or, with other errors, those that go with them.

            cluster: For `cr2`, the column of clusters. Left out: the top-level groups.

            moderators: Where a term's effect is taken, if it interacts with a numeric
            variable.
            """

        def contrasts(
            self,
            *,
            errors: Literal["auto", "model", "kenward_roger", "cr2"] = "auto",
            df: Literal["auto", "satterthwaite", "between_within", "none"] = "auto",
            cluster: str | None = None,
            contrasts: Collection[Mapping[str, Any] | BaseModel]
            | Mapping[str, Any]
            | BaseModel = ...,
            adjustment: Literal["holm", "benjamini_hochberg", "none"] = "holm",
        ) -> ContrastsResult:
            """Tests of weighted sums of coefficients, one by one and together.

            errors: `auto` is what the fit itself reports.

            df: `auto`: the fit's own or, with other errors, those that go with them.

            cluster: For `cr2`, the column of clusters. Left out: the top-level groups.

            contrasts: Left out: each coefficient other than intercepts and thresholds.

            adjustment: For the number of contrasts.
            """

        def standardised_coefficients(
            self, *, outcome: bool = True, moderators: Literal["mean", "zero"] = "mean"
        ) -> StandardisedResult:
            """Coefficients for a change of one SD in each numeric predictor.

            outcome: Whether to divide by the outcome's SD as well.

            moderators: Where a term's effect is taken, if it interacts with a numeric
            variable.
            """

        def hedges_g(
            self,
            *,
            terms: Collection[str] | str = ...,
            variance: Literal["unadjusted", "fitted"] = "unadjusted",
        ) -> HedgesResult:
            """Differences between a trial's arms in units of the total SD.

            terms: Coefficients of 0/1 columns or categories. Left out: all such main effects.

            variance: From a model with only the arms and random intercepts, or from this fit,
            whose covariates take variance away.
            """

        def variance_components(self, *, level: float = 0.95) -> VarianceComponentsResult:
            """Errors and intervals of the variances and correlations.

            level: The intervals' confidence level.
            """

        def random_term_tests(self, *, groups: Collection[str] | str = ...) -> RandomTestsResult:
            """Whether each intercept or slope varies between groups.

            groups: The grouping factors. Left out: all.
            """

        def profile_intervals(
            self, *, level: float = 0.95, parameters: Collection[str] | str = ...
        ) -> ProfileResult:
            """Likelihood-based intervals for coefficients, SDs and correlations.

            level: The confidence level.

            parameters: Names such as `ses`, `sd(ses | school)`, `cor((Intercept), ses |
            school)` and `sd(residual)`. Left out: all.
            """

        def groups(self, *, group: str | None = None) -> GroupsResult:
            """Each group's effects, coefficients and reliabilities.

            group: One grouping factor. Left out: all of them.
            """

        def descriptives(self, *, group: str | None = None) -> DescriptivesResult:
            """Means, SDs and correlations within and between groups.

            group: One grouping factor. Left out: all of them.
            """

        def build_up(self, *, predictors_by_level: bool = False) -> ComparisonResult:
            """The steps from a single-level model to this one, side by side.

            predictors_by_level: Add the rows' predictors in a step before those of the
            groups.
            """

        def marginal_means(
            self,
            *,
            confidence: float = 0.95,
            at: Mapping[
                str, Collection[str | float | date | timedelta] | str | float | date | timedelta
            ] = ...,
            errors: Literal["auto", "model", "kenward_roger", "cr2"] = "auto",
            df: Literal["auto", "satterthwaite", "between_within", "none"] = "auto",
            cluster: str | None = None,
            factors: Collection[str] | str = ...,
            by: Collection[str] | str = ...,
            scale: Literal["response", "link"] = "response",
            groups: Literal["typical", "population"] = "typical",
            contrasts: Literal["pairwise", "reference", "none"] = "pairwise",
            reference: str | None = None,
            interaction: bool = False,
            ratios: Literal["auto", "odds", "risk", "rate", "mean", "none"] = "auto",
            adjustment: Literal[
                "holm", "benjamini_hochberg", "none", "tukey", "dunnett", "multivariate_t"
            ] = "holm",
        ) -> MarginalMeansResult:
            """The adjusted mean of each category, and their differences.

            confidence: The intervals' level.

            at: Values to set predictors to. Each combination gets its own results.

            errors: `auto` is what the fit itself reports.

            df: `auto`: the fit's own or, with other errors, those that go with them.

            cluster: For `cr2`, the column of clusters. Left out: the top-level groups.

            factors: A mean for each combination of these. Left out: each factor in turn.

            by: Compare within each of their categories.

            scale: Of the means and contrasts. `response`: the outcome's own units, with a
            link or a transformation such as log(y) undone. `link`: the linear predictor.

            groups: `typical`: every random effect is zero. `population`: averaged over the
            groups.

            contrasts: `reference`: each mean against one, such as a control.

            reference: The label of that one mean, such as placebo. Left out: the first.

            interaction: Give differences of differences, between two or more factors.

            ratios: `auto`: those that go with a logit or a logarithm.

            adjustment: `tukey` is for all pairs, `dunnett` for a reference, and
            `multivariate_t` for any contrasts. These three also make the intervals
            simultaneous.
            """

        def simple_slopes(
            self,
            *,
            confidence: float = 0.95,
            at: Mapping[
                str, Collection[str | float | date | timedelta] | str | float | date | timedelta
            ] = ...,
            predictor: str | None = None,
            moderator: str | None = None,
        ) -> SimpleSlopesResult:
            """A predictor's slope at values of its moderator, with Johnson–Neyman regions.

            confidence: The intervals' level.

            at: Values to set predictors to. Each combination gets its own results.

            predictor: Left out: each one in an interaction.

            moderator: Left out: each one that the predictor interacts with. Unless `at` gives
            its values: its categories, or its mean and one SD either side.
            """

        def marginal_effects(
            self,
            *,
            confidence: float = 0.95,
            at: Mapping[
                str, Collection[str | float | date | timedelta] | str | float | date | timedelta
            ] = ...,
            predictors: Collection[str] | str = ...,
            others: Literal["observed", "means", "reference"] = "observed",
            scale: Literal["response", "link"] = "response",
            groups: Literal["typical", "population"] | None = None,
        ) -> MarginalEffectsResult:
            """How much each predictor changes the expected outcome.

            confidence: The intervals' level.

            at: Values to set predictors to. Each combination gets its own results.

            predictors: Left out: all of the fixed part's.

            others: `observed`: average the effect over the fitted rows. `means`: numbers at
            their means, categories weighted equally. `reference`: first categories, terms at
            zero.

            scale: `response`: the outcome's own units, with a link or a transformation such
            as log(y) undone. `link`: the linear predictor.

            groups: `typical`: every random effect is zero. `population`: averaged over the
            groups. Left out: `population` for `observed`, otherwise `typical`.
            """

        def residuals(self, *, seed: int = 1) -> ResidualsResult:
            """Residuals of the rows and of the groups at each level.

            seed: For the quantile residuals of counts and categories.
            """

        def influence(
            self, *, group: str | None = None, method: Literal["one_step", "refit"] = "one_step"
        ) -> InfluenceResult:
            """How far the coefficients move without each group.

            group: Left out: the factor with the fewest groups.

            method: `one_step` holds the variances; `refit` estimates all anew.
            """

        def collinearity(self) -> CollinearityResult:
            """How much each term's error is inflated by the other terms."""

        def overdispersion(self) -> OverdispersionResult:
            """Whether counts vary more than the model allows."""

        def proportional_odds(self) -> ProportionalOddsResult:
            """Whether each predictor acts alike at every threshold."""

        def prediction_curves(
            self,
            *,
            predictor: str | None = None,
            moderator: str | None = None,
            second_moderator: str | None = None,
            at: Mapping[
                str, Collection[str | float | date | timedelta] | str | float | date | timedelta
            ] = ...,
            groups: Literal["typical", "population"] = "typical",
            scale: Literal["response", "link"] = "response",
        ) -> CurvesResult:
            """The expected outcome along each predictor and each interaction, for plots.

            predictor: Along the axis. Left out: each one in turn.

            moderator: A curve for each of its values. Left out: as the interactions suggest.

            second_moderator: A panel for each of its values. Left out: as three-way
            interactions suggest.

            at: Values of moderators, in place of their categories or their mean and one SD
            either side. One value holds any predictor there.

            groups: `typical`: random effects at zero. `population`: averaged over.

            scale: `response`: the outcome's own units, with a link or a transformation such
            as log(y) undone. `link`: the linear predictor.
            """

        def group_lines(
            self,
            *,
            group: str | None = None,
            predictor: str | None = None,
            lines: int = 60,
            seed: int = 1,
            scale: Literal["response", "link"] = "response",
        ) -> GroupLinesResult:
            """Each group's fitted line along a predictor, for plots.

            group: Left out: each grouping factor.

            predictor: Left out: those with random slopes, or else one that varies within
            groups.

            lines: Of more groups, so many are drawn at random.

            seed: For that draw.

            scale: `response`: the outcome's own units, with a link or a transformation such
            as log(y) undone. `link`: the linear predictor.
            """

        def residual_patterns(self, *, seed: int = 1) -> ResidualPatternsResult:
            """Residuals at each level, thinned for scatter and normal probability plots.

            seed: For quantile residuals, and for thinning.
            """
    else:
        kenward_roger = AnalysisMethod()
        cluster_robust = AnalysisMethod()
        type3_tests = AnalysisMethod()
        contrasts = AnalysisMethod()
        standardised_coefficients = AnalysisMethod()
        hedges_g = AnalysisMethod()
        variance_components = AnalysisMethod()
        random_term_tests = AnalysisMethod()
        profile_intervals = AnalysisMethod()
        groups = AnalysisMethod()
        descriptives = AnalysisMethod()
        build_up = AnalysisMethod()
        marginal_means = AnalysisMethod()
        simple_slopes = AnalysisMethod()
        marginal_effects = AnalysisMethod()
        residuals = AnalysisMethod()
        influence = AnalysisMethod()
        collinearity = AnalysisMethod()
        overdispersion = AnalysisMethod()
        proportional_odds = AnalysisMethod()
        prediction_curves = AnalysisMethod()
        group_lines = AnalysisMethod()
        residual_patterns = AnalysisMethod()
