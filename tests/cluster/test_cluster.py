"""Two workspaces stand for two web processes. Redis and the two workers are real processes."""

import dataclasses
import io
import pickle
import re
from contextlib import suppress
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pytest
from flask import Flask
from pypdf import PdfReader

from ceda_core.analysis.factors.ranking import rank
from ceda_core.analysis.groups.categories import major_categories
from ceda_core.analysis.perspectives.subcollections import rank_subcollections
from ceda_core.analysis.treatment import treatment_effects
from ceda_core.demos import DEMOS
from ceda_core.errors import CedaError
from ceda_core.recipe import Categories, Design, Recipe, Search
from ceda_core.report import make_report
from ceda_core.service.faults import DataGone, Fault
from ceda_core.service.jobs import job as jobs
from ceda_core.service.jobs.cluster import link
from ceda_core.service.workspace import Workspace
from ceda_core.settings import server_settings
from tests.cluster.analyses import built_on_held, failing, held, nothing, size
from tests.cluster.rig import PATIENCE, rigged, until

RECIPE = Recipe(response=Categories(columns=["ill"]))
CSV = "ill,ward,score\n" + "".join(f"{i % 3 > 0},Zebra {i % 2},{i % 5}\n" for i in range(90))


@pytest.fixture(scope="module")
def rig(tmp_path_factory):
    with rigged(tmp_path_factory.mktemp("cluster")) as rig:
        rig.start_redis()
        rig.start_workers(2, CEDA_CACHE_MEGABYTES="100")
        yield rig


@pytest.fixture
def web(rig, monkeypatch):
    """`web()` is one more web process, with nothing in its memory."""
    made = []
    # These tests do not poll while they wait for a worker.
    monkeypatch.setattr(jobs, "PATIENCE", PATIENCE)

    def make(**env):
        for name, value in (rig.env | env).items():
            monkeypatch.setenv(name, value)
        made.append(Workspace(Flask(__name__), server_settings()))
        return made[-1]

    yield make
    for space in made:
        with suppress(Fault):
            space.forget("me")
        space.close()


@pytest.fixture
def one(web):
    return web()


@pytest.fixture
def two(web):
    return web()


@pytest.fixture
def source(one):
    return one.add("me", "a.csv", io.BytesIO(CSV.encode())).id


@pytest.fixture
def ask(source):
    def ask(space, analysis, client="me/c", wait=PATIENCE, **options):
        return space.ask(source, RECIPE, analysis, "sub", options, client=client, wait=wait)

    return ask


@pytest.fixture
def start(rig, ask, one):
    def start(name, **options):
        key = ask(one, held, wait=0, name=name, **options).key
        until(lambda: rig.marks(name), f"{name} to start")
        return key

    return start


def assert_identical(got, wanted):
    assert type(got) is type(wanted)
    if isinstance(got, pd.DataFrame):
        pd.testing.assert_frame_equal(got, wanted, check_exact=True)
    elif dataclasses.is_dataclass(got):
        for field in dataclasses.fields(got):
            assert_identical(getattr(got, field.name), getattr(wanted, field.name))
    elif isinstance(got, dict):
        assert_identical(list(got.items()), list(wanted.items()))
    elif isinstance(got, tuple | list):
        for pair in zip(got, wanted, strict=True):
            assert_identical(*pair)
    else:
        np.testing.assert_equal(got, wanted)


@pytest.mark.parametrize("demo", ["nhefs", "alzheimer"])
def test_results_equal_the_embedded_ones_exactly(web, demo):
    cluster, embedded = web(), web(CEDA_REDIS_URL="")
    source, recipe = f"demo:{demo}", DEMOS[demo].recipe
    perspective = cluster.whole(source, recipe).names[:1]
    for analysis, options in (
        (rank, {"max_order": 2}),
        (major_categories, {"max_order": 2}),
        (rank_subcollections, {"perspective": perspective}),
    ):
        got, wanted = (
            space.ask(source, recipe, analysis, "whole", options, client="c", wait=PATIENCE)
            for space in (cluster, embedded)
        )
        assert (got.done, got.error, wanted.done, wanted.error) == (True, None, True, None)
        assert_identical(got.value, wanted.value)


CHOLESTEROL = "Total cholesterol (mg/dL)"
STUDIES = {
    "number": {"response": Categories(columns=(CHOLESTEROL,)), "columns": {}},
    "adjusted": {"adjust": ("Age", "Sex")},
    "weights": {"design": Design(weights=CHOLESTEROL)},
    "clusters": {"design": Design(cluster=CHOLESTEROL, strata="Sex")},
}


def from_both(web, source, recipe, analysis, scope, /, **options):
    got, wanted = (
        space.ask(source, recipe, analysis, scope, options, client="c", wait=PATIENCE)
        for space in (web(), web(CEDA_REDIS_URL=""))
    )
    assert (got.done, got.error, wanted.done, wanted.error) == (True, None, True, None)
    return got.value, wanted.value


@pytest.mark.parametrize("study", STUDIES)
@pytest.mark.parametrize("analysis", [rank, major_categories])
def test_so_do_those_of_each_kind_of_study(web, study, analysis):
    recipe = DEMOS["nhanes"].recipe.model_copy(update={"perspective": (), **STUDIES[study]})
    got, wanted = from_both(web, "demo:nhanes", recipe, analysis, "whole", max_order=1)
    assert len(got.table)
    assert_identical(got.table, wanted.table)


def test_so_do_those_of_a_treatment(web):
    got, wanted = from_both(web, "demo:trial", DEMOS["trial"].recipe, treatment_effects, "whole")
    assert len(got.table)
    for name in ("table", "overall", "forest", "p_value"):
        assert_identical(getattr(got, name), getattr(wanted, name))


def content(report, ending):
    """What a reader sees of a file, without the time at which it was written."""
    file = io.BytesIO(report.file(ending))
    if ending == ".pdf":
        return [page.extract_text() for page in PdfReader(file).pages]
    if ending == ".html":
        return re.sub(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", "", file.read().decode())
    with ZipFile(file) as packed:
        return {name: packed.read(name) for name in packed.namelist() if "docProps" not in name}


@pytest.mark.slow
def test_a_report_from_a_worker_gives_the_same_files(web):
    recipe = DEMOS["nhanes"].recipe.model_copy(update={"perspective": (), "adjust": ("Sex",)})
    recipe = recipe.model_copy(update={"search": Search(max_order=1)})
    got, wanted = from_both(web, "demo:nhanes", recipe, make_report, "table", recipe=recipe)
    assert got.tables and got.figures
    for ending in (".html", ".docx", ".pdf", ".xlsx"):
        assert content(got, ending) == content(wanted, ending), ending


def test_any_web_process_serves_the_visitor_and_none_a_stranger(rig, one, two, source, ask, start):
    [upload] = one.uploads.of("me")
    assert two.source("me", upload.key).id == source
    with pytest.raises(DataGone):
        two.source("stranger", upload.key)
    key = start("shown")
    status = ask(two, held, wait=0, name="shown")
    assert (status.done, status.value, status.stage) == (False, "so far", "Holding")
    assert two.jobs.follow(key, "me/c", 0).version == status.version
    assert two.jobs.follow(key, "stranger/c", 0) is None
    two.jobs.leave("stranger/c")
    rig.release("shown")
    assert two.jobs.follow(key, "me/c", PATIENCE).value == 90
    assert len(rig.marks("shown")) == 1


def test_jobs_on_any_worker_share_one_step(rig, one, ask):
    for number in range(6):
        ask(one, built_on_held, wait=0, name="step", number=number)
    until(lambda: len(rig.marks("step wanted")) == 6, "six jobs")
    rig.release("step")
    values = [ask(one, built_on_held, name="step", number=number).value for number in range(6)]
    assert values == [90, 91, 92, 93, 94, 95]
    assert len(rig.marks("step")) == 1


def test_a_job_stops_when_the_last_client_leaves_and_can_be_run_again(rig, two, ask, start):
    key = start("left")
    start("left", client="me/second")
    two.jobs.leave("me/c")
    assert not two.jobs.follow(key, "me/second", 0.3).done
    assert not rig.marks("left stopped")
    two.jobs.leave("me/second")
    until(lambda: rig.marks("left stopped"), "the job to stop")
    rig.release("left")
    assert ask(two, held, name="left").value == 90


def test_a_job_that_nobody_polls_stops(rig, one, start, monkeypatch):
    key = start("unpolled")
    monkeypatch.setattr(jobs, "PATIENCE", 0.05)
    one.jobs.follow(key, "me/c", 0)
    until(lambda: rig.marks("unpolled stopped"), "the job to stop")


def test_a_visitor_waits_for_their_own_jobs_and_others_do_not(rig, web, ask, start):
    strict = web(CEDA_VISITOR_JOBS="1")
    start("first")
    assert ask(strict, size, wait=0.3, name="second").stage == jobs.HELD_BACK
    assert ask(strict, size, client="other/c", name="third").done
    assert not rig.marks("second")
    rig.release("first")
    assert ask(strict, size, name="second").done


def test_removal_reaches_every_process(rig, one, two, source, ask, start):
    cached = ask(one, size, name="kept").key
    start("removed")
    assert one.results.get(source, cached) is not None
    two.forget("me")
    until(lambda: rig.marks("removed stopped"), "the job to stop")
    until(lambda: one.results.get(source, cached) is None, "the other process's sweep")
    until(lambda: not rig.redis.keys(f"*{source}*"), "Redis to be emptied")
    assert not list(Path(rig.env["CEDA_SHARED_FOLDER"]).glob(f"{source}*"))


def test_errors_arrive_and_are_logged_without_their_message(rig, one, ask):
    expected = ask(one, failing, expected=True).error
    assert (type(expected), str(expected)) == (CedaError, "90 zebras")
    assert isinstance(ask(one, failing, expected=False).error, Fault)
    assert "Unexpected KeyError" in rig.logs()
    assert "90 zebras" not in rig.logs()


def test_none_is_a_result(one, ask):
    status = ask(one, nothing)
    assert (status.done, status.value, status.error) == (True, None, None)


class Touches:
    """Unpickling it leaves a file."""

    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


@pytest.mark.parametrize("damage", ["cut", "flipped", "unsigned", "another's"])
def test_a_damaged_entry_is_a_miss_and_is_never_unpickled(rig, web, one, ask, damage, tmp_path):
    keys = ask(one, size, name=damage).key, ask(one, size, name="other", padding=1).key
    one.jobs.leave("me/c")
    [entry], [other] = (rig.redis.keys(f"*:result:*{key}") for key in keys)
    good = rig.redis.get(entry)
    bad = {
        "cut": good[:20],
        "flipped": good.replace(b"K" + bytes([90]), b"K" + bytes([91])),
        "unsigned": pickle.dumps(Touches(tmp_path / "ran")) + b".signature",
        "another's": rig.redis.get(other),
    }[damage]
    assert bad != good
    rig.redis.set(entry, bad)
    assert ask(web(), size, name=damage).value == (90, b"")
    assert len(rig.marks(damage)) == 2
    assert not (tmp_path / "ran").exists()


def test_redis_holds_no_more_results_than_the_bound(rig, one, source, ask):
    for number in range(5):
        ask(one, size, name=f"large {number}", padding=9_000_000)
    sizes = [rig.redis.strlen(key) for key in rig.redis.keys(f"*:result:{source}/*")]
    assert 27e6 < sum(sizes) <= 30e6


def test_without_a_worker_the_user_and_the_monitor_are_told(web, one, tmp_path, monkeypatch):
    assert one.jobs.health() == {"workers": 2}
    monkeypatch.setattr(link, "LEASE_MS", 100)
    # Another folder has another key, which the running workers do not share.
    alone = web(CEDA_SHARED_FOLDER=str(tmp_path / "other"))
    recipe = DEMOS["nhefs"].recipe
    error = alone.ask("demo:nhefs", recipe, nothing, "whole", {}, client="c", wait=PATIENCE).error
    assert isinstance(error, Fault)
    assert "No worker" in str(error)
    with pytest.raises(Fault, match="No worker"):
        alone.jobs.health()


def test_a_shared_folder_that_others_can_open_is_refused(web, tmp_path):
    tmp_path.chmod(0o755)
    with pytest.raises(CedaError, match="chmod 700"):
        web(CEDA_SHARED_FOLDER=str(tmp_path))


def test_a_removal_is_not_confirmed_while_redis_may_hold_results(web, tmp_path):
    with rigged(tmp_path) as own:
        server = own.start_redis()
        space = web(**own.env)
        upload = space.add("before", "a.csv", io.BytesIO(CSV.encode()), browser="same")
        server.kill()
        for _ in range(2):
            with pytest.raises(Fault, match="cannot reach Redis to delete their results"):
                space.forget("after", "same")
            assert not upload.path.exists()
        own.start_redis()
        assert space.forget("after", "same") == 0
        space.close()


def test_any_process_deletes_what_a_reopened_browser_sent(one, two):
    upload = one.add("before", "a.csv", io.BytesIO(CSV.encode()), browser="same")
    assert two.forget("after", "another") == 0
    assert two.forget("after", "same") == 1
    assert not upload.path.exists()
