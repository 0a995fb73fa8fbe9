"""Small simulated models, and their matrices written out in full."""

from itertools import combinations_with_replacement

import numpy as np
import pandas as pd

STRUCTURES = [
    "(1 | school)",
    "(x | school)",
    "(x || school)",
    "(x | school) + (x | class)",
    "(1 | region) + (x | school) + (1 | class)",
    "(x | school) + (1 | rater)",
    "(1 | class) + (x | rater) + (1 | region)",
]


def schools(seed=0, n=240):
    """Unbalanced, in no order, with an outcome of every family."""
    rng = np.random.default_rng(seed)
    group = rng.integers(48, size=n)
    school, rater = group // 4, rng.integers(9, size=n)
    x, w = rng.normal(size=n), rng.normal(size=12)[school]
    eta = 0.5 * x + 0.4 * w + rng.normal(size=12)[school] + 0.6 * rng.normal(size=12)[school] * x
    latent = eta + rng.logistic(size=n)
    extra = rng.normal(size=48)[group] + rng.normal(size=9)[rater] + rng.normal(size=4)[school // 3]
    return pd.DataFrame(
        {
            "y": eta + 0.7 * extra + rng.normal(size=n),
            "passed": (latent > 0).astype(int),
            "grade": np.digitize(latent, [-1.0, 0.2, 1.5]),
            "choice": np.digitize(latent, [-0.7, 0.7]),
            "count": rng.poisson(np.exp(0.5 + eta / 2) * rng.gamma(3.0, 1 / 3, size=n)),
            "x": x,
            "w": w,
            "a": rng.choice(["p", "q", "r"], size=n, p=[0.5, 0.3, 0.2]),
            "b": rng.choice(["u", "v"], size=n, p=[0.7, 0.3]),
            "treated": school % 2,
            "region": school // 3,
            "school": school,
            "class": group,
            "rater": rater,
        }
    )


def balanced(n_groups=8, size=5, seed=1, between=1.5):
    """A cluster trial: the odd groups are treated."""
    rng = np.random.default_rng(seed)
    group = np.repeat(np.arange(n_groups), size)
    y = group % 2 + between * rng.normal(size=n_groups)[group] + rng.normal(size=group.size)
    return pd.DataFrame({"y": y, "g": group, "treated": group % 2})


def mean_squares(table, n_fixed=1):
    """Between and within, of `balanced` data, with or without the treatment's effect."""
    means = table.groupby("g").y.transform("mean")
    fitted = table.y.mean() if n_fixed == 1 else table.groupby("treated").y.transform("mean")
    n_groups = table.g.nunique()
    between = ((means - fitted) ** 2).sum() / (n_groups - n_fixed)
    return between, ((table.y - means) ** 2).sum() / (len(table) - n_groups)


def stacked(values, n_rows):
    return np.column_stack([np.ones(n_rows) if column is None else column for column in values])


def dense(fit):
    """X, V, and V's slopes in the residual variance and in each free covariance."""
    design, n = fit.design, fit.design.n_obs
    slopes, v = [np.eye(n)], fit.result.residual_variance * np.eye(n)
    for grouping, effects in zip(design.groupings, fit.result.random, strict=True):
        z, same = (
            stacked(grouping.columns.values, n),
            grouping.group_of_each_row()[:, None] == grouping.group_of_each_row(),
        )
        v += same * (z @ np.array(effects.covariance) @ z.T)
        block = np.repeat(range(len(grouping.blocks)), grouping.blocks)
        for i, j in combinations_with_replacement(range(block.size), 2):
            if block[i] == block[j]:
                product = np.outer(z[:, i], z[:, j])
                slopes.append(same * (product + (i != j) * product.T))
    return stacked(design.fixed.values, n)[:, fit.estimates.kept], v, slopes


def figures(rows, *keys):
    return np.array([[getattr(row, key) for key in keys] for row in rows], float).squeeze()
