import re

import pytest


def test_every_route_needs_the_token(make_app):
    server = make_app(token="sesame").server
    client = server.test_client()
    rules = list(server.url_map.iter_rules())
    assert len(rules) > 8
    for rule in rules:
        path = re.sub(r"<.*?>", "x", rule.rule)
        for method in rule.methods:
            assert client.open(path, method=method).status_code == 401, (method, path)
    assert client.get("/?token=sésame").status_code == 401


def test_the_link_signs_in_and_leaves_the_address_bar(make_app, monkeypatch):
    monkeypatch.setenv("CEDA_TOKEN", "sesame")
    client = make_app().server.test_client()
    answer = client.get("/factors?token=sesame&a=1")
    assert answer.location == "http://localhost/factors?a=1"
    assert "sesame" not in str(answer.headers)
    assert client.get("/_dash-layout").status_code == 200


def test_without_a_token_only_this_machine_is_served(app):
    client = app.server.test_client()
    for host in ("localhost:8050", "127.0.0.1:8050", "[::1]:8050"):
        assert client.get("/", headers={"Host": host}).status_code == 200
    for host in ("clinic.example", "localhost.example", "127.0.0.1.example", "[x"):
        assert client.get("/", headers={"Host": host}).status_code == 400
    assert client.get("/", environ_base={"REMOTE_ADDR": "192.0.2.7"}).status_code == 403


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "http://other.example"},
        {"Origin": "http://localhost:9999"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Mode": "navigate"},
    ],
)
def test_another_site_can_neither_upload_nor_replace_the_cookie(app, space, csv, headers):
    answer = app.server.test_client().post("/api/upload", data=csv, headers=headers)
    assert answer.status_code == 403
    assert "Set-Cookie" not in answer.headers
    assert space.uploads.all() == []


def test_a_link_from_another_site_opens_the_page(app):
    headers = {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Mode": "navigate"}
    assert app.server.test_client().get("/", headers=headers).status_code == 200


def test_answers_are_private_and_load_nothing_from_outside(app):
    answer = app.server.test_client().get("/")
    assert answer.headers["Cache-Control"] == "no-store"
    assert "HttpOnly" in answer.headers["Set-Cookie"]
    policy = dict(
        rule.split(" ", 1) for rule in answer.headers["Content-Security-Policy"].split("; ")
    )
    assert policy["default-src"] == "'self'"
    assert "unsafe" not in policy["script-src"]
    assert not re.search(r'(src|href)="(https?:)?//', answer.text)


def test_the_environment_cannot_switch_on_mcp(make_app, monkeypatch):
    monkeypatch.setenv("DASH_MCP_ENABLED", "true")
    assert not [rule for rule in make_app().server.url_map.iter_rules() if "mcp" in rule.rule]


def test_a_fault_is_logged_without_its_message(app, csv, caplog, monkeypatch):
    name = "Patient Zebra"
    monkeypatch.setattr("ceda_core.service.workspace.read_table", lambda *_, **__: float(name))
    answer = app.server.test_client().post("/api/upload", data=csv)
    assert answer.status_code == 500
    assert "Unexpected ValueError" in caplog.text
    assert name not in caplog.text + answer.text
