"""Categorical Exploratory Data Analysis: subgroup discovery for patient tables."""

from ceda_core.cohort.build import build, prepare
from ceda_core.cohort.split import split
from ceda_core.intake import read_table
from ceda_core.recipe import Recipe, TimeToEvent

__all__ = ["Recipe", "TimeToEvent", "build", "prepare", "read_table", "split"]
