"""From a result to a Plotly figure, for pages, reports and notebooks alike."""
