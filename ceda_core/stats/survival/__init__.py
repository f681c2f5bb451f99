"""Estimates from censored times."""

from ceda_core.stats.survival.estimates import (
    CENSORED,
    COMPETING,
    EVENT,
    LEAST_AT_RISK,
    Curve,
    Floats,
    chi_square,
    curve,
    logrank,
    logrank_scores,
    redistribute,
    reverse,
    risks,
)

__all__ = [
    "CENSORED",
    "COMPETING",
    "EVENT",
    "LEAST_AT_RISK",
    "Curve",
    "Floats",
    "chi_square",
    "curve",
    "logrank",
    "logrank_scores",
    "redistribute",
    "reverse",
    "risks",
]
