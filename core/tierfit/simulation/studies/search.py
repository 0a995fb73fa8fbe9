"""The search for the cheapest design, replayed from whatever chunks have finished.

Each size of group has a search of its own over the number of groups. The design that it ends on
is run again with fresh data sets, since the run that chose it is lucky more often than not.
"""

import math
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Mapping
from contextlib import suppress
from statistics import NormalDist

from tierfit.schemas.generators import FormulaGenerator
from tierfit.schemas.studies import (
    Candidate,
    Chunk,
    ChunkResult,
    Rate,
    Search,
    SearchResult,
    StudyPlan,
)
from tierfit.simulation.studies import cells

# Of one size, the confirming run included.
MOST_STEPS = 16
# The steps that extrapolate from the last power, before the search turns to bisection.
_GUESSES = 6
_FIRST_GUESS = 30
# A bracket this narrow, as a share of the groups, is within the simulation's own error.
_NARROW = 0.03


class _NotYet(Exception):
    """The search needs a chunk that has not finished."""


class Progress:
    """The state of a search.

    `waiting` holds the chunks that it needs next, and `used` the cells that it has run.
    """

    def __init__(self, plan: StudyPlan, finished: Iterable[ChunkResult]) -> None:
        assert plan.request.search
        self._plan = plan
        self._search = plan.request.search
        self._chunks: dict[int, dict[int, ChunkResult]] = defaultdict(dict)
        for chunk in finished:
            self._chunks[chunk.cell][chunk.first] = chunk
        self.waiting: list[Chunk] = []
        self.used: list[int] = []
        self._candidates = []
        for index in range(len(self._search.sizes)):
            with suppress(_NotYet):
                self._candidates.append(self._candidate(index))

    def result(self) -> SearchResult:
        """Return the best design for each group size whose search has ended, and the cheapest."""
        reached = [candidate for candidate in self._candidates if candidate.groups]
        return SearchResult(
            term=self._search.term,
            target=self._search.power,
            cheapest=min(reached, key=lambda candidate: candidate.cost or 0.0, default=None),
            candidates=self._candidates,
        )

    def _candidate(self, index: int) -> Candidate:
        search = self._search
        powers: dict[int, float] = {}
        while groups := _next_groups(search, self._plan.request.alpha, powers):
            rate = self._power(cells.search_cell(index, groups))
            powers[groups] = rate.value if rate else 0.0
        size = search.sizes[index]
        groups = min((g for g, power in powers.items() if power >= search.power), default=None)
        if groups is None:
            return Candidate(size=size, groups=None, cost=None, power=None)
        rate = self._power(cells.search_cell(index, groups, confirming=True))
        return Candidate(size=size, groups=groups, cost=groups * self._cost(size), power=rate)

    def _cost(self, size: int) -> float:
        """Return the cost of one top-level group, with its subgroups and members."""
        search = self._search
        model = self._plan.request.generator
        counts = self._plan.fitted_groups
        subgroups = 0.0
        if isinstance(model, FormulaGenerator):
            subgroups = model.subgroups or 0
        elif len(counts) > 1:
            subgroups = counts[-1] / counts[0]
        members = size * (subgroups or 1)
        return search.group_cost + subgroups * search.subgroup_cost + members * search.member_cost

    def _power(self, cell: int) -> Rate | None:
        # It loads SciPy, which a server that only plans studies starts without.
        from tierfit.simulation.studies.summaries import summarise_cell

        request = self._plan.request
        done = self._chunks[cell]
        condition = cells.condition_of(request, cell)
        planned = cells.chunks_of(self._plan, cell, condition)
        if lacking := [chunk for chunk in planned if chunk.first not in done]:
            self.waiting += lacking
            raise _NotYet
        self.used.append(cell)
        (summary,) = summarise_cell(request, condition, list(done.values())).estimators
        wanted = ("coefficient", self._search.term)
        return next(
            (p.power_of_all for p in summary.parameters if (p.kind, p.term) == wanted), None
        )


def _next_groups(search: Search, alpha: float, powers: Mapping[int, float]) -> int | None:
    """Return the number of groups to try next, or None once the fewest that will do is known.

    `powers` maps each number that has been tried, in order, to its simulated power.
    """
    short = max((g for g, power in powers.items() if power < search.power), default=0)
    enough = min((g for g, power in powers.items() if power >= search.power), default=math.inf)
    allowed = range(search.min_groups, search.max_groups + 1, search.step)
    left = allowed[bisect_right(allowed, short) : bisect_left(allowed, enough)]
    if not left or short >= (1 - _NARROW) * enough or len(powers) == MOST_STEPS - 1:
        return None
    if not powers:
        guess: float = _FIRST_GUESS
    elif len(powers) < _GUESSES:
        # The mean of the test statistic grows with the root of the number of groups.
        quantile = NormalDist().inv_cdf
        groups, power = list(powers.items())[-1]
        observed_shift = max(quantile(min(max(power, 0.001), 0.999)) - quantile(alpha / 2), 0.1)
        needed_shift = quantile(search.power) - quantile(alpha / 2)
        guess = groups * (needed_shift / observed_shift) ** 2
    else:
        guess = math.sqrt(left[0] * left[-1]) if enough < math.inf else left[-1]
    return left[min(bisect_left(left, guess), len(left) - 1)]
