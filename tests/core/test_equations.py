"""The level-by-level equations."""

import io

import pandas as pd
import pytest

from analysed_models import pupils_csv
from tierfit.model.build import build_design
from tierfit.model.spec import Spec
from tierfit.report.equations import model_equations

TABLE = pd.read_csv(io.BytesIO(pupils_csv())).assign(**{"a:b": lambda table: table.ses})

CASES = {
    ("score ~ ses", "gaussian"): ["score_i = β_0 + β_1 · ses_i + e_i", "e_i ∼ N(0, σ^2)"],
    ("score ~ center(ses) * sector + (center(ses) | school)", "gaussian"): [
        "score_ij = β_0j + β_1j · center(ses)_ij + e_ij",
        "e_ij ∼ N(0, σ^2)",
        "β_0j = γ_00 + γ_01 · sector[public]_j + u_0j",
        "β_1j = γ_10 + γ_11 · sector[public]_j + u_1j",
        "(u_0j, u_1j) ∼ N(0, T_u)",
    ],
    ("passed ~ `a:b` + tutoring + (1 | school/class)", "binomial"): [
        "logit(P(passed_ijk = yes)) = π_0jk + π_1jk · a:b_ijk",
        "π_0jk = β_00k + β_01k · tutoring[yes]_jk + r_0jk",
        "π_1jk = β_10k",
        "r_0jk ∼ N(0, τ_r0)",
        "β_00k = γ_000 + u_00k",
        "β_01k = γ_010",
        "β_10k = γ_100",
        "u_00k ∼ N(0, τ_u00)",
    ],
    ("motivation ~ ses + (ses || school)", "ordinal"): [
        "logit(P(motivation_ij ≤ c)) = θ_c − (β_0j + β_1j · ses_ij)",
        "β_0j = u_0j",
        "β_1j = γ_10 + u_1j",
        "u_0j ∼ N(0, τ_u0)",
        "u_1j ∼ N(0, τ_u1)",
    ],
    ("absences ~ offset(ses) + (1 | school) + (1 | rater)", "poisson"): [
        "log(μ_ijk) = β_0jk + ses_ijk",
        "absences_ijk ∼ Poisson(μ_ijk)",
        "β_0jk = γ_00 + r_0j + u_0k",
        "r_0j ∼ N(0, τ_r0)",
        "u_0k ∼ N(0, τ_u0)",
    ],
}


@pytest.mark.parametrize("formula, family", CASES)
def test_the_equations_are_the_textbooks(formula, family):
    levels = {"motivation": ["low", "medium", "high"]}
    design = build_design(TABLE, Spec(formula=formula, family=family, levels=levels))
    found = [
        e for level in model_equations(design) for e in (*level.equations, *level.distributions)
    ]
    assert [equation.text for equation in found] == CASES[formula, family]
    terms = {token.term for equation in found for token in equation.tokens} - {None}
    assert terms == set(design.fixed.names[family == "ordinal" :])
