"""Storage, the life cycle of jobs, and the two runners that carry them out."""

from tierfit_worker.logs import withhold_error_messages

# Here, because every process of the service imports this package, however it was started.
withhold_error_messages()
