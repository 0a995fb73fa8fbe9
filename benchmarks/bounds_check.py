"""Fit and analyse a seeded sample of models with every array index in the kernels checked.

usage: bounds_check.py [--seed N] [--awkward N]

Kernels do not check their indices, so a wrong one may go unnoticed. The first run compiles the
core again with `NUMBA_BOUNDSCHECK=1`. Exits with 1 if an index is out of bounds or a fit crashes.
"""

import os

# Read when Numba loads.
os.environ["NUMBA_BOUNDSCHECK"] = "1"

import argparse
import sys
import traceback
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
import awkward_fits
import tierfit
from core.generated_models import Case, generate, plain_cases
from tierfit.analyses import ANALYSES
from tierfit.compiled import Addressed, call_at, kernel
from workloads import WORKLOADS, simulate

Model = tuple[str, pd.DataFrame, dict[str, Any]]
PASSED, REFUSED, FAILED = "passed", "refused with a reason", "FAILED"
# Each is tried with every family and structure of groups. What is not offered is refused.
EXTRAS = ("agq", "pql", "mql", "em", "offset", "weights", "variance", "ar1", "pooled")
ANALYSES_PER_FIT = 2


@kernel
def _read_past_the_end(values: np.ndarray) -> float:
    return values[values.size]


@Addressed
def _copy_from_past_the_end(values: np.ndarray) -> None:
    values[0] = values[values.size]


@kernel
def _call(address: int, values: np.ndarray) -> None:
    call_at(address, (values,))


def attempt(work: Callable[[], object]) -> tuple[str, Any]:
    """Return the verdict, with what `work` returned or the text of its error."""
    try:
        return PASSED, work()
    except tierfit.InputError as error:
        return REFUSED, str(error)
    except Exception:
        return FAILED, traceback.format_exc()


def notices_a_wrong_index() -> bool:
    """Whether a planted error fails, both in a kernel and in a function called by its address."""
    values = np.zeros(2)[:1]
    planted = (
        partial(_read_past_the_end, values),
        partial(_call, _copy_from_past_the_end.address(values), values),
    )
    outcomes = map(attempt, planted)
    return all(verdict == FAILED and "IndexError" in text for verdict, text in outcomes)


def sample(seed: int, n_awkward: int) -> Iterator[Model]:
    """Yield generated, awkward and larger models, each as its name, table and specification."""
    first_links: dict[str, str] = {}
    for case in plain_cases():
        cases = [case]
        if first_links.setdefault(case.family, case.link) == case.link:
            cases += [Case(case.family, case.link, case.groups, (extra,)) for extra in EXTRAS]
        for variant in cases:
            table, spec = generate(variant, seed)
            if "quadrature_points" in spec:
                spec["quadrature_points"] = 3  # More points take the same paths, for longer.
            yield str(variant), table, spec
    for number in range(seed * n_awkward, (seed + 1) * n_awkward):
        yield f"awkward data set {number}", *awkward_fits.simulate(number)
    # Only these have enough rows to be split into blocks.
    for name, table in simulate(seed, scale=0.3):
        yield name, table, WORKLOADS[name].spec


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--awkward", type=int, default=300, help="how many awkward data sets")
    options = parser.parse_args()
    if not notices_a_wrong_index():
        sys.exit("A planted wrong index went unnoticed, so the kernels are not being checked.")

    counts: Counter[tuple[str, str]] = Counter()

    def record(kind: str, name: str, work: Callable[[], object]) -> Any:
        verdict, outcome = attempt(work)
        counts[kind, verdict] += 1
        if verdict == FAILED:
            print(f"{name}: {outcome}", flush=True)
        return outcome if verdict == PASSED else None

    rng = np.random.default_rng(options.seed)
    for name, table, spec in sample(options.seed, options.awkward):
        fit = record("fits", name, partial(tierfit.fit, table, **spec))
        if fit is not None and len(table) < 1000:
            for chosen in rng.choice(list(ANALYSES), ANALYSES_PER_FIT, replace=False):
                analysis = ANALYSES[chosen]
                work = partial(analysis.run, fit, analysis.request())
                record("analyses", f"{chosen} of {name}", work)
    for (kind, verdict), count in sorted(counts.items()):
        print(f"{count:6d}  {kind} {verdict}")
    return any(verdict == FAILED for _, verdict in counts)


if __name__ == "__main__":
    sys.exit(main())
