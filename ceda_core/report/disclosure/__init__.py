"""Keeping small counts out of exports. A `limit` is the largest hidden count; 0 hides none."""

from ceda_core.report.disclosure.summaries import PatientLevel, Summaries, Summary, hiding, noted

__all__ = ["PatientLevel", "Summaries", "Summary", "hiding", "noted"]
