"""The tables of a fit."""

import math
from collections.abc import Iterator
from itertools import combinations

import numpy as np
import pandas as pd

from tierfit.frames.columns import Kind
from tierfit.frames.fields import cells_of, kinds_of
from tierfit.frames.table import Block, Rows, TidyTable, numbers, rows_at, table_at, texts
from tierfit.model.structure_registry import STRUCTURES
from tierfit.result import Coefficient, Covariance, FitResult

_FIGURES = ("estimate", "se", "lower", "upper")
_MAIN_MEASURES = ("r2_marginal", "r2_conditional", "icc_adjusted")
_NO_COVARIANCE = (
    "This result holds no covariance matrix: an earlier version stored it, or it is part of a "
    "batch or a comparison. Fit the model again."
)


def covariance_frame(covariance: Covariance) -> pd.DataFrame:
    """Return the square matrix, with the terms on both axes."""
    size = len(covariance.terms)
    matrix = np.array(covariance.matrix, dtype=np.float64).reshape(size, size)
    index = pd.Index(covariance.terms, dtype="str", name="term")
    return pd.DataFrame(matrix, index=index, columns=index.rename(None), copy=False)


def _parts(result: FitResult) -> Iterator[Block]:
    parts = dict(result.parts)
    for key in STRUCTURES:
        figures = getattr(result.residual_model, key, None)
        if isinstance(figures, list):
            parts[key] = figures
    for part, coefficients in parts.items():
        for coefficient in coefficients:
            yield {"part": part, **cells_of(coefficient)}


def _random(result: FitResult) -> Iterator[Block]:
    """Yield each figure of the random part, with the error and interval that the fit has for it."""
    components = {(row.kind, row.group, *row.terms): row for row in result.components}
    for kind, group, terms, estimate in _random_estimates(result):
        named = dict(zip(("term", "other_term"), terms, strict=False))
        component = cells_of(components.get((kind, group, *terms)))
        yield {"group": group, "kind": kind, **named, "estimate": estimate, **component}


def _random_estimates(
    result: FitResult,
) -> Iterator[tuple[str, str | None, list[str], float | None]]:
    for effects in result.random:
        matrix = effects.covariance
        sds = [math.sqrt(row[k]) for k, row in enumerate(matrix)]
        for k, term in enumerate(effects.terms):
            yield "variance", effects.group, [term], matrix[k][k]
            yield "sd", effects.group, [term], sds[k]
        for j, k in combinations(range(len(sds)), 2):
            pair = [effects.terms[j], effects.terms[k]]
            scale = sds[j] * sds[k]
            # Rounding can take a singular matrix's correlation just past ±1.
            correlation = min(max(matrix[j][k] / scale, -1.0), 1.0) if scale else None
            yield "covariance", effects.group, pair, matrix[j][k]
            yield "correlation", effects.group, pair, correlation
    if result.residual_variance is not None:
        yield "variance", None, [], result.residual_variance
        yield "sd", None, [], math.sqrt(result.residual_variance)


def _summary(result: FitResult) -> Iterator[Block]:
    yield dict(result) | {name: getattr(result.measures, name) for name in _MAIN_MEASURES}


SUMMARY = Rows(kinds_of(FitResult, nested=False) | numbers(*_MAIN_MEASURES), _summary)

# A batch and a comparison stack these over their fits.
ESTIMATES = {
    "coefficients": ("The fixed effects, with tests and intervals.", rows_at(FitResult, "fixed")),
    "thresholds": ("The thresholds of an ordinal outcome.", rows_at(FitResult, "thresholds")),
    "ratios": ("The coefficients as odds or rate ratios.", rows_at(FitResult, "ratios")),
    "parts": (
        "The coefficients of a dispersion or variance formula.",
        Rows(texts("part") | kinds_of(Coefficient), _parts),
    ),
    "random": (
        "Variances, SDs, covariances and correlations. The residual's have no group.",
        Rows(texts("group", "kind", "term", "other_term") | numbers(*_FIGURES), _random),
    ),
}

FIT_TABLES = (
    *(
        TidyTable(name, description, rows, field="fixed" if name == "coefficients" else name)
        for name, (description, rows) in ESTIMATES.items()
    ),
    TidyTable(
        "covariance",
        "The covariance matrix of the thresholds and coefficients.",
        lambda result: covariance_frame(result.covariance),
        index="term",
        refusal=lambda result: None if result.covariance else _NO_COVARIANCE,
    ),
    TidyTable("summary", "One row with the model, its counts, likelihood and R².", SUMMARY),
    table_at(FitResult, "measures", "measures", "One row with every measure of fit and test."),
    table_at(FitResult, "measures.levels", "levels", "The share of variance at each level."),
    table_at(FitResult, "measures.null_levels", "null_levels", "The null model's shares."),
    TidyTable(
        "vpc_curves",
        "A level's share of variance along a predictor with a random slope.",
        Rows(
            texts("group", "predictor") | {"at": Kind.NUMBER_OR_TEXT} | numbers("vpc"),
            lambda result: map(cells_of, result.measures.vpc_curves),
        ),
    ),
    table_at(
        FitResult,
        "pooling.coefficients",
        "missing_information",
        "Each pooled coefficient's variance within and between imputations.",
    ),
)
