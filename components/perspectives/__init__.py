"""The parts of the Perspectives page."""
