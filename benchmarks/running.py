"""Run a package's sections, and print a Markdown table of each."""

import compileall
import importlib
import os
import pkgutil
import platform
import sys

from benchmarks.harness import BRFSS, ROOT, Row
from ceda_core.analysis.warm import warm_up

NOT_BENCHMARKS = {"__main__", "causal_forest", "harness", "shapes", "peers", "running"}


def _figure(value: float, unit: str) -> str:
    digits = f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
    return f"{digits}{'' if unit in ('×', '%') else ' '}{unit}".strip()


def _line(row: Row) -> str:
    bounds = ("at most", row.at_most), ("at least", row.at_least)
    budget = ", ".join(f"{word} {_figure(v, row.unit)}" for word, v in bounds if v is not None)
    verdict = "" if row.met else ": **missed**"
    return f"| {row.work} | {_figure(row.value, row.unit)} | {budget}{verdict} |"


def run(package: str, names: list[str]) -> int:
    """Return the exit status, which is 1 if a budget is missed."""
    modules = pkgutil.iter_modules(importlib.import_module(package).__path__)
    known = sorted({each.name for each in modules if not each.ispkg} - NOT_BENCHMARKS)
    if unknown := set(names) - set(known):
        sys.exit(f"No benchmark {', '.join(sorted(unknown))}. Choose from: {', '.join(known)}.")
    if not BRFSS.exists():
        sys.exit(f"{BRFSS.name} is absent: set CEDA_TEST_DATA to its folder.")
    print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}")
    # As an install does, and a first run unless PYTHONDONTWRITEBYTECODE is set.
    for folder in ("ceda_core", "components", "pages"):
        compileall.compile_dir(ROOT / folder, quiet=1)
    warm_up()
    missed = 0
    for name in names or known:
        rows = importlib.import_module(f"{package}.{name}").measure()
        print(f"\n### {name}\n\n| Work | Measured | Budget |\n|---|---|---|")
        print("\n".join(map(_line, rows)), flush=True)
        missed += sum(not row.met for row in rows)
    return int(missed > 0)
