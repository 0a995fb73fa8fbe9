"""Work in several processes, and the bar that shows its progress."""

import re
import subprocess
import sys
import time

import joblib
import numpy as np
import pandas as pd
import pytest

import tierfit
from servers import shown_on_a_terminal
from tierfit import InputError
from tierfit.library.progress import showing_progress

FORMULA = "y ~ x + (1 | g)"


@pytest.fixture(scope="module")
def table():
    random = np.random.default_rng(5)
    group = np.arange(300) // 10
    x = random.normal(size=300)
    y = x + random.normal(size=30)[group] + random.normal(size=300)
    return pd.DataFrame({"y": y, "x": x, "g": group, "passed": y > 0}, index=np.arange(300) * 2)


def test_a_bootstrap_does_not_depend_on_its_processes(table):
    fit = tierfit.fit(table, "passed ~ x + (1 | g)", family="binomial")
    keys = {"replicates": 70, "seed": 1, "null_formula": "passed ~ x"}
    told = []
    shared = fit.bootstrap(workers=2, progress=lambda *counts: told.append(counts), **keys)
    assert shared == fit.bootstrap(**keys)
    assert len(told) > 2 and told[-1] == (70, 70)


def test_an_interrupt_ends_the_processes_quietly():
    script = """
import multiprocessing, os, signal, time
from tierfit.simulation.processes import sharing_work
try:
    with sharing_work(time.sleep, 2) as run:
        for _ in run([0.3, 0.3] + [60] * 20):
            os.killpg(0, signal.SIGINT)
except KeyboardInterrupt:
    print(multiprocessing.active_children())
"""
    command = [sys.executable, "-c", script]
    ended = subprocess.run(command, capture_output=True, text=True, start_new_session=True)
    assert (ended.stdout, ended.stderr) == ("[]\n", "")


@pytest.mark.parametrize("workers", [0, -1, 1.5, "2", 10_000])
def test_a_senseless_number_of_processes_is_refused(table, workers):
    with pytest.raises(InputError, match="`workers` must be a whole number"):
        tierfit.fit(table, FORMULA).bootstrap(workers=workers)


def test_joblib_sends_fits_both_ways(table):
    fit = tierfit.fit(table, FORMULA)
    # Without a threshold, every array arrives mapped from a file, and read-only.
    with joblib.Parallel(2, max_nbytes=0) as parallel:
        again, groups, predicted = parallel(
            [
                joblib.delayed(tierfit.fit)(table, FORMULA),
                joblib.delayed(fit.groups)(),
                joblib.delayed(fit.predict)(),
            ]
        )
    assert again.result == fit.result and again.residuals() == fit.residuals()
    assert groups == fit.groups()
    pd.testing.assert_frame_equal(predicted.to_frame(), fit.predict().to_frame())


def test_joblib_stores_a_fit(table, tmp_path):
    fit = tierfit.fit(table, FORMULA)
    joblib.dump(fit, tmp_path / "fit.joblib")
    loaded = joblib.load(tmp_path / "fit.joblib", mmap_mode="r")
    assert loaded.update(". ~ . - x").result == fit.update(". ~ . - x").result
    assert loaded.bootstrap(replicates=20, seed=1) == fit.bootstrap(replicates=20, seed=1)


def test_fits_can_be_kept_in_lists_and_sets(table):
    one, other = (tierfit.fit(table, FORMULA) for _ in range(2))
    assert [one, other].index(other) == 1 and len({one, other, one}) == 2


def test_a_bar_is_drawn_only_if_asked_for_where_nobody_watches(table, capsys):
    fit = tierfit.fit(table, FORMULA)
    with showing_progress("Waiting"):
        time.sleep(1.1)
    assert capsys.readouterr() == ("", "")
    fit.bootstrap(replicates=30, progress=True)
    shown = capsys.readouterr()
    assert "Replicates: 100%" in shown.err and "30/30" in shown.err and not shown.out


def test_a_terminal_shows_long_work_only():
    script = """
import time
from tierfit.library.progress import showing_progress
with showing_progress("Quick") as report:
    report(1, 1)
with showing_progress("Silenced", False), showing_progress("Long") as report:
    time.sleep(2.5)
    report(3, 4)
"""
    shown = shown_on_a_terminal([sys.executable, "-c", script])
    assert re.search(rb"Long: 00:0[1-9]", shown) and b"3/4" in shown
    assert b"Quick" not in shown and b"Silenced" not in shown
