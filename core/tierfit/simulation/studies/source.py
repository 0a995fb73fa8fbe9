"""What a study needs to know of the fit or the data set that it draws on."""

from tierfit.model.design import Design
from tierfit.schemas.studies import SourceDesign


def nests_every_row(design: Design) -> bool:
    """Say whether whole groups can be drawn from the design, and resized."""
    is_partial = any(grouping.has_fillers for grouping in design.groupings)
    return bool(design.groupings) and design.nested and not is_partial


def source_design(design: Design) -> SourceDesign:
    """Record the design, so that a study's result can be read without its data."""
    levels = []
    for term, values in zip(design.fixed.names, design.fixed.values, strict=True):
        if values is not None:
            holding = (group.name for group in design.groupings if group.has_one_each(values))
            levels.append((term, next(holding, None)))
    return SourceDesign(
        spec=design.spec,
        n_obs=design.n_obs,
        n_dropped=design.n_dropped,
        groups=[(grouping.name, grouping.n_groups) for grouping in design.groupings],
        nested=design.nested,
        term_levels=levels,
    )
