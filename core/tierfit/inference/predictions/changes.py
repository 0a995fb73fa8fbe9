"""The effect of changing one predictor."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from tierfit.arrays import Floats
from tierfit.inference.predictions.grid import Settings, two_values
from tierfit.inference.predictions.surface import Estimated, Surface
from tierfit.model.derived.recoding import UNMOVED, Coding

# In standard deviations of the predictor.
_STEP = 1e-4


class Change(NamedTuple):
    """From one of `ends` to the other, or else a derivative by central differences.

    `positive` keeps the steps above zero, where a logarithm or a root may be taken.
    """

    name: str
    term: str
    ends: tuple[float, float] | None = None
    sd: float = 1.0
    positive: bool = False

    def effect(
        self, surface: Surface, code: Callable[[Settings], Floats], rows: Settings
    ) -> Estimated:
        """In each of the rows, which must set a numeric predictor."""
        divisor: Floats | float = 1.0
        inputs = dict(rows.inputs)
        if self.ends:
            low, high = (np.full(rows.size, end) for end in self.ends)
        else:
            now = inputs[UNMOVED + self.name] = inputs[self.name]
            step = _STEP * np.where(self.positive & (now > 0), np.minimum(now, self.sd), self.sd)
            low, high = now - step, now + step
            divisor = high - low
        before, after = (
            code(Settings({**inputs, self.name: end}, rows.size)) for end in (low, high)
        )
        # On the link scale a difference may be estimable though neither of its ends is.
        is_straight = surface.linear and surface.transformation.is_linear
        start = surface.turn_back(surface.at(before, checked=not is_straight))
        effect = surface.turn_back(surface.at(after, checked=False)).minus(start, divisor)
        x_after, x_before = (surface.coding.split(matrix)[0] for matrix in (after, before))
        estimable = surface.estimability.check(x_after, x_before, 1.0 if self.ends else _STEP)
        effect.values[~estimable] = np.nan
        return effect


def changes_of(coding: Coding, name: str) -> list[Change]:
    """Each category against the first, 1 against 0 for an indicator, or else the derivative."""
    if labels := coding.categories.get(name):
        pairs = enumerate(labels[1:], 1)
        return [Change(name, f"{name}[{label} − {labels[0]}]", (0, code)) for code, label in pairs]
    if (ends := two_values(coding, name)) is not None and ends.tolist() == [0.0, 1.0]:
        return [Change(name, f"{name}[1 − 0]", (0.0, 1.0))]
    values = coding.inputs[name]
    return [Change(name, name, None, values.std() or 1.0, values.min() > 0.0)]
