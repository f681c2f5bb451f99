"""The search for short formulas that separate two classes."""
