"""Descriptive statistics as tables."""

from collections.abc import Sequence

from tierfit.report.numbers import decimals, significant
from tierfit.report.tables import Table
from tierfit.schemas.descriptives import DescriptivesResult, Matrix


def descriptives_tables(result: DescriptivesResult) -> list[Table]:
    """Return the tables of means and SDs, group sizes, correlations and dropped rows."""
    names = [variable.name for variable in result.variables]
    sizes = [
        [
            grouping.group,
            f"{grouping.n_groups:,}",
            f"{grouping.smallest:,}",
            f"{grouping.median_size:,g}",
            f"{grouping.largest:,}",
        ]
        for grouping in result.groupings
    ]
    tables = [
        _summaries(result),
        Table("Group sizes", ["Group", "Groups", "Smallest", "Median", "Largest"], sizes),
        _triangles("Correlations", names, result.correlations, None),
    ]
    for grouping in result.groupings:
        title = f"Correlations within (below) and between (above) the groups of {grouping.group}"
        below = grouping.correlations_within
        tables.append(_triangles(title, names, below, grouping.correlations_between))
    tables.append(_kept_and_dropped(result))
    return [table for table in tables if table.rows]


def _summaries(result: DescriptivesResult) -> Table:
    header = ["Variable", "Mean", "SD", "Minimum", "Maximum"]
    for grouping in result.groupings:
        header += [f"SD between {grouping.group}", f"SD within {grouping.group}"]
    rows = []
    for k, variable in enumerate(result.variables):
        figures: list[float | None] = [variable.mean, variable.sd]
        figures += [variable.minimum, variable.maximum]
        for grouping in result.groupings:
            figures += [grouping.sd_between[k], grouping.sd_within[k]]
        rows.append([variable.name, *map(significant, figures)])
    return Table(f"Variables in the {result.n_obs:,} rows used", header, rows)


def _triangles(title: str, names: Sequence[str], below: Matrix, above: Matrix | None) -> Table:
    def cell(i: int, j: int) -> str:
        matrix = below if j < i else above
        return decimals(matrix[i][j], 2) if matrix and i != j else ""

    numbers = range(len(names) if len(names) > 1 else 0)
    rows = [[f"{i + 1}. {names[i]}", *(cell(i, j) for j in numbers)] for i in numbers]
    return Table(title, ["Variable", *(str(j + 1) for j in numbers)], rows)


def _kept_and_dropped(result: DescriptivesResult) -> Table:
    header = ["Variable", "Missing", "Mean kept", "SD kept", "Dropped with a value"]
    header += ["Mean dropped", "SD dropped", "Difference in SDs"]
    rows = [
        [
            variable.name,
            f"{variable.n_missing:,}",
            *map(significant, (variable.mean, variable.sd)),
            f"{variable.n_dropped:,}",
            *map(significant, (variable.mean_dropped, variable.sd_dropped)),
            decimals(variable.difference, 2),
        ]
        for variable in (result.variables if result.n_left_out else ())
    ]
    return Table(f"The rows kept beside the {result.n_left_out:,} dropped", header, rows)
