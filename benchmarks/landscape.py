"""The landscape of all of BRFSS, from its groups to the figure, and one patient's look-up."""

import tracemalloc
from collections.abc import Callable
from typing import Any

import ceda_core as ceda
from benchmarks.harness import Row, brfss, seconds
from ceda_core import work
from ceda_core.analysis.landscape.bands import MAX_BANDS
from ceda_core.plots.landscape import landscape_figure


class _Cached(work.Watcher):
    """Keeps one cohort's results, as the dashboard's cache does."""

    def __init__(self, groups: object) -> None:
        self._results: dict[str, Any] = {"confirmed_groups": groups}

    def reuse(self, analysis: Callable[..., Any], cohort: Any, **options: Any) -> Any:
        if analysis.__name__ not in self._results:
            self._results[analysis.__name__] = analysis(cohort, **options)
        return self._results[analysis.__name__]


def measure() -> list[Row]:
    """Time, bytes sent and memory."""
    cohort = brfss()
    groups = ceda.major_categories(cohort)

    def draw() -> str:
        with work.watched(_Cached(groups)):
            land, marks = work.reuse(ceda.landscape, cohort), ceda.atypical(cohort).marks
        return str(landscape_figure(land.bands(marks=marks)).to_json())

    tracemalloc.start()
    sent = len(draw().encode())
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    finder = ceda.patient_finder(cohort)

    def zoom() -> str:
        return str(landscape_figure(finder.landscape.bands(0, MAX_BANDS)).to_json())

    return [
        Row(f"Landscape of {cohort.n:,} people, from groups to figure", seconds(draw), at_most=3),
        Row("Its figure, as sent", sent / 1e6, "MB", at_most=1),
        Row(
            "Memory allocated for it (n × n bits would be 8,044 MB)", peak / 1e6, "MB", at_most=200
        ),
        Row("Zooming to single patients", seconds(zoom), at_most=0.3),
        Row("That figure, as sent", len(zoom().encode()) / 1e6, "MB", at_most=1),
        Row("Looking up one patient", seconds(lambda: finder.find(123_456)), at_most=0.3),
    ]
