"""The columns' own open notes, as questions of the set-up."""

from collections.abc import Iterator
from typing import Any

from ceda_core.cohort.assessment import Assessment
from ceda_core.cohort.setup.question import Answer, Question
from ceda_core.columns.column import Column, Note


def column_questions(assessed: Assessment) -> Iterator[Question]:
    """A question for each note that asks something of a column."""
    for note in assessed.notes:
        column = assessed.draft.patients.columns.get(note.column or "")
        unused = assessed.features is not None and note.column not in assessed.features
        if column is not None and not unused and (answers := _answers(note, column)):
            yield Question(
                key=f"{note.ask}:{column.name}:{','.join(note.values)}",
                text=f"{column.label}: {note.text}",
                answers=answers,
                need="offer",
                likely=None,
                taken=f"{column.name}: {note.text}",
            )


def _answers(note: Note, column: Column) -> tuple[Answer, ...]:
    def answer(label: str, **choice: Any) -> Answer:
        return Answer(label, {"columns": {column.name: choice}})

    codes = (*column.missing_codes, *note.values)
    match note.ask:
        case "day_first":
            return answer("Day first", day_first=True), answer("Month first", day_first=False)
        case "missing":
            real = answer("It is real", missing=column.missing_codes)
            return answer("It means missing", missing=codes), real
        case "kind":
            otherwise = answer("They are categories", kind="category")
            if column.kind == "number":
                otherwise = answer("They mean missing", missing=codes)
            return answer("They are negative", kind="number"), otherwise
        case "use":
            return answer("Yes, leave it out", use=False), answer("No, keep it", use=True)
    return ()
