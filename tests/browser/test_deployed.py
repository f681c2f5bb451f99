"""The deployment guide's own nginx settings, with TLS and a prefix, before two web processes."""

import re
import subprocess

import pytest
from playwright.sync_api import expect

from pages import PAGES
from tests.browser.conftest import TIMEOUT_MS, Visitor
from tests.cluster.rig import ROOT, free_port, program, rigged

TOKEN = "open-sesame"


def nginx_settings(folder, port, webs):
    site, users = re.findall(r"```nginx\n(.*?)```", (ROOT / "docs/deployment.md").read_text(), re.S)
    for printed, here in {
        "location /ceda/ {": f"location /ceda/ {{\n{users}",
        "server 127.0.0.1:8050;": " ".join(f"server 127.0.0.1:{web.port};" for web in webs),
        "listen 443": f"listen 127.0.0.1:{port}",
        "/etc/ssl/ceda": str(folder),
        "/etc/nginx": str(folder),
        "/var/log/nginx": str(folder),
    }.items():
        assert printed in site
        site = site.replace(printed, here)
    kinds = "client_body", "proxy", "fastcgi", "uwsgi", "scgi"
    temporary = "".join(f"{kind}_temp_path {folder}/{kind};" for kind in kinds)
    process = f"daemon off; master_process off; pid {folder}/nginx.pid; error_log stderr;"
    return f"{process} events {{}} http {{ {temporary}\n{site} }}"


@pytest.fixture(scope="module")
def rig(tmp_path_factory):
    with rigged(tmp_path_factory.mktemp("deployed")) as rig:
        folder, port, nginx = rig.folder, free_port(), program("nginx")
        rig.url = f"https://127.0.0.1:{port}/ceda"
        rig.env |= {
            "CEDA_TOKEN": TOKEN,
            "CEDA_URL": rig.url,
            "CEDA_TRUSTED_PROXY": "127.0.0.1",
            "CEDA_USER_HEADER": "X-Remote-User",
        }
        rig.start_redis()
        webs = [rig.start_web(), rig.start_web()]
        rig.start_workers(1)
        certify = "req -x509 -newkey rsa:2048 -nodes -subj /CN=ceda -keyout key.pem -out cert.pem"
        subprocess.run(
            [program("openssl"), *certify.split()], cwd=folder, check=True, capture_output=True
        )
        (folder / "ceda.htpasswd").write_text("first:{PLAIN}word\nsecond:{PLAIN}word\n")
        (folder / "nginx.conf").write_text(nginx_settings(folder, port, webs))
        front = rig.start(nginx, "-e", "stderr", "-c", folder / "nginx.conf", port=port)
        for server in (*webs, front):
            server.wait_for_port()
        yield rig


@pytest.fixture
def arrive(rig, browser):
    contexts, faults = [], []

    def note(request):
        if not request.url.startswith((f"{rig.url}/", "blob:", "data:")):
            faults.append(f"Outside the prefix: {request.url}")

    def arrive(user, path=f"/?token={TOKEN}"):
        credentials = {"username": user, "password": "word"}
        contexts.append(browser.new_context(ignore_https_errors=True, http_credentials=credentials))
        contexts[-1].set_default_timeout(TIMEOUT_MS)
        contexts[-1].on("request", note)
        ceda = Visitor(contexts[-1].new_page(), faults)
        ceda.page.goto(rig.url + path)
        return ceda

    yield arrive
    seen = list(faults)
    for context in contexts:
        context.close()
    assert not seen
    assert "Unexpected" not in rig.logs()
    assert TOKEN not in rig.logs() + (rig.folder / "ceda.log").read_text()


def test_signing_in_and_every_page_under_the_prefix(rig, arrive):
    ceda = arrive("first", "/")
    page = ceda.page
    for attempt in ("wrong", TOKEN):
        expect(page.get_by_role("alert")).to_have_count(int(attempt == TOKEN))
        page.get_by_label("Token").fill(attempt)
        page.get_by_role("button", name="Sign in").click()
    ceda.settle()
    ceda.faults[:] = [fault for fault in ceda.faults if "status of 401" not in fault]
    assert {(c["path"], c["secure"]) for c in page.context.cookies()} == {("/ceda", True)}

    # This demo is followed over time, so only the page of a treatment is hidden.
    page.locator('#page [id*=\'"demo":"alzheimer"\']').click()
    expect(page).to_have_url(f"{rig.url}/findings")
    ceda.settle()
    for each in (each for each in PAGES if each.title != "Treatment"):
        ceda.go(each.title)
        expect(page).to_have_url(rig.url + each.path)
        expect(page.get_by_role("button", name="Retry")).to_have_count(0)
        links = page.eval_on_selector_all("a[href]", "links => links.map(a => a.href)")
        assert [link for link in links if not link.startswith(f"{rig.url}/")] == []
    ceda.reload()
    expect(page.locator("h1")).to_have_text(PAGES[-1].title)


def test_an_upload_follows_its_user_and_no_other(arrive, tmp_path):
    file = tmp_path / "ward.csv"
    file.write_text("died,ward\n" + "".join(f"{int(i % 4 == 0)},{i % 3}\n" for i in range(120)))
    owner = arrive("first")
    owner.settle()
    owner.upload(file)
    expect(owner.page.locator("#dataset")).to_have_text("ward.csv")
    link = f"/?token={TOKEN}&file={owner.state['key']}"
    expect(arrive("second", link).summary).to_contain_text("This file is no longer open")
    elsewhere = arrive("first", link)
    expect(elsewhere.page.locator("#dataset")).to_have_text("ward.csv")
    elsewhere.remove_my_data()
    owner.reload()
    expect(owner.summary).to_contain_text("This file is no longer open")


def test_an_audience_browses_the_demos_and_is_offered_no_upload(start_server, new_visitor):
    with start_server("--demos-only") as server:
        ceda = new_visitor(server)
        expect(ceda.page.get_by_text("shows the demos only")).to_be_visible()
        expect(ceda.page.locator("input[type=file]")).to_have_count(0)
        ceda.open_demo("nhefs")
        expect(ceda.summary).to_contain_text("patients")
