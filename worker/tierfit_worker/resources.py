"""Finds the folders that stand at the top of a checkout but inside a package of the wheel."""

from importlib.resources import files
from pathlib import Path


def shipped_folder(package: str, name: str) -> Path:
    """Return the folder `name`: inside the installed package, or at the top of the checkout."""
    home = Path(str(files(package)))
    return home / name if (home / name).is_dir() else home.parents[1] / name
