"""Several processes as one server. Only this file may be imported without the extra [cluster]."""

from collections.abc import Callable
from importlib.util import find_spec

from flask import Flask

from ceda_core.errors import CedaError
from ceda_core.service.jobs.job import Jobs
from ceda_core.service.storage.cache import MemoryCache
from ceda_core.service.storage.folders import SharedFolder
from ceda_core.settings import Settings


def require_extra() -> None:
    """Say what to install, if it is missing."""
    if not (find_spec("celery") and find_spec("redis")):
        raise CedaError('A cluster needs Celery. In CEDA\'s folder, run: pip install ".[cluster]"')


def join_cluster(
    server: Flask,
    chosen: Settings,
    folder: SharedFolder,
    megabytes: float,
    exists: Callable[[str], bool],
) -> tuple[MemoryCache, Jobs]:
    """The results and jobs that all processes with this Redis and this folder share."""
    require_extra()
    from ceda_core.service.jobs.cluster.jobs import ClusterJobs
    from ceda_core.service.jobs.cluster.link import Link
    from ceda_core.service.jobs.cluster.results import SharedCache

    link = Link(chosen.redis_url, folder.secret)
    results = SharedCache(server, megabytes, exists, link)
    return results, ClusterJobs(link, results, chosen.visitor_jobs)
