"""The pages, one module each, in the order of the navigation.

The order is: Data, Findings, Factors, Perspectives, Groups, Risk landscape, Survival,
Latent features, Report.
"""

from pages import data, factors, findings, groups, landscape, latent, perspectives, report, survival

PAGES = (
    data.PAGE,
    findings.PAGE,
    factors.PAGE,
    perspectives.PAGE,
    groups.PAGE,
    landscape.PAGE,
    survival.PAGE,
    latent.PAGE,
    report.PAGE,
)
