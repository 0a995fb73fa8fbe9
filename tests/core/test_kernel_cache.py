"""A damaged, read-only, full or outdated compile cache costs time, never a fit."""

import os
import shutil
import subprocess
import sys

import pytest

from tierfit.kernel_cache import cache_directory

KERNELS = """
from tierfit.compiled import Addressed, call_at, kernel

@Addressed
def double(values):
    values[0] *= 2

@kernel
def apply(address, values):
    call_at(address, (values,))
    return values[0] + 1
"""
PROGRAM = """
import numpy as np
from numba.core import event
from tierfit.kernel_cache import mark_complete
from tierfit.warmup import is_compiled
from kernels import apply, double

before, values = is_compiled(), np.array([20.0])
with event.install_recorder("numba:run_pass") as passes:
    answer = apply(double.address(values), values)
mark_complete()
print(answer, "compiled" if passes.buffer else "loaded", before, is_compiled())
"""
CALLER = """
from tierfit.compiled import kernel
{imports}

@kernel
def answer():
    return {expression}
"""
CALLEE = """
from tierfit.compiled import kernel

STEP = 1

@kernel
def step():
    return STEP
"""
GO_BETWEEN = """
from tierfit.compiled import kernel
from callee import step

@kernel
def relay():
    return step()
"""
CONSTANTS = """
import numpy as np

STEP = {step}
STEPS = np.array([STEP])
PAIR = (0, STEP)
"""
BOX = """
from typing import NamedTuple
from tierfit.compiled import method

class Box(NamedTuple):
    value: int

    @method
    def step(self):
        return self.value + {step}
"""
# The system then takes the start of a kernel's file and refuses the rest, as on a full disk.
NO_ROOM = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))\n"
# Root ignores permissions until it gives up these capabilities.
UNPRIVILEGED = ["setpriv", "--bounding-set=-all", "--inh-caps=-all"] if os.geteuid() == 0 else []


def run(cache, program=PROGRAM, *, home, **variables):
    """Return what the program prints, and its warnings."""
    command = [*UNPRIVILEGED, sys.executable, "-B", "-c", program]
    env = os.environ | {"TIERFIT_CACHE_DIR": str(cache)} | variables
    done = subprocess.run(command, cwd=home, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip(), done.stderr


def files(cache):
    return sorted(path for path in cache.rglob("*") if path.is_file())


def make_read_only(cache):
    for path in [cache, *cache.rglob("*")]:
        path.chmod(0o555)


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """A folder with two tiny kernels, one of each kind, and their filled cache."""
    home = tmp_path_factory.mktemp("kernels")
    (home / "kernels.py").write_text(KERNELS)
    assert run(home / "cache", home=home) == ("41.0 compiled False True", "")
    return home


@pytest.fixture
def cache(home, tmp_path):
    return shutil.copytree(home / "cache", tmp_path / "cache")


def overwritten(content):
    middle = len(content) // 2
    return (
        content[:middle]
        + bytes(byte ^ 0xFF for byte in content[middle:][:8])
        + content[middle + 8 :]
    )


@pytest.mark.parametrize(
    "damage",
    [lambda content: b"", lambda content: content[:-10], overwritten],
    ids=["emptied", "truncated", "overwritten"],
)
def test_damaged_files_are_compiled_afresh_and_replaced(home, cache, damage):
    for path in files(cache):
        path.write_bytes(damage(path.read_bytes()))
    assert run(cache, home=home) == ("41.0 compiled False True", "")
    assert run(cache, home=home) == ("41.0 loaded True True", "")


def test_a_read_only_cache_is_used(home, cache):
    make_read_only(cache)
    assert run(cache, home=home) == ("41.0 loaded True True", "")


def test_a_read_only_cache_that_lacks_kernels_is_named_once(home, tmp_path):
    make_read_only(tmp_path)
    printed, warnings = run(tmp_path, home=home)
    assert printed == "41.0 compiled False False"
    assert warnings.count(f"'{tmp_path}': Permission denied") == 1
    assert not (home / "__pycache__").exists()


def test_a_full_cache_is_named_and_keeps_nothing_partial(home, tmp_path):
    printed, warnings = run(tmp_path, NO_ROOM + PROGRAM, home=home)
    assert printed == "41.0 compiled False False"
    assert warnings.count(f"'{tmp_path}'") == 1 and "TIERFIT_CACHE_DIR" in warnings
    assert files(tmp_path) == []


def test_a_changed_kernel_never_loads_its_older_code(tmp_path):
    source, cache = tmp_path / "kernels.py", tmp_path / "cache"
    source.write_text(KERNELS)
    run(cache, home=tmp_path)
    source.write_text(KERNELS.replace("+ 1", "+ 2"))
    # The first run cannot replace the older file, which the second therefore meets again.
    for program in (NO_ROOM + PROGRAM, PROGRAM):
        assert run(cache, program, home=tmp_path)[0].startswith("42.0 compiled")


def test_a_kernel_is_compiled_afresh_when_its_arguments_class_has_moved(tmp_path):
    (tmp_path / "kernels.py").write_text(
        "from tierfit.compiled import kernel\n@kernel\ndef add(pair): return pair.a + pair.b"
    )
    module = tmp_path / "before.py"
    module.write_text("from collections import namedtuple\nPair = namedtuple('Pair', 'a b')")
    program = "from kernels import add; from {} import Pair; print(add(Pair(1, 2)))"
    assert run(tmp_path / "cache", program.format("before"), home=tmp_path) == ("3", "")
    module.rename(tmp_path / "after.py")
    assert run(tmp_path / "cache", program.format("after"), home=tmp_path) == ("3", "")


@pytest.mark.parametrize(
    ("imports", "expression"),
    [
        ("from callee import step", "step()"),
        ("from go_between import relay", "relay()"),
        ("import callee", "callee.step()"),
        ("from callee import STEP", "STEP"),
    ],
    ids=["a function", "through a third module", "through its module", "a constant"],
)
def test_a_kernel_is_compiled_again_when_what_it_imports_changes(tmp_path, imports, expression):
    (tmp_path / "caller.py").write_text(CALLER.format(imports=imports, expression=expression))
    (tmp_path / "go_between.py").write_text(GO_BETWEEN)
    program = "from caller import answer; print(answer())"
    for step in (1, 2):
        (tmp_path / "callee.py").write_text(CALLEE.replace("STEP = 1", f"STEP = {step}"))
        assert run(tmp_path / "cache", program, home=tmp_path) == (str(step), "")
        assert files(tmp_path / "cache")


@pytest.mark.parametrize(
    ("imports", "expression"),
    [
        ("from constants import STEP", "STEP"),
        ("import constants", "constants.STEP"),
        ("from constants import STEPS", "STEPS[0]"),
        ("from constants import PAIR", "PAIR[1]"),
        ("from callee import step", "step()"),
    ],
    ids=["a number", "through its module", "an array", "a tuple", "in a callee"],
)
def test_a_kernel_is_compiled_again_when_a_constant_of_a_plain_module_changes(
    tmp_path, imports, expression
):
    (tmp_path / "caller.py").write_text(CALLER.format(imports=imports, expression=expression))
    (tmp_path / "callee.py").write_text(CALLEE.replace("STEP = 1", "from constants import STEP"))
    program = "from caller import answer; print(answer())"
    for step in (1, 2):
        (tmp_path / "constants.py").write_text(CONSTANTS.format(step=step))
        assert run(tmp_path / "cache", program, home=tmp_path) == (str(step), "")
    # What no kernel takes from that module may change freely.
    kept = files(tmp_path / "cache")
    (tmp_path / "constants.py").write_text(CONSTANTS.format(step=2) + "OTHER = 3")
    assert run(tmp_path / "cache", program, home=tmp_path) == ("2", "")
    assert kept and files(tmp_path / "cache") == kept


def test_a_kernel_is_compiled_again_when_its_arguments_method_changes(tmp_path):
    """The likelihood calls a system's methods, and never imports their module."""
    (tmp_path / "caller.py").write_text(
        "from tierfit.compiled import kernel\n@kernel\ndef answer(pair): return pair[0].step()"
    )
    program = "from caller import answer; from box import Box; print(answer((Box(0), 1.0)))"
    for step in (1, 2):
        (tmp_path / "box.py").write_text(BOX.format(step=step))
        assert run(tmp_path / "cache", program, home=tmp_path) == (str(step), "")


def test_kernels_that_check_their_bounds_are_kept_apart(home, cache):
    assert run(cache, home=home, NUMBA_BOUNDSCHECK="1")[0] == "41.0 compiled False True"
    assert run(cache, home=home)[0] == "41.0 loaded True True"


def test_another_processor_compiles_its_own_and_keeps_the_first(home, cache):
    assert run(cache, home=home, NUMBA_CPU_NAME="generic")[0] == "41.0 compiled False True"
    assert run(cache, home=home)[0] == "41.0 loaded True True"


def test_the_whole_core_loads_from_a_read_only_cache(tmp_path):
    cache = shutil.copytree(cache_directory(), tmp_path / "cache")
    make_read_only(cache)
    program = "from tierfit.warmup import *; compile_core(); print(is_compiled())"
    assert run(cache, program, home=tmp_path) == ("True", "")
