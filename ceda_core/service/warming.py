"""Work done at start, so that the first click does not wait for it."""

import threading
from collections.abc import Callable
from functools import partial

from ceda_core.analysis.warm import warm_up
from ceda_core.demos import DEMOS
from ceda_core.service.faults import explain
from ceda_core.service.workspace import DEMO, Workspace


def warm(space: Workspace) -> None:
    """Compile the counting kernels and prepare the demos, in the background."""
    for task in (warm_up, partial(_prepare_demos, space)):
        threading.Thread(target=_logged, args=[task], name="ceda-warm", daemon=True).start()


def _prepare_demos(space: Workspace) -> None:
    for key, demo in DEMOS.items():
        space.review(DEMO + key, demo.recipe)
        space.chosen(DEMO + key, demo.recipe)


def _logged(task: Callable[[], None]) -> None:
    try:
        task()
    except Exception as error:
        explain(error)
