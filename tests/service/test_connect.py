"""`tierfit.connect` gives the library's results from a lab server."""

import copy
import multiprocessing
import os
import pickle
import signal
import sys
import threading
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest

import lab
import servers
import tierfit
from notebooks import check_notebook
from tierfit import InputError, ServerError
from tierfit.analyses import ANALYSES
from tierfit.library.fit import Fit
from tierfit.library.session import Session
from tierfit.remote.connection import Connection
from tierfit.remote.fit import RemoteFit
from unreliable_proxy import unreliable_proxy

FORMULA = "score ~ ses * sex + (1 | school)"


@pytest.fixture(scope="module")
def owner(tmp_path_factory, compiled_core):
    with servers.local_service(tmp_path_factory.mktemp("data"), login=True, workers=1) as service:
        person = lab.first_admin(service)
        person.service, person.url, person.token = service, service.url, lab.new_token(person)
        yield person


@pytest.fixture(scope="module")
def server(owner):
    with tierfit.connect(owner.url, owner.token) as connection:
        yield connection


@pytest.fixture(scope="module")
def proxy(owner):
    with unreliable_proxy(owner.url) as address:
        yield address


@pytest.fixture(scope="module")
def table(example_file):
    """Shuffled, with an index of its own, a missing value and an order of categories."""
    table = pd.read_csv(example_file).sample(frac=1, random_state=1).rename(index="p{}".format)
    table.loc["p3", "ses"] = np.nan
    return table.astype({"sex": pd.CategoricalDtype(["girl", "boy"])})


@pytest.fixture(scope="module")
def fits(server, table):
    return server.fit(table, FORMULA), tierfit.fit(table, FORMULA, null_models=True)


def count(owner, collection, **query):
    return owner.get(f"/api/v1/{collection}", params=query).json()["total"]


def test_no_method_is_written_twice():
    for remote, shared in ((RemoteFit, Fit), (Connection, Session)):
        public = [name for name in dir(shared) if not name.startswith("_")]
        assert "compare" in public or "marginal_means" in public
        assert not set(public) & set(vars(remote))


def test_a_fit_is_the_librarys_with_a_link_to_its_page(owner, fits):
    remote, local = fits
    assert remote.result == local.result and str(remote) == str(local)
    assert local.url is None and "Fixed effects" in owner.get(remote.url).text
    pd.testing.assert_frame_equal(remote.to_frame("covariance"), local.to_frame("covariance"))


@pytest.mark.parametrize("name", ANALYSES)
def test_an_analysis_gives_the_same_result_or_refusal(owner, fits, name):
    remote, local = (getattr(fit, "predict" if name == "predictions" else name) for fit in fits)
    try:
        expected = local()
    except InputError as refusal:
        with pytest.raises(InputError) as caught:
            remote()
        assert str(caught.value) == str(refusal)
    else:
        result = remote()
        assert result == expected and type(result) is type(expected)
        pd.testing.assert_frame_equal(result.to_frame(), expected.to_frame())
        assert f"/analyses/{name}?run=" in owner.get(result.url).headers["location"]


def test_rows_keep_their_index(fits, table):
    new = table.iloc[[5, 1, 5]].assign(school=["new", "S01", None])
    for fit in fits:
        residuals = fit.residuals().to_frame()
        assert residuals.index.equals(table.index) and residuals.loc["p3"].isna().all()
        assert fit.update(". ~ . - ses:sex").predict().to_frame().index.equals(table.index)
        assert fit.predict(new).to_frame().index.equals(new.index)
        rows = {"ses": [0, 1], "sex": ["boy", "girl"]}
        assert list(fit.predict(rows=rows, groups="typical").to_frame().index) == [0, 1]
    remote, local = fits
    assert remote.predict(new, interval="prediction") == local.predict(new, interval="prediction")


def test_options_take_dates_and_missing_values_as_pandas_gives_them(server, table):
    steps = np.arange(len(table))
    day = pd.Timestamp("2020-01-01", tz="Asia/Tokyo") + pd.to_timedelta(steps % 30, "D")
    timed = table.assign(day=day, wait=pd.to_timedelta(steps % 50, "h"))
    new = timed[["ses", "day", "wait", "school"]].head(4).copy()
    new.iloc[1, 0], new.iloc[2, 1] = np.nan, pd.NaT
    for session in (server, tierfit):
        fit = session.fit(timed, "score ~ ses + day + wait + (1 | school)")
        expected = fit.predict(new).to_frame().reset_index(drop=True)
        assert list(expected.estimate.isna()) == [False, True, True, False]
        pd.testing.assert_frame_equal(fit.predict(rows=dict(new)).to_frame(), expected)
        means = fit.marginal_means(at=dict(new.iloc[3, :3])).to_frame()
        typical = fit.predict(new.iloc[[3]], groups="typical").to_frame()
        assert means.estimate.item() == pytest.approx(typical.estimate.item())


def test_a_fork_does_not_read_its_parents_answers(fits):
    remote, _ = fits
    context = multiprocessing.get_context("fork")

    def ask(ses):
        assert remote.marginal_means(at={"ses": ses}).to_frame().ses.eq(ses).all()

    ask(0)
    children = [context.Process(target=ask, args=(ses,), daemon=True) for ses in (1, 2, 3)]
    for child in children:
        child.start()
    for child in children:
        child.join(30)
    assert [child.exitcode for child in children] == [0, 0, 0]


def test_long_jobs_give_the_same_results(server, fits, table):
    remote, local = fits
    told = []
    bootstrap = remote.bootstrap(replicates=50, seed=1, progress=lambda *a: told.append(a))
    assert bootstrap == local.bootstrap(replicates=50, seed=1) and told[-1] == (50, 50)
    batch = server.fit_each(table, FORMULA, by="sector")
    assert batch.url and batch.result == tierfit.fit_each(table, FORMULA, by="sector").result
    subsample = {"kind": "subsample", "groups": 20, "model": {"formula": FORMULA}}
    for request, there, here in (
        ({"generator": {"kind": "fitted", "groups": 20}}, remote, local),
        ({"generator": subsample}, table, table),
        ({"generator": {"kind": "bassiri"}}, None, None),
    ):
        study = server.study(request, there, replicates=4, seed=1)
        assert study.url and study == tierfit.study(request, here, replicates=4, seed=1)


def test_fits_are_compared_where_they_were_made(server, fits):
    remote, local = fits
    smaller = [fit.update(". ~ . - ses:sex") for fit in fits]
    comparison = server.compare(smaller[0], remote)
    assert comparison.url and comparison == tierfit.compare(smaller[1], local)
    with pytest.raises(InputError, match="all are local, or all on one server"):
        tierfit.compare(local, remote)
    for session, fit in ((server, local), (tierfit, remote)):
        with pytest.raises(InputError, match="runs where its fit was made"):
            session.study({"generator": {"kind": "fitted"}}, fit)
    with pytest.raises(InputError, match="Leave `workers` out"):
        remote.bootstrap(workers=2)


def test_plots_and_exports_are_the_same(fits, tmp_path, monkeypatch):
    files = []
    for fit, folder in zip(fits, ("remote", "local"), strict=True):
        (tmp_path / folder).mkdir()
        monkeypatch.chdir(tmp_path / folder)
        fit.export("tables.tex", fit.type3_tests())
        fit.export("groups.csv", kind="groups")
        fit.export("model.py")
        fit.export("model.R")
        fit.plot("caterpillar", title="Schools").save("figure.svg")
        files.append({path.name: path.read_bytes() for path in (tmp_path / folder).iterdir()})
    assert len(files[0]) == 6 and files[0] == files[1]


def test_code_is_written_for_the_table_that_was_given(server, table, tmp_path):
    # A file's reader would trim these labels, and take two of them for missing.
    labelled = table.assign(arm=np.resize(["NA", "a", "a ", "."], len(table)))
    remote, local = (session.fit(labelled, "score ~ arm") for session in (server, tierfit))
    labelled["arm"] = "edited later"
    for fit, name in ((remote, "remote"), (local, "local"), (server.get_fit(remote.id), "found")):
        fit.export(tmp_path / name, kind="r_data")
    assert len({path.read_bytes() for path in tmp_path.iterdir()}) == 1
    remote.export(tmp_path / "call.sh", kind="curl")
    assert f"api={server.url}/api/v1" in (tmp_path / "call.sh").read_text()


def test_a_table_is_uploaded_once(owner, server, table, example_file):
    rows = table.iloc[:500]
    before = count(owner, "datasets")
    first = server.fit(rows, FORMULA)
    with tierfit.connect(f"{owner.url}/api/v1/", owner.token) as again:
        assert again.fit(rows.copy(), "score ~ ses").dataset_id == first.dataset_id
    assert count(owner, "datasets") == before + 1
    assert server.fit(rows.assign(ses=-rows.ses), FORMULA).dataset_id != first.dataset_id
    owner.delete(f"/api/v1/datasets/{first.dataset_id}")
    with pytest.raises(ServerError, match="no fit") as caught:
        first.groups()
    assert caught.value.status == 404
    assert server.fit(rows, FORMULA).result == first.result
    for source in (example_file, pl.read_csv(example_file)):
        one, other = server.fit(source, FORMULA), server.fit(source, "score ~ ses")
        assert one.dataset_id == other.dataset_id
        assert one.result == tierfit.fit(source, FORMULA, null_models=True).result


def test_a_project_gets_the_tables_and_results(owner, server, table):
    project = lab.new_project(owner, "Reading")
    with tierfit.connect(owner.url, owner.token, project="Reading") as reading:
        fit = reading.fit(table, FORMULA)
    assert count(owner, "datasets", project_id=project["id"]) == 1
    # A fit outlives its connection, and keeps to its project through any other.
    assert fit.predict(table.head()) == server.get_fit(fit.id).predict(table.head())
    assert count(owner, "datasets", project_id=project["id"]) == 2
    with pytest.raises(InputError, match=r"no project 'Writing'.*'Reading'"):
        tierfit.connect(owner.url, owner.token, project="Writing")


def test_a_fit_is_found_again_by_its_page_or_from_a_pickle(owner, server, fits):
    remote, local = fits
    stored = pickle.dumps(remote)
    assert owner.token.encode() not in stored and owner.token not in repr(server)
    for fit in (
        server.get_fit(f"{remote.url}#top"),
        server.get_fit(remote.id),
        pickle.loads(stored),
    ):
        assert fit.result == remote.result and fit.type3_tests() == local.type3_tests()
    with pytest.raises(InputError, match="Give a fit's id"):
        server.get_fit(remote.type3_tests().url)


def test_a_copy_keeps_its_own_token(owner, fits):
    remote, local = fits
    with pytest.raises(ServerError, match="valid API token"):
        tierfit.connect(owner.url, "another")
    assert copy.deepcopy(remote).groups() == local.groups()
    assert pickle.loads(pickle.dumps(remote)).groups() == local.groups()


def test_the_environments_token_goes_only_to_its_own_server(owner, proxy, monkeypatch):
    monkeypatch.setenv("TIERFIT_URL", owner.url)
    monkeypatch.setenv("TIERFIT_TOKEN", owner.token)
    tierfit.connect().close()
    with pytest.raises(ServerError, match="valid API token"):
        tierfit.connect(f"{proxy}/plain")


def test_mistakes_are_named(owner, server, table):
    with pytest.raises(ServerError, match="valid API token"):
        tierfit.connect(owner.url, "wrong")
    with pytest.raises(InputError, match="address looks like"):
        tierfit.connect(owner.url.removeprefix("http://"), owner.token)
    with pytest.raises(InputError, match="no column 'age'"):
        server.fit(table, "score ~ age + (1 | school)")
    with pytest.raises(InputError, match=r"Cannot read 'absent\.csv'"):
        server.fit("absent.csv", FORMULA)


@pytest.mark.parametrize(
    ("trouble", "cause"),
    [("silent", "Cannot reach"), ("down", "502 Bad Gateway"), ("moved", "It points to /plain")],
)
def test_connecting_fails_with_the_cause(owner, proxy, trouble, cause):
    with pytest.raises(ServerError, match=cause):
        tierfit.connect(f"{proxy}/{trouble}", owner.token)


@pytest.mark.parametrize("trouble", ["lost", "429", "503", "impatient"])
def test_passing_trouble_creates_nothing_twice(owner, proxy, table, fits, trouble):
    before = count(owner, "datasets"), count(owner, "fits")
    with tierfit.connect(f"{proxy}/{trouble}", owner.token) as server:
        assert server.fit(table.assign(unused=trouble), FORMULA).result == fits[1].result
    assert (count(owner, "datasets"), count(owner, "fits")) == (before[0] + 1, before[1] + 1)


def test_patience_ends(owner, proxy, table):
    # The proxy asks for a pause of a second.
    server = tierfit.connect(f"{proxy}/429", owner.token, patience=0.5)
    with server, pytest.raises(ServerError, match="429") as caught:
        server.fit(table, FORMULA)
    assert caught.value.status == 429


@pytest.mark.parametrize("seconds", [0.3, 1.5], ids=["before its id is known", "later"])
def test_an_interrupt_cancels_the_job(owner, server, example_file, seconds):
    server.fit(example_file, FORMULA)
    interrupt = threading.Timer(seconds, os.kill, (os.getpid(), signal.SIGINT))
    with pytest.raises(KeyboardInterrupt):
        interrupt.start()
        server.fit(example_file, **servers.ENDLESS_FIT)
    newest = owner.get("/api/v1/fits").json()["items"][0]
    assert (newest["spec"]["family"], newest["status"]) == ("negative_binomial", "cancelled")


def test_the_manuals_notebook_runs(owner, tmp_path):
    check_notebook(Path(sys.executable), owner.service, owner, tmp_path)
