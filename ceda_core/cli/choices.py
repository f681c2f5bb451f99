"""From the arguments that analyses share to a table and its recipe."""

import argparse
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import pandas as pd

from ceda_core.cli.console import tell
from ceda_core.cohort import check_recipe
from ceda_core.cohort.assessment import Assessment
from ceda_core.cohort.setup.sources import remarks, require_answers, with_evident
from ceda_core.columns import parse_cuts
from ceda_core.errors import CedaError
from ceda_core.intake import read_table
from ceda_core.recipe import Categories, Meanings, Origin, Reading, Recipe, TimeToEvent, read_recipe


def _cuts(text: str) -> tuple[float, ...]:
    with suppress(CedaError):
        if cuts := parse_cuts(text.replace(",", " "), "."):
            return cuts
    raise argparse.ArgumentTypeError(f"{text!r} is not a list of times such as 30,90,180")


def add_cohort_arguments(parser: argparse.ArgumentParser) -> None:
    """The arguments that `_recipe` reads."""
    add = parser.add_argument
    add("file", type=Path, metavar="FILE", help="a table with a row for each patient")
    add("--sheet", help="the workbook's sheet; default: the one that holds the table")
    add("--recipe", type=Path, metavar="R", help="a saved recipe, in place of the other choices")
    add("--encoding", help="the text's encoding, if not UTF-8, UTF-16 or Windows-1252")

    add = parser.add_argument_group("a categorical response").add_argument
    add("--response", action="append", metavar="COLUMN", help="repeat it to fuse columns")
    add("--reference", action="append", metavar="LEVEL", help="means no event; once, or for each")

    add = parser.add_argument_group('what values mean, where "" is a blank').add_argument
    add("--event", action="append", metavar="VALUE", help="a response or status that is the event")
    add("--no-event", action="append", metavar="VALUE", help="a response that is not the event")
    add("--unknown", action="append", metavar="VALUE", help="one whose patients are left out")

    add = parser.add_argument_group("a time-to-event response").add_argument
    add("--time", metavar="COLUMN", help="the length of follow-up")
    add("--status", metavar="COLUMN", help="how follow-up ended")
    add("--competing", action="append", metavar="VALUE", help="a status that rules the event out")
    add("--censored", action="append", metavar="VALUE", help="a status that is censored")
    add("--cuts", type=_cuts, metavar="T,T,...", help="time bins' upper edges, up to the horizon")


_TIMED = ("time", "status", "competing", "censored", "cuts")
_MEANINGS = ("event", "no_event", "unknown")


def given(args: argparse.Namespace, *names: str) -> dict[str, Any]:
    """Those of the named arguments that the user gave."""
    return {name: value for name in names if (value := getattr(args, name)) is not None}


def opened(args: argparse.Namespace) -> tuple[Assessment, tuple[str, ...]]:
    """The table under its recipe, with no question that must be answered, and what to say of it."""
    assessed = Assessment(*_table_and_recipe(args))
    # A saved recipe gives the results that it gave when it was saved.
    assessed, taken = with_evident(assessed) if args.recipe is None else (assessed, ())
    require_answers(assessed)
    return assessed, remarks(assessed, taken)


def _table_and_recipe(args: argparse.Namespace) -> tuple[pd.DataFrame, Recipe]:
    """The table, and the recipe that was saved or that the arguments spell out."""
    if args.recipe is None:
        recipe = _recipe(args)
        table = read_table(args.file, recipe.reading)
    elif clashing := given(args, "response", "reference", "sheet", "encoding", *_TIMED, *_MEANINGS):
        raise CedaError(
            f"--{next(iter(clashing)).replace('_', '-')} cannot go with --recipe, which holds that "
            "choice."
        )
    else:
        saved = read_recipe(args.recipe)
        table, recipe = read_table(args.file, saved.recipe.reading), saved.recipe
        for remark in check_recipe(saved, table, Origin.of(args.file)):
            tell(remark)
    search = recipe.search.model_copy(update=given(args, "max_order", "seed"))
    return table, recipe.model_copy(update={"search": search})


def _recipe(args: argparse.Namespace) -> Recipe:
    timed, said = given(args, *_TIMED), given(args, *_MEANINGS)
    response: Categories | TimeToEvent
    if timed and (args.response or args.reference):
        raise CedaError(f"--{next(iter(timed))} cannot go with --response or --reference.")
    if args.response:
        shared = args.reference and len(args.reference) == 1
        reference = args.reference * len(args.response) if shared else args.reference
        meanings = dict.fromkeys(args.response, Meanings(**said)) if said else {}
        response = Categories(columns=args.response, reference=reference, meanings=meanings)
    elif args.time and args.status:
        if args.no_event:
            raise CedaError("--no-event cannot go with --time. Use --censored or --competing.")
        response = TimeToEvent(**timed, **said)
    else:
        raise CedaError("Name the outcome: --response COLUMN, or --time COLUMN --status COLUMN.")
    return Recipe(reading=Reading(sheet=args.sheet, encoding=args.encoding), response=response)


def add_search_arguments(parser: argparse.ArgumentParser) -> Callable[..., object]:
    """Add the search's arguments, and return the function that adds more to their group."""
    add = parser.add_argument_group("the search").add_argument
    add("--max-order", type=int, choices=(1, 2, 3), help="default: 3, or less on a wide table")
    add("--seed", type=int, metavar="N", help="of the shuffles; default 0")
    return add
