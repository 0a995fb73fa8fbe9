"""The `guarded` intervals of variance components, ICC and R²."""

import numpy as np

from tierfit.arrays import Floats
from tierfit.inference.df.between_within import variance_df
from tierfit.inference.fitted import Fitted
from tierfit.simulation.bootstrap.figures import Figure
from tierfit.simulation.bootstrap.intervals import chi_square, expanded


class FewGroups:
    """Knows on how many degrees of freedom each of a fit's variances rests."""

    def __init__(self, fitted: Fitted) -> None:
        design = fitted.design
        kept = list(fitted.estimates.kept)
        self.variances = [group.mean_variance for group in fitted.estimates.random]
        counts = [grouping.n_groups for grouping in design.groupings]
        self.row_df = max(design.n_obs - max(counts, default=0) - len(kept) + bool(counts), 1)
        self.df = [[max(df, 1) for df in level] for level in variance_df(design, kept)]

    def interval(self, figure: Figure, ordered: Floats, tails: Floats) -> Floats:
        """Return a figure's lower and upper limit, from its replicates in rising order."""
        estimate = figure.values[0]
        df = self.row_df
        share = 1.0
        if figure.entry:
            level, i, j = figure.entry
            # A multinomial model has the columns once for each category.
            df = min(self.df[level][k % len(self.df[level])] for k in (i, j))
        elif figure.levels:
            df, level = min((min(self.df[k]), k) for k in figure.levels)
            share = self.variances[level] / (sum(self.variances[k] for k in figure.levels) or 1.0)
        if figure.quantity in ("variance", "overdispersion"):
            return chi_square(estimate, ordered, df, share, tails)
        if figure.term.startswith("icc"):
            # Its odds are a ratio of variances.
            odds = chi_square(estimate / (1 - estimate), ordered / (1 - ordered), df, share, tails)
            return 1.0 - 1.0 / (1.0 + np.maximum(odds, 0.0))
        return expanded(ordered, df, tails)
