"""Where compiled kernels are kept."""

import os
from pathlib import Path

from platformdirs import user_cache_path


def cache_directory() -> Path:
    """`TIERFIT_CACHE_DIR`, or the user's cache folder."""
    return Path(os.environ.get("TIERFIT_CACHE_DIR") or user_cache_path("tierfit"))
