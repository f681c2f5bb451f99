"""What web processes and workers know of a job: one hash in Redis, named "source/key".

The hash lives as long as clients poll it. Each try at the job is an *attempt* with a random id,
and a write counts only while that attempt is the current one. So a worker learns of Cancel, of a
removal and of Redis's restart in one way: its attempt is gone.
"""

import secrets
from dataclasses import dataclass
from typing import Any

from ceda_core.errors import CedaError
from ceda_core.service.jobs import job as jobs
from ceda_core.service.jobs.cluster import link as links
from ceda_core.service.jobs.cluster.link import Link, opened
from ceda_core.service.jobs.job import Job, rebuilt

# A newcomer to a job that has ended starts it afresh, and the other clients stay with it.
_JOIN = """
local job, client = KEYS[1], ARGV[1]
if redis.call('hexists', job, 'done') == 1 and redis.call('hexists', job, client) == 0 then
  for _, field in ipairs(redis.call('hkeys', job)) do
    if field:sub(1, 7) ~= 'client:' then redis.call('hdel', job, field) end
  end
end
if redis.call('hsetnx', job, 'attempt', ARGV[3]) == 1 then
  redis.call('hset', job, 'job', ARGV[4])
end
redis.call('hset', job, client, 1)
redis.call('pexpire', job, ARGV[2])
"""
_LEAVE = """
redis.call('hdel', KEYS[1], ARGV[1])
for _, field in ipairs(redis.call('hkeys', KEYS[1])) do
  if field:sub(1, 7) == 'client:' then return end
end
redis.call('del', KEYS[1])
"""
_WRITE = """
if redis.call('hget', KEYS[1], 'attempt') ~= ARGV[1] then return 0 end
if redis.call('hexists', KEYS[1], ARGV[2]) == 1 then return 0 end
redis.call('hset', KEYS[1], unpack(ARGV, 3))
return 1
"""


@dataclass(frozen=True)
class State:
    """A job's hash, but for its sealed fields."""

    attempt: str
    sent: int
    """How often it was put in the queue."""
    started: bool
    done: bool
    stage: str
    fraction: float
    version: int


class Board:
    """Every job's hash. A client's name must already be hashed, since it holds a cookie."""

    def __init__(self, link: Link) -> None:
        self._redis, self._seal, self._prefix = link.redis, link.seal, link.prefix
        self._join, self._leave, self._write = map(
            link.redis.register_script, (_JOIN, _LEAVE, _WRITE)
        )

    def _hash(self, name: str) -> str:
        return f"{self._prefix}job:{name}"

    def _asked(self, client: str) -> str:
        return f"{self._prefix}asked:{client}"

    def join(self, job: Job, key: str, client: str) -> str:
        """Count the client as waiting for the job, which is added if need be. Returns its name."""
        name, patience = f"{job.source}/{key}", _patience_ms()
        sealed = self.sealed(name, "job", job)
        self._join([self._hash(name)], [f"client:{client}", patience, secrets.token_hex(8), sealed])
        asked = self._asked(client)
        self._redis.pipeline().hset(asked, key, name).pexpire(asked, patience).execute()
        return name

    def asked(self, client: str) -> dict[str, str]:
        """The names of the jobs that the client joined, by key."""
        found = self._redis.hgetall(self._asked(client))
        return {key.decode(): name.decode() for key, name in found.items()}

    def stay(self, name: str, client: str) -> bool:
        """Note a poll. False if the client is no longer among those who wait."""
        if not self._redis.hexists(self._hash(name), f"client:{client}"):
            return False
        batch = self._redis.pipeline().pexpire(self._hash(name), _patience_ms())
        batch.pexpire(self._asked(client), _patience_ms()).execute()
        return True

    def leave(self, key: str, name: str, client: str) -> None:
        """The last client to leave ends the job."""
        self._leave([self._hash(name)], [f"client:{client}"])
        self._redis.hdel(self._asked(client), key)

    def drop(self, source: str) -> None:
        """End every job on a source."""
        for found in self._redis.scan_iter(self._hash(f"{source}/*"), count=1000):
            self._redis.delete(found)

    def state(self, name: str) -> State | None:
        """None if nobody waits for the job."""
        fields = "attempt", "sent", "started", "done", "stage", "fraction", "version"
        attempt, sent, started, done, stage, fraction, version = self._redis.hmget(
            self._hash(name), fields
        )
        if attempt is None:
            return None
        progress = (stage or b"").decode(), float(fraction or 0), int(version or 0)
        return State(attempt.decode(), int(sent or 0), bool(started), bool(done), *progress)

    def write(self, name: str, attempt: str, unless: str = "done", **fields: object) -> bool:
        """Set fields, if the attempt is current and the field `unless` is not set."""
        pairs = [part for pair in fields.items() for part in pair]
        return bool(self._write([self._hash(name)], [attempt, unless, *pairs]))

    def sealed(self, name: str, field: str, value: object) -> bytes:
        """A value that only this field of this job can hold."""
        return self._seal.dumps((f"{name}:{field}", value))

    def read(self, name: str, field: str) -> Any:
        """A sealed field's value, or None."""
        signed = self._redis.hget(self._hash(name), field)
        return opened(self._seal.loads(signed), f"{name}:{field}")

    def fail(self, name: str, attempt: str, error: CedaError) -> None:
        """End the attempt with an error, unless it has ended."""
        ending = self.sealed(name, "ending", (type(error), str(error)))
        self.write(name, attempt, done=1, ending=ending)

    def finish(self, name: str, attempt: str, value: object) -> None:
        """End the attempt. The result is in the cache, which cannot tell None from a miss."""
        self.write(name, attempt, done=1, ending=self.sealed(name, "ending", value is None))

    def ending(self, name: str) -> CedaError | bool | None:
        """The error, or else whether the result is None. None if that is not known."""
        found = self.read(name, "ending")
        return rebuilt(*found) if isinstance(found, tuple) else found

    def lease(self, attempt: str) -> None:
        """Say that a worker is at this attempt."""
        self._redis.set(f"{self._prefix}lease:{attempt}", 1, px=links.LEASE_MS)

    def leased(self, attempt: str) -> bool:
        """Whether a worker said so lately."""
        return bool(self._redis.exists(f"{self._prefix}lease:{attempt}"))


def _patience_ms() -> int:
    return int(jobs.PATIENCE * 1000)
