"""The parts of the Report page, and the Pin button that other pages show."""
