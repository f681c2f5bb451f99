"""What a page tells the shell about itself."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from dash import Dash

from ceda_core.recipe import Recipe


@dataclass(frozen=True, kw_only=True)
class Page:
    """Each module in `pages` has one, called `PAGE`."""

    path: str
    title: str
    question: str
    """What the page answers, shown beside its title."""
    icon: str
    """A name in `components.kit.icons`."""
    layout: Callable[[], Any]
    """Called once, at start. At each visit the browser puts the tab's choices into a copy."""
    register: Callable[[Dash], None]
    """Adds the page's callbacks to an app."""
    needs: Literal["nothing", "table", "whole", "cohort"] = "cohort"
    """The attribute of `View` without which the shell says what is missing, in the page's place."""
    visible: Callable[[Recipe], bool] = lambda _: True
    """Whether the navigation offers the page."""
    without_risks: Mapping[str, str] = field(default_factory=dict)
    """Another `title` or `question`, for a study that cannot tell risks."""
