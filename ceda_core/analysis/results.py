"""What every result has."""

from numpy.typing import NDArray

from ceda_core.stats.inference.risk import Risks


def risk_columns(risks: Risks) -> dict[str, NDArray]:
    """Risks under the names that every result's table uses."""
    return {
        "n": risks.n,
        "events": risks.events,
        "risk": risks.risk,
        "risk_low": risks.low,
        "risk_high": risks.high,
        "at_least": risks.at_least,
        **risks.further,
    }
