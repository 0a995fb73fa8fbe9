"""What a fit and a batch pass on from their result."""

from typing import TYPE_CHECKING

import pandas as pd

from tierfit.result import Result


class ResultHolder:
    """A subclass has a `result`."""

    if TYPE_CHECKING:

        @property
        def result(self) -> Result: ...

    @property
    def url(self) -> str | None:
        """The address of its page, if a server fitted it."""
        return self.result.url

    @property
    def frame_names(self) -> list[str]:
        """The names that `to_frame` takes."""
        return self.result.frame_names

    def to_frame(self, name: str | None = None) -> pd.DataFrame:
        """Return the coefficients as a DataFrame, or another table from `frame_names`."""
        return self.result.to_frame(name)
