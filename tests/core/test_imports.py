"""How the library's modules depend on one another. `lint-imports` checks the packages' order."""

import re
from graphlib import TopologicalSorter
from pathlib import Path

import grimp

import tierfit


def test_no_module_imports_itself_through_others():
    """Imports inside functions and under TYPE_CHECKING count too."""
    graph = grimp.build_graph("tierfit", cache_dir=None, exclude_type_checking_imports=False)
    imports = {name: graph.find_modules_directly_imported_by(name) for name in graph.modules}
    assert "tierfit.estimation.estimates" in imports["tierfit.inference.fitted"]
    TopologicalSorter(imports).prepare()  # raises an error that lists the cycle


def test_inference_and_simulation_never_ask_which_likelihood_they_have():
    root = Path(tierfit.__file__).parent
    files = [*root.glob("inference/**/*.py"), *root.glob("simulation/**/*.py")]
    asks = re.compile(r"\b(isinstance|issubclass|cast)\([^\n]*(Likelihood|Objective)\b")
    assert files and not [file for file in files if asks.search(file.read_text("utf-8"))]
