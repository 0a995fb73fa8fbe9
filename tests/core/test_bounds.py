"""No kernel reads or writes outside its arrays, which Numba does not check unless it is asked."""

import os
import subprocess
import sys
from pathlib import Path

SCRIPT = Path(__file__).parents[2] / "benchmarks" / "bounds_check.py"


def test_a_seeded_sample_of_fits_and_analyses_stays_in_bounds(tmp_path):
    command = [sys.executable, SCRIPT, "--seed", os.environ.get("TIERFIT_TEST_SEED", "1")]
    # Other tests copy the usual cache, so it must not change meanwhile.
    env = os.environ | {"TIERFIT_CACHE_DIR": str(tmp_path)}
    done = subprocess.run(command, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "fits passed" in done.stdout and "analyses passed" in done.stdout
