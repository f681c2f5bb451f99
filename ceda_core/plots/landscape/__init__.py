"""The risk landscape's figures."""

from ceda_core.plots.landscape.picture import landscape_figure
from ceda_core.plots.landscape.summary import landscape_summary

__all__ = ["landscape_figure", "landscape_summary"]
