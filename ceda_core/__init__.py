"""Categorical Exploratory Data Analysis: subgroup discovery for patient tables."""

from ceda_core.intake import read_table

__all__ = ["read_table"]
