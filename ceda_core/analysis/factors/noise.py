"""What would this feature set score by chance?"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ceda_core import work
from ceda_core.analysis import searching
from ceda_core.cohort.model import Cohort
from ceda_core.display import Plotted
from ceda_core.errors import CedaError
from ceda_core.stats.counting.entropy import Floats

RANDOM_FEATURES = 200
_AT_ONCE = 20


@dataclass(frozen=True, eq=False, repr=False)
class NoiseCheck(Plotted):
    """A set's CE beside the CEs that noise gives."""

    labels: tuple[str, ...]
    ce: float
    shuffled: Floats
    """The set's CE under shuffled responses."""
    random: Floats
    """The CE with a random feature in place of the last member."""
    adjusted: bool = False
    """Whether the responses were drawn from the covariates' model, and not shuffled."""

    @property
    def table(self) -> pd.DataFrame:
        """Every simulated `ce`, with its `null`."""
        nulls = ["shuffled response"] * len(self.shuffled) + ["random feature"] * len(self.random)
        return pd.DataFrame({"null": nulls, "ce": np.concatenate([self.shuffled, self.random])})


def noise_check(cohort: Cohort, features: Sequence[str], seed: int = 0) -> NoiseCheck:
    """Compare a set with shuffled responses, and its last member with 200 random features.

    The random features have that member's levels, in the same proportions.

    Args:
        cohort: The patients, from `prepare`, `build` or `split`.
        features: A set of up to three features, with the one in doubt last.
        seed: Fixes the random draws.

    Returns:
        The set's CE beside the CEs that noise gives.

    Example:
        >>> from ceda_core.examples import adults
        >>> check = noise_check(adults(), ["Age"])
        >>> bool(check.ce < check.shuffled.min())
        True
    """
    searching.require_patients(cohort)
    searching.require_testable_rows(cohort)
    chosen = searching.chosen(cohort, features)
    if len(chosen) > 3:
        raise CedaError(f"A ranked set has up to 3 features, not {len(chosen)}.")
    *fixed, last = chosen
    evidence = searching.evidence_of(replace(cohort, features=tuple(chosen)))
    members = np.arange(len(chosen))[None]

    def random_ces(start: int) -> Floats:
        rng = np.random.default_rng([seed, start])
        noise = [replace(last, codes=rng.permutation(last.codes)) for _ in range(_AT_ONCE)]
        sets = np.repeat(members, _AT_ONCE, axis=0)
        sets[:, -1] += np.arange(_AT_ONCE)
        noisy = searching.evidence_of(replace(cohort, features=(*fixed, *noise)))
        return noisy.conditional_entropies(sets)

    batches = range(0, RANDOM_FEATURES, _AT_ONCE)
    return NoiseCheck(
        labels=tuple(feature.label for feature in chosen),
        ce=float(evidence.conditional_entropies(members)[0]),
        shuffled=evidence.entropy - evidence.null_drops(members, searching.SHUFFLES, seed)[0],
        random=np.concatenate(list(work.in_threads(random_ces, batches, "Trying random features"))),
        adjusted=bool(cohort.study.covariates),
    )
