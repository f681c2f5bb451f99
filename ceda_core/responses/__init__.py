"""What happened to each patient. A kind of outcome has a folder, with all that differs by kind."""

from ceda_core.responses.base import OutcomeColumn, Response, Tally
from ceda_core.responses.categories.editing import with_meanings, with_references

__all__ = ["OutcomeColumn", "Response", "Tally", "with_meanings", "with_references"]
