"""A store that an earlier release wrote opens whole, and takes new jobs.

Never rewrite a file in stores/ or backups/. If this fails, give the new field a default or add a
migration. A release adds its own store with `write_store.py`, and under the same name the output of
its own `tierfit backup` for that store, compressed with xz. `550a2ce-crossed` is a second store
of that release, with the crossed binary and ordinal fits that its first one lacks.
"""

import json
import lzma
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import lab
from servers import celery_service, local_service, tierfit
from tierfit.analyses import ANALYSES

FOLDER = Path(__file__).parent / "stores"
STORES = sorted(FOLDER.iterdir())
BACKUPS = sorted(FOLDER.with_name("backups").iterdir())
DATABASES = [
    "sqlite",
    pytest.param("postgres", marks=pytest.mark.needs("postgres", "redis-server")),
]
COLLECTIONS = {
    "fit": "fits",
    "comparison": "comparisons",
    "batch": "batches",
    "bootstrap": "bootstraps",
    "study": "studies",
    **dict.fromkeys(ANALYSES, "analyses"),
}


def unpack(dump, folder):
    """Write the store into a data folder. Returns its jobs and data sets as they were stored."""
    script = lzma.decompress(dump.read_bytes()) if dump.suffix == ".xz" else dump.read_bytes()
    with closing(sqlite3.connect(folder / "tierfit.sqlite")) as connection:
        connection.executescript(script.decode())
        connection.row_factory = sqlite3.Row
        jobs = [dict(row) for row in connection.execute("SELECT * FROM jobs")]
        datasets = [dict(row) for row in connection.execute("SELECT * FROM datasets")]
    for job in jobs:
        job["result"] = json.loads(job["result"] or "null")
    return jobs, datasets


@pytest.fixture(scope="module", params=STORES, ids=lambda path: path.name)
def store(request, tmp_path_factory, compiled_core):
    folder = tmp_path_factory.mktemp("store")
    jobs, datasets = unpack(request.param, folder)
    with local_service(folder, workers=1) as service:
        service.jobs, service.datasets = jobs, datasets
        service.succeeded = [job for job in jobs if job["status"] == "succeeded"]
        service.fits = [job for job in service.succeeded if job["kind"] == "fit"]
        assert service.fits
        yield service


def fetch(store, path, **params):
    answer = store.api.get(f"{store.url}{path}", params=params or None, follow_redirects=True)
    assert answer.status_code == 200, (path, answer.text[:500])
    return answer


def restricted(value, like):
    """`value` without the fields that later releases added to `like`."""
    if isinstance(value, dict) and isinstance(like, dict):
        return {key: restricted(value[key], like[key]) for key in like if key in value}
    if isinstance(value, list) and isinstance(like, list) and len(value) == len(like):
        return list(map(restricted, value, like))
    return value


def migrated(job):
    """The job's result. In a study's request, `reml: false` has become null."""
    if job["kind"] != "study":
        return job["result"]
    return json.loads(json.dumps(job["result"]).replace('"reml": false', '"reml": null'))


def check_jobs(store):
    for job in store.jobs:
        served = fetch(store, f"/api/v1/{COLLECTIONS[job['kind']]}/{job['id']}").json()
        assert served["status"] == job["status"]
        assert restricted(served["result"], job["result"]) == migrated(job)


def test_every_job_reads_as_it_was_stored(store):
    check_jobs(store)


def test_every_job_has_its_page(store):
    for job in store.jobs:
        fetch(store, f"/jobs/{job['id']}")
    for fit in store.fits:
        for tab in ("plots", "export"):
            fetch(store, f"/fits/{fit['id']}/{tab}")


@pytest.mark.parametrize("outputs", ["exports", "plots", "tables"])
def test_every_kind_of_result_gives_its_files(store, outputs):
    seen = set()
    for job in store.succeeded:
        path = f"/api/v1/jobs/{job['id']}/{outputs}"
        for output in fetch(store, path).json():
            # Files that take long to write are tried once for each kind of job.
            if output["name"] in ("markdown", "r") or (job["kind"], output["name"]) not in seen:
                assert fetch(store, f"{path}/{output['name']}").content
                seen.add((job["kind"], output["name"]))
    assert seen


def check_datasets(store):
    for dataset in store.datasets:
        path = f"/datasets/{dataset['id']}"
        served = fetch(store, f"/api/v1{path}").json()
        columns = json.loads(dataset["columns"])
        assert restricted(served["columns"], columns) == columns
        lines = fetch(store, f"/api/v1{path}/table", format="csv").text.splitlines()
        assert len(lines) == 1 + dataset["n_rows"]
        for page in ("", "/rows", "/models", "/prepare", "/report"):
            fetch(store, path + page)
        block = fetch(store, f"{path}/rows/cells", sort=columns[0]["name"], n_columns=50).json()
        assert (block["total"], len(block["columns"])) == (dataset["n_rows"], len(columns))


def test_every_data_set_opens_with_all_its_rows(store):
    check_datasets(store)


def test_every_data_set_is_a_history_of_its_own_that_takes_steps(store):
    start, site = fetch(store, "/").text, lab.client(store)
    for dataset in store.datasets:
        path = f"/datasets/{dataset['id']}"
        (version,) = fetch(store, f"/api/v1{path}/history").json()["versions"]
        assert version["state"] == "current" and f'href="{path}"' in start
        derivation = json.loads(dataset.get("derivation") or "null")
        opening = "Started from a copy of" if derivation else f"Uploaded {dataset['name']}"
        assert version["sentences"][0].startswith(opening)
        assert "another data set" not in str(version["sentences"])
        columns = json.loads(dataset["columns"])
        if any(note["code"] == "missing_code" for column in columns for note in column["notes"]):
            assert "Treat as missing" in fetch(store, path).text

        made = site.post(f"{path}/prepare/labels", data={f"label-{columns[0]['name']}": "First"})
        later = fetch(store, f"/api/v1{made.headers['location']}").json()
        assert (later["name"], later["n_rows"]) == (dataset["name"], dataset["n_rows"])
        assert store.api.delete(f"/datasets/{later['id']}").status_code == 204


def upgraded(spec):
    """The specification after the changelog's upgrade steps."""
    spec = spec | {"formula": spec["formula"].replace("+ seen", "+ factor(seen)")}
    return spec | {"not_missing": {"income": [-99]}} if "income" in spec["formula"] else spec


def test_a_stored_model_is_fitted_again_to_the_same_figures(store):
    for fit in store.fits:
        old = fetch(store, f"/api/v1/fits/{fit['id']}").json()
        assert old["spec"]["reml"] is not False
        spec = upgraded(old["spec"])
        if spec["family"] != "gaussian" and spec["method"] == "auto":
            spec["method"] = old["result"]["method"]
        new = store.fit({"id": old["dataset_id"]}, spec)
        assert new["status"] == "succeeded", (old["spec"], new["error"])
        stored = [row["estimate"] for row in old["result"]["fixed"]]
        refitted = [row["estimate"] for row in new["result"]["fixed"]]
        assert refitted == pytest.approx(stored, abs=1e-4), old["spec"]


def test_a_further_analysis_matches_the_stored_summary(store):
    for fit in store.fits:
        stored = fetch(store, f"/api/v1/fits/{fit['id']}").json()["result"]["fixed"]
        options = {"contrasts": [{"weights": {row["term"]: 1}} for row in stored]}
        job = store.queue(f"/fits/{fit['id']}/analyses/contrasts", options, wait=240)
        assert job["status"] == "succeeded", (fit["request"], job["error"])
        for row, contrast in zip(stored, job["result"]["contrasts"], strict=True):
            assert (contrast["df"] is None) == (row["df"] is None)
            figures = {key: row[key] for key in ("estimate", "se", "df") if row[key] is not None}
            expected = pytest.approx(figures, rel=1e-3, abs=1e-5)
            assert restricted(contrast, figures) == expected, (fit["request"], row["term"])


def test_a_study_draws_on_the_stored_estimates(store):
    for fit in store.fits:
        stored = fit["result"]
        if stored["method"] not in ("laplace", "agq") or stored["family"] != "binomial":
            continue
        if stored.get("pooling") or stored.get("sampling_weights"):
            continue
        request = {"fit_id": fit["id"], "generator": {"kind": "fitted"}, "replicates": 2}
        job = store.queue("/studies", request, wait=240)
        assert job["status"] == "succeeded", (fit["request"], job["error"])
        truth = job["result"]["cells"][0]["truth"]
        found = {(row["group"], row["term"]): row["true"] for row in truth}
        expected = {(None, row["term"]): row["estimate"] for row in stored["fixed"]}
        for block in stored["random"]:
            expected[block["group"], block["terms"][0]] = block["covariance"][0][0]
        assert restricted(found, expected) == pytest.approx(expected, abs=2e-3), fit["request"]


def test_accounts_and_roles_are_kept(tmp_path, compiled_core):
    jobs, _ = unpack(FOLDER / "550a2ce.sql.xz", tmp_path)
    assert {COLLECTIONS[job["kind"]] for job in jobs} == set(COLLECTIONS.values())
    with local_service(tmp_path, workers=1, login=True) as service:
        owner, reader = lab.sign_in(service, "root"), lab.sign_in(service, "reader")
        fit = f"/api/v1/fits/{jobs[0]['id']}"
        assert reader.get(fit).status_code == 200
        assert reader.delete(fit).status_code == 403
        assert owner.delete(fit).status_code == 204


@pytest.mark.parametrize("database", DATABASES)
@pytest.mark.parametrize("backup", BACKUPS, ids=lambda path: path.name)
def test_a_releases_backup_is_restored_whole(backup, database, tmp_path, request):
    jobs, datasets = unpack(FOLDER / backup.name.replace(".backup", ".sql"), tmp_path)
    (tmp_path / "backup").write_bytes(lzma.decompress(backup.read_bytes()))
    if database == "sqlite":
        place, start = {"data_dir": tmp_path / "restored"}, local_service
    else:
        place = {"database_url": request.getfixturevalue("create_database")()}
        start = celery_service
    restored = tierfit("restore", tmp_path / "backup", **place)
    assert restored.returncode == 0, restored.stderr

    with start(**place, login=True, workers=1) as service:
        owner, reader = lab.sign_in(service, "root"), lab.sign_in(service, "reader")
        assert owner.get("/account").text.count(">Revoke<") == 1
        service.api, service.jobs, service.datasets = owner, jobs, datasets
        check_jobs(service)
        check_datasets(service)
        path = f"/api/v1/fits/{jobs[0]['id']}"
        old = reader.get(path).json()
        body = {"dataset_id": old["dataset_id"], "spec": upgraded(old["spec"])}
        refit = {"url": "/api/v1/fits", "params": {"wait": 100}, "json": body}
        assert reader.post(**refit).status_code == 403
        new = lab.created(owner.post(**refit))
    stored = [row["estimate"] for row in old["result"]["fixed"]]
    assert [row["estimate"] for row in new["result"]["fixed"]] == pytest.approx(stored, abs=1e-4)
