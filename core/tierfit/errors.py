"""The errors that tierfit raises on purpose."""


class InputError(ValueError):
    """The data or the specification cannot work. The message says why, in a researcher's terms."""


class ColumnError(InputError):
    """The values of one `column` leave a doubt, which an edit of that column can settle."""

    def __init__(self, message: str, column: str = "") -> None:
        super().__init__(message)
        self.column = column


class ServerError(OSError):
    """A server cannot be reached, or turns a call down for a reason other than its input.

    `status` is that of its answer, if it gave one.
    """

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status
