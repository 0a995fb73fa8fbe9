"""The links by name. `kernels/links.py` computes them."""

import math
from typing import Literal

LinkName = Literal["identity", "logit", "probit", "cloglog", "log"]
# Under `inverse_root` a dispersion is 1 / η², so that it is infinite at the ordinary point η = 0.
PartLink = LinkName | Literal["inverse_root"]

# The variances of the logistic, normal and extreme-value distributions.
LATENT_VARIANCES: dict[LinkName, float] = {
    "logit": math.pi**2 / 3,
    "probit": 1.0,
    "cloglog": math.pi**2 / 6,
}
