"""The top of the review: what needs an answer, what was assumed, and who is analysed."""

from typing import Any

from dash import html
from dash.development.base_component import Component

from ceda_core.cohort import Review
from ceda_core.columns import Note, answers_to
from ceda_core.text import count, counted
from components.kit.blocks import card, columns, toolbar
from components.kit.feedback import link, notice
from components.kit.live.view import View
from components.shell.demos import LANDING
from pages.data import filters, reading
from pages.data.actions import open_panel, set_column

_MOST = 5
"""Notes that are listed openly; a wide table may have thousands."""
_MOST_FOLDED = 60


def overview(view: View) -> list[Component]:
    """Questions first, because they change the results."""
    review = view.review
    # The header bar asks for the reference itself, and the set-up for what findings wait for.
    waiting = {question.key for question in review.setup if question.blocks}
    questions = [
        note
        for note in review.questions
        if note.ask != "reference" and f"{note.ask}:{note.column}" not in waiting
    ]
    asked = [_question(view, note) for note in questions[:_MOST]]
    if len(questions) > _MOST:
        more = counted(len(questions) - _MOST, "more question")
        asked.append(html.P(f"{more} will follow as you answer these.", className="muted"))
    return [
        html.Div(asked or _next_step(view), id="data-questions"),
        columns(_flow(view), _assumptions(view)),
    ]


def _next_step(view: View) -> Component:
    if view.recipe.response is None:
        return notice("Check the columns below, then choose the outcome under Response, above.")
    if any(question.blocks for question in view.review.setup):
        return notice("Answer the questions of the set-up, above.")
    features = counted(sum(column.used for column in view.review.columns), "feature")
    return notice(f"Ready to explore, with {features}.", link("See the results", LANDING))


def _worded(review: Review, note: Note) -> list[Any]:
    if note.column is None:
        return [note.text]
    return [html.Strong(f"{review.column(note.column).label}: "), note.text]


def _question(view: View, note: Note) -> Component:
    name, answers = note.column or "", []
    if note.ask == "visits":
        answers = [open_panel("Choose the visit", "visits", look="primary")]
    elif name:
        column = view.review.column(name)
        offered = answers_to(note, column.kind, column.missing_codes)
        answers = [set_column(label, name, **fields) for label, fields in offered.items()]
    return notice(_worded(view.review, note), *answers, tone="warning")


def _flow(view: View) -> Component:
    review, recipe = view.review, view.recipe
    flow = review.flow
    repeated = any(note.ask == "visits" for note in review.questions)
    people = f", from {counted(review.people, 'patient')}" if review.people < flow.read else ""
    hidden = f", with {count(flow.hidden)} that the sheet hides" if flow.hidden else ""
    steps = [
        (count(flow.read), f"Rows read{people}{hidden}", "total"),
        *((f"−{count(step.rows)}", step.reason, "out") for step in flow.exclusions),
        (count(flow.analysed), "Rows analysed" if repeated else "Patients analysed", "total"),
    ]
    rows = [
        html.Tr([html.Td(number), html.Th(text, scope="row")], className=style)
        for number, text, style in steps
    ]
    actions = [open_panel("Add a filter", "filter"), open_panel("Visits", "visits")]
    return card(
        "Who is analysed",
        "",
        html.Table(html.Tbody(rows), id="data-flow"),
        toolbar(*filters.chips(review, recipe)) if recipe.filters else None,
        actions=actions,
    )


def _assumption(review: Review, note: Note, at: int) -> Component:
    change = None
    if note.column is not None:
        hint = f"Change assumption {at + 1}, on {review.column(note.column).label}"
        change = open_panel("Change", "column", note.column, look="quiet", hint=hint)
    return html.Li([html.Span(_worded(review, note)), change])


def _assumptions(view: View) -> Component:
    notes = (*view.review.assumptions, *view.review.left_out)
    items = [_assumption(view.review, note, at) for at, note in enumerate(notes[:_MOST_FOLDED])]
    listed: list[Any] = [html.Ul(items[:_MOST])]
    if len(notes) > _MOST_FOLDED:
        items.append(html.Li("The rest are shown when you edit a column.", className="muted"))
    if len(notes) > _MOST:
        more = html.Summary(f"{count(len(notes) - _MOST)} more")
        listed.append(html.Details([more, html.Ul(items[_MOST:])]))
    if not notes:
        listed = [html.P("Nothing: every value is taken as it stands.", className="muted")]
    return card(
        "What was assumed", "", html.Div(listed, id="data-assumptions"), reading.controls(view)
    )
