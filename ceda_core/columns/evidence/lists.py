"""Several ticked answers in one cell, "1,3" or "Asthma; Gout". Give each choice a column."""

import re
from collections import Counter
from collections.abc import Collection
from dataclasses import replace

import numpy as np
from natsort import natsorted

from ceda_core.cells import UNKNOWN_ANSWERS, are_code_lists
from ceda_core.columns.column import Column, recode
from ceda_core.columns.vocabulary import NO_EVENT, fold
from ceda_core.recipe import Recipe

_MOST_CHOICES = 40
_MOST_VALUES = 5000
_SEPARATORS = (
    r" ?; ?",
    r" ?\| ?",
    r" ?,(?![^()]*\)) ?",
    r" ?\+ ?",
    r" / ",
    r"(?<=[^\W\d]{2})/(?=[^\W\d]{2})",
    "[、，；]",
    r"(?<=\d) (?=\d)",
)


def named_choices(names: Collection[str], recipe: Recipe) -> dict[str, list[str]]:
    """For each of a table's columns, the choices that the recipe knows as columns of their own."""
    found: dict[str, list[str]] = {}
    present = set(names)
    for other in recipe.columns:
        name, _, choice = other.rpartition(": ")
        if name in present and other not in present:
            found.setdefault(name, []).append(choice)
    return found


def _split(texts: list[str], separator: str) -> list[list[str]]:
    return [[part for part in re.split(separator, text) if part] for text in texts]


def _are_lists(lists: list[list[str]], counts: np.ndarray) -> bool:
    """Whether a few choices come in many combinations, none of them tied to one place.

    In "Lung, left" and "Kidney, right" each word has its place, and in prose few phrases recur.
    """
    folded = [[fold(part) for part in parts] for parts in lists]
    several = [parts for parts in folded if len(parts) > 1]
    if len(several) < 3 or any(len(set(parts)) < len(parts) for parts in several):
        return False
    rows: Counter[str] = Counter()
    for parts, count in zip(folded, counts, strict=True):
        rows.update(dict.fromkeys(parts, count))
    first = {parts[0] for parts in folded if parts}
    free = first & {part for parts in several for part in parts[1:]}
    shared = sum(rows[part] for part in free) >= rows.total() / 2
    return (
        len(free) > 1
        and shared
        and sum(count > 2 for count in rows.values()) <= _MOST_CHOICES
        and len(rows) < len(lists)
    )


def _lists(column: Column, known: bool) -> list[list[str]]:
    """Each distinct value's choices, or nothing if the column holds no lists."""
    texts = column.texts()
    joined = "\n".join(texts)
    separators = [separator for separator in _SEPARATORS if re.search(separator, joined)]
    for separator in separators:
        lists = _split(texts, separator)
        if _are_lists(lists, column.counts) or are_code_lists(texts, "."):
            return lists
    return _split(texts, (separators or _SEPARATORS)[0]) if known else []


def _boxes(column: Column, recipe: Recipe, named: list[str]) -> list[Column]:
    if (column.kind != "category" and not named) or len(column.values) > _MOST_VALUES:
        return []
    lists = _lists(column, bool(named))
    if not lists:
        return []
    ticked = [set(map(fold, parts)) for parts in lists]
    unknown = np.array([parts <= UNKNOWN_ANSWERS for parts in ticked])
    spelled = {fold(part): part for parts in (*reversed(lists), named) for part in parts}
    boxes = []
    for key, choice in natsorted(spelled.items()):
        has = np.array([key in parts for parts in ticked])
        nothing = key in NO_EVENT and not any(key in parts and len(parts) > 1 for parts in ticked)
        if choice not in named and (
            nothing or key in UNKNOWN_ANSWERS or column.counts[has].sum() < 2
        ):
            continue
        name = f"{column.name}: {choice}"
        label = recipe.column(name).label or f"{column.label}: {choice}"
        index = recode(column.index, np.where(unknown, -1, has))
        box = Column(name, label, "category", index, np.array(["No", "Yes"], object))
        boxes.append(box.keeping(box.counts > 0))
    return boxes


def with_choices(columns: dict[str, Column], recipe: Recipe) -> dict[str, Column]:
    """Add a yes/no column for each choice after its list, which they replace as features."""
    result, named = dict[str, Column](), named_choices(columns, recipe)
    outcomes = recipe.response.sources if recipe.response else ()
    for name, column in columns.items():
        boxes = [] if name in outcomes else _boxes(column, recipe, named.get(name, []))
        boxes = [box for box in boxes if box.name not in columns]
        if boxes:
            column = replace(column, aside="It lists several answers, so each is a feature.")
        # What the user said of the list, to use it whole or to leave it out, holds for its choices.
        aside = None if recipe.column(name).use is None else f"One choice of {column.label}."
        result |= {name: column} | {box.name: replace(box, aside=aside) for box in boxes}
    return result
