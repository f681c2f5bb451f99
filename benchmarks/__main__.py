"""Run the named benchmarks, or all, and print a Markdown table of each.

The exit status is 1 if a budget is missed.
"""

import importlib
import os
import pkgutil
import platform
import sys

import benchmarks
from benchmarks.harness import BRFSS, Row
from ceda_core.analysis.warm import warm_up

NOT_BENCHMARKS = {"__main__", "causal_forest", "harness", "shapes", "peers"}


def _figure(value: float, unit: str) -> str:
    digits = f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
    return f"{digits}{'' if unit in ('×', '%') else ' '}{unit}".strip()


def _line(row: Row) -> str:
    bounds = ("at most", row.at_most), ("at least", row.at_least)
    budget = ", ".join(f"{word} {_figure(v, row.unit)}" for word, v in bounds if v is not None)
    verdict = "" if row.met else ": **missed**"
    return f"| {row.work} | {_figure(row.value, row.unit)} | {budget}{verdict} |"


def main(names: list[str]) -> int:
    """Return the exit status."""
    known = sorted({m.name for m in pkgutil.iter_modules(benchmarks.__path__)} - NOT_BENCHMARKS)
    if unknown := set(names) - set(known):
        sys.exit(f"No benchmark {', '.join(sorted(unknown))}. Choose from: {', '.join(known)}.")
    if not BRFSS.exists():
        sys.exit(f"{BRFSS.name} is absent: set CEDA_TEST_DATA to its folder.")
    print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}")
    warm_up()
    missed = 0
    for name in names or known:
        rows = importlib.import_module(f"benchmarks.{name}").measure()
        print(f"\n### {name}\n\n| Work | Measured | Budget |\n|---|---|---|")
        print("\n".join(map(_line, rows)), flush=True)
        missed += sum(not row.met for row in rows)
    return int(missed > 0)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
