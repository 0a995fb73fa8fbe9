"""The web process builds a design only within one of its few turns, and keeps none."""

import gc
from concurrent.futures import ThreadPoolExecutor, wait

from fastapi.testclient import TestClient

from tierfit.model.design import Design
from tierfit_backend.app import create_app
from tierfit_backend.fits.checks import turn_for
from tierfit_worker.settings import Settings
from tierfit_worker.store.migrations import open_migrated
from tierfit_worker.store.tables import Dataset


def count_designs():
    return sum(type(each) is Design for each in gc.get_objects())


def test_previews_and_exports_take_turns(tmp_path, example_file, compiled_core):
    settings = Settings(data_dir=tmp_path, database_url=None, workers=1)
    app, spec = create_app(settings, open_migrated(settings)), {"formula": "score ~ (1 | school)"}
    with TestClient(app, base_url="http://localhost") as client, ThreadPoolExecutor(8) as pool:
        dataset = client.post("/api/v1/datasets", files={"file": example_file.read_bytes()}).json()
        order = {"dataset_id": dataset["id"], "spec": spec}
        fit = client.post("/api/v1/fits?wait=240", json=order).json()
        builder, exports = f"/datasets/{dataset['id']}/model", f"/api/v1/jobs/{fit['id']}/exports"
        paths = [
            f"{builder}?from={fit['id']}",
            f"/fits/{fit['id']}/export",
            f"{exports}/latex",
            f"{exports}/r",
        ]

        def send():
            preview = pool.submit(client.post, f"{builder}/preview", json={"draft": spec})
            return [preview, *(pool.submit(client.get, path) for path in paths)]

        wait(send())  # so that nothing remains to be imported
        gc.collect()
        gc.disable()  # a design must not need the collector, which a server seldom runs
        try:
            before = count_designs()
            wait(send())
            assert count_designs() == before
        finally:
            gc.enable()
        row = Dataset(n_rows=dataset["n_rows"])
        with turn_for(row), turn_for(row):
            assert not wait(requests := send(), timeout=2).done
        assert [request.result().status_code for request in requests] == [200] * 5
