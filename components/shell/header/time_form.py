"""The fields that describe a time-to-event response, and the response that they describe."""

from collections.abc import Sequence
from typing import Any

import dash_mantine_components as dmc
from dash import html
from dash.development.base_component import Component

from ceda_core import text
from ceda_core.cohort import ColumnReview, patients_before_response
from ceda_core.columns import DAYS_IN, names, parse_cuts
from ceda_core.errors import CedaError
from ceda_core.recipe import Categories, TimeToEvent
from ceda_core.responses import reading
from ceda_core.responses.times import MAX_VALUES, TimeResponse, status_meanings
from ceda_core.text import number_text
from components.kit.blocks import attributes
from components.kit.live.view import View
from components.kit.selects import entries

FIELD, MEANING = "timed-field", "timed-meaning"
MEANINGS = {
    "event": "Event",
    "competing": "Competing event",
    "censored": "Censored",
    "unknown": "Unknown",
}


def field(name: str) -> dict[str, str]:
    """The id of a field."""
    return {"type": FIELD, "name": name}


def _only(columns: Sequence[ColumnReview], *patterns: names.Pattern) -> str | None:
    found = [c.name for c in columns if any(c.name in pattern for pattern in patterns)]
    return found[0] if len(found) == 1 else None


def _digits(column: ColumnReview) -> bool:
    """Whether a column of codes may be times that were padded with zeros."""
    return bool(column.parts) and all(part.text.isdecimal() for part in column.parts)


def form(view: View) -> list[Component]:
    """The fields, filled from the recipe or else from evident column names."""
    clocks = [c for c in view.review.columns if c.kind in ("number", "date") or _digits(c)]
    statuses = [c for c in view.review.columns if c.kind != "date" and 0 < c.distinct <= MAX_VALUES]
    old = view.recipe.response
    if not isinstance(old, TimeToEvent):
        status = _only(statuses, names.STATUS, names.DEATH)
        if isinstance(old, Categories) and old.columns[0] in [c.name for c in statuses]:
            status = old.columns[0]
        old = TimeToEvent(time=_only(clocks, names.FOLLOW_UP) or "", status=status)
    cuts = sorted(old.cuts or ())
    horizon = cuts[-1] if cuts else old.horizon
    built = None if view.review.problem or old != view.recipe.response else view.whole.response
    automatic = ["Automatic", "Automatic"]
    if isinstance(built, TimeResponse) and not cuts:
        now = (built.cuts[:-1], built.cuts[-1:])
        automatic = [f"Automatic: {', '.join(map(number_text, part)) or 'none'}" for part in now]

    def column(name: str, label: str, hint: str, among: list[ColumnReview]) -> Component:
        return dmc.Select(
            id=field(name),
            label=label,
            description=hint,
            data=entries({c.name: c.label for c in among}),
            value=getattr(old, name) or None,
            searchable=True,
            clearable=name != "time",
            allowDeselect=False,
            clearButtonProps={"aria-label": f"Clear {label}"},
        )

    def text(name: str, label: str, hint: str, value: str, placeholder: str) -> Component:
        return dmc.TextInput(
            id=field(name), label=label, description=hint, value=value, placeholder=placeholder
        )

    unit = dmc.Select(
        id=field("unit"),
        label="Unit",
        description="Of the time, or to count dates in",
        data=list(dict.fromkeys([*DAYS_IN, *filter(None, [old.unit])])),
        value=old.unit,
    )
    inner = "; ".join(map(number_text, cuts[:-1]))
    last = number_text(horizon) if horizon else ""
    fields = [
        column("time", "Time", "Length of follow-up, or the event's date", clocks),
        column("status", "Status", "Whether the event happened", statuses),
        unit,
        html.Div(id="timed-meanings", className="timed-meanings"),
        column("start", "Start", "For dates or ages: when follow-up began", clocks),
        column("last_contact", "Last contact", "For dates: where Time is blank", clocks),
        text(
            "event_name", "Event name", "As in “Risk of death”", old.event_name or "", "Automatic"
        ),
        text("cuts", "Time bins end at", "Such as 30; 90", inner, automatic[0]),
        text("horizon", "Horizon", "Risk is read at this time", last, automatic[1]),
        dmc.Checkbox(
            id="timed-negative", label="Leave out negative times", checked=old.drop_negative
        ),
    ]
    return [html.Div(fields, className="timed-form")]


def meanings(view: View, status: str, time: str | None) -> list[Component]:
    """A status column's values with their counts. Only an evident meaning is preselected."""
    rows = []
    for value in status_meanings(
        patients_before_response(view.table, view.recipe), view.recipe, status, time
    ):
        choices = [dmc.Radio(label=label, value=key) for key, label in MEANINGS.items()]
        rows += [
            html.Span(
                [html.Strong(value.label or "Blank"), f" ({text.counted(value.count, 'patient')})"]
            ),
            html.Div(
                dmc.RadioGroup(
                    dmc.Group(choices),
                    id={"type": MEANING, "value": value.value},
                    value=value.meaning,
                ),
                role="group",
                **attributes(aria_label=f"Meaning of {value.label or 'Blank'}"),
            ),
        ]
    hint = (
        "Say what each value means. Censored: last seen without the event. Competing event: one "
        "that rules the event out, such as death from another cause. "
        "Unknown: the patient is left out."
    )
    return [html.P(hint, className="muted"), *rows]


def is_stay(view: View, time: str | None, status: str) -> bool:
    """Whether follow-up in these columns ends at discharge."""
    patients = patients_before_response(view.table, view.recipe)
    return time is not None and reading.is_stay(patients.column(time), patients.column(status))


def response_from(
    view: View, fields: dict[str, Any], meant: dict[str, str | None], drop_negative: bool
) -> TimeToEvent:
    """The response that the fields, and the meaning of each status value, describe."""
    if not fields["time"]:
        raise CedaError("Choose the column that holds the time.")
    if unsaid := [value or "Blank" for value, meaning in meant.items() if not meaning]:
        raise CedaError(f"Say what these status values mean: {', '.join(unsaid)}.")
    if meant and "event" not in meant.values():
        raise CedaError("No status value is marked as the event, so there is nothing to explain.")
    decimal = view.table.attrs.get("decimal", ".")
    cuts = parse_cuts(fields["cuts"] or "", decimal) or ()
    ends = parse_cuts(fields["horizon"] or "", decimal) or ()
    if len(ends) > 1 or (ends and ends[0] <= 0):
        raise CedaError("The horizon is one time above 0, such as 365 or 2.5.")
    if cuts and ends and cuts[-1] > ends[0]:
        raise CedaError("A time bin ends after the horizon. Remove it, or move the horizon.")
    values = {key: tuple(v for v in meant if meant[v] == key) for key in MEANINGS}
    old = view.recipe.response
    return TimeToEvent(
        **{name: fields[name] for name in ("time", "status", "start", "last_contact", "unit")},
        event_name=(fields["event_name"] or "").strip() or None,
        event=values["event"] or None,
        competing=values["competing"],
        censored=values["censored"] or None,
        unknown=values["unknown"],
        cuts=tuple(sorted({*cuts, *ends})) if cuts else None,
        horizon=ends[0] if ends and not cuts else None,
        drop_negative=drop_negative,
        from_zero=isinstance(old, TimeToEvent) and old.from_zero and old.time == fields["time"],
    )
