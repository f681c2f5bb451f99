"""The risk landscape's figures."""

from ceda_core.plots.landscape.picture import landscape_figure
from ceda_core.plots.landscape.summary import landscape_summary
from ceda_core.plots.landscape.synthesis import odds_figure

__all__ = ["landscape_figure", "landscape_summary", "odds_figure"]
