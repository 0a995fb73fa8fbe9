"""The tables of a comparison and of a batch, which stack those of their fits."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any, TypeAlias

from tierfit.frames.columns import Kind
from tierfit.frames.fields import cells_of, kinds_of, optional
from tierfit.frames.fits import ESTIMATES, SUMMARY
from tierfit.frames.table import Block, Rows, TidyTable, texts
from tierfit.result import FitResult, Record
from tierfit.schemas.batches import BatchResult
from tierfit.schemas.comparisons import ComparisonResult, NestedTest, NestedWaldTest

# From a result to its fits, each with the cells that tell it from the others.
Fits: TypeAlias = Callable[[Any], Iterable[tuple[Block, FitResult | None]]]


def _stacked_blocks(fits: Fits, rows: Rows, result: Record) -> Iterator[Block]:
    for labels, fit in fits(result):
        if fit is not None:
            yield from ({**block, **labels} for block in rows.blocks(fit))


def _stacked_estimates(labels: dict[str, Kind], fits: Fits) -> list[TidyTable]:
    return [
        TidyTable(name, text, Rows({**labels, **rows.kinds}, partial(_stacked_blocks, fits, rows)))
        for name, (text, rows) in ESTIMATES.items()
    ]


def _compared_fits(result: ComparisonResult) -> Iterator[tuple[Block, FitResult]]:
    for model in result.models:
        own = model.model_dump(exclude={"name", "result"})
        yield {"model": model.name, **own}, model.result


def _tests(field: str, record: type[Record]) -> Rows:
    """Return the rows of tests between models, which name them where the result counts them."""

    def blocks(result: ComparisonResult) -> Iterator[Block]:
        names = [model.name for model in result.models]
        for test in getattr(result, field):
            yield cells_of(test) | {"smaller": names[test.smaller], "larger": names[test.larger]}

    pair = texts("smaller", "larger")
    return Rows(pair | kinds_of(record) | pair, blocks)


_COMPARED = {"refitted": Kind.BOOLEAN, "delta_aic": Kind.NUMBER, "delta_bic": Kind.NUMBER}

COMPARISON_TABLES = (
    TidyTable(
        "models",
        "Each model's summary, as it was compared.",
        Rows(
            {**texts("model", "title"), **SUMMARY.kinds, **_COMPARED},
            partial(_stacked_blocks, _compared_fits, SUMMARY),
        ),
        field="models",
    ),
    TidyTable("tests", "Likelihood-ratio tests of nested models.", _tests("tests", NestedTest)),
    TidyTable(
        "wald_tests",
        "With sampling weights, Wald tests of what the larger model adds.",
        _tests("wald_tests", NestedWaldTest),
    ),
    *_stacked_estimates(texts("model"), _compared_fits),
)


def _batch_fits(result: BatchResult) -> Iterator[tuple[Block, FitResult | None]]:
    for fit in result.fits:
        yield {"subgroup": fit.subgroup, "outcome": fit.outcome}, fit.result


def _batch_summaries(result: BatchResult) -> Iterator[Block]:
    for fit in result.fits:
        (summary,) = SUMMARY.blocks(fit.result) if fit.result else [{}]
        yield {**summary, "subgroup": fit.subgroup, "outcome": fit.outcome, "error": fit.error}


_BATCH_LABELS = texts("subgroup", "outcome")

BATCH_TABLES = (
    *_stacked_estimates(_BATCH_LABELS, _batch_fits),
    TidyTable(
        "fits",
        "Each fit's summary, or the reason why it failed.",
        Rows(_BATCH_LABELS | optional(dict(SUMMARY.kinds)) | texts("error"), _batch_summaries),
        field="fits",
    ),
)
