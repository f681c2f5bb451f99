import gc
import io
import os
import stat
import subprocess
import sys
import time
import weakref
from contextlib import nullcontext

import pytest

from ceda_core.errors import LimitError
from ceda_core.recipe import Categories, Recipe
from ceda_core.service.web.routes import invite
from tests.views import body_of, request_for

RECIPE = Recipe(response=Categories(columns=["ill"]))
CONTENT_AND_LABEL = 2


def files(temp):
    return [path for path in temp.rglob("*") if path.is_file() and path.suffix != ".lock"]


def header(app, client, key):
    """What the header bar's callback sends to this client for a data key."""
    return body_of(client, request_for(app, "header", key, RECIPE))


def test_an_upload_is_private_on_disk_whatever_its_name(app, temp, csv):
    client = app.server.test_client()
    for _ in range(2):
        answer = client.post("/api/upload", data=csv, headers={"X-File-Name": "..%2Fward.csv"})
        assert answer.status_code == 200
    assert [file.read_bytes() for file in sorted(files(temp))] == [csv, b"../ward.csv"]
    for file in files(temp):
        assert "ward" not in str(file)
        assert stat.S_IMODE(file.stat().st_mode) == 0o600
        assert stat.S_IMODE(file.parent.stat().st_mode) == 0o700


def test_a_data_key_opens_nothing_for_another_visitor(app, space, csv):
    owner, other = app.server.test_client(), app.server.test_client()
    key = owner.post("/api/upload", data=csv, headers={"X-File-Name": "mine.csv"}).json["key"]
    assert "Zebra" in header(app, owner, key)
    for guess in (key, space.uploads.all()[0].id, f"demo:{key}"):
        seen = header(app, other, guess)
        assert "This file is no longer open" in seen
        assert "Zebra" not in seen
        assert "mine.csv" not in seen


def test_removal_leaves_another_visitors_copy_of_the_same_file(app, temp, csv):
    first, second = app.server.test_client(), app.server.test_client()
    [key] = {client.post("/api/upload", data=csv).json["key"] for client in (first, second)}
    first.post("/api/remove")
    assert len(files(temp)) == CONTENT_AND_LABEL
    assert "Zebra" not in header(app, first, key)
    assert "Zebra" in header(app, second, key)


class Result:
    def __init__(self, cohort):
        self.n = cohort.n


def age(path):
    os.utime(path, (time.time() - 3601,) * 2)


def grow_idle(space):
    age(space.uploads.all()[0].label)
    space.sweep()


@pytest.mark.parametrize("end", [lambda s: s.forget("me"), grow_idle, lambda s: s.close()])
def test_removal_idleness_and_shutdown_delete_the_file_and_all_made_from_it(space, temp, csv, end):
    source = space.add("me", "a.csv", io.BytesIO(csv)).id
    made = [
        weakref.ref(space.whole(source, RECIPE)),
        weakref.ref(space.review(source, RECIPE)),
        weakref.ref(space.ask(source, RECIPE, Result, "sub", {}, client="c", wait=30).value),
    ]
    space.sweep()
    gc.collect()
    assert files(temp)
    assert all(ref() is not None for ref in made)
    end(space)
    gc.collect()
    assert files(temp) == []
    assert [ref() for ref in made] == [None] * 3


def test_use_keeps_an_upload_from_growing_idle(space, temp, csv):
    upload = space.add("me", "a.csv", io.BytesIO(csv))
    age(upload.label)
    space.source("me", upload.key)
    space.sweep()
    assert files(temp)


@pytest.mark.parametrize(
    ("content", "status", "cause"),
    [(b"", 400, "empty"), (b"%PDF-1.7\n\0\1", 400, "PDF"), (b"a,b\n" * 300_000, 413, "1 MB")],
    ids=["empty", "pdf", "large"],
)
def test_a_refused_file_is_explained_and_not_kept(
    app, temp, csv, monkeypatch, content, status, cause
):
    monkeypatch.setenv("CEDA_MAX_MEGABYTES", "1")
    client = app.server.test_client()
    key = client.post("/api/upload", data=csv).json["key"]
    answer = client.post("/api/upload", data=content)
    assert answer.status_code == status
    assert cause in answer.json["error"]
    assert len(files(temp)) == CONTENT_AND_LABEL
    assert "Zebra" in header(app, client, key)


def test_a_stream_of_unknown_length_stops_at_the_limit(space, temp, monkeypatch):
    monkeypatch.setenv("CEDA_MAX_MEGABYTES", "1")
    stream = io.BytesIO(bytes(9_000_000))
    with pytest.raises(LimitError, match="1 MB"):
        space.add("me", "big.csv", stream)
    assert stream.tell() < 3_000_000
    assert files(temp) == []


def test_a_file_from_the_command_line_goes_to_the_first_who_follows_its_link(
    app, space, csv, tmp_path
):
    original = tmp_path / "ward.csv"
    original.write_bytes(csv)
    link = invite(space, original)
    starter, other = app.server.test_client(), app.server.test_client()
    key = starter.get(link).location.removeprefix("/?file=")
    assert "Zebra" in header(app, starter, key)
    assert other.get(link).location == "/"
    assert "Zebra" not in header(app, other, key)
    starter.post("/api/remove")
    assert original.read_bytes() == csv


def test_a_download_gives_nothing_to_another_visitor(app, csv):
    owner, other = app.server.test_client(), app.server.test_client()
    state = {
        "key": owner.post("/api/upload", data=csv).json["key"],
        "recipe": RECIPE.model_dump(mode="json"),
    }
    output, callback = next(
        pair for pair in app.callback_map.items() if pair[1]["inputs"][0]["id"] == "recipe-save"
    )
    request = {
        "output": output,
        "outputs": [out.to_dict() for out in callback["output"]],
        "inputs": [{**callback["inputs"][0], "value": 1}],
        "state": [{**callback["state"][0], "value": state}, *callback["state"][1:]],
    }
    mine, theirs = (c.post("/_dash-update-component", json=request).text for c in (owner, other))
    assert "base64" in mine
    assert "base64" not in theirs
    assert "This file is no longer open" in theirs


@pytest.mark.parametrize(
    ("variable", "value", "cause", "others_may"),
    [
        ("CEDA_VISITOR_FILES", "2", "may keep 2 files", True),
        ("CEDA_VISITOR_MEGABYTES", "1", "1 MB in all", True),
        ("CEDA_STORE_MEGABYTES", "1", "room for uploads is full", False),
    ],
)
def test_stored_data_is_bounded(make_app, monkeypatch, variable, value, cause, others_may):
    monkeypatch.setenv(variable, value)
    uploads = make_app().server.extensions["ceda"].uploads

    def add(visitor, byte):
        return uploads.add(visitor, "a.csv", io.BytesIO(byte * 400_000))

    kept = [add("me", b"a"), add("me", b"b")]
    with pytest.raises(LimitError, match=cause):
        add("me", b"c")
    assert add("me", b"a") == kept[0]
    assert set(uploads.all()) == set(kept)
    with nullcontext() if others_may else pytest.raises(LimitError, match=cause):
        add("other", b"c")
    uploads.remove(kept[0])
    assert add("me", b"c").path.exists()


def test_a_crashed_servers_folder_goes_at_the_next_start_and_a_living_ones_stays(
    make_app, space, temp, csv
):
    living = space.add("me", "a.csv", io.BytesIO(csv)).path
    crash = (
        "import os; from ceda_core.service.storage.folders import OwnFolder; "
        "folder = OwnFolder(); (folder.made() / 'data').touch(); os._exit(0)"
    )
    subprocess.run(
        [sys.executable, "-c", crash], env=os.environ | {"TMPDIR": str(temp)}, check=True
    )
    assert len(list(temp.iterdir())) == 2
    make_app()
    assert list(temp.iterdir()) == [living.parent]
    assert living.read_bytes() == csv


def test_a_file_that_stopped_arriving_is_swept_away(space, csv):
    whole = space.add("me", "a.csv", io.BytesIO(csv)).path
    stalled, arriving = whole.with_name("a" * 32), whole.with_name("b" * 32)
    stalled.touch()
    arriving.touch()
    age(stalled)
    age(whole)
    space.sweep()
    assert [path.exists() for path in (whole, stalled, arriving)] == [True, False, True]


@pytest.mark.parametrize("linked", [False, True])
def test_the_lasting_cookie_deletes_a_file_and_never_opens_it(app, space, csv, tmp_path, linked):
    client = app.server.test_client()
    (tmp_path / "ward.csv").write_bytes(csv)
    if linked:
        client.get(invite(space, tmp_path / "ward.csv"))
    else:
        client.post("/api/upload", data=csv)
    [upload] = space.uploads.all()
    lasting = client.get_cookie("ceda_browser")
    assert lasting.max_age
    assert client.get_cookie("ceda_visitor").max_age is None
    client.set_cookie("ceda_visitor", lasting.value)
    assert "Zebra" not in header(app, client, upload.key)
    client.delete_cookie("ceda_visitor")
    assert app.server.test_client().post("/api/remove").json == {"removed": 0}
    assert client.post("/api/remove").json == {"removed": 1}
    assert not upload.path.exists()


def test_a_file_that_cannot_be_deleted_is_not_confirmed(app, space, csv, monkeypatch):
    def refuse(upload):
        raise PermissionError(13, "Permission denied")

    client = app.server.test_client()
    client.post("/api/upload", data=csv)
    monkeypatch.setattr(space.uploads, "remove", refuse)
    answer = client.post("/api/remove")
    assert answer.status_code == 503
    assert "could not delete a file: Permission denied" in answer.json["error"]
