"""Real Redis, nginx, workers and web processes, on free loopback ports."""

import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import pytest
import redis

ROOT = Path(__file__).parents[2]
PATIENCE = 120


def until(condition, what):
    deadline = time.monotonic() + PATIENCE
    while not (found := condition()):
        assert time.monotonic() < deadline, f"Waited in vain for {what}."
        time.sleep(0.05)
    return found


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def program(name):
    if path := shutil.which(name, path=f"{os.environ['PATH']}{os.pathsep}/usr/sbin"):
        return path
    reason = f"{name} is not installed: `make servers` installs it."
    return (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(reason)


@dataclass
class Started:
    process: subprocess.Popen
    log: Path
    port: int = 0

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}/"

    def wait_for(self, words):
        until(lambda: words in self.log.read_text() or self.process.poll() is not None, words)
        assert self.process.poll() is None, self.log.read_text()
        return self

    def wait_for_port(self):
        def listening():
            with suppress(OSError), socket.create_connection(("127.0.0.1", self.port)):
                return True
            assert self.process.poll() is None, self.log.read_text()
            return False

        until(listening, f"port {self.port}")
        return self

    def kill(self):
        self.process.kill()
        self.process.wait()


class Rig:
    def __init__(self, folder):
        self.folder, self.started = folder, []
        self.signals = folder / "signals"
        self.signals.mkdir()
        self._redis_port = free_port()
        self.env = {
            "CEDA_REDIS_URL": f"redis://127.0.0.1:{self._redis_port}/0",
            "CEDA_SHARED_FOLDER": str(folder / "shared"),
            "CEDA_TEST_SIGNALS": str(self.signals),
            "CEDA_TOKEN": "",
            "CEDA_WARM": "0",
        }
        self.redis = redis.Redis("127.0.0.1", self._redis_port)

    def start(self, *command, port=0, **env):
        log = self.folder / f"{len(self.started)}.log"
        with log.open("w") as output:
            process = subprocess.Popen(
                list(map(str, command)),
                cwd=ROOT,
                env={**os.environ, "PYTHONPATH": str(ROOT), **self.env, **env},
                stdout=output,
                stderr=subprocess.STDOUT,
            )
        self.started.append(Started(process, log, port))
        return self.started[-1]

    def start_redis(self, *more, tls=False):
        port = self._redis_port
        ports = ["--port", 0, "--tls-port", port] if tls else ["--port", port]
        options = [*ports, "--bind", "127.0.0.1", "--save", "", "--dir", self.folder, *more]
        return self.start(program("redis-server"), *options, port=port).wait_for_port()

    def start_worker(self, **env):
        return self.start(sys.executable, "app.py", "worker", **env)

    def start_workers(self, count, **env):
        workers = [self.start_worker(**env) for _ in range(count)]
        return [worker.wait_for("worker is ready") for worker in workers]

    def start_web(self, script="app.py", port=0, **env):
        """Call `wait_for_port` on the result."""
        port = port or free_port()
        return self.start(sys.executable, script, "--no-browser", "--port", port, port=port, **env)

    def marks(self, name):
        """The process ids that left this mark, once for each time."""
        path = self.signals / name
        return list(map(int, path.read_text().split())) if path.exists() else []

    def release(self, name):
        (self.signals / f"{name} may finish").touch()

    def logs(self):
        return "".join(started.log.read_text() for started in self.started)


@contextmanager
def rigged(folder):
    rig = Rig(folder)
    try:
        yield rig
    finally:
        for started in reversed(rig.started):
            started.process.terminate()
        for started in rig.started:
            try:
                started.process.wait(5)
            except subprocess.TimeoutExpired:
                started.kill()
