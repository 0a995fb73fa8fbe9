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
    """A change in one predictor: from one of `ends` to the other, or else an infinitesimal one.

    The derivative is taken by central differences. `positive` keeps their steps above zero, where a
    logarithm or a root may be taken.
    """

    name: str
    term: str
    ends: tuple[float, float] | None = None
    sd: float = 1.0
    positive: bool = False

    def effect(
        self, surface: Surface, code: Callable[[Settings], Floats], rows: Settings
    ) -> Estimated:
        """Return the change in the expected outcome in each of the rows.

        `code` turns settings into coded rows. For a derivative, `rows` must set the predictor.
        """
        divisor: Floats | float = 1.0
        inputs = dict(rows.inputs)
        if self.ends:
            low = np.full(rows.size, self.ends[0])
            high = np.full(rows.size, self.ends[1])
        else:
            now = inputs[UNMOVED + self.name] = inputs[self.name]
            step = _STEP * np.where(self.positive & (now > 0), np.minimum(now, self.sd), self.sd)
            low = now - step
            high = now + step
            divisor = high - low
        before = code(Settings({**inputs, self.name: low}, rows.size))
        after = code(Settings({**inputs, self.name: high}, rows.size))
        # On the link scale a difference may be estimable though neither of its ends is.
        is_straight = surface.linear and surface.transformation.is_linear
        start = surface.turn_back(surface.at(before, checked=not is_straight))
        effect = surface.turn_back(surface.at(after, checked=False)).minus(start, divisor)
        x_after = surface.coding.split(after)[0]
        x_before = surface.coding.split(before)[0]
        estimable = surface.estimability.check(x_after, x_before, 1.0 if self.ends else _STEP)
        effect.values[~estimable] = np.nan
        return effect


def changes_of(coding: Coding, name: str) -> list[Change]:
    """Return the changes whose effects describe a predictor.

    They are each category against the first, 1 against 0 for an indicator, or else the derivative.
    """
    if labels := coding.categories.get(name):
        pairs = enumerate(labels[1:], 1)
        return [Change(name, f"{name}[{label} − {labels[0]}]", (0, code)) for code, label in pairs]
    ends = two_values(coding, name)
    if ends is not None and ends.tolist() == [0.0, 1.0]:
        return [Change(name, f"{name}[1 − 0]", (0.0, 1.0))]
    values = coding.inputs[name]
    return [Change(name, name, None, values.std() or 1.0, values.min() > 0.0)]
