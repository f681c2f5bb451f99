"""What effect should be expected in a group that was picked for standing out?

It lies between the observed effect and the one that all patients share, as far as the group's
evidence outweighs that of the many groups that were tried.
"""

import numpy as np
import pandas as pd

from ceda_core.analysis.groups.expectation import GROUP_VARIANCES
from ceda_core.analysis.treatment.estimates import columns_of, effects
from ceda_core.analysis.treatment.pairs import ArmModel, ArmPair
from ceda_core.stats.inference.contrasts import Estimates
from ceda_core.stats.inference.risk import Z95
from ceda_core.stats.models.shrinkage import log_evidence, variance_weights
from ceda_core.stats.survival import Floats

_ALIKE = 15
"""The groups that were tried overlap, so that this many count as one. Simulations chose it."""


def corrected(
    pair: ArmPair, model: ArmModel, information: Floats, groups: pd.DataFrame, tried: int
) -> pd.DataFrame:
    """Some groups with their observed and expected effects, given each patient's information."""
    everyone = effects(pair, np.zeros(pair.cohort.n, np.intp), 1)
    sets = list(map(pair.cohort.members, groups["features"], groups["levels"]))
    seen = pd.concat([everyone[:0], *(effects(pair, each - 1, 1) for each in sets)])
    seen = seen.drop(columns=["arm", "p_value"]).reset_index(drop=True)
    scale = pair.cohort.response.arm_scale
    own = np.array([information[each].sum() for each in sets])
    trust, doubt = _trust(groups["g"].to_numpy(), own * (1 - own / information.sum()), tried)

    shared = np.reshape([model.predicted[:, each].mean(axis=1) for each in sets], (-1, 2)).T
    risks = seen[["control_risk", "risk"]].to_numpy(float).T
    control, arm = np.where(seen["difference"].notna(), shared + trust * (risks - shared), np.nan)
    ratio, low, high = scale.additive(seen[["ratio", "ratio_low", "ratio_high"]].to_numpy(float).T)
    error = model.unit / np.sqrt(own)
    if scale.modelled:
        anchor = scale.additive(everyone["ratio"].iloc[0])
        # Without events in an arm there is no ratio, and the search's own estimate stands in.
        step = np.sqrt(groups["g"] * (1 - own / information.sum())) * error
        ratio = np.where(
            np.isnan(ratio), anchor + np.where(groups["direction"] == "+", step, -step), ratio
        )
        expected = anchor + trust * (ratio - anchor)
    elif scale.multiplies:
        anchor, expected = np.log(shared[1] / shared[0]), np.log(arm / control)
    else:
        anchor, expected = shared[1] - shared[0], arm - control
    error = np.where(np.isfinite(high - low), (high - low) / (2 * Z95), error)
    margin = Z95 * np.sqrt(error**2 + doubt * ((expected - anchor) / trust) ** 2)
    limits = Estimates(*scale.natural(expected + np.outer([0, -1, 1], margin)))
    figures = {"expected_risk": arm, "expected_control_risk": control}
    return groups.join(seen).assign(**columns_of("expected_ratio", limits), **figures)


def _trust(g: Floats, information: Floats, tried: int) -> tuple[Floats, Floats]:
    """The share of each group's departure that is likely to be real, and that share's variance."""
    evidence = log_evidence(np.sqrt(g * information), information, GROUP_VARIANCES)
    chances = np.reshape(
        [variance_weights(row[None], tried / _ALIKE) for row in evidence], evidence.shape
    )
    shares = 1 - 1 / (1 + information[:, None] * GROUP_VARIANCES)
    trust = (chances * shares).sum(axis=1)
    return trust, (chances * shares**2).sum(axis=1) - trust**2
