"""How groups are searched for, as the one object that every analysis of groups passes on."""

from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from functools import wraps
from typing import Any, ParamSpec, TypeVar

from ceda_core.analysis.searching import ALPHA
from ceda_core.errors import CedaError
from ceda_core.recipe import Search

Arguments = ParamSpec("Arguments")
Answer = TypeVar("Answer")

RULES = ("adjusted", "published", "published-loose")


@dataclass(frozen=True)
class SearchOptions:
    """The options of `major_categories`, for the analyses that build on its groups."""

    max_order: int | None = None
    rule: str = "adjusted"
    seed: int = 0
    max_overlap: float = 0.1
    alpha: float = ALPHA

    def __post_init__(self) -> None:
        if self.rule not in RULES:
            raise CedaError(f"rule must be one of {', '.join(RULES)}, not {self.rule!r}.")

    @classmethod
    def of(cls, search: Search) -> "SearchOptions":
        """The options that a recipe holds."""
        return cls(**search.model_dump())


DEFAULT_SEARCH = SearchOptions()


def with_search_keywords(analysis: Callable[Arguments, Answer]) -> Callable[Arguments, Answer]:
    """Let a script write `seed=1` for `search=SearchOptions(seed=1)`."""

    @wraps(analysis)
    def call(*args: Any, **given: Any) -> Answer:
        named = {f.name: given.pop(f.name) for f in fields(SearchOptions) if f.name in given}
        given["search"] = replace(given.get("search", DEFAULT_SEARCH), **named)
        return analysis(*args, **given)

    return call
