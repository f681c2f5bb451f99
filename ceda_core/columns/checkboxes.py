"""REDCap writes a checkbox question as one column per box. Put the question together again."""

import re
from collections import defaultdict
from dataclasses import replace

import numpy as np
import pandas as pd

from ceda_core.columns import vocabulary
from ceda_core.columns.column import Column, recode
from ceda_core.columns.values import FEW
from ceda_core.recipe import Recipe

_BOX = re.compile(r"(?P<question>.+?)(?:___(?P<code>\w+)| \(choice=(?P<choice>.+)\))")
NONE_TICKED = "None ticked"


def _questions(columns: dict[str, Column]) -> dict[str, dict[str, str]]:
    """For each checkbox question, its columns and the option that each stands for."""
    found: dict[str, dict[str, str]] = defaultdict(dict)
    for name, column in columns.items():
        box = _BOX.fullmatch(name)
        if box and len(column.values) <= 2:  # noqa: SIM102
            if all(
                vocabulary.fold(text) in vocabulary.YES | vocabulary.NO for text in column.texts()
            ):
                found[box["question"]][name] = box["choice"] or f"option {box['code']}"
    return {
        f"{question} (checkboxes)" if question in columns else question: boxes
        for question, boxes in found.items()
        if len(boxes) > 1
    }


def _combined(name: str, boxes: list[Column], options: list[str], recipe: Recipe) -> Column:
    pattern = np.zeros(len(boxes[0].index), np.intp)
    ticks = [np.append(box.matches(vocabulary.YES), False)[box.index] for box in boxes]
    for ticked in ticks:
        pattern = pd.factorize(pattern * 2 + ticked)[0]
    examples = np.unique(pattern, return_index=True)[1]
    chosen = [[at for at, ticked in enumerate(ticks) if ticked[row]] for row in examples]
    order = sorted(range(len(chosen)), key=lambda at: (len(chosen[at]), chosen[at]))
    texts = [" + ".join(options[box] for box in chosen[at]) or NONE_TICKED for at in order]
    unasked = np.all([box.index < 0 for box in boxes], axis=0)
    index = recode(np.where(unasked, -1, pattern), np.argsort(order))
    label = recipe.column(name).label or name
    named = tuple((box.name, option) for box, option in zip(boxes, options, strict=True))
    column = Column(name, label, "category", index, np.array(texts, object), boxes=named)
    return column.keeping(column.counts > 0)


def with_questions(columns: dict[str, Column], recipe: Recipe) -> dict[str, Column]:
    """Add each question before its boxes. Either the question or its boxes are features."""
    before, changed = {}, {}
    for name, options in _questions(columns).items():
        boxes = [columns[box] for box in options]
        shown = [recipe.column(box).label or option for box, option in options.items()]
        question = _combined(name, boxes, shown, recipe)
        as_one = len(question.values) <= FEW
        if as_one:
            question = question.noting(f"Its {len(boxes)} checkboxes are read as one question.")
        else:
            reason = "Its boxes are ticked in too many combinations, so each is a feature."
            question = replace(question, aside=reason)
        before[boxes[0].name] = question
        for box, option in zip(boxes, options.values(), strict=True):
            label = box.label if box.label != box.name else f"{question.label}: {option}"
            aside = f"One box of the question {question.label}." if as_one else None
            changed[box.name] = replace(box, label=label, aside=aside, question=name)
    ordered = (c for name in columns for c in (before.get(name), changed.get(name, columns[name])))
    return {column.name: column for column in ordered if column is not None}
