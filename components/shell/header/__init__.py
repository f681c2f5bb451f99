"""The header bar: one file for each choice that it holds."""
