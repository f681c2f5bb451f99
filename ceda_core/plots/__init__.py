"""From a result to a Plotly figure, for pages, reports and notebooks alike."""

from ceda_core.plots import results

__all__ = ["results"]
