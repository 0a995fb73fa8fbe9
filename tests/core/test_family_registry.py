"""A family is its description, its kernel and a line in the registry."""

import json
import os
import re
import subprocess
import sys
from dataclasses import MISSING, fields
from pathlib import Path
from pkgutil import resolve_name

import copied_family
import multilevel_tables
import prediction_models
import pytest
from copied_family import COPY, ORIGINAL

from analysed_models import SPECS
from references import SIMULATED_CASES
from tierfit.analyses import ANALYSES
from tierfit.families import FAMILIES, Family
from tierfit.families.kernels import FamilyKernel

TESTS = Path(__file__).parents[1]
ROOT = TESTS.parent


def test_few_files_name_a_family():
    """Examples, presets and suggestions choose a family. All else must ask its description."""
    names = "|".join(FAMILIES)
    naming = re.compile(rf"""["']({names})["']|families\.(kernels\.)?({names})\b""")
    sources = [
        path
        for folder in ("core", "worker", "backend", "frontend")
        for path in (ROOT / folder).rglob("*")
        if path.suffix in (".py", ".html", ".js")
        and not path.is_relative_to(ROOT / "core" / "tierfit" / "families")
    ]
    found = [path for path in sources if naming.search(path.read_text(encoding="utf-8"))]
    assert 0 < len(found) <= 8, found


def test_every_family_has_simulated_reference_cases():
    assert {case["spec"]["family"] for case in SIMULATED_CASES} == set(FAMILIES)


def test_a_description_must_give_every_field():
    assert all(field.default is field.default_factory is MISSING for field in fields(Family))


@pytest.mark.parametrize("family", FAMILIES.values(), ids=FAMILIES)
def test_every_family_but_the_linear_one_has_a_compiled_density(family):
    assert issubclass(resolve_name(family.kernel), FamilyKernel) != family.is_linear


@pytest.mark.parametrize("models", [SPECS, multilevel_tables.OUTCOMES, prediction_models.OUTCOMES])
def test_the_tests_tables_have_an_outcome_for_every_family(models):
    assert FAMILIES.keys() <= models.keys()


@pytest.fixture(scope="module")
def original_and_copy(tmp_path_factory):
    command = [sys.executable, copied_family.__file__, tmp_path_factory.mktemp("exports")]
    path = os.pathsep.join([str(TESTS), *sys.path])
    done = subprocess.run(command, env=os.environ | {"PYTHONPATH": path}, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
    results = json.loads(done.stdout)
    return results[ORIGINAL.name], results[COPY.name]


def without_names(result):
    """The result as text, with every spelling of either family's name taken out."""
    text = json.dumps(result, ensure_ascii=False)
    names = f"{ORIGINAL.name}|{ORIGINAL.title}|{COPY.name}"
    return re.sub(names, "", text, flags=re.IGNORECASE)


def test_a_copied_family_has_every_analysis_of_the_original(original_and_copy):
    _, copy = original_and_copy
    assert copy["fit"]["family"] == COPY.name
    assert copy["comparison"]["tests"][0]["chi_bar"]
    for name, analysis in ANALYSES.items():
        assert isinstance(copy[name], dict) == (ORIGINAL.name in analysis.families), name


def test_a_copied_family_gives_the_results_and_exports_of_the_original(original_and_copy):
    original, copy = original_and_copy
    assert [key for key in copy if without_names(copy[key]) != without_names(original[key])] == []
