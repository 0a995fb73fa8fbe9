"""What every request has in common."""

from pydantic import ConfigDict

from tierfit.lenient import LenientModel


class Request(LenientModel):
    """Written by a user. An unknown key is an error, and so are NaN and infinity."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)
