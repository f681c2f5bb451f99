"""Regression models, and the tests that rest on them."""
