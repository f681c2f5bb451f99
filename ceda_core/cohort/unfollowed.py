"""The parts of a study that are on record, but that no analysis follows."""

from collections.abc import Iterator
from typing import NamedTuple

from ceda_core.columns.rows import Patients
from ceda_core.recipe import Design, Recipe


class Unfollowed(NamedTuple):
    """One such part, in the words of the header bar, the cautions and the methods."""

    kind: str
    brief: str
    sentence: str


def unfollowed(patients: Patients, recipe: Recipe) -> Iterator[Unfollowed]:
    """What the reader must know of each part. A column that the table lacks is an error."""
    design = recipe.design or Design()
    weights, strata, cluster = (
        name and patients.column(name).label
        for name in (design.weights, design.strata, design.cluster)
    )
    if weights or strata:
        ignored = " and ".join(filter(None, (strata and "strata", cluster and "clusters")))
        unused = f"{weights} is not used" if weights else f"{strata} is not used"
        narrow = f" Intervals and p-values ignore the survey's {ignored}." if ignored else ""
        yield Unfollowed(
            "Survey",
            "unweighted",
            f"All figures are unweighted: {unused}, so they describe this sample and not the "
            f"population.{narrow}",
        )
    elif cluster:
        yield Unfollowed(
            "Several sites",
            "not allowed for",
            f"Patients with the same {cluster} are treated as independent, so intervals may be "
            "too narrow and p-values too small.",
        )
    if design.case_control:
        yield Unfollowed(
            "Case-control",
            "shares of cases, not risks",
            "The patients were chosen by their outcome, so each risk shown is only the share of "
            "cases in this sample. Odds ratios still hold. Any matching is ignored.",
        )
