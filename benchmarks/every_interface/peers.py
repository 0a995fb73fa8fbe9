"""The same fit by `glmm` and lme4, through `peer_glmm.py` and `peer_r.R`."""

import json
import subprocess
import sys
from importlib.util import find_spec

from every_interface.features import Case
from workload_files import PEER_GLMM, PEER_R

_FAMILIES = ("gaussian", "binomial", "poisson")
_CAPS = {"glmm": 8, "lme4": 60}


def time_peers(case: Case, rscript: str | None) -> str:
    """Milliseconds, in words. The peers use REML or Laplace, and fit no null models."""
    spec = {"family": "gaussian"} | case.feature.spec
    plain = spec.keys() == {"family", "formula"} and spec["family"] in _FAMILIES
    if case.feature.kind != "fit" or not plain:
        return ""
    folder, name = case.file.parent, case.file.stem
    (folder / "specs.json").write_text(json.dumps({name: spec | {"method": "laplace"}}))
    commands = {"glmm": [sys.executable, PEER_GLMM]} if find_spec("glmm") else {}
    if rscript:
        commands["lme4"] = [rscript, PEER_R]
    found = []
    for peer, command in commands.items():
        try:
            done = subprocess.run([*command, folder], capture_output=True, timeout=_CAPS[peer])
            output, failure = done.stdout, "fails"
        except subprocess.TimeoutExpired as late:
            output, failure = late.stdout, f"stopped at {_CAPS[peer]} s"
        # R's script goes on to other packages after lme4.
        line = output and json.loads(output.splitlines()[0])
        found.append(f"{peer} {1000 * line['seconds']:,.0f}" if line else f"{peer} {failure}")
    return "; ".join(found)
