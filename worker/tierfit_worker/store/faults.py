"""Why the store cannot be used just now. None is a job's fault, and none loses what is stored."""


class StoreError(Exception):
    """Its message is for users, so it names no path, host or value."""

    usual_message = ""

    def __init__(self, message: str | None = None) -> None:
        super().__init__(message or self.usual_message)


class AwayError(StoreError):
    usual_message = "The database does not answer. Try again in a moment."


class BusyError(StoreError):
    usual_message = "The database is held up by other work. Try again in a moment."


class DiskFullError(StoreError):
    usual_message = "The disk that holds the database is full, or nearly so. Free some space on it."


class ReadOnlyError(StoreError):
    usual_message = "The database is read-only, so nothing can be stored until that is lifted."


class DamagedError(StoreError):
    usual_message = "The database's files cannot be read or written. Check their disk."


class OutdatedError(StoreError):
    usual_message = (
        "Another release of tierfit has migrated the database, so this one no longer writes to it. "
        "Stop this one, and start the newer release."
    )
