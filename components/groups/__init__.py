"""The sections of the Groups page."""
