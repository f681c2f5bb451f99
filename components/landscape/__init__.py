"""The parts of the Risk landscape page."""
