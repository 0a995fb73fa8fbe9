"""The grid of measures by waves on the page that reshapes from wide to long."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

from tierfit.errors import InputError
from tierfit.model.columns.labels import some_of
from tierfit.schemas.preparation import WideToLong
from tierfit.tables.waves.placing import contradictions
from tierfit.tables.waves.suggestion import suggest_grid
from tierfit.wording import quoted
from tierfit_backend.datasets.submission import Fields, Question, Submission

_MOST_OTHERS = 40
_MOST_FAULTS = 5


class Grid(NamedTuple):
    """The waves, and each measure's name with its column in each wave, or "" for a gap."""

    waves: list[str]
    measures: list[tuple[str, list[str]]]


def grid_for_page(fields: Fields, names: Sequence[str]) -> dict[str, Any]:
    """Return what the page shows: the grid that was sent, or else one that the names suggest."""
    suggestion = suggest_grid(names)
    rows = [
        (name, [cells.get(wave, "") for wave in suggestion.waves])
        for name, cells in suggestion.measures.items()
    ]
    grid = Grid(suggestion.waves, rows) if rows else Grid(["1", "2"], [("", ["", ""])])
    # Pairs, since JavaScript would sort a mapping's keys if they are numbers.
    sets = [(name, [*cells.items()]) for name, cells in suggestion.others.items()][:_MOST_OTHERS]
    return {
        "grid": _sent_grid(fields) if "wave" in fields else grid,
        "is_suggested": bool(rows),
        "other_sets": sets,
    }


def read_wide_to_long(sent: Submission) -> dict[str, Any]:
    """Return the step for a grid. Where the columns' names contradict the grid, ask first."""
    grid = _sent_grid(sent.fields)
    measures = _measures(grid, sent)
    if len(grid.waves) < 2 or "" in grid.waves or len(set(grid.waves)) < len(grid.waves):
        raise InputError("The grid needs at least two waves, each with a name of its own.")
    for place, wave in enumerate(grid.waves):
        if not any(cells[place] for cells in measures.values()):
            raise InputError(f"Choose a column for the wave {quoted(wave)}, or remove the wave.")
    step = WideToLong(
        measures=measures,
        occasions=grid.waves,
        occasion=sent.text("occasion") or "occasion",
        id=sent.text("id"),
    )
    if faults := contradictions(measures, grid.waves):
        sent.ask(
            Question(
                f"The names of the columns contradict the grid. {' '.join(faults[:_MOST_FAULTS])} "
                "Correct the grid, or confirm it.",
                {"position": "The grid is right as it stands"},
            )
        )
        step = step.model_copy(update={"align": "position"})
    return step.model_dump()


def _sent_grid(fields: Fields) -> Grid:
    """The cells come row by row."""
    waves = [str(wave).strip() for wave in fields.getlist("wave")]
    names = [str(name).strip() for name in fields.getlist("measure")]
    cells, width = fields.getlist("cell"), len(waves)
    if len(cells) != width * len(names):
        return Grid(waves, [])
    return Grid(waves, [(name, cells[k * width : (k + 1) * width]) for k, name in enumerate(names)])


def _measures(grid: Grid, sent: Submission) -> dict[str, list[str | None]]:
    measures: dict[str, list[str | None]] = {}
    for name, cells in grid.measures:
        columns = [cell for cell in cells if cell]
        if not name and not columns:
            continue
        if not columns:
            raise InputError(f"Choose the columns of the measure {quoted(name)}, or remove it.")
        if unknown := [column for column in columns if column not in sent.columns]:
            raise InputError(f"There is no column {quoted(unknown[0])}.")
        if not name or name in measures:
            raise InputError(f"Give the measure in {quoted(columns[0])} a name of its own.")
        measures[name] = [cell or None for cell in cells]
    if not measures:
        raise InputError("Choose the columns that hold a measure's waves.")
    _ask_about_repeats(measures, sent)
    return measures


def _ask_about_repeats(measures: dict[str, list[str | None]], sent: Submission) -> None:
    """A column in two cells is a lag or a partner's score, or else a slip."""
    uses = Counter(column for cells in measures.values() for column in cells if column)
    if repeated := [column for column, count in uses.items() if count > 1]:
        text = (
            f"The grid holds {some_of(repeated)} more than once. Correct the grid, or confirm it."
        )
        sent.ask(Question(text, {"meant": "That is meant"}))
