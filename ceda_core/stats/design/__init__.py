"""Weights, strata and clusters. Estimators give influence values, which `Sampling` sums."""
