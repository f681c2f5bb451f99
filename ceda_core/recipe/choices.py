"""Every choice that leads from a file to a result, as one validated JSON value."""

from datetime import date
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from ceda_core.recipe.derivations import Derived

Level = str | int | float | bool
Kind = Literal["number", "category", "date", "text"]
BLANK = ""
"""Stands for an empty cell among the values that are given a meaning."""


def _plain_tuple(given: Any) -> Any:
    """Let a script give one value for a list of one, and numpy values for plain ones."""
    values = [given] if np.isscalar(given) else given
    if not np.iterable(values):
        return given
    return tuple(value.item() if isinstance(value, np.generic) else value for value in values)


Values = Annotated[tuple[Level, ...], BeforeValidator(_plain_tuple)]
Cuts = Annotated[tuple[float, ...], BeforeValidator(_plain_tuple)]


class Choice(BaseModel):
    """A part of a recipe. A field left at None is decided from the data."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Reading(Choice):
    """How a file becomes a table."""

    sheet: str | None = None
    encoding: str | None = None
    delimiter: str | None = None
    decimal: Literal[".", ","] | None = None
    header_row: int | None = Field(default=None, ge=0)
    """The row that holds the column names, counted from 1 as an editor does; 0 if none does."""
    row_names: bool | None = None
    """Where rows have one value more than there are names: whether the first value lacks one."""


class ColumnChoice(Choice):
    """What the user said about one column."""

    label: str | None = None
    use: bool | None = None
    kind: Kind | None = None
    cuts: Cuts | None = None
    """The lower edge of every bin but the first. They take precedence over `binning`."""
    binning: Literal["quantiles", "widths", "gaps"] | None = None
    bins: int | None = Field(default=None, ge=2, le=20)
    """How many bins `binning` aims at."""
    missing: Values | None = None
    """The values that mean "not known", in place of those that would be assumed."""
    recode: dict[str, str] = {}
    """Values that are replaced before the column is read; "" makes one missing."""
    day_first: bool | None = None
    swap_dates: bool | None = None
    """Whether a spreadsheet mistook the day for the month in the dates that it converted."""
    unit: str | None = None
    """The unit of the numbers that have none. Other units are converted, or else are missing."""
    level_labels: dict[str, str] = {}
    """The name to show for a level, by the level's own text ("0", "18 to 24").

    Levels that are given the same name are merged.
    """
    order: tuple[str, ...] = ()
    """Levels by their own text; the rest follow in their natural order."""


_NO_CHOICE = ColumnChoice()


class RowFilter(Choice):
    """Keep the patients with one of `values`, or within the inclusive range, in a column."""

    column: str
    values: Values | None = None
    low: float | date | None = None
    high: float | date | None = None


class Onset(Choice):
    """An event that happens at the first visit where a column has one of `values`."""

    column: str
    values: Values = Field(min_length=1)
    at: str | None = None
    """A column with the exact age or date of the event, or of the last contact without it."""


class Visits(Choice):
    """How several rows for a patient become one."""

    time: str | None = None
    """The column that orders a patient's visits; None keeps the order of the file."""
    keep: Literal["first", "last", "joined"] = "first"
    """The row that the features come from; "joined" takes each from the first row that has it."""
    event: str | None = None
    """For joined rows, the column that names a row's event. A feature is its first event's."""
    outcome: Literal["last", "ever"] | None = None
    """The last known response, or the event if any row has it. None takes the kept row's."""
    summarise: tuple[str, ...] = ()
    """Columns that gain a mean and a standard deviation over the visits."""
    onset: Onset | None = None


class Meanings(Choice):
    """What the values of a response column mean. `BLANK` stands for an empty cell.

    A value that is not named keeps its evident meaning. If it has none, and both events and their
    absence are named, it is unknown.
    """

    event: Values = ()
    no_event: Values = ()
    unknown: Values = ()
    """The patients with these values are left out and counted."""


class Categories(Choice):
    """A response of one categorical or binned column, or of several fused into one."""

    columns: tuple[str, ...] = Field(min_length=1)
    reference: Values | None = None
    """The level of each column that means "no event"; "" leaves a column to its evident one."""
    meanings: dict[str, Meanings] = {}
    """By column, for values whose meaning is not evident or is not the evident one."""
    worse: dict[str, Literal["high", "low", "neither"]] = {}
    """By column, the end of a number whose bin is the event. With neither, means are compared."""
    follow_up: Literal[False] | None = None
    """False if the user chose not to follow the patients over a time that the table has."""

    @property
    def sources(self) -> tuple[str, ...]:
        """The columns that the response is made from."""
        return self.columns

    @property
    def category_columns(self) -> tuple[str, ...]:
        """Those of them whose levels are the response's categories."""
        return self.columns

    def named_values(self, column: str) -> tuple[Level, ...]:
        """The values of a column that are given a meaning."""
        said = self.meanings.get(column)
        return () if said is None else (*said.event, *said.no_event, *said.unknown)

    def reference_of(self, column: str) -> Level:
        """The level that is named as a column's reference, or ""."""
        return dict(zip(self.columns, self.reference or (), strict=False)).get(column, "")

    def with_columns(self, columns: tuple[str, ...]) -> "Categories":
        """A response of other columns, with all that was said of those that stay."""
        reference = self.reference and tuple(map(self.reference_of, columns))
        meanings = {name: self.meanings[name] for name in columns if name in self.meanings}
        return Categories(
            columns=columns,
            reference=reference or None,
            meanings=meanings,
            worse={name: self.worse[name] for name in columns if name in self.worse},
            follow_up=self.follow_up if set(columns) & set(self.columns) else None,
        )


class TimeToEvent(Choice):
    """A response that is the time until an event, censored for some patients."""

    time: str
    """The length of follow-up or, given `start`, the date or age at which it ended."""
    status: str | None = None
    """Without one, the event happened where `time` is filled, and `last_contact` is needed."""
    event: Values | None = None
    competing: Values = ()
    censored: Values | None = None
    unknown: Values = ()
    """Status values whose patients are left out and counted."""
    cuts: Cuts | None = None
    """The upper edge of each time bin. The last is the horizon."""
    horizon: float | None = Field(default=None, gt=0)
    """Where the default cuts end. It is not used if `cuts` are given."""
    unit: str | None = None
    """The name of the unit; between dates one of days, weeks, months and years."""
    start: str | None = None
    from_zero: bool = False
    """Whether a time that looks like an age does count from birth, or from zero."""
    last_contact: str | None = None
    """The end of follow-up for the patients whose `time` is blank."""
    drop_negative: bool = False
    """Leave out the patients whose follow-up ends before it starts."""
    event_name: str | None = None
    """The words after "Risk of"."""

    @property
    def sources(self) -> tuple[str, ...]:
        """The columns that the response is made from."""
        named = (self.time, self.status, self.start, self.last_contact)
        return tuple(dict.fromkeys(name for name in named if name is not None))

    @property
    def category_columns(self) -> tuple[str, ...]:
        """None: the categories are stretches of time."""
        return ()

    def named_values(self, column: str) -> tuple[Level, ...]:
        """The values of a column that are given a meaning."""
        named = (*(self.event or ()), *self.competing, *(self.censored or ()), *self.unknown)
        return named if column == self.status else ()

    def reference_of(self, column: str) -> Level:
        """Always "": a time has no reference level."""
        return ""

    def with_columns(self, columns: tuple[str, ...]) -> Categories:
        """A response of these columns instead."""
        return Categories(columns=columns)


ResponseChoice = Categories | TimeToEvent


class Design(Choice):
    """How the patients were sampled. Every analysis follows it, or says why it cannot."""

    weights: str | Literal[False] | None = None
    """The column of sampling weights; False for a survey whose weights are not in the table."""
    strata: str | None = None
    cluster: str | None = None
    """The column of a survey's sampling units, of the sites, or of patients with several rows."""
    frequency: str | None = None
    """The column that says how many patients a row stands for."""
    case_control: bool = False

    @property
    def columns(self) -> tuple[str, ...]:
        """The weights, strata and clusters. They describe the sampling, and are no features."""
        return tuple(name for name in (self.weights, self.strata, self.cluster) if name)


class Treatment(Choice):
    """The column that holds each patient's arm, which `treatment_effects` compares."""

    column: str
    control: Level | None = None
    """The arm that the others are compared with, unless it is evident, as a placebo is."""
    randomised: bool = True
    """False for an exposure, whose arms are then made alike in every feature."""
    prespecified: tuple[str, ...] = ()
    """The features whose subgroups were named before the outcomes were seen."""

    def __init__(self, column: str | None = None, **fields: Any) -> None:
        super().__init__(**{"column": column, **fields})


class Timing(Choice):
    """Which columns were known at the start. Only those are features."""

    last_known: str | None = None
    """Every column after this one was recorded later, but for those in `known`."""
    later: tuple[str, ...] = ()
    known: tuple[str, ...] = ()
    """Columns that were known, whatever their place, name or values suggest."""


class Search(Choice):
    """How factors and groups are searched for."""

    max_order: int | None = Field(default=None, ge=1, le=3)
    rule: Literal["adjusted", "published", "published-loose"] = "adjusted"
    max_overlap: float = Field(default=0.1, gt=0, lt=1)
    seed: int = Field(default=0, ge=0)


FigureName = Literal[
    "table", "expansion", "risks", "groups", "reliability", "landscape", "curves", "ratios",
    "network", "associations", "cross", "effects", "joint", "panels", "drops", "ranks", "funnel",
    "sites", "noise", "tried", "validation", "odds", "sensitivity", "times", "weights",
    "censoring", "censoring-entropies", "subgroups", "bands", "treatment-groups", "chance",
    "balance", "overlap",
    "latent", "latent-estimate", "latent-stability", "crossed", "volcano", "curve",
]  # fmt: skip


class Pin(Choice):
    """A figure that the report draws again, from the data and without small counts."""

    figure: FigureName
    within: dict[str, str] = {}
    """The sub-collection, as a level of each feature; empty for the whole cohort."""
    features: tuple[str, ...] = ()
    levels: tuple[str, ...] | None = None
    """With `features`, one group."""
    added: tuple[str, ...] = ()
    """The features that an expansion adds."""
    shares: bool = False
    order: int | None = Field(default=None, ge=1, le=3)
    """The number of conditions in a landscape's groups; None for all."""
    clusters: int = Field(default=8, ge=1, le=20)
    branches: int = Field(default=4, ge=2, le=8)
    across: tuple[str, ...] = ()
    """The features whose sub-collections stand side by side."""
    options: dict[str, bool | float | str] = {}
    """The figure's own switches, as they were on its page."""


class Sharing(Choice):
    """What reports and summary downloads hold."""

    hide_up_to: int = Field(default=10, ge=0, le=1000)
    """Counts from 1 to this are hidden; 0 hides none."""
    pins: tuple[Pin, ...] = Field(default=(), max_length=40)
    style: Literal["ceda", "jama", "lancet", "nejm"] = "ceda"
    decimals: int = Field(default=1, ge=0, le=2)
    """Of a percentage."""
    numbers: Literal["median", "mean"] = "median"
    """How Table 1 sums up a number."""
    by: Literal["arm", "perspective", "outcome", "none"] | None = None
    """Table 1's columns. By default they are the first of these that the study has."""
    features: tuple[str, ...] = ()
    """The features of Tables 1 and 2. By default they are all, unless there are too many."""
    order: tuple[str, ...] = Field(default=(), max_length=200)
    """The keys of the report's parts. One that is not named follows its usual neighbour."""
    left_out: tuple[str, ...] = Field(default=(), max_length=200)
    figure_width: Literal[85, 176] = 176
    """In the bundle of figures, in millimetres."""


class Recipe(Choice):
    """Every choice in an analysis. Columns are named as in the file."""

    version: Literal[1] = 1
    reading: Reading = Reading()
    columns: dict[str, ColumnChoice] = {}
    patient_id: str | Literal[False] | None = None
    """The column that identifies a patient; False if every row is a different person."""
    visits: Visits | None = None
    drop_copies: bool | None = None
    """Whether rows that were pasted again are left out."""
    count: str | Literal[False] | None = None
    """The column that says how many patients a row stands for; False if each is one."""
    filters: tuple[RowFilter, ...] = ()
    response: ResponseChoice | None = None
    timing: Timing | None = None
    adjust: tuple[str, ...] = ()
    """The covariates that every comparison holds equal."""
    design: Design | None = None
    treatment: Treatment | None = None
    declined: dict[str, bool] = {}
    """The set-up's offers, such as "trial", to which the user said no."""
    derived: tuple[Derived, ...] = ()
    """Features that were fitted to the response."""
    perspective: tuple[str, ...] = ()
    subcollection: tuple[str, ...] | None = None
    """One level of each perspective feature, or None for the whole cohort."""
    search: Search = Search()
    sharing: Sharing = Sharing()

    @property
    def counted_by(self) -> str | None:
        """The column that counts each row's patients, whether `count` or the design names it."""
        return self.count or (self.design.frequency if self.design else None)

    def column(self, name: str) -> ColumnChoice:
        """What the user said about a column, which may be nothing."""
        return self.columns.get(name, _NO_CHOICE)

    def with_column(self, name: str, /, **fields: object) -> Self:
        """A validated copy, with some fields of one column's choice replaced."""
        choice = ColumnChoice.model_validate({**dict(self.column(name)), **fields})
        return self.model_validate({**dict(self), "columns": {**self.columns, name: choice}})

    def outcome_values(self, name: str) -> tuple[Level, ...]:
        """The values of a column that the user gave a meaning in the response."""
        return self.response.named_values(name) if self.response else ()
