"""Backup and restore, repeated requests, provenance, and what deleting leaves behind."""

import hashlib
import logging
import stat
import weakref
from concurrent.futures import ThreadPoolExecutor
from itertools import chain

import psycopg
import pytest
from sqlalchemy import select
from typer.testing import CliRunner

import lab
import servers
from tierfit_backend.cli import app
from tierfit_worker.settings import Settings
from tierfit_worker.store.deletion import erase_dataset, finish_erasing
from tierfit_worker.store.files import load_table
from tierfit_worker.store.migrations import open_current, open_migrated
from tierfit_worker.store.tables import Base, Dataset, Project


def tierfit(*arguments, stdin=None, **settings):
    env = {f"TIERFIT_{name.upper()}": None for name in Settings.model_fields}
    return CliRunner().invoke(
        app, list(map(str, arguments)), stdin, env | servers.environment(**settings)
    )


def all_rows(**settings):
    database = open_current(Settings(**settings))
    with database.reading() as session:
        rows = {
            table.name: sorted(repr(tuple(row)) for row in session.execute(select(table)))
            for table in Base.metadata.sorted_tables
        }
    database.engine.dispose()
    return rows


@pytest.fixture(scope="module")
def laptop(tmp_path_factory, compiled_core):
    """A stopped laptop's folder, its fit, and the backup that was taken while it ran."""
    folder = tmp_path_factory.mktemp("laptop")
    with servers.local_service(folder / "data", workers=1) as service:
        dataset = service.upload(lab.small_table())
        fit = service.fit(dataset, {"formula": "y ~ x + (1 | g)"})
        lab.created(service.api.post(f"/fits/{fit['id']}/analyses/residuals?wait=120"))
        assert tierfit("backup", folder / "backup", data_dir=folder / "data").exit_code == 0
    return folder, fit


@pytest.mark.needs("postgres", "redis-server")
def test_a_laptops_store_goes_to_postgres_and_back_unchanged(laptop, create_database, tmp_path):
    (folder, fit), url = laptop, create_database()
    assert stat.S_IMODE((folder / "backup").stat().st_mode) == 0o600
    assert tierfit("restore", folder / "backup", database_url=url).exit_code == 0
    assert all_rows(database_url=url) == all_rows(data_dir=folder / "data")

    with servers.celery_service(url, login=True, workers=1) as service:
        link = tierfit("invite", "chief", "--admin", database_url=url).stdout
        admin = lab.follow_link(service, link, "chief")
        token = tierfit("token", "chief", database_url=url).stdout.strip()
        script = lab.bearer(service, token)
        assert script.get(f"/api/v1/fits/{fit['id']}").json() == fit
        assert lab.fit(script, {"id": fit["dataset_id"]}).json()["result"] == fit["result"]
        backup = tierfit("backup", "-", database_url=url).stdout_bytes
    assert b"$argon2id$" in backup
    assert not any(each.encode() in backup for each in (token, lab.PASSWORD, admin.key))

    before = all_rows(database_url=url)
    before["credentials"] = [row for row in before["credentials"] if "'token'" in row]
    for place in ({"database_url": create_database()}, {"data_dir": tmp_path}):
        assert tierfit("restore", "-", stdin=backup, **place).exit_code == 0
        assert all_rows(**place) == before


def test_backup_and_restore_overwrite_nothing(laptop, tmp_path):
    folder, _ = laptop
    data, whole = folder / "data", (folder / "backup").read_bytes()
    before = all_rows(data_dir=data)
    refusals = [
        (tierfit("restore", folder / "backup", data_dir=data), "already holds"),
        (tierfit("backup", folder / "backup", data_dir=data), "exists already"),
        (tierfit("backup", tmp_path / "b", data_dir=tmp_path / "typo"), "There is no store"),
        (tierfit("restore", data / "tierfit.sqlite", data_dir=tmp_path), "not a whole file"),
        (tierfit("restore", "-", stdin=whole[:-100], data_dir=tmp_path), "not a whole file"),
    ]
    for ran, message in refusals:
        assert message in str(ran.exception)
    assert all_rows(data_dir=data) == before
    assert list(tmp_path.iterdir()) == []


def test_a_store_that_others_could_read_is_closed_to_them(tmp_path):
    path = tmp_path / "copied.sqlite"
    path.touch(mode=0o644)
    database = open_migrated(Settings(database_url=f"sqlite:///{path}"))
    assert {stat.S_IMODE(each.stat().st_mode) for each in tmp_path.iterdir()} == {0o600}
    database.engine.dispose()


def test_a_deleted_table_leaves_the_memory_of_other_processes(laptop, tmp_path):
    tierfit("restore", laptop[0] / "backup", data_dir=tmp_path)
    database = open_current(Settings(data_dir=tmp_path))
    with database.reading() as session:
        dataset = session.scalars(select(Dataset)).one()
    table = weakref.ref(load_table(database, dataset))
    assert table() is load_table(database, dataset)
    with database.writing() as session:
        erase_dataset(session, dataset.id)
    finish_erasing(database)
    servers.eventually(lambda: table() is None, seconds=20)
    database.engine.dispose()


@pytest.mark.parametrize("whole", ["datasets", "projects"])
def test_deleting_leaves_no_row_behind(service, whole):
    project = lab.new_project(lab.client(service))
    dataset = service.upload(lab.small_table(), project_id=project["id"])
    fits = [service.fit(dataset, {"formula": f"y ~ {x} + (1 | g)"})["id"] for x in "1x"]
    jobs = [
        service.queue("/comparisons", {"fit_ids": fits}, wait=120),
        service.queue(f"/fits/{fits[1]}/analyses/residuals", {}, wait=120),
        service.queue(f"/fits/{fits[1]}/bootstraps", {"replicates": 100_000}),
    ]

    def rows_naming(*ids):
        rows = chain.from_iterable(all_rows(**service.settings).values())
        return [row for row in rows if any(each in row for each in ids)]

    servers.eventually(lambda: any("'chunk'" in row for row in rows_naming(jobs[-1]["id"])))
    target = (dataset if whole == "datasets" else project)["id"]
    assert service.api.delete(f"/{whole}/{target}").status_code == 204
    assert rows_naming(target, dataset["id"], *fits, *(each["id"] for each in jobs)) == []


@pytest.mark.needs("postgres")
def test_connections_that_postgres_ended_are_replaced_unseen(create_database):
    url = create_database()
    database = open_migrated(Settings(database_url=url))
    others = "FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()"
    with psycopg.connect(url, autocommit=True) as connection:
        for begin in (database.reading, database.writing):
            assert connection.execute(f"SELECT pg_terminate_backend(pid, 9000) {others}").fetchall()
            with begin() as session:
                assert session.scalars(select(Dataset)).all() == []
    # Readers have no transaction, but a writer on the same connection must.
    with pytest.raises(ZeroDivisionError), database.writing() as session:
        session.add(Project(id="undone", name="undone"))
        session.flush()
        raise ZeroDivisionError
    with database.reading() as session:
        assert session.get(Project, "undone") is None
    database.engine.dispose()


def test_a_logged_fault_does_not_quote_its_message(caplog):
    cell = "a patient's name"
    try:
        float(cell)
    except ValueError:
        logging.getLogger("any").exception("It failed")
    assert "ValueError" in caplog.text and "float(cell)" in caplog.text
    assert cell not in caplog.text


def test_a_repeated_request_creates_nothing_new(service):
    browser, table = lab.client(service), lab.small_table()

    def ids_of_racing(send):
        with ThreadPoolExecutor(6) as pool:
            return {lab.created(each)["id"] for each in pool.map(lambda _: send(), range(6))}

    first, second, third = ({"idempotency-key": key} for key in ("k1", "k2", "k3"))
    (dataset_id,) = ids_of_racing(lambda: lab.upload(browser, table, headers=first))
    dataset = {"id": dataset_id}
    assert len(ids_of_racing(lambda: lab.fit(browser, dataset, headers=second))) == 1
    assert service.api.get("/fits", params={"dataset_id": dataset_id}).json()["total"] == 1
    assert lab.upload(browser, lab.small_table("z"), headers=first).status_code == 409
    assert lab.fit(browser, dataset, "y ~ (1 | g)", headers=second).status_code == 409
    # A refused request does not use up its key.
    assert lab.fit(browser, dataset, "y ~ nothing", headers=third).status_code == 422
    assert lab.fit(browser, dataset, headers=third).status_code == 202


def test_a_result_records_its_specification_data_seed_and_version(local):
    content, spec = lab.small_table(), {"formula": "y ~ x + (1 | g)", "method": "ml"}
    dataset = local.upload(content, missing="-99")
    fit = local.fit(dataset, spec)
    source = {"dataset_id": dataset["id"], "sha256": hashlib.sha256(content).hexdigest()}
    data = [source | {"read_options": {"missing": "-99"}}]
    assert fit["provenance"] == {"specs": [spec], "data": data, "seed": None}
    path = f"/fits/{fit['id']}/analyses/residuals?wait=120"
    analysis = local.api.post(path, json={"seed": 7}).json()
    assert analysis["provenance"] == {"specs": [spec], "data": data, "seed": 7}
    assert analysis["version"] == fit["version"] == local.api.get("/health").json()["version"]
