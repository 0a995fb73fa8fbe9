"""Checks that every accepted job ends once, with the library's result, through ordinary trouble.

    python benchmarks/lose_nothing.py [--jobs 500] [--rounds 2] [--seed 0] [--runner default|celery]

It starts its own service, Postgres and Redis, and harms only those. It needs Linux and root, to
mount the small disk that it fills.
"""

import argparse
import sys
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
import mixed_load
from tierfit.warmup import compile_core


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int, default=500)
    parser.add_argument("--rounds", type=int, default=2, help="times that each fault strikes")
    parser.add_argument("--seed", type=int, default=0, help="of the faults' order and moments")
    parser.add_argument("--runner", choices=["default", "celery"], help="left out: both")
    options, passed = parser.parse_args(), True
    compile_core()  # or the faults would strike workers that are still compiling
    for runner in [options.runner] if options.runner else ["default", "celery"]:
        started = time.monotonic()
        start = mixed_load.celery_runner if runner == "celery" else mixed_load.default_runner
        with start() as target:
            outcome = mixed_load.run(
                *target, jobs=options.jobs, rounds=options.rounds, seed=options.seed
            )
        print(f"{runner}: {options.jobs} jobs in {time.monotonic() - started:.0f} s")
        for fault, count in outcome.faults.items():
            print(f"  {count} times: {fault}")
        print(f"  {outcome.interrupted} jobs or chunks lost their worker")
        verdict = outcome.problems or ["every job ended once, with the library's result"]
        print(*(f"  {line}" for line in verdict), sep="\n", flush=True)
        passed &= not outcome.problems
    sys.exit(0 if passed else 1)


if __name__ == "__main__":
    main()
