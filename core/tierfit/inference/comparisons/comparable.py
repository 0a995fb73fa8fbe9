"""What rules a comparison out before any fitting. The web process asks too, so no Numba here."""

from collections.abc import Sequence

from tierfit.errors import InputError
from tierfit.families import FAMILIES
from tierfit.model.spec import Spec
from tierfit.schemas.comparisons import MAX_MODELS


def check_comparable(specs: Sequence[Spec]) -> None:
    """Raise `InputError` if the specifications alone show that the models cannot be compared."""
    if not 2 <= len(specs) <= MAX_MODELS:
        raise InputError(f"A comparison takes from 2 to {MAX_MODELS} models, not {len(specs)}.")
    if any(spec.pooled for spec in specs):
        raise InputError(
            "A model with plausible values or imputations has no single likelihood to compare. "
            "Test the larger model's further terms with contrasts or type III tests."
        )
    if len({bool(spec.sampling_weights) for spec in specs}) > 1:
        raise InputError(
            "A model with sampling weights cannot be compared with one without: they describe "
            "the population and the sample. Give all models the same weights."
        )
    families = [FAMILIES[spec.family] for spec in specs]
    continuous = [family.title for family in families if family.is_continuous]
    discrete = [family.title for family in families if not family.is_continuous]
    if continuous and discrete:
        raise InputError(
            f"A {continuous[0]} model cannot be compared with one of the {discrete[0]} family: "
            "its likelihood is a density, and the other's is a probability."
        )
