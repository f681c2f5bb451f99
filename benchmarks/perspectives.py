"""The search for perspectives, and every sub-collection of the published one, on all of BRFSS."""

import ceda_core as ceda
from benchmarks.harness import Row, brfss, seconds

PUBLISHED = ("GenHlth", "Age")


def measure() -> list[Row]:
    """Time each view of the Perspectives page."""
    cohort = brfss()
    place = list(ceda.perspectives(cohort).table["features"]).index(PUBLISHED) + 1
    pair, row = ["HighBP", "DiffWalk"], {"GenHlth": "Poor"}
    return [
        Row("Search for perspectives", seconds(lambda: ceda.perspectives(cohort)), at_most=10),
        Row("Rank of general health × age in it", place, unit=""),
        Row(
            "All 20 sub-collections, to pairs",
            seconds(lambda: ceda.rank_subcollections(cohort, PUBLISHED)),
            at_most=30,
        ),
        Row(
            "All 20 sub-collections, to triples",
            seconds(lambda: ceda.rank_subcollections(cohort, PUBLISHED, 3), repeats=1),
            at_most=30,
        ),
        Row(
            "One feature's effect across them",
            seconds(lambda: ceda.effect_across(cohort, "Smoker", PUBLISHED)),
        ),
        Row(
            "Interaction panels of one row",
            seconds(lambda: ceda.interactions(cohort, pair, PUBLISHED, row)),
        ),
        Row("Associations among all features", seconds(lambda: ceda.associations(cohort))),
    ]
