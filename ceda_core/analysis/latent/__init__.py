"""Latent features: short formulas of numeric columns that separate two classes."""
