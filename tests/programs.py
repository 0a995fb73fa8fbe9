"""Finds the programs that some tests need. Run as a script, it fetches missing ones if it can."""

import os
import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path

_FETCHED = Path(sys.prefix) / "servers"
_FETCHED_R = Path(sys.prefix) / "r"
_OLD_SQLITE = Path(sys.prefix) / "old-sqlite"
# What exported scripts call, and what the tests compare with. Debian lacks WeMix.
_R_PACKAGES = [
    *("glmmTMB", "lme4", "lmerTest", "lmtest", "mitml", "nlme", "nnet", "ordinal", "sandwich"),
    *("MASS", "WeMix", "emmeans", "jsonlite", "pbkrtest"),
    *("curl", "generics", "remotes", "testthat"),
]
# glmmTMB needs the version of TMB that it was built with.
_R_VERSIONS = ["r-base=4.5", "r-glmmtmb=1.1.14", "r-tmb=1.9.19"]


@cache
def find(program):
    """The program's path, or None."""
    if program == "Rscript":
        return next((path for path, lacking in _installations_of_r() if not lacking), None)
    if program == "SQLite 3.34":  # as a library that Linux can preload
        return next(map(str, _OLD_SQLITE.glob("lib/libsqlite3.so")), None)
    if program == "mount as root":
        return shutil.which("mount") if sys.platform == "linux" and os.geteuid() == 0 else None
    # Debian and Homebrew keep Postgres off the PATH.
    folders = [
        os.environ.get("PATH", ""),
        *sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True),
        *sorted(Path("/opt/homebrew/opt").glob("postgresql*/bin"), reverse=True),
        _FETCHED / "bin",
    ]
    found = shutil.which(program, path=os.pathsep.join(map(str, folders)))
    return found or (_other_chromium() if program == "chromium" else None)


def what_to_install(program):
    """For a program that is not found. R may be there, and lack only some packages."""
    if program != "Rscript":
        return program
    lacking = min((lacking for _, lacking in _installations_of_r()), key=len, default=None)
    if lacking:
        return f"R's {', '.join(lacking)}"
    return f"R with {', '.join(_R_PACKAGES)}"


def _installations_of_r():
    """Each Rscript, with the packages that it lacks."""
    for folders in (str(_FETCHED_R / "bin"), os.environ.get("PATH", "")):
        if path := shutil.which("Rscript", path=folders):
            yield path, _packages_lacking(path)


@cache
def _packages_lacking(rscript):
    listing = [rscript, "-e", "cat(.packages(all.available = TRUE))"]
    installed = subprocess.run(listing, capture_output=True, text=True).stdout.split()
    return [package for package in _R_PACKAGES if package not in installed]


def _other_chromium():
    from playwright.sync_api import sync_playwright

    if found := shutil.which("chromium-browser") or shutil.which("google-chrome"):
        return found
    with sync_playwright() as playwright:
        return shutil.which(playwright.chromium.executable_path)


def _fetch_missing():
    conda = shutil.which("micromamba") or shutil.which("conda")
    create = [conda, "create", "-qy", "--override-channels", "-c", "conda-forge", "-p"]
    if conda and not (find("postgres") and find("redis-server") and find("caddy")):
        subprocess.run([*create, _FETCHED, "postgresql", "redis-server", "caddy"])
    if conda and not find("Rscript"):
        packages = [f"r-{package.lower()}" for package in _R_PACKAGES]
        subprocess.run([*create, _FETCHED_R, *packages, *_R_VERSIONS])
    if conda and sys.platform == "linux" and not find("SQLite 3.34"):
        subprocess.run([*create, _OLD_SQLITE, "--no-deps", "sqlite=3.34.0"])
    if not find("chromium"):
        subprocess.run([sys.executable, "-m", "playwright", "install", "--no-shell", "chromium"])


if __name__ == "__main__":
    _fetch_missing()
