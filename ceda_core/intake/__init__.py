"""From a file to a table."""

from ceda_core.intake.read import read_table

__all__ = ["read_table"]
