"""Contingency tables of many feature sets at once, and their entropies."""
