"""The groups' effects as tables."""

from tierfit.report.numbers import decimals, significant
from tierfit.report.tables import Table, without_empty_columns
from tierfit.schemas.groups import GroupingEffects, GroupsResult, TermByGroup

MOST_GROUPS_SHOWN = 500


def groups_tables(result: GroupsResult) -> list[Table]:
    """Return the table of mean reliabilities, if there are any, and one for each random term."""
    pairs = [(grouping, term) for grouping in result.groupings for term in grouping.terms]
    rows = [
        [grouping.group, term.term, decimals(term.mean_reliability, 3)]
        for grouping, term in pairs
        if term.mean_reliability is not None
    ]
    summary = Table("Mean reliabilities", ["Group", "Term", "Reliability"], rows, n_labels=2)
    tables = [_term_table(grouping, term) for grouping, term in pairs]
    return [summary, *tables] if rows else tables


def _term_table(grouping: GroupingEffects, term: TermByGroup) -> Table:
    count = len(grouping.labels)
    title = f"{term.term} by {grouping.group}"
    if count > MOST_GROUPS_SHOWN:
        title += f" (the first {MOST_GROUPS_SHOWN} of {count:,})"
    rows = [
        [
            label,
            f"{grouping.n_obs[k]:,}",
            significant(term.mode[k]),
            significant(term.sd[k]),
            significant(term.empirical_bayes[k]),
            significant(term.ols[k] if term.ols else None),
            decimals(term.reliability[k] if term.reliability else None, 3),
        ]
        for k, label in enumerate(grouping.labels[:MOST_GROUPS_SHOWN])
    ]
    header = ["Group", "Rows", "Mode", "SD", "Empirical Bayes", "OLS", "Reliability"]
    return without_empty_columns(Table(title, header, rows))
