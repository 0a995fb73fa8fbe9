"""Words for the scale of predictions and effects, above all where the outcome is transformed."""

from tierfit.schemas.predictions import MarginalEffectsResult, OutcomeScale, ScaledResult


def scale_name(result: ScaledResult) -> str:
    """Return the scale as a table's title names it."""
    outcome = result.outcome
    if outcome is None and result.scale == "response":
        # An earlier release undid no transformation, and kept no record of whether there was one.
        return "scale of the outcome as the formula writes it"
    if outcome is None or not outcome.is_expression:
        return f"{result.scale} scale"
    if result.scale == "link":
        return f"link scale: {outcome.modelled}"
    if outcome.response == outcome.modelled:
        return f"scale of {outcome.modelled}"
    return f"response scale: {quantity_name(result)}"


def quantity_name(result: ScaledResult) -> str | None:
    """Return what an expected outcome is, such as `geometric mean of rt`, if that needs saying."""
    outcome = result.outcome
    if outcome is None:
        return "mean of the outcome as modelled" if result.scale == "response" else None
    if not outcome.is_expression:
        return None
    if result.scale == "link":
        return f"mean of {outcome.modelled}"
    return f"{outcome.average} of {outcome.response}"


def level_notes(result: ScaledResult) -> list[str]:
    """Return what a reader must know of a table of expected outcomes."""
    outcome = result.outcome
    if outcome is None or not outcome.is_expression or result.scale == "link":
        return []
    if outcome.response == outcome.modelled:
        return [f"The figures are means of {outcome.modelled}, which cannot be turned back."]
    note = f"The estimates and limits are turned back from {outcome.modelled}."
    if outcome.average == "mean":
        return [note]
    what = f"a {outcome.average} of {outcome.response}"
    if isinstance(result, MarginalEffectsResult) and result.others == "observed":
        return [f"{note} Each row's prediction is {what}, and these are averaged over the rows."]
    if outcome.average != "median":
        what += ", and under the model also its median"
    return [
        f"{note} An estimate is {what}, not its arithmetic mean. Standard errors follow the "
        "delta method."
    ]


def difference_notes(result: ScaledResult) -> list[str]:
    """Return what a reader must know of a table of differences or slopes."""
    outcome = result.outcome
    if outcome is None or outcome.average == "mean" or result.scale == "link":
        return []
    return [
        f"The differences are in the {quantity_name(result)}. Their errors, intervals and tests "
        f"follow the delta method. The model's own tests are on the link scale, {outcome.modelled}."
    ]


def ratio_note(outcome: OutcomeScale) -> str:
    """Return what a reader must know of a table of ratios."""
    return (
        f"A ratio compares two geometric means of {outcome.ratios_of}. Its interval and its test "
        f"against 1 come from the scale of {outcome.modelled}."
    )
