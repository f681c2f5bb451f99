"""The Data page: open a table, and check that it was read rightly."""
