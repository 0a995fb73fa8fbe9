"""A store that an earlier release wrote opens, shows its results and takes new fits.

Never rewrite a file in stores/. If this fails, give the new field a default or add a migration.
A release adds its own with `sqlite3 tierfit.sqlite .dump`.
"""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from servers import local_service

STORES = sorted((Path(__file__).parent / "stores").glob("*.sql"))


@pytest.mark.parametrize("dump", STORES, ids=lambda path: path.stem)
def test_an_earlier_store_opens(tmp_path, compiled_core, dump):
    with closing(sqlite3.connect(tmp_path / "tierfit.sqlite")) as connection:
        connection.executescript(dump.read_text())
    with local_service(tmp_path, workers=1) as service:
        fits = service.api.get("/fits").json()["items"]
        assert fits
        for old in fits:
            assert old["version"] == dump.stem
            assert (
                old["result"]["formula"] in service.api.get(f"{service.url}/fits/{old['id']}").text
            )
            assert service.api.get(f"{service.url}/datasets/{old['dataset_id']}").status_code == 200
            new = service.fit({"id": old["dataset_id"]}, old["spec"])
            close = pytest.approx(old["result"]["log_likelihood"], abs=1e-4)
            assert new["result"]["log_likelihood"] == close
