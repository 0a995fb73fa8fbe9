"""A download keeps each column's meaning, as far as its format can hold it."""

import numpy as np
import pandas as pd
import pyreadstat
import pytest

ANSWERS = {1: "never", 2: "at times", 4: "always", 8: "don't know"}


@pytest.fixture(scope="module")
def dataset(local, tmp_path_factory):
    """An SPSS file, joined to a text file whose ids and numbers depend on their spelling."""
    random, n = np.random.default_rng(1), 120
    table = pd.DataFrame(
        {
            "row": np.arange(n),
            "y": random.normal(size=n).round(3) + np.arange(n) % 6,
            "q": random.choice(list(ANSWERS), n),
            "week": random.integers(1, 4, n),
            "age": np.where(np.arange(n) % 40, random.integers(20, 40, n), 99),
            "day": pd.Timestamp("2020-01-01") + pd.to_timedelta(random.integers(0, 9**7, n), "s"),
            "stay": random.integers(-9000, 200_000, n).astype(float),
        }
    )
    table.loc[3, ["day", "stay"]] = None
    path = tmp_path_factory.mktemp("files") / "study.sav"
    pyreadstat.write_sav(
        table,
        path,
        column_labels={"y": "Outcome"},
        variable_value_labels={"q": ANSWERS, "week": {1: "2", 2: "6", 3: "12"}},
        variable_format={"stay": "TIME11"},
    )
    rows = "".join(
        f"{k},1.{5 * (k % 6 + 1):02},00{k % 5},{['NA', 'DE', 'FR'][k % 3]}\n" for k in range(n)
    )
    other = local.upload(f"row,site,code,land\n{rows}".encode())
    steps = [
        {"op": "join", "table": other["id"], "on": ["row"]},
        {"op": "edit", "column": "q", "missing": [8]},
        {"op": "edit", "column": "age", "not_missing": [99]},
        {"op": "cut", "name": "band", "column": "y", "thresholds": [1, 4]},
    ]
    source = local.upload(path.read_bytes(), "study.sav")
    answer = local.api.post(f"/datasets/{source['id']}/derived", json={"steps": steps})
    assert answer.status_code == 201, answer.text
    return answer.json()


def uploaded_again(local, dataset, format):
    file = local.api.get(f"/datasets/{dataset['id']}/table", params={"format": format})
    return local.upload(file.content, f"table.{format}")


def figures(local, dataset, spec):
    result = local.fit(dataset, spec)["result"]
    return result["n_obs"], result["n_groups"], result["fixed"], result["thresholds"]


def preview(local, dataset):
    return local.api.get(f"/datasets/{dataset['id']}/overview?preview_rows=200").json()["preview"]


@pytest.mark.parametrize("format", ["csv", "parquet"])
def test_times_ids_and_labels_come_back(local, dataset, format):
    again = uploaded_again(local, dataset, format)
    assert [c["kind"] for c in again["columns"]] == [c["kind"] for c in dataset["columns"]]
    assert {"date", "duration"} <= {column["kind"] for column in again["columns"]}
    assert preview(local, again) == preview(local, dataset)
    assert {"1.10", "001", "NA", "never"} <= {cell for row in preview(local, again) for cell in row}
    spec = {"formula": "y ~ day + stay + week + land + I(q == 'never') + (1 | site) + (1 | code)"}
    assert figures(local, again, spec) == figures(local, dataset, spec)


def test_parquet_keeps_codes_order_and_confirmations(local, dataset):
    again = uploaded_again(local, dataset, "parquet")
    assert again["columns"] == dataset["columns"]
    for spec in (
        {"formula": "y ~ I(q) + age + (1 | site)"},
        {"formula": "q ~ band", "family": "ordinal"},
    ):
        assert figures(local, again, spec) == figures(local, dataset, spec)


def test_what_csv_loses_is_refused_and_not_guessed(local, dataset):
    again = uploaded_again(local, dataset, "csv")
    for spec in (
        {"formula": "y ~ I(q)"},
        {"formula": "y ~ age"},
        {"formula": "q ~ y", "family": "ordinal"},
    ):
        answer = local.api.post("/fits", json={"dataset_id": again["id"], "spec": spec})
        assert answer.status_code == 422, spec
