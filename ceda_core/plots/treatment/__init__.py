"""The figures of a treatment's effect."""

from ceda_core.plots.treatment.checks import balance_figure, chance_figure, overlap_figure
from ceda_core.plots.treatment.forests import bands_forest, found_forest, subgroups_forest

__all__ = [
    "balance_figure",
    "bands_forest",
    "chance_figure",
    "found_forest",
    "overlap_figure",
    "subgroups_forest",
]
