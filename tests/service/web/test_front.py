"""A real server on loopback, under limits that the system sets."""

import http.client
import json
import mimetypes
import os
import re
import subprocess
import sys
from contextlib import ExitStack, closing
from pathlib import Path

import pytest

resource = pytest.importorskip("resource")
LIMITED = """
import resource
from ceda_core.service.web.front import serve
from ceda_core.service.web.server import create_server, exit_on_signals
from ceda_core.settings import server_settings
resource.setrlimit(resource.RLIMIT_NOFILE, (256, 256))
resource.setrlimit(resource.RLIMIT_FSIZE, (1_000_000, 1_000_000))
exit_on_signals()
serve(create_server(server_settings()), "127.0.0.1", 0, lambda port: print(port, flush=True))
"""


@pytest.fixture(scope="module")
def port(tmp_path_factory):
    plain = {name: value for name, value in os.environ.items() if not name.startswith("CEDA_")}
    with subprocess.Popen(
        [sys.executable, "-c", LIMITED],
        cwd=Path(__file__).parents[3],
        env=plain | {"TMPDIR": str(tmp_path_factory.mktemp("front"))},
        stdout=subprocess.PIPE,
    ) as process:
        try:
            yield int(process.stdout.readline())
        finally:
            process.terminate()


def connect(port):
    return closing(http.client.HTTPConnection("127.0.0.1", port, timeout=60))


def ask(connection, path, body=None):
    connection.request("GET" if body is None else "POST", path, body)
    answer = connection.getresponse()
    return answer.status, json.load(answer)


def test_connections_that_are_left_open_lock_nobody_out(port):
    with ExitStack() as held:
        for _ in range(400):
            assert ask(held.enter_context(connect(port)), "/api/health")[0] == 200


def test_a_body_that_the_disk_refuses_gets_the_refusal_and_the_next_file_is_taken(port, csv):
    with connect(port) as connection:
        status, answer = ask(connection, "/api/upload", csv * 3000)
    assert status == 400
    assert "The server could not store the file: File too large." in answer["error"]
    with connect(port) as connection:
        assert ask(connection, "/api/upload", csv)[0] == 200


def test_scripts_are_sent_as_scripts_whatever_the_system_says(make_app):
    mimetypes.add_type("text/plain", ".js")
    client = make_app().server.test_client()
    page = client.get("/").text
    for kind in ("assets", "_dash-component-suites"):
        with client.get(re.search(rf'src="(/{kind}/[^"]+)"', page)[1]) as script:
            assert script.mimetype.endswith("/javascript")
