"""A report's tables. Each asks the report's `Release` before it holds a count."""
