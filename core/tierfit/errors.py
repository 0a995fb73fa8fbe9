"""The errors that tierfit raises on purpose."""


class InputError(ValueError):
    """The data or the specification cannot work. The message says why, in a researcher's terms."""


class ColumnError(InputError):
    """The values of one `column` leave a doubt, which an edit of that column can settle."""

    def __init__(self, message: str, column: str = "") -> None:
        super().__init__(message)
        self.column = column
