"""What Windows and macOS do differently, as far as it can be simulated on another system."""

import json
import os
import pty
import subprocess
from pathlib import Path

import fastapi_offline
import pandas as pd
import pytest

import tierfit
from servers import TIERFIT, environment, local_service
from tierfit.kernel_cache import cache_directory
from tierfit_backend.web.templates import FRONTEND

FORMULA = "score ~ ses + sex + (1 | school)"
# A redirected stream has the code page, and a file opened without an encoding is not UTF-8.
LEGACY = {
    "PYTHONIOENCODING": "cp1252",
    "LC_ALL": "C",
    "PYTHONUTF8": "0",
    "PYTHONCOERCECLOCALE": "0",
}
# Before it parses them, Click on Windows expands ~, %NAME% and * in the arguments.
AS_ON_WINDOWS = """
import ntpath, os, types, typer.core
typer.core.os = types.SimpleNamespace(**vars(os) | {"name": "nt"})
os.path.expanduser = ntpath.expanduser
os.environ.update(USERPROFILE="C:/Users/ada", USERNAME="ada")
"""


def run(*arguments, **variables):
    command = [TIERFIT, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, env=environment() | variables)


def at_start_up(code, folder):
    """Return the PYTHONPATH with which every Python process first runs this code."""
    (folder / "sitecustomize.py").write_text(code)
    return os.pathsep.join(filter(None, [str(folder), os.environ.get("PYTHONPATH")]))


@pytest.fixture(scope="module")
def labelled(example_file, tmp_path_factory):
    """The example, with labels that no single code page holds."""
    table = pd.read_csv(example_file)
    table["sex"] = table["sex"].map({"girl": "女子", "boy": "chłopiec"})
    path = tmp_path_factory.mktemp("labelled") / "schools.csv"
    table.to_csv(path, index=False)
    return path


def test_a_redirected_fit_and_its_files_are_utf8_under_a_code_page(labelled, tmp_path):
    files = [tmp_path / f"tables.{ending}" for ending in ("md", "csv", "html", "tex")]
    exports = [f"--export={file}" for file in files]
    done = run("fit", labelled, FORMULA, *exports, **LEGACY)
    assert done.returncode == 0, done.stderr
    assert done.stdout.decode() == f"{tierfit.fit(labelled, FORMULA, null_models=True)}\n"
    assert all("女子" in file.read_text("utf-8") for file in files)


def test_json_and_errors_are_utf8_under_a_code_page(labelled):
    result = json.loads(run("fit", labelled, FORMULA, "--json", **LEGACY).stdout.decode())
    assert "sex[女子]" in [row["term"] for row in result["fixed"]]
    refused = run("fit", labelled, FORMULA, "--levels", "sex=girl,boy", **LEGACY)
    assert refused.returncode == 1 and "chłopiec" in refused.stderr.decode()


@pytest.mark.parametrize(
    "command", ["analyses", "power --help", "power --groups 40 --size 25 --icc 0.15"]
)
def test_other_commands_print_the_same_under_a_code_page(command):
    legacy, usual = run(*command.split(), **LEGACY), run(*command.split(), PYTHONUTF8="1")
    assert (legacy.returncode, legacy.stdout) == (0, usual.stdout)


def test_a_terminal_keeps_its_code_page_and_gets_escapes_for_the_rest(labelled):
    screen, terminal = pty.openpty()
    command = [TIERFIT, "fit", labelled, "score ~ sex"]  # short enough for the terminal's buffer
    try:
        subprocess.run(command, stdout=terminal, env=environment() | LEGACY, check=True)
        assert rb"sex[\u5973\u5b50]" in os.read(screen, 4096)
    finally:
        os.close(screen)
        os.close(terminal)


def test_a_file_name_that_is_no_text_is_still_named_in_an_error(tmp_path):
    refused = run("fit", tmp_path / os.fsdecode(b"\xe9cole.csv"), FORMULA)
    assert refused.returncode == 1 and b"cole.csv' does not exist" in refused.stderr


def test_a_formula_is_not_taken_for_a_home_folder(example_file, tmp_path):
    path = at_start_up(AS_ON_WINDOWS, tmp_path)
    variables = {"PYTHONPATH": path, "TIERFIT_CACHE_DIR": str(cache_directory())}
    done = run("fit", example_file, FORMULA, "--variance", "~ sex", **variables)
    assert done.returncode == 0, done.stderr.decode()
    assert done.stdout.decode() == f"{tierfit.fit(example_file, FORMULA, variance='~ sex')}\n"


@pytest.fixture(scope="module")
def laptop(tmp_path_factory, compiled_core):
    """A server with a legacy code page, wrong MIME types and no uvloop, in an awkward folder."""
    folder = tmp_path_factory.mktemp("laptop")
    # Python reads such a table where, on Windows, it reads the registry.
    (folder / "mime.types").write_text("text/plain js css svg png\n")
    code = (
        f"import mimetypes, sys; mimetypes.knownfiles.append({str(folder / 'mime.types')!r})\n"
        "sys.modules['uvloop'] = None"
    )
    with pytest.MonkeyPatch.context() as patch:
        for name, value in (LEGACY | {"PYTHONPATH": at_start_up(code, folder)}).items():
            patch.setenv(name, value)
        with local_service(folder / "Application Support" / "O'Neil #1 100%", workers=1) as service:
            patch.undo()
            yield service


def test_static_files_have_their_types_whatever_the_system_says(laptop):
    expected = {
        ".js": "text/javascript",
        ".css": "text/css",
        ".svg": "image/svg+xml",
        ".png": "image/png",
    }
    folders = {
        "static": FRONTEND / "static",
        "static-offline-docs": Path(fastapi_offline.__file__).with_name("static"),
    }
    for prefix, folder in folders.items():
        for file in folder.rglob("*.*"):
            answer = laptop.api.head(f"{laptop.url}/{prefix}/{file.relative_to(folder)}")
            assert answer.headers["content-type"].partition(";")[0] == expected[file.suffix]


def test_such_a_server_fits_shows_and_exports(laptop, labelled):
    dataset = laptop.upload(labelled.read_bytes(), name="C:\\Users\\Zoë\\NUL.csv")
    fit = laptop.fit(dataset, {"formula": FORMULA})
    assert "女子" in laptop.api.get(f"{laptop.url}/fits/{fit['id']}").text
    export = laptop.api.get(f"/jobs/{fit['id']}/exports/markdown")
    assert "女子" in export.text
    # Windows reserves a device's name only where it is all that precedes the extension.
    assert export.headers["content-disposition"] == 'attachment; filename="NUL-score-fit.md"'
