"""Waitress in front of the Flask server: its sockets, its connections and its spooled bodies."""

import io
import logging
import socket
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

import waitress
from flask import Flask
from waitress.buffers import OverflowableBuffer
from waitress.channel import HTTPChannel
from waitress.parser import HTTPRequestParser
from waitress.server import BaseWSGIServer
from waitress.task import ThreadedTaskDispatcher

from ceda_core.errors import CedaError
from ceda_core.settings import settings

THREADS = 192
"""Requests handled at once. Most only wait, as six of a browser do while its file is reviewed."""
CONNECTIONS = 500
"""Open at once. Each turn of waitress's loop visits them all, and Windows can watch only 512."""
IDLE_SECONDS = 0.25
"""How long a crowded server keeps a connection on which nothing happens."""
_SPARE_FILES = 96


class _Spool(OverflowableBuffer):
    """A request's body. If the disk refuses it, the rest is dropped and its reader is told why."""

    failure: OSError | None = None

    def append(self, data: bytes) -> None:
        try:
            if self.failure is None:
                super().append(data)
        except OSError as error:
            self.failure = OSError(error.errno, error.strerror)
            self.close()

    def getfile(self) -> Any:
        return super().getfile() if self.failure is None else _Unreadable(self.failure)

    def close(self) -> None:
        with suppress(OSError):  # Closing tries the failed write again.
            super().close()


class _Unreadable(io.RawIOBase):
    def __init__(self, failure: OSError) -> None:
        self._failure = failure

    def readinto(self, _: Any) -> int:
        raise self._failure


class _Parser(HTTPRequestParser):
    def parse_header(self, header_plus: bytes) -> None:
        super().parse_header(header_plus)
        if self.body_rcv is not None:
            self.body_rcv.buf = _Spool(self.adj.inbuf_overflow)


class _Connection(HTTPChannel):
    """Gives up its place on a crowded server. A browser keeps six, and opens another at need."""

    parser_class = _Parser
    _sending = False

    def _flush_some(self, do_close: bool = True) -> bool:
        self._sending = True
        try:
            return super()._flush_some(do_close)
        finally:
            self._sending = False

    def writable(self) -> bool:
        # While a request's thread sends, the loop could only spin here, and keep it waiting.
        return not self._sending and super().writable()

    def _crowded(self) -> bool:
        return len(self._map) >= 0.8 * self.adj.connection_limit

    def service(self) -> None:
        if self._crowded():
            self.requests[0].headers["CONNECTION"] = "close"
        super().service()

    def readable(self) -> bool:
        if not super().readable():
            return False
        if self.request is not None or not self._crowded():
            return True
        # A browser sends a request again only if the connection that failed had served before.
        patience = IDLE_SECONDS * (8 if self.last_activity == self.creation_time else 1)
        if time.time() - self.last_activity > patience and not self._spoken_to():
            self.handle_close()
            return False
        return True

    def _spoken_to(self) -> bool:
        try:
            return bool(self.socket.recv(1, socket.MSG_PEEK))
        except OSError:
            return False


class _Threads(ThreadedTaskDispatcher):
    """Starts a thread only when all are busy, since each keeps some memory once it has worked."""

    def add_task(self, task: Any) -> None:
        with self.lock:
            wanted = min(self.active_count + len(self.queue) + 1, THREADS)
        if wanted > len(self.threads):
            self.set_thread_count(wanted)
        super().add_task(task)


def _accept_all(listener: BaseWSGIServer) -> None:
    """Waitress takes one connection in each turn of its loop, which is too few for a full hall."""
    before = -1
    while before < (before := len(listener._map)) < listener.adj.connection_limit:
        BaseWSGIServer.handle_accept(listener)


def _connection_limit() -> int:
    """As many as the limit of open files allows, once raised. An upload needs a second file."""
    wanted = files = 2 * CONNECTIONS + _SPARE_FILES
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        if 0 <= soft < wanted:
            with suppress(OSError, ValueError):
                raised = hard if 0 <= hard < wanted else wanted
                resource.setrlimit(resource.RLIMIT_NOFILE, (raised, hard))
            files = resource.getrlimit(resource.RLIMIT_NOFILE)[0]
    return max((files - _SPARE_FILES) // 2, 10)


def _sockets(host: str, port: int) -> list[socket.socket]:
    """Waitress would bind with SO_REUSEADDR, which on Windows takes a port that is in use."""
    name = {"localhost": "127.0.0.1", "*": None}.get(host, host.strip("[]"))
    found = socket.getaddrinfo(name, port, type=socket.SOCK_STREAM, flags=socket.AI_PASSIVE)
    addresses = {address: family for family, *_, address in found}
    return [socket.create_server(address, family=family) for address, family in addresses.items()]


def serve(server: Flask, host: str, port: int, listening: Callable[[int], None]) -> None:
    """Serve until interrupted. `listening` is told the port once requests are accepted."""
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    try:
        sockets = _sockets(host, port)
    except (OSError, ValueError) as error:
        known = isinstance(error, OSError) and not isinstance(error, socket.gaierror)
        cause = str(getattr(error, "strerror", "")).partition(" (while")[0]
        raise CedaError(
            f"Cannot listen on {host} port {port}: {cause if known else 'there is no such address'}"
            ". Choose another with --port or --host."
        ) from None
    # One thread serves all sockets, and after each call on one it waits for every computing thread
    # to take its turn. Python's turns of 5 ms would add up to seconds.
    sys.setswitchinterval(0.0005)
    watched: dict[int, object] = {}
    front = waitress.create_server(
        server,
        map=watched,
        sockets=sockets,
        _dispatcher=_Threads(),
        connection_limit=_connection_limit(),
        backlog=2048,
        asyncore_use_poll=True,
        recv_bytes=1 << 20,
        max_request_body_size=(server.config["MAX_CONTENT_LENGTH"] or settings().max_bytes) + 1,
        # An answer may list patients, so it is never spooled to disk.
        outbuf_overflow=sys.maxsize,
        # `mounted` decides whose forwarded headers count, under any WSGI server.
        clear_untrusted_proxy_headers=False,
        ident="CEDA",
    )
    for listener in watched.values():
        if isinstance(listener, BaseWSGIServer):
            listener.channel_class = _Connection
            listener.handle_accept = partial(_accept_all, listener)
    # The setting takes whole seconds only.
    front.adj.asyncore_loop_timeout = IDLE_SECONDS
    listening(sockets[0].getsockname()[1])
    front.run()
