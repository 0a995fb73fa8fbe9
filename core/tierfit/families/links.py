"""The links by name. `kernels/links.py` computes them."""

import math
from typing import Literal

LinkName = Literal["identity", "logit", "probit", "cloglog", "log"]

# The variances of the logistic, normal and extreme-value distributions.
LATENT_VARIANCES: dict[LinkName, float] = {
    "logit": math.pi**2 / 3,
    "probit": 1.0,
    "cloglog": math.pi**2 / 6,
}
