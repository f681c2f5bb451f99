"""The shell and the kit that pages are built from. Dash, and no statistics."""
