"""Descriptive statistics as tables."""

from collections.abc import Sequence

from tierfit.report.numbers import decimals, significant
from tierfit.report.tables import Table
from tierfit.schemas.descriptives import DescriptivesResult, Matrix


def descriptives_tables(result: DescriptivesResult) -> list[Table]:
    names = [variable.name for variable in result.variables]
    sizes = [
        [g.group, f"{g.n_groups:,}", f"{g.smallest:,}", f"{g.median_size:,g}", f"{g.largest:,}"]
        for g in result.groupings
    ]
    tables = [
        _summaries(result),
        Table("Group sizes", ["Group", "Groups", "Smallest", "Median", "Largest"], sizes),
        _triangles("Correlations", names, result.correlations, None),
        *(
            _triangles(
                f"Correlations within (below) and between (above) the groups of {g.group}",
                names,
                g.correlations_within,
                g.correlations_between,
            )
            for g in result.groupings
        ),
        _kept_and_dropped(result),
    ]
    return [table for table in tables if table.rows]


def _summaries(result: DescriptivesResult) -> Table:
    header = ["Variable", "Mean", "SD", "Minimum", "Maximum"]
    header += [f"SD {side} {g.group}" for g in result.groupings for side in ("between", "within")]
    rows = []
    for k, each in enumerate(result.variables):
        split = [sd for g in result.groupings for sd in (g.sd_between[k], g.sd_within[k])]
        figures = (each.mean, each.sd, each.minimum, each.maximum, *split)
        rows.append([each.name, *map(significant, figures)])
    return Table(f"Variables in the {result.n_obs:,} rows used", header, rows)


def _triangles(title: str, names: Sequence[str], below: Matrix, above: Matrix | None) -> Table:
    def cell(i: int, j: int) -> str:
        matrix = below if j < i else above if j > i else None
        return decimals(matrix[i][j], 2) if matrix else ""

    numbers = range(len(names) if len(names) > 1 else 0)
    rows = [[f"{i + 1}. {names[i]}", *(cell(i, j) for j in numbers)] for i in numbers]
    return Table(title, ["Variable", *(str(j + 1) for j in numbers)], rows)


def _kept_and_dropped(result: DescriptivesResult) -> Table:
    header = ["Variable", "Missing", "Mean kept", "SD kept", "Dropped with a value"]
    header += ["Mean dropped", "SD dropped", "Difference in SDs"]
    rows = [
        [
            each.name,
            f"{each.n_missing:,}",
            *map(significant, (each.mean, each.sd)),
            f"{each.n_dropped:,}",
            *map(significant, (each.mean_dropped, each.sd_dropped)),
            decimals(each.difference, 2),
        ]
        for each in (result.variables if result.n_left_out else ())
    ]
    return Table(f"The rows kept beside the {result.n_left_out:,} dropped", header, rows)
