"""Any Plotly figure of the product, drawn for print by matplotlib.

It is slow to import, so only the code that writes a file imports it, when it is called.
"""

from ceda_core.plots.printing.translation import FULL_WIDTH, Printed, fonts, printed

__all__ = ["FULL_WIDTH", "Printed", "fonts", "printed"]
