"""A simulated study of pupils in classes in schools, to try tierfit on."""

import numpy as np
import pandas as pd

from tierfit.model.spec import Spec

NAME = "example-schools.csv"

MODELS = {
    "Test score": Spec(formula="score ~ ses + sex + sector + (1 + ses | school)"),
    "Three levels": Spec(formula="score ~ ses + tutoring + (1 | school/class)"),
    "Passed or not": Spec(formula="passed ~ ses + tutoring + (1 | school)", family="binomial"),
    "Motivation": Spec(
        formula="motivation ~ ses + sex + (1 | school)",
        family="ordinal",
        levels={"motivation": ["low", "medium", "high"]},
    ),
    "Days absent": Spec(formula="absences ~ ses + sex + (1 | school)", family="negative_binomial"),
}

_SEED, _SCHOOLS, _CLASSES_A_SCHOOL = 1, 40, 3


def example_csv() -> bytes:
    random = np.random.default_rng(_SEED)
    n_classes = _SCHOOLS * _CLASSES_A_SCHOOL
    classroom = np.repeat(np.arange(n_classes), random.integers(12, 24, n_classes))
    school, n = classroom // _CLASSES_A_SCHOOL, classroom.size

    def by_school(sd: float) -> np.ndarray:
        return random.normal(0, sd, _SCHOOLS)[school]

    def by_class(sd: float) -> np.ndarray:
        return random.normal(0, sd, n_classes)[classroom]

    ses = (by_school(0.4) + random.normal(0, 0.9, n)).round(2)
    girl = random.random(n) < 0.5
    public = (random.random(_SCHOOLS) < 0.65)[school]
    tutoring = (random.random(n_classes) < 0.5)[classroom]

    score = 50 + (3 + by_school(1.5)) * ses + 1.5 * girl - 2 * public + 2.5 * tutoring
    score += by_school(3.5) + by_class(2) + random.normal(0, 7, n)
    passing = 0.6 + 0.7 * ses + 0.5 * tutoring + by_school(0.8) + by_class(0.4)
    motivation = 0.4 * ses + 0.4 * girl + by_school(0.6) + random.logistic(size=n)
    absence_rate = np.exp(1.2 - 0.25 * ses - 0.15 * girl + by_school(0.35))

    table = pd.DataFrame(
        {
            "school": [f"S{number + 1:02}" for number in school],
            "class": [f"S{j + 1:02}{'abc'[k % 3]}" for j, k in zip(school, classroom, strict=True)],
            "sector": np.where(public, "public", "private"),
            "tutoring": np.where(tutoring, "yes", "no"),
            "sex": np.where(girl, "girl", "boy"),
            "ses": ses,
            "score": score.round(1),
            "passed": np.where(passing + random.logistic(size=n) > 0, "yes", "no"),
            "motivation": np.array(["low", "medium", "high"])[np.digitize(motivation, [-0.8, 1])],
            "absences": random.poisson(absence_rate * random.gamma(3, 1 / 3, n)),
        }
    )
    return table.to_csv(index=False, lineterminator="\n").encode()
