"""The table of a model's coefficients with CR2 errors and Satterthwaite df."""

from dataclasses import replace

from tierfit.inference.chosen_errors import with_errors
from tierfit.inference.fitted import Fitted
from tierfit.inference.fixed.clusters import find_clusters
from tierfit.inference.full_likelihood import require_maximum
from tierfit.inference.linear_tests import coefficient_table
from tierfit.inference.summary.notes import robust_notes
from tierfit.schemas.coefficient_tests import ClusterRobustRequest, ClusterRobustResult


def cluster_robust(fitted: Fitted, request: ClusterRobustRequest) -> ClusterRobustResult:
    """Return each coefficient's test with a CR2 standard error and Satterthwaite df."""
    design = fitted.design
    clusters = find_clusters(fitted.table, design, request.cluster)
    require_maximum(fitted, "Cluster-robust errors")
    estimates = with_errors(design, fitted.estimates, "cr2", "satterthwaite", clusters)
    tests = coefficient_table(replace(fitted, estimates=estimates))
    return ClusterRobustResult(
        cluster=clusters.name,
        n_clusters=clusters.n_codes,
        correction="cr2" if design.family.is_linear and not design.weights else "cr2_scores",
        coefficients=tests,
        notes=list(robust_notes(tests)),
    )
