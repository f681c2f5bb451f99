"""A response that puts each patient in one category."""
