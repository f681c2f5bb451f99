"""Survival: curves, the Cox model and censoring, for a time-to-event response."""
