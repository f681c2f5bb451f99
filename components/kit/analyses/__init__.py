"""Views and controls of analyses that several pages show."""
