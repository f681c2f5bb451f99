"""Analyses that a test can watch and hold up from another process, through files."""

import os
import time
from pathlib import Path

from ceda_core import work
from ceda_core.errors import CedaError


def _signal(name):
    return Path(os.environ["CEDA_TEST_SIGNALS"]) / name


def _mark(name):
    with _signal(name).open("a") as file:
        file.write(f"{os.getpid()}\n")


def size(cohort, name, padding=0):
    _mark(name)
    return cohort.n, bytes(padding)


def nothing(cohort):
    return None


def failing(cohort, expected):
    raise (CedaError if expected else KeyError)(f"{cohort.n} zebras")


def held(cohort, name):
    work.preview("so far")
    work.report("Holding", 0.5)
    _mark(name)
    try:
        while not _signal(f"{name} may finish").exists():
            work.check()
            time.sleep(0.01)
    except work.Cancelled:
        _mark(f"{name} stopped")
        raise
    return cohort.n


def built_on_held(cohort, name, number):
    _mark(f"{name} wanted")
    return work.reuse(held, cohort, name=name) + number
