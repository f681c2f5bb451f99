"""Results in words and as files."""
