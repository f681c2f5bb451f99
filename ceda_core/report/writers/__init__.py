"""A module for each format, whose `write` turns a report into the content of a file."""
