"""The methods of a batch: one model's fits to many subgroups or outcomes."""

from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike
from typing import Any

from pydantic import ValidationError

from tierfit.errors import InputError
from tierfit.library.result_holder import ResultHolder
from tierfit.model.spec import Spec, describe_faults
from tierfit.report.batches import batch_heading, batch_tables
from tierfit.report.exports.document import document_of
from tierfit.report.exports.registry import export_for
from tierfit.report.files import write_file
from tierfit.report.html import tables_as_html
from tierfit.report.plots.plot import Plot
from tierfit.report.plots.registry import find_plot
from tierfit.report.text import tables_as_text
from tierfit.report.vocabulary import Vocabulary
from tierfit.schemas.batches import BatchRequest, BatchResult


@dataclass(frozen=True, repr=False)
class Batch(ResultHolder):
    """One model's fits to many subgroups or outcomes. It prints as a table."""

    result: BatchResult

    def plot(self, name: str = "forest", **style: Any) -> Plot:
        """Return a forest plot. Further terms and outcomes are in `forest-2` and so on."""
        return find_plot(self.result, name, Vocabulary.of(self.result)).styled(**style)

    def export(self, path: str | PathLike[str], *, decimals: int | None = None) -> None:
        """Write the tables, in the format of the extension."""
        write_file(path, export_for(path).write(document_of(self.result, decimals=decimals)))

    def __repr__(self) -> str:
        result = self.result
        return tables_as_text(batch_tables(result), result.notes, batch_heading(result))

    def _repr_html_(self) -> str:
        result = self.result
        return tables_as_html(batch_tables(result), result.notes, batch_heading(result))


def parse_batch(spec: Spec, by: str | None, outcomes: Sequence[str]) -> BatchRequest:
    """Return the validated request, or raise `InputError` with its faults."""
    try:
        return BatchRequest.model_validate({"spec": spec, "by": by, "outcomes": outcomes})
    except ValidationError as error:
        raise InputError(describe_faults(error.errors())) from None
