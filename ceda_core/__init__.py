"""Categorical Exploratory Data Analysis: subgroup discovery for patient tables."""
