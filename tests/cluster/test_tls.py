"""Both of CEDA's Redis clients, against a real Redis that speaks only TLS."""

import subprocess

import pytest
import redis

from ceda_core.errors import CedaError
from ceda_core.service.faults import Fault
from ceda_core.service.jobs.cluster.link import OUTAGES, Link, reaching_redis
from ceda_core.settings import server_settings
from tests.cluster.rig import program, rigged

PASSWORD = "not-for-strangers"


def certify(folder, name, *options):
    command = f"req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN={name}"
    files = ["-keyout", f"{name}.key", "-out", f"{name}.pem"]
    subprocess.run([program("openssl"), *command.split(), *files, *options], cwd=folder, check=True)


class Secured:
    """A Redis whose certificate is for 127.0.0.1 alone, from the authority "ours"."""

    def __init__(self, rig):
        self.rig = rig
        for authority in ("ours", "theirs"):
            certify(rig.folder, authority, "-addext", "keyUsage=keyCertSign")
        signed = "-CA ours.pem -CAkey ours.key -addext subjectAltName=IP:127.0.0.1"
        certify(rig.folder, "redis", *signed.split(), "-addext", "basicConstraints=CA:FALSE")
        self.port = rig.start_redis(
            *("--tls-cert-file", rig.folder / "redis.pem"),
            *("--tls-key-file", rig.folder / "redis.key"),
            *("--tls-auth-clients", "no", "--requirepass", PASSWORD),
            tls=True,
        ).port
        self._witness = redis.from_url(self.url("127.0.0.1", "ours"))

    def url(self, host, authority):
        trust = f"?ssl_ca_certs={self.rig.folder / authority}.pem" if authority else ""
        return f"rediss://:{PASSWORD}@{host}:{self.port}/0{trust}"

    def passwords_received(self):
        calls = self._witness.info("commandstats")
        return sum(calls.get(f"cmdstat_{name}", {}).get("calls", 0) for name in ("auth", "hello"))


@pytest.fixture(scope="module")
def secured(tmp_path_factory):
    with rigged(tmp_path_factory.mktemp("tls")) as rig:
        yield Secured(rig)


def reach(connection):
    with connection:
        connection.ensure_connection(max_retries=0)


CLIENTS = {
    "results": lambda link: link.redis.ping(),
    "sending jobs": lambda link: reach(link.celery.connection_for_write()),
    "taking jobs": lambda link: reach(link.celery.connection_for_read()),
}


@pytest.mark.parametrize("client", CLIENTS)
@pytest.mark.parametrize(
    ("host", "authority"), [("127.0.0.1", None), ("127.0.0.1", "theirs"), ("localhost", "ours")]
)
def test_an_untrusted_certificate_is_refused_before_the_password_is_sent(
    secured, client, host, authority
):
    before = secured.passwords_received()
    with pytest.raises(OUTAGES, match="CERTIFICATE_VERIFY_FAILED"):
        CLIENTS[client](Link(secured.url(host, authority), "secret"))
    assert secured.passwords_received() == before


@pytest.mark.parametrize("client", CLIENTS)
def test_a_private_authority_can_be_trusted(secured, client):
    before = secured.passwords_received()
    CLIENTS[client](Link(secured.url("127.0.0.1", "ours"), "secret"))
    assert secured.passwords_received() > before


def test_the_log_says_why_a_certificate_was_refused(secured, caplog):
    with pytest.raises(Fault), reaching_redis():
        Link(secured.url("localhost", "ours"), "secret").workers()
    assert "certificate was refused: Hostname mismatch" in caplog.text
    assert PASSWORD not in caplog.text


def test_a_worker_starts_over_tls_and_says_why_if_it_cannot(secured):
    rig, trusted = secured.rig, secured.url("127.0.0.1", "ours")
    rig.start_workers(1, CEDA_REDIS_URL=trusted)
    link = Link(trusted, (rig.folder / "shared" / "signing.key").read_text())
    assert len(link.workers()) == 1
    doubter = rig.start_worker(CEDA_REDIS_URL=secured.url("127.0.0.1", None))
    doubter.wait_for("certificate was refused")
    assert len(link.workers()) == 1


@pytest.mark.parametrize(
    ("scheme", "option", "words"),
    [
        ("rediss", "ssl_cert_reqs=none", "always checked"),
        ("rediss", "ssl_cert_reqs=CERT_OPTIONAL", "always checked"),
        ("rediss", "ssl_check_hostname=false", "always checked"),
        ("rediss", "ssl=0", "always checked"),
        ("rediss", "ssl_ca_certs=absent.pem", "cannot be read"),
        ("redis", "ssl_cert_reqs=required", "must start with rediss://"),
    ],
)
def test_the_address_cannot_weaken_the_check(secured, scheme, option, words):
    with pytest.raises(CedaError, match=words):
        Link(f"{scheme}://127.0.0.1:{secured.port}/0?{option}", "secret")


def test_celerys_own_variable_cannot_replace_the_address(secured, monkeypatch):
    monkeypatch.setenv("CELERY_BROKER_URL", secured.url("127.0.0.1", None))
    monkeypatch.setenv("CEDA_REDIS_URL", secured.url("127.0.0.1", "ours"))
    with pytest.raises(CedaError, match="Unset CELERY_BROKER_URL"):
        server_settings()
