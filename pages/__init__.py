"""The pages, one module each, in the order of the navigation.

The order is: Data, Findings, Factors, Perspectives, Groups, Risk landscape, Survival,
Latent features, Report.
"""

from pages import data, factors, groups, landscape, latent, perspectives, survival

PAGES = (
    data.PAGE,
    factors.PAGE,
    perspectives.PAGE,
    groups.PAGE,
    landscape.PAGE,
    survival.PAGE,
    latent.PAGE,
)
