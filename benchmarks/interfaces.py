"""Time every feature through every interface, and print a Markdown table.

usage: interfaces.py [--seed N] [--rscript PATH] [--through INTERFACE]... [NAME...]

A NAME keeps the features whose names hold it. Exits with 1 if a cell is marked.
"""

import argparse
import sys
import tempfile
from collections.abc import Callable
from contextlib import ExitStack
from functools import cache, partial
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
import programs
import servers
from every_interface import library
from every_interface.browser import Browser
from every_interface.command_line import CommandLine
from every_interface.features import FEATURES, Case, Feature, simulate
from every_interface.peers import time_peers
from every_interface.rest import Rest
from every_interface.timing import grows_too_fast, settle, typical

Columns = dict[str, Callable[[Case], float | None]]

INTERFACES = ("command", "rest", "celery", "browser", "peers")
GROWTH = " ◆"


def start(stack: ExitStack, through: list[str], tiny_file: Path) -> tuple[Columns, list[str]]:
    """The table's columns, and what to say of them."""
    columns: Columns = {"Numerics": library.numerics, "Python": library.python}
    remarks = []
    if "command" in through:
        commands = CommandLine(stack, tiny_file)
        columns |= {"Script": commands.script, "Command": commands.command}
        remarks.append(f"Script and Command leave out a start-up of {commands.start_up:.2f} s.")
    if {"rest", "browser"} & set(through):
        local = Rest(stack.enter_context(servers.local_service(tiny_file.parent / "store")))
    if "rest" in through:
        columns["REST"] = local.run
    if "celery" in through and programs.find("postgres") and programs.find("redis-server"):
        database = stack.enter_context(servers.postgres())()
        columns["Celery"] = Rest(stack.enter_context(servers.celery_service(database))).run
    elif "celery" in through:
        remarks.append("Celery is left out: it needs postgres and redis-server.")
    if "browser" in through:
        browser = Browser(stack, local)
        columns["Browser"] = browser.run
        remarks.append(f"Browser leaves out {1000 * browser.idle:.0f} ms, an idle page's load.")
    settle()
    return columns, remarks


def measure(columns: Columns, case: Case, tenth: Case | None) -> list[str]:
    """Return a row's cells. One that would be marked is timed again, since noise only ever adds."""
    cells = []
    for name, run in columns.items():
        seconds, mark = typical(partial(run, case)), ""
        if name == "Python" and tenth:
            on_a_tenth = typical(partial(run, tenth))
            if grows_too_fast(seconds, on_a_tenth):
                seconds = min(seconds, typical(partial(run, case)))
                mark = GROWTH if grows_too_fast(seconds, on_a_tenth) else ""
        cells.append("" if seconds is None else f"{1000 * max(seconds, 0):,.0f}{mark}")
    return cells


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--rscript", help="R's Rscript, with lme4, glmmTMB and jsonlite")
    parser.add_argument("--through", action="append", choices=INTERFACES, help="only these")
    options = parser.parse_args()
    through = options.through or INTERFACES
    for name in options.names:
        if not any(name in feature.name for feature in FEATURES):
            parser.error(f"{name} is in none of: {', '.join(each.name for each in FEATURES)}")
    features = [each for each in FEATURES if any(n in each.name for n in options.names or [""])]

    marks = 0
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))

        @cache
        def file_of(shape: str, rows: int) -> Path:
            file = folder / f"{shape}-{rows}.csv"
            simulate(shape, rows, options.seed).to_csv(file, index=False)
            return file

        def case_of(feature: Feature, rows: int) -> Case:
            return Case(feature, file_of(feature.shape, rows), options.seed)

        columns, remarks = start(stack, through, file_of("usual", 250))
        print(f"| Feature | Rows | {' | '.join(columns)} | Peers |")
        print(f"|---|{'--:|' * (len(columns) + 1)}---|")
        for feature in features:
            small = feature.sizes[0]
            if feature.shape == "usual":  # imports and compiled code are start-up
                for name in columns.keys() - {"Script", "Command"}:
                    columns[name](case_of(feature, small))
            for rows in feature.sizes:
                case = case_of(feature, rows)
                cells = measure(
                    columns, case, case_of(feature, rows // 10) if rows > small else None
                )
                marks += sum(cell.endswith(GROWTH) for cell in cells)
                peers = time_peers(case, options.rscript) if "peers" in through else ""
                print(f"| {feature.name} | {rows:,} | {' | '.join(cells)} | {peers} |", flush=True)
    print("\nTimes are in milliseconds.", *remarks, f"Cells marked: {marks}.")
    return int(marks > 0)


if __name__ == "__main__":
    sys.exit(main())
