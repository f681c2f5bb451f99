"""The sections of the Survival page."""
