"""From the arguments that analyses share to a table and its recipe."""

import argparse
import json
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, get_args

import pandas as pd

from ceda_core.cli.console import tell
from ceda_core.cohort import check_recipe
from ceda_core.cohort.assessment import Assessment
from ceda_core.cohort.setup.column_choices import with_cells
from ceda_core.cohort.setup.design import design_notes
from ceda_core.cohort.setup.question import Question
from ceda_core.cohort.setup.rows import RowChoice, with_rows
from ceda_core.cohort.setup.sources import remarks, require_answers, with_evident
from ceda_core.cohort.timing import require_named_columns, with_timing
from ceda_core.columns import parse_cuts
from ceda_core.errors import CedaError
from ceda_core.intake import read_table
from ceda_core.recipe import (
    Categories,
    ColumnChoice,
    Design,
    Meanings,
    Origin,
    Reading,
    Recipe,
    TimeToEvent,
    Treatment,
    read_recipe,
)


def _cuts(text: str) -> tuple[float, ...]:
    with suppress(CedaError):
        if cuts := parse_cuts(text if " " in text.strip() else text.replace(",", " "), "."):
            return cuts
    raise argparse.ArgumentTypeError(f"{text!r} is not a list of times such as 30,90,180")


def _row(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"{text!r} is not a row's number, or 0 for none")
    return int(text)


def _column_choices(pairs: list[list[str]]) -> dict[str, dict[str, Any]]:
    """A value is JSON, such as true or [7,9], or else plain text."""
    choices: dict[str, dict[str, Any]] = {}
    for name, setting in pairs:
        field, _, value = setting.partition("=")
        with suppress(ValueError):
            value = json.loads(value)
        choices.setdefault(name, {})[field] = value
    return choices


def add_cohort_arguments(parser: argparse.ArgumentParser) -> None:
    """The arguments that `_recipe` reads."""
    add = parser.add_argument
    add("file", type=Path, metavar="FILE", help="a table with a row for each patient")
    add("--sheet", help="the workbook's sheet; default: the one that holds the table")
    add("--recipe", type=Path, metavar="R", help="a saved recipe, in place of the other choices")
    add("--encoding", help="the text's encoding, if not UTF-8, UTF-16 or Windows-1252")
    add("--header-row", type=_row, metavar="N", help="the row of names; 0 if there is none")
    add("--row-names", action=argparse.BooleanOptionalAction, help="the first column has no name")
    add(
        "--column",
        action="append",
        nargs=2,
        metavar=("COLUMN", "FIELD=VALUE"),
        help="how to read a column, as in: age unit=years",
    )
    add("--adjust", action="append", metavar="COLUMN", help="a covariate to hold equal; repeat it")

    add = parser.add_argument_group("what a row is").add_argument
    add("--patient-id", metavar="COLUMN", help="identifies a patient, if it is not found")
    add("--rows", choices=get_args(RowChoice), help="what to make of repeated rows")
    add("--count", metavar="COLUMN", help="how many patients each row stands for")
    add("--no-count", dest="count", action="store_const", const=False, help="each row is one")

    add = parser.add_argument_group("a categorical response").add_argument
    add("--response", action="append", metavar="COLUMN", help="repeat it to fuse columns")
    add("--reference", action="append", metavar="LEVEL", help="means no event; once, or for each")
    add("--worse", choices=("high", "low"), help="the bad end of a number, for risks, not means")
    add("--threshold", type=float, metavar="N", help="where that number's high values start")
    add("--no-follow-up", **_FLAG, help="keep a status as yes or no, beside its follow-up time")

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
    add("--start", metavar="COLUMN", help="the age or date at which follow-up began")
    add("--from-zero", **_FLAG, help="a time that looks like an age does count from zero")
    add("--last-contact", metavar="COLUMN", help="the end of follow-up where the time is blank")

    add = parser.add_argument_group("what was known at the start").add_argument
    add("--last-known", metavar="COLUMN", help="the columns after it are no features")
    add("--later", action="append", metavar="COLUMN", help="was not known; repeat it")
    add("--known", action="append", metavar="COLUMN", help="was known, despite its place or signs")

    add = parser.add_argument_group("the design").add_argument
    add("--weights", metavar="COLUMN", help="a survey's sampling weights")
    add("--strata", metavar="COLUMN", help="a survey's strata")
    add("--cluster", metavar="COLUMN", help="sampling units, sites, or patients with several rows")
    add("--case-control", **_FLAG, help="the patients were chosen by their outcome")

    add = parser.add_argument_group("the treatment").add_argument
    add("--treatment", metavar="COLUMN", help="the arms of a trial, or an exposure")
    add("--control", metavar="ARM", help="the arm that the others are compared with")
    add("--not-randomised", **_FLAG, help="the arms were not allocated at random")
    add("--prespecified", action="append", metavar="COLUMN", help="a subgroup named beforehand")


_TIMED = ("time", "status", "competing", "censored", "cuts", "start", "from_zero", "last_contact")
_UNTIMED = ("response", "reference", "worse", "threshold", "no_follow_up")
_DESIGN = ("weights", "strata", "cluster", "case_control")
_ARMS = ("control", "not_randomised", "prespecified")
_STUDY = (*_UNTIMED, *_TIMED, *_DESIGN, "treatment", *_ARMS)
_FLAG: dict[str, Any] = {"action": "store_true", "default": None}
_READING = ("sheet", "encoding", "header_row", "row_names")
_MEANINGS = ("event", "no_event", "unknown")


def given(args: argparse.Namespace, *names: str) -> dict[str, Any]:
    """Those of the named arguments that the user gave."""
    return {name: value for name in names if (value := getattr(args, name)) is not None}


def opened(args: argparse.Namespace) -> tuple[Assessment, tuple[str, ...]]:
    """The table under its recipe, with no question that must be answered, and what to say of it."""
    assessed = Assessment(*_table_and_recipe(args))
    if given(args, "later", "known"):
        require_named_columns(assessed.draft.patients, assessed.recipe.timing)
    taken: tuple[Question, ...] = ()
    if args.recipe is None:
        assessed, taken = with_evident(assessed)
    # A saved recipe gives the results that it gave when it was saved, if it gave any.
    if args.recipe is None or (assessed.draft.response and assessed.draft.response.question):
        require_answers(assessed)
    return assessed, (*remarks(assessed, taken), *(n.sentence for n in design_notes(assessed)))


def _table_and_recipe(args: argparse.Namespace) -> tuple[pd.DataFrame, Recipe]:
    """The table, and the recipe that was saved or that the arguments spell out."""
    if args.recipe is None:
        recipe = _recipe(args)
        table = read_table(args.file, recipe.reading)
    elif clashing := given(args, *_STUDY, *_READING, *_MEANINGS):
        raise CedaError(
            f"--{next(iter(clashing)).replace('_', '-')} cannot go with --recipe, which holds that "
            "choice."
        )
    else:
        saved = read_recipe(args.recipe)
        table, recipe = read_table(args.file, saved.recipe.reading), saved.recipe
        for remark in check_recipe(saved, table, Origin.of(args.file)):
            tell(remark)
    recipe = with_cells(table, recipe, _column_choices(args.column or []))
    recipe = with_rows(table, recipe, **given(args, "patient_id", "rows", "count"))
    later, known = (names and _listed(names, table) for names in (args.later, args.known))
    recipe = with_timing(recipe, args.last_known, later, known)
    search = recipe.search.model_copy(update=given(args, "max_order", "seed"))
    adjust = _listed(args.adjust, table) if args.adjust else recipe.adjust
    if design := given(args, *_DESIGN):
        recipe = recipe.model_copy(update={"design": Design(**design)})
    if args.treatment:
        named = _listed(args.prespecified or [], table)
        said = {"control": args.control, "randomised": not args.not_randomised}
        treatment = Treatment(args.treatment, prespecified=named, **said)
        recipe = recipe.model_copy(update={"treatment": treatment})
    elif stray := given(args, *_ARMS):
        raise CedaError(f"--{next(iter(stray)).replace('_', '-')} needs --treatment.")
    return table, recipe.model_copy(update={"search": search, "adjust": adjust})


def _listed(given: list[str], table: pd.DataFrame) -> tuple[str, ...]:
    """Names may also be listed with commas, unless that is the name of a column."""
    each = ([name] if name in table.columns else name.split(",") for name in given)
    return tuple(
        name if name in table.columns else name.strip() for names in each for name in names
    )


def _recipe(args: argparse.Namespace) -> Recipe:
    timed, said = given(args, *_TIMED), given(args, *_MEANINGS)
    response: Categories | TimeToEvent
    if timed and given(args, *_UNTIMED):
        raise CedaError(
            f"--{next(iter(timed)).replace('_', '-')} cannot go with --response or --reference, "
            "nor with --worse, --threshold or --no-follow-up."
        )
    if args.response:
        shared = args.reference and len(args.reference) == 1
        reference = args.reference * len(args.response) if shared else args.reference
        meanings = dict.fromkeys(args.response, Meanings(**said)) if said else {}
        response = Categories(
            columns=args.response,
            reference=reference,
            meanings=meanings,
            worse=dict.fromkeys(args.response, args.worse) if args.worse else {},
            follow_up=False if args.no_follow_up else None,
        )
    elif args.time and args.status:
        if args.no_event:
            raise CedaError("--no-event cannot go with --time. Use --censored or --competing.")
        response = TimeToEvent(**timed, **said)
    else:
        raise CedaError("Name the outcome: --response COLUMN, or --time COLUMN --status COLUMN.")
    cut = {} if args.threshold is None else {args.response[0]: ColumnChoice(cuts=(args.threshold,))}
    return Recipe(reading=Reading(**given(args, *_READING)), response=response, columns=cut)


def add_search_arguments(parser: argparse.ArgumentParser) -> Callable[..., object]:
    """Add the search's arguments, and return the function that adds more to their group."""
    add = parser.add_argument_group("the search").add_argument
    add("--max-order", type=int, choices=(1, 2, 3), help="default: 3, or less on a wide table")
    add("--seed", type=int, metavar="N", help="of the shuffles; default 0")
    return add
