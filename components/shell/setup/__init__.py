"""The set-up: the questions that a table leaves open, above every page."""
