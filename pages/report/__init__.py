"""Report: take it all away."""
