"""The sections of the Factors page."""
