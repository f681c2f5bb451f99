"""The connection to Redis, and the signature on every object that is kept there."""

import hashlib
import pickle
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import redis
from cachelib.serializers import BaseSerializer
from celery import Celery
from itsdangerous import BadSignature, Signer
from kombu.exceptions import OperationalError
from redis.backoff import NoBackoff
from redis.retry import Retry

from ceda_core.service.faults import Fault, log
from ceda_core.service.jobs.cluster.tls import distrust, redis_address
from ceda_core.service.storage.keys import code_version, digest

LEASE_MS = 10_000
"""A worker that has not renewed a lease for this long counts as dead."""
OUTAGES = (redis.RedisError, OperationalError)


@contextmanager
def reaching_redis() -> Iterator[None]:
    """Turn an outage into a message with Retry."""
    try:
        yield
    except OUTAGES as error:
        log.warning("Redis failed with %s", type(error).__name__)
        if reason := distrust(error):
            log.warning("Redis's certificate was refused: %s", reason)
        raise Fault(
            "The server cannot reach its job queue (Redis). Your data and choices are kept."
        ) from None


class Seal(BaseSerializer):
    """Pickles with a signature, so that access to Redis is not the power to run code."""

    def __init__(self, secret: str) -> None:
        self._signer = Signer(secret, digest_method=hashlib.sha256)

    def dumps(self, value: object, protocol: int = 5) -> bytes:
        """The value as signed bytes."""
        return self._signer.sign(pickle.dumps(value, protocol))

    def loads(self, signed: bytes | None) -> Any:
        """The value, or None unless the bytes are exactly as `dumps` gave them."""
        if signed is None:
            return None
        try:
            return pickle.loads(self._signer.unsign(signed))
        except BadSignature:
            log.warning("Ignored a damaged entry in Redis")
            return None


def opened(named: tuple[str, Any] | None, name: str) -> Any:
    """The value of a sealed (name, value), unless it was made for another place than `name`."""
    return named[1] if named is not None and named[0] == name else None


class Link:
    """One process's way to Redis and Celery."""

    def __init__(self, url: str, secret: str) -> None:
        self.seal = Seal(secret)
        self.prefix = f"ceda:{digest(secret)[:8]}:"
        # A worker with other code would file its results under this code's keys.
        self.queue = f"{self.prefix}queue:{code_version()[:8]}"
        address = redis_address(url)
        timeouts = {"socket_timeout": 5, "socket_connect_timeout": 2}
        # The one retry replaces a connection from before Redis restarted.
        self.redis: Any = redis.from_url(
            address.url, retry=Retry(NoBackoff(), 1), **timeouts, **address.tls
        )
        self.celery = Celery("ceda", broker=address.url, set_as_current=False)
        self.celery.conf.update(
            accept_content=["json"],
            broker_connection_max_retries=None,
            broker_connection_retry_on_startup=True,
            broker_transport_options=timeouts,
            broker_use_ssl=address.tls or False,
            task_default_queue=self.queue,
            task_ignore_result=True,
            worker_enable_remote_control=False,
            worker_hijack_root_logger=False,
            worker_prefetch_multiplier=1,
        )

    def announce(self, worker: str) -> None:
        """Say that a worker is alive, for one more lease."""
        roll, now = f"{self.queue}:workers", self._now()
        batch = self.redis.pipeline().zadd(roll, {worker: now})
        batch.zremrangebyscore(roll, 0, now - LEASE_MS).pexpire(roll, LEASE_MS).execute()

    def workers(self) -> list[str]:
        """The living workers that run this version of CEDA."""
        names = self.redis.zrangebyscore(f"{self.queue}:workers", self._now() - LEASE_MS, "inf")
        return [name.decode() for name in names]

    def _now(self) -> int:
        """Milliseconds by Redis's clock, since the machines' own may differ."""
        seconds, microseconds = self.redis.time()
        return seconds * 1000 + microseconds // 1000
