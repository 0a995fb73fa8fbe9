"""Finds the programs that some tests need. Run as a script, it fetches missing ones if it can."""

import os
import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path

_FETCHED = Path(sys.prefix) / "servers"


@cache
def find(program):
    """The program's path, or None."""
    # Debian and Homebrew keep Postgres off the PATH.
    folders = [
        os.environ.get("PATH", ""),
        *sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True),
        *sorted(Path("/opt/homebrew/opt").glob("postgresql*/bin"), reverse=True),
        _FETCHED / "bin",
    ]
    found = shutil.which(program, path=os.pathsep.join(map(str, folders)))
    return found or (_other_chromium() if program == "chromium" else None)


def _other_chromium():
    from playwright.sync_api import sync_playwright

    if found := shutil.which("chromium-browser") or shutil.which("google-chrome"):
        return found
    with sync_playwright() as playwright:
        return shutil.which(playwright.chromium.executable_path)


def _fetch_missing():
    conda = shutil.which("micromamba") or shutil.which("conda")
    if conda and not (find("postgres") and find("redis-server")):
        source = ["--override-channels", "-c", "conda-forge"]
        subprocess.run(
            [conda, "create", "-qy", "-p", _FETCHED, *source, "postgresql", "redis-server"]
        )
    if not find("chromium"):
        subprocess.run([sys.executable, "-m", "playwright", "install", "--no-shell", "chromium"])


if __name__ == "__main__":
    _fetch_missing()
