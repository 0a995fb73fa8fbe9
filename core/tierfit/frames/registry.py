"""The tables of each type of result. A type whose lists hold flat records needs no entry."""

from collections.abc import Sequence
from functools import cache

from tierfit.frames import analyses, fits, overview, plot_data, several_fits, simulations
from tierfit.frames.table import TidyTable, derived_tables
from tierfit.result import FitResult, Record
from tierfit.schemas.batches import BatchResult
from tierfit.schemas.bootstrap import BootstrapResult
from tierfit.schemas.comparisons import ComparisonResult
from tierfit.schemas.descriptives import DescriptivesResult
from tierfit.schemas.diagnostics import InfluenceResult, ResidualsResult
from tierfit.schemas.groups import GroupsResult
from tierfit.schemas.overview import TableOverview
from tierfit.schemas.plot_data import CurvesResult, GroupLinesResult, ResidualPatternsResult
from tierfit.schemas.power import PowerResult
from tierfit.schemas.predictions import (
    MarginalEffectsResult,
    PredictionsResult,
    SimpleSlopesResult,
)
from tierfit.schemas.studies import StudyResult
from tierfit.schemas.variance_components import VarianceComponentsResult

_DESCRIBED: dict[type[Record], Sequence[TidyTable]] = {
    FitResult: fits.FIT_TABLES,
    ComparisonResult: several_fits.COMPARISON_TABLES,
    BatchResult: several_fits.BATCH_TABLES,
    VarianceComponentsResult: analyses.VARIANCE_COMPONENT_TABLES,
    GroupsResult: analyses.GROUP_TABLES,
    DescriptivesResult: analyses.DESCRIPTIVE_TABLES,
    PredictionsResult: analyses.PREDICTION_TABLES,
    SimpleSlopesResult: analyses.SIMPLE_SLOPE_TABLES,
    MarginalEffectsResult: analyses.MARGINAL_EFFECT_TABLES,
    ResidualsResult: analyses.RESIDUAL_TABLES,
    InfluenceResult: analyses.INFLUENCE_TABLES,
    CurvesResult: plot_data.CURVE_TABLES,
    GroupLinesResult: plot_data.LINE_TABLES,
    ResidualPatternsResult: plot_data.PATTERN_TABLES,
    BootstrapResult: simulations.BOOTSTRAP_TABLES,
    StudyResult: simulations.STUDY_TABLES,
    PowerResult: simulations.POWER_TABLES,
    TableOverview: overview.OVERVIEW_TABLES,
}


@cache
def tables_of_type(result_type: type[Record]) -> tuple[TidyTable, ...]:
    """Return the described tables, then the derived ones that they do not replace."""
    described = _DESCRIBED.get(result_type, ())
    replaced = {name for table in described for name in (table.name, table.field)}
    derived = [table for table in derived_tables(result_type) if table.name not in replaced]
    return (*described, *derived)
