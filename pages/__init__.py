"""The pages, each in a folder with its own views, in the order of the navigation."""

from pages.data.page import PAGE as DATA
from pages.factors.page import PAGE as FACTORS
from pages.findings.page import PAGE as FINDINGS
from pages.groups.page import PAGE as GROUPS
from pages.landscape.page import PAGE as LANDSCAPE
from pages.latent.page import PAGE as LATENT
from pages.perspectives.page import PAGE as PERSPECTIVES
from pages.report.page import PAGE as REPORT
from pages.survival.page import PAGE as SURVIVAL
from pages.treatment.page import PAGE as TREATMENT

PAGES = (
    DATA,
    FINDINGS,
    TREATMENT,
    FACTORS,
    PERSPECTIVES,
    GROUPS,
    LANDSCAPE,
    SURVIVAL,
    LATENT,
    REPORT,
)
