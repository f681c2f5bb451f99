import numpy as np
import pytest

import ceda_core as ceda
from ceda_core.cohort.derived import freeze_groups
from ceda_core.recipe import Categories, ColumnChoice, RowFilter
from ceda_core.recipe.derivations import GroupCount
from tests.clinic import clinic

TABLE = clinic(400)
TABLE["age"] = TABLE["age"].mask(TABLE.index < 20)
RECIPE = ceda.Recipe(
    response=Categories(columns=("ill",)),
    columns={
        "age": ColumnChoice(cuts=(50, 65)),
        "ward": ColumnChoice(level_labels={"East": "Coast", "West": "Coast"}),
    },
)
GROUPS = [
    (("age", "smoker"), ("65 or more", "Yes")),
    (("ward",), ("Coast",)),
    (("age",), ("Missing",)),
]
SPEC = GroupCount(name="Load", groups=freeze_groups(TABLE, RECIPE, GROUPS), cuts=(1, 2))


def built(*derived, **changes):
    recipe = RECIPE.model_copy(update={"derived": derived, **changes})
    return ceda.build(TABLE, ceda.Recipe.model_validate_json(recipe.model_dump_json()))


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"columns": {"age": ColumnChoice(cuts=(40,)), "smoker": ColumnChoice(use=False)}},
        {"columns": {"smoker": ColumnChoice(level_labels={"Yes": "No", "No": "Yes"})}},
        {"filters": (RowFilter(column="ward", values=("West", "North")),)},
    ],
)
def test_a_frozen_variable_outlasts_other_choices(changes):
    cohort = built(SPEC, **changes)
    feature, old = cohort.feature("Load"), (TABLE["age"] >= 65) & (TABLE["smoker"] == "Yes")
    plain = old.astype(int) + (TABLE["ward"] != "North") + TABLE["age"].isna()
    assert np.array_equal(feature.codes, plain[cohort.rows])
    assert (feature.levels, feature.label) == (("0", "1", "2 or more"), "Load (derived)")


def test_only_a_derived_perspective_loses_its_tests():
    cohort = built(SPEC)
    assert all(part.study.untestable is None for part in ceda.split(cohort, "ward").values())
    for part in ceda.split(cohort, "Load").values():
        assert all(
            "derived" in smaller.study.untestable for smaller in ceda.split(part, "ward").values()
        )


def test_a_name_that_is_taken_is_refused():
    with pytest.raises(ceda.CedaError, match="already a feature called ward"):
        built(SPEC.model_copy(update={"name": "ward"}))
