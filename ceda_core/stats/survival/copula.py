"""Risks when censoring depends on the event: the copula-graphic estimate.

Event and censoring times are joined by Frank's copula, which allows dependence of either sign.
The closed form is that of Rivest and Wells (2001).
"""

from functools import cache

import numpy as np
from scipy.special import spence

from ceda_core.stats.survival.estimates import Curve, Floats


@cache
def frank_parameter(tau: float) -> float:
    """The parameter of the Frank copula with this Kendall's tau, which is not 0."""
    # Imported here because it is slow to load, and the dashboard starts without it.
    from scipy.optimize import brentq

    def excess(theta: float) -> float:
        debye = spence(np.exp(-theta)) / theta
        return 1 - 4 * (1 - debye) / theta - abs(tau)

    return float(np.copysign(brentq(excess, 1e-3, 500), tau))


def incidence(km: Curve, tau: float) -> Floats:
    """The event's cumulative risk at each of the curve's times.

    With `tau` above 0 the patients who were censored early would have had the event early; at 0
    this is the curve's own estimate. The dependence is on the first event of either kind.
    """
    if tau == 0:
        return km.incidence()
    theta, n = frank_parameter(tau), km.n_at_risk[0]
    ended = km.n_events + km.n_competing

    # The plain forms of the generator and its inverse lose their digits at strong dependence.
    def generator(share: Floats) -> Floats:
        gap = np.exp(-theta * share) * np.expm1(theta * (share - 1)) / np.expm1(-theta)
        near_one = -np.log1p(-np.minimum(gap, 0.5))
        with np.errstate(divide="ignore"):
            return np.where(
                gap < 0.5, near_one, -np.log(np.expm1(-theta * share) / np.expm1(-theta))
            )

    used = np.cumsum(generator((km.n_at_risk - ended) / n) - generator(km.n_at_risk / n))
    survival = -np.log(np.exp(-theta - used) - np.expm1(-used)) / theta
    falls = -np.diff(survival, prepend=1.0)
    return np.clip(np.cumsum(falls * km.n_events / np.maximum(ended, 1)), 0, 1)
