"""Every analysis, in the order in which they are listed."""

from tierfit.analyses.analysis import Analysis, NotPooled, Pool
from tierfit.families import family_names
from tierfit.model.spec import PART_FORMULAS, Extension
from tierfit.model.structure_registry import STRUCTURES
from tierfit.schemas import (
    coefficient_tests,
    comparisons,
    descriptives,
    diagnostics,
    effect_sizes,
    groups,
    likelihood_inference,
    plot_data,
    predictions,
    variance_components,
)

_LINEAR = family_names(lambda family: family.is_linear)
_STRUCTURES: tuple[Extension, ...] = tuple(STRUCTURES)
_EVERY: tuple[Extension, ...] = ("sampling_weights", *_STRUCTURES, *PART_FORMULAS)

_OWN_SDS = NotPooled(
    "Each imputation has its own SDs. Use marginal_effects, which are in the outcome's units."
)
_OWN_LIKELIHOODS = NotPooled(
    "Each imputation has its own likelihood. Use the Wald intervals of variance_components."
)
_OWN_EFFECTS = NotPooled("Each imputation has its own group effects. Fit one at a time.")
_OWN_PREDICTIONS = NotPooled(
    "Each imputation has its own predictions. Use marginal_means, with values in `at`."
)
_DIAGNOSTIC = NotPooled("It checks a model against one complete table. Fit one at a time.")


def _advice(weights: str, structures: str = "") -> dict[Extension, str]:
    return {"sampling_weights": weights, **dict.fromkeys(_STRUCTURES, structures)}


_KENWARD_ROGER = Analysis(
    "kenward_roger",
    "Kenward–Roger errors",
    "Small-sample errors and df for the coefficients of a linear model.",
    coefficient_tests.KenwardRogerRequest,
    coefficient_tests.KenwardRogerResult,
    "fixed.kenward_roger",
    "tests_and_intervals:kenward_roger_tables",
    pooling=Pool.RESULTS,
    families=_LINEAR,
    other_families="The fit's between-within df, or cluster-robust errors, allow for few groups.",
    instead=_advice(
        "It needs REML. Use the fit's own errors, which are robust, or the bootstrap.",
        "Use the fit's own errors with their Satterthwaite df, or the bootstrap.",
    ),
)
_CLUSTER_ROBUST = Analysis(
    "cluster_robust",
    "Cluster-robust errors",
    "CR2 errors and df, which hold when the variances are modelled wrongly.",
    coefficient_tests.ClusterRobustRequest,
    coefficient_tests.ClusterRobustResult,
    "fixed.cluster_robust",
    "tests_and_intervals:cluster_robust_tables",
    pooling=Pool.RESULTS,
    extensions=("sampling_weights", *PART_FORMULAS),
    instead=dict.fromkeys(
        _STRUCTURES, "Use the bootstrap of the kind 'case', or CR2 errors of the model without it."
    ),
)
_ERRORS = {"kenward_roger": _KENWARD_ROGER, "cr2": _CLUSTER_ROBUST}

CATALOGUE = (
    _KENWARD_ROGER,
    _CLUSTER_ROBUST,
    Analysis(
        "type3_tests",
        "Type III tests",
        "One test for each term, however many coefficients it has.",
        coefficient_tests.Type3Request,
        coefficient_tests.Type3Result,
        "fixed.type3",
        "tests_and_intervals:type3_tests_tables",
        pooling=Pool.ESTIMATES,
        extensions=_EVERY,
        errors_from=_ERRORS,
    ),
    Analysis(
        "contrasts",
        "Contrasts",
        "Tests of weighted sums of coefficients, one by one and together.",
        coefficient_tests.ContrastsRequest,
        coefficient_tests.ContrastsResult,
        "fixed.contrasts",
        "tests_and_intervals:contrasts_tables",
        pooling=Pool.ESTIMATES,
        extensions=_EVERY,
        errors_from=_ERRORS,
    ),
    Analysis(
        "standardised_coefficients",
        "Standardised coefficients",
        "Coefficients for a change of one SD in each numeric predictor.",
        effect_sizes.StandardisedRequest,
        effect_sizes.StandardisedResult,
        "fixed.standardised",
        "tests_and_intervals:standardised_coefficients_tables",
        pooling=_OWN_SDS,
        extensions=_EVERY,
    ),
    Analysis(
        "hedges_g",
        "Hedges' g",
        "Differences between a trial's arms in units of the total SD.",
        effect_sizes.HedgesRequest,
        effect_sizes.HedgesResult,
        "fixed.hedges",
        "tests_and_intervals:hedges_g_tables",
        pooling=_OWN_SDS,
        families=_LINEAR,
        other_families="Report an odds or rate ratio, or a standardised coefficient.",
        instead=_advice(
            "Use standardised_coefficients, which gives a difference in weighted SDs.",
            "Use standardised_coefficients, which gives a difference in SDs of the outcome.",
        ),
    ),
    Analysis(
        "variance_components",
        "Variance components",
        "Errors and intervals of the variances and correlations.",
        variance_components.VarianceComponentsRequest,
        variance_components.VarianceComponentsResult,
        "variances.components",
        "tests_and_intervals:variance_components_tables",
        pooling=Pool.RESULTS,
        extensions=_EVERY,
    ),
    Analysis(
        "random_term_tests",
        "Tests of random terms",
        "Whether each intercept or slope varies between groups.",
        likelihood_inference.RandomTestsRequest,
        likelihood_inference.RandomTestsResult,
        "variances.random_tests",
        "tests_and_intervals:random_term_tests_tables",
        pooling=_OWN_LIKELIHOODS,
        needs_groups=True,
        extensions=(*_STRUCTURES, *PART_FORMULAS),
        instead=_advice(
            "A pseudo-likelihood gives no likelihood-ratio test. "
            "Use the Wald intervals of variance_components, or the bootstrap.",
        ),
    ),
    Analysis(
        "profile_intervals",
        "Profile intervals",
        "Likelihood-based intervals for coefficients, SDs and correlations.",
        likelihood_inference.ProfileRequest,
        likelihood_inference.ProfileResult,
        "profile.intervals",
        "tests_and_intervals:profile_intervals_tables",
        pooling=_OWN_LIKELIHOODS,
        extensions=PART_FORMULAS,
        instead=_advice(
            "A pseudo-likelihood has no valid profile. Use variance_components, or the bootstrap.",
            "Use variance_components, or the bootstrap.",
        ),
    ),
    Analysis(
        "groups",
        "Groups",
        "Each group's effects, coefficients and reliabilities.",
        groups.GroupsRequest,
        groups.GroupsResult,
        "groups.effects",
        "groups:groups_tables",
        pooling=_OWN_EFFECTS,
        needs_groups=True,
        extensions=_EVERY,
    ),
    Analysis(
        "descriptives",
        "Descriptives",
        "Means, SDs and correlations within and between groups.",
        descriptives.DescriptivesRequest,
        descriptives.DescriptivesResult,
        "descriptives.moments",
        "descriptives:descriptives_tables",
        pooling=NotPooled("Each imputation has its own values. Describe one at a time."),
        extensions=_EVERY,
    ),
    Analysis(
        "build_up",
        "Build-up",
        "The steps from a single-level model to this one, side by side.",
        comparisons.BuildUpRequest,
        comparisons.ComparisonResult,
        "comparisons.build_up",
        "comparisons:comparison_tables",
        pooling=NotPooled(
            "Each imputation has its own likelihood. Test the further terms with type III tests."
        ),
        extensions=_EVERY,
    ),
    Analysis(
        "predictions",
        "Predictions",
        "Expected outcomes with intervals, for fitted or new rows.",
        predictions.PredictionsRequest,
        predictions.PredictionsResult,
        "predictions.rows",
        "predictions:predictions_tables",
        pooling=_OWN_PREDICTIONS,
        extensions=_EVERY,
    ),
    Analysis(
        "marginal_means",
        "Marginal means",
        "The adjusted mean of each category, and their differences.",
        predictions.MarginalMeansRequest,
        predictions.MarginalMeansResult,
        "predictions.means",
        "predictions:marginal_means_tables",
        pooling=Pool.RESULTS,
        extensions=_EVERY,
        errors_from=_ERRORS,
    ),
    Analysis(
        "simple_slopes",
        "Simple slopes",
        "A predictor's slope at values of its moderator, with Johnson–Neyman regions.",
        predictions.SimpleSlopesRequest,
        predictions.SimpleSlopesResult,
        "predictions.slopes",
        "predictions:simple_slopes_tables",
        pooling=Pool.RESULTS,
        extensions=_EVERY,
    ),
    Analysis(
        "marginal_effects",
        "Marginal effects",
        "How much each predictor changes the expected outcome.",
        predictions.MarginalEffectsRequest,
        predictions.MarginalEffectsResult,
        "predictions.marginal_effects",
        "predictions:marginal_effects_tables",
        pooling=Pool.RESULTS,
        extensions=_EVERY,
    ),
    Analysis(
        "residuals",
        "Residuals",
        "Residuals of the rows and of the groups at each level.",
        diagnostics.ResidualsRequest,
        diagnostics.ResidualsResult,
        "diagnostics.residuals",
        "diagnostics:residuals_tables",
        pooling=_DIAGNOSTIC,
        extensions=_EVERY,
    ),
    Analysis(
        "influence",
        "Influence",
        "How far the coefficients move without each group.",
        diagnostics.InfluenceRequest,
        diagnostics.InfluenceResult,
        "diagnostics.influence",
        "diagnostics:influence_tables",
        pooling=_DIAGNOSTIC,
        needs_groups=True,
        extensions=_EVERY,
    ),
    Analysis(
        "collinearity",
        "Collinearity",
        "How much each term's error is inflated by the other terms.",
        diagnostics.CollinearityRequest,
        diagnostics.CollinearityResult,
        "diagnostics.collinearity",
        "diagnostics:collinearity_tables",
        pooling=_DIAGNOSTIC,
        extensions=_EVERY,
    ),
    Analysis(
        "overdispersion",
        "Overdispersion",
        "Whether counts vary more than the model allows.",
        diagnostics.OverdispersionRequest,
        diagnostics.OverdispersionResult,
        "diagnostics.overdispersion",
        "diagnostics:overdispersion_tables",
        pooling=_DIAGNOSTIC,
        families=family_names(lambda family: family.is_count or family.takes_trials),
        extensions=PART_FORMULAS,
        instead=_advice(
            "The fit's errors allow for overdispersion already. To measure it in counts, "
            "fit the family negative_binomial.",
        ),
    ),
    Analysis(
        "proportional_odds",
        "Proportional odds",
        "Whether each predictor acts alike at every threshold.",
        diagnostics.ProportionalOddsRequest,
        diagnostics.ProportionalOddsResult,
        "diagnostics.proportional_odds",
        "diagnostics:proportional_odds_tables",
        pooling=_DIAGNOSTIC,
        families=family_names(lambda family: family.has_thresholds),
        instead=_advice(
            "Fit a weighted binomial model at each threshold, and compare their coefficients.",
        ),
    ),
    Analysis(
        "prediction_curves",
        "Prediction curves",
        "The expected outcome along each predictor and each interaction, for plots.",
        plot_data.CurvesRequest,
        plot_data.CurvesResult,
        "predictions.curves",
        "plot_data:prediction_curves_tables",
        pooling=_OWN_PREDICTIONS,
        extensions=_EVERY,
    ),
    Analysis(
        "group_lines",
        "Group lines",
        "Each group's fitted line along a predictor, for plots.",
        plot_data.GroupLinesRequest,
        plot_data.GroupLinesResult,
        "groups.lines",
        "plot_data:group_lines_tables",
        pooling=_OWN_EFFECTS,
        needs_groups=True,
        extensions=_EVERY,
    ),
    Analysis(
        "residual_patterns",
        "Residual patterns",
        "Residuals at each level, thinned for scatter and normal probability plots.",
        plot_data.ResidualPatternsRequest,
        plot_data.ResidualPatternsResult,
        "diagnostics.patterns",
        "plot_data:residual_patterns_tables",
        pooling=_DIAGNOSTIC,
        extensions=_EVERY,
    ),
)
