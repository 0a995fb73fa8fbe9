"""The errors that tierfit raises on purpose."""


class InputError(ValueError):
    """The data or the specification cannot work. The message says why, in a researcher's terms."""
