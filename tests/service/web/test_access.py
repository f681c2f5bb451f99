import re

import pytest

from ceda_core.errors import CedaError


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
    assert answer.location == "/factors?a=1"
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


def test_the_sign_in_page_leads_back_to_the_page_that_was_asked_for(make_app):
    client, html = make_app(token="sesame").server.test_client(), {"Accept": "text/html"}
    asked = client.get("/factors", headers=html)
    assert (asked.status_code, 'name="token"' in asked.text) == (401, True)
    wrong = client.post("/factors", data={"token": "<b>barley"}, headers=html)
    assert (wrong.status_code, "not this server" in wrong.text) == (401, True)
    assert "barley" not in wrong.text
    assert client.post("/factors", data={"token": "sesame "}).location == "/factors"
    assert client.get("/factors").status_code == 200


def test_a_monitor_sends_the_token_in_a_header(make_app):
    client = make_app(token="sesame").server.test_client()
    answer = client.get("/api/health", headers={"Authorization": "Bearer sesame"})
    assert answer.json == {"status": "ok", "running": 0}
    for wrong in ("Bearer barley", "Bearer", "Basic c2VzYW1lOg=="):
        assert client.get("/api/health", headers={"Authorization": wrong}).status_code == 401


def test_refusals_have_the_security_headers_too(make_app):
    client = make_app(token="sesame").server.test_client()
    answers = [client.get("/"), client.get("/", headers={"Origin": "http://other.example"})]
    client.get("/?token=sesame")
    answers += [client.get("/assets/none.css"), client.put("/"), client.post("/api/upload")]
    assert [answer.status_code for answer in answers] == [401, 403, 404, 405, 400]
    for answer in answers:
        assert "default-src 'self'" in answer.headers["Content-Security-Policy"]
        assert answer.headers["X-Content-Type-Options"] == "nosniff"


def test_demos_only_serves_anyone_and_takes_no_file(make_app, temp, csv):
    client = make_app(demos_only=True).server.test_client()
    afar = {"environ_base": {"REMOTE_ADDR": "192.0.2.7"}, "base_url": "http://room.example"}
    assert client.get("/", **afar).status_code == 200
    refused = client.post("/api/upload", data=csv, **afar)
    assert (refused.status_code, "demos only" in refused.json["error"]) == (403, True)
    assert list(temp.iterdir()) == []


@pytest.mark.parametrize("trusted", ["", "127.0.0.1"])
def test_a_local_proxy_does_not_open_a_server_without_a_token(make_app, monkeypatch, trusted):
    monkeypatch.setenv("CEDA_TRUSTED_PROXY", trusted)
    client = make_app().server.test_client()
    assert client.get("/", headers={"X-Forwarded-For": "192.0.2.7"}).status_code == 403


def test_several_processes_without_a_cluster_are_refused(app):
    answer = app.server.test_client().get("/", environ_overrides={"wsgi.multiprocess": True})
    assert (answer.status_code, "CEDA_REDIS_URL" in answer.text) == (500, True)


@pytest.fixture
def proxied(make_app, monkeypatch):
    """`proxied(peer, user)` is a signed-in browser whose requests come by way of `peer`."""
    monkeypatch.setenv("CEDA_URL", "https://clinic.example/tools/ceda/")
    monkeypatch.setenv("CEDA_TRUSTED_PROXY", "192.0.2.0/30")
    monkeypatch.setenv("CEDA_USER_HEADER", "X-User")
    server = make_app(token="sesame").server

    def browser(peer, user):
        client = server.test_client()
        client.environ_base |= {
            "REMOTE_ADDR": peer,
            "HTTP_X_USER": user,
            "HTTP_X_FORWARDED_PROTO": "https",
            "HTTP_AUTHORIZATION": "Bearer sesame",
        }
        return client

    browser.space = server.extensions["ceda"]
    return browser


def test_a_public_address_gives_the_prefix_and_the_only_host_name(proxied):
    client = proxied("192.0.2.1", "")
    answer = client.get("http://clinic.example/tools/ceda/factors?token=sesame")
    assert answer.location == "/tools/ceda/factors"
    for cookie in answer.headers.getlist("Set-Cookie"):
        assert {"Secure", "Path=/tools/ceda"} <= set(cookie.split("; "))
    links = re.findall(r'(?:src|href)="(.*?)"', client.get("/tools/ceda/").text)
    assert links
    assert [link for link in links if not link.startswith("/tools/ceda/")] == []
    assert client.get("http://other.example/tools/ceda/").status_code == 400


def test_only_the_trusted_proxy_names_a_user(proxied, csv):
    proxied("192.0.2.1", "first").post("/api/upload", data=csv)
    for peer, user in ("192.0.2.7", "first"), ("192.0.2.1", "second"), ("192.0.2.1", ""):
        assert proxied(peer, user).post("/api/remove").status_code == 200
        assert len(proxied.space.uploads.all()) == 1
    proxied("192.0.2.2", "first").post("/api/remove")
    assert proxied.space.uploads.all() == []


@pytest.mark.parametrize(
    ("variable", "value", "cause"),
    [
        ("CEDA_URL", "https://clinic.example", "needs --token"),
        ("CEDA_URL", 'http://localhost/"ceda', "must be like"),
        ("CEDA_TRUSTED_PROXY", "nginx", "must list addresses"),
        ("CEDA_USER_HEADER", "X-User", "needs CEDA_TRUSTED_PROXY"),
        ("CEDA_DEMOS_ONLY", "perhaps", "1 or 0"),
        ("CEDA_VISITOR_JOBS", "0", "above 0"),
        ("CEDA_REDIS_URL", "localhost", "must be like redis://"),
    ],
)
def test_a_wrong_setting_stops_the_start(make_app, monkeypatch, variable, value, cause):
    monkeypatch.setenv(variable, value)
    with pytest.raises(CedaError, match=cause):
        make_app()
