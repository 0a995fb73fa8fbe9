"""An unbalanced experiment, with factors that are crossed, nested and varied between subjects."""

import numpy as np
import pandas as pd
from scipy import special

ORDER = {"dose": ["none", "low", "mid", "high"]}


def experiment(seed=0, n_subjects=24, n_rows=480):
    """`therapy` is nested in `kind`, in which `variant` numbers it; `arm` is between subjects."""
    random = np.random.default_rng(seed)
    subject = random.integers(0, n_subjects, n_rows)
    task = random.choice(3, n_rows, p=[0.4, 0.35, 0.25])
    dose = random.integers(0, 4, n_rows)
    therapy = random.integers(0, 7, n_rows)
    arm = subject % 5 % 3
    x = random.normal(1, 1, n_rows)
    effects = random.normal(0, 0.6, (n_subjects, 4))
    eta = 0.15 * dose + 0.3 * (task == 1) * (1 + arm) + 0.3 * x + 0.2 * (therapy % 3) - 0.9
    eta += effects[subject, 0] + effects[subject, 1 + task]
    return pd.DataFrame(
        {
            "subject": subject,
            "task": np.array(["read", "say", "write"])[task],
            "dose": np.array(ORDER["dose"])[dose],
            "arm": np.array(["a", "b", "c"])[arm],
            "kind": np.array(["drug", "drug", "talk", "talk", "talk", "walk", "walk"])[therapy],
            "variant": np.array(["v1", "v2", "v1", "v2", "v3", "v1", "v2"])[therapy],
            "therapy": [f"t{k + 1}" for k in therapy],
            "week": random.integers(1, 4, n_rows),
            "x": x,
            "y": eta + random.normal(0, 0.7, n_rows),
            "passed": (random.random(n_rows) < special.expit(eta)).astype(int),
            "count": random.poisson(np.exp(eta + 0.5)),
            "grade": np.digitize(eta + random.logistic(size=n_rows), [-0.5, 1.0]),
        }
    )
