"""Refusals other than bad input. `web.problems` answers each with its status."""


class RefusalError(Exception):
    status: int


class NotSignedInError(RefusalError):
    status = 401


class ForbiddenError(RefusalError):
    """The caller may see the thing, but not do this to it."""

    status = 403


class NotFoundError(RefusalError):
    """No such row, or none that the caller may see."""

    status = 404


class ConflictError(RefusalError):
    status = 409


class TooLargeError(RefusalError):
    status = 413


class TooOftenError(RefusalError):
    status = 429

    def __init__(self, what: str, seconds: int) -> None:
        super().__init__(f"{what} Try again in {seconds} s.")
        self.seconds = seconds
