"""What a fit's methods build on: its data, and a way to run an analysis."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import pandas as pd
from pydantic import BaseModel

from tierfit.library.cells import with_plain_cells
from tierfit.library.progress import showing_progress
from tierfit.library.result_holder import ResultHolder
from tierfit.model.design import Design
from tierfit.model.spec import Spec
from tierfit.result import FitResult

if TYPE_CHECKING:
    from tierfit.analyses import Analysis


class FitBase(ResultHolder, ABC):
    """A subclass has these attributes, as fields or as properties.

    result     holds the figures
    table      the rows that it was given, also those that it left out
    request    the specification as it was asked for
    spec       the same, in which a local fit has settled some defaults
    data_file  the path that was fitted, if one was
    _index     the table's index, if it is known
    """

    if TYPE_CHECKING:

        @property
        def result(self) -> FitResult: ...
        @property
        def table(self) -> pd.DataFrame: ...
        @property
        def request(self) -> Spec: ...
        @property
        def spec(self) -> Spec: ...
        @property
        def data_file(self) -> str | None: ...
        @property
        def _index(self) -> pd.Index | None: ...

    def _analyse(
        self, analysis: "Analysis", options: Mapping[str, Any], table: pd.DataFrame | None = None
    ) -> Any:
        """Return an analysis's result. `table` holds the new rows of predictions."""
        request = analysis.parse(with_plain_cells(options))
        with showing_progress(analysis.title):
            result = self._run(analysis, request, table)
        if table is not None:
            return result._with_origin(index=table.index)
        if getattr(request, "rows", None) is not None:
            return result
        return result._with_origin(index=self._index)

    @property
    def _server(self) -> str | None:
        """The address of the server that holds the fit, or None in this process."""
        return None

    @abstractmethod
    def _run(self, analysis: "Analysis", request: BaseModel, table: pd.DataFrame | None) -> Any:
        """Compute an analysis."""

    @abstractmethod
    def _designs(self) -> Sequence[Design]:
        """Return the design, or one for each imputation."""

    @abstractmethod
    def _result_with_null_models(self) -> FitResult:
        """Return the result with the measures that need further fits."""
