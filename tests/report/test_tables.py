"""Tables 1 and 2 against R 4.2, with survey 4.1 and survival 3.5.

d <- read.csv("nhefs.csv", na.strings = "")  # DEMOS["nhefs"].table()
d <- transform(d, died = Status == "Died", age = Age.in.1971, chol = Cholesterol..mg.dL.)
d$w <- 1 + seq_len(nrow(d)) %% 5 + 2 * (d$age > 50)
d$psu <- (seq_len(nrow(d)) - 1) %/% 40
s <- svydesign(~psu, weights = ~w, data = d)
"""

import numpy as np
import pandas as pd
import pytest

import ceda_core as ceda
from ceda_core.demos import DEMOS
from ceda_core.recipe import Categories, Design, Recipe, Sharing
from ceda_core.stats.describing import between_shares
from tests.report.wards import RECIPES, tables, ward

AGE, CHOLESTEROL = "Age in 1971", "Cholesterol (mg/dL)"
DIED = Categories(columns=("died",))
STUDIES = {
    "plain": (["died"], {"response": DIED}),
    "survey": (
        ["died", "w", "psu"],
        {"response": DIED, "design": Design(weights="w", cluster="psu")},
    ),
    "timed": (["Months", "Status"], {"response": DEMOS["nhefs"].recipe.response}),
}


def table_of(study, features, key, **sharing):
    table = DEMOS["nhefs"].table()
    row = np.arange(len(table))
    table = table.assign(
        died=np.where(table["Status"] == "Died", "Yes", "No"),
        w=1 + (row + 1) % 5 + 2 * (table[AGE] > 50),
        psu=row // 40,
    )
    columns, choices = STUDIES[study]
    recipe = Recipe(**choices, sharing=Sharing(hide_up_to=0, **sharing))
    return tables(ceda.make_report(table[features + columns], recipe))[key]


# For all, the dead and the rest: quantile(chol, 1:3/4), mean, sd and prop.table(table(Exercise));
# or svyquantile, svymean and svyvar. Differences are (m1 - m2) / sqrt((v1 + v2) / 2) and, for the
# shares p and q without their first, sqrt((p - q) %*% solve((diag(p + q) - p %o% p - q %o% q) / 2,
# p - q)).
@pytest.mark.parametrize(
    ("study", "numbers", "cholesterol", "little"),
    [
        (
            "plain",
            "median",
            ["216 (189 to 245)", "230 (200 to 261)", "214 (186 to 242)", "0.34"],
            ["635 (39.0%)", "156 (49.1%)", "479 (36.5%)", "0.26"],
        ),
        (
            "plain",
            "mean",
            ["220 (45)", "233 (48)", "217 (44)", "0.34"],
            ["635 (39.0%)", "156 (49.1%)", "479 (36.5%)", "0.26"],
        ),
        (
            "survey",
            "median",
            ["219 (191 to 250)", "229 (200 to 261)", "216 (188 to 245)", "0.31"],
            ["635 (40.7%)", "156 (49.5%)", "479 (38.0%)", "0.24"],
        ),
        (
            "survey",
            "mean",
            ["222 (46)", "233 (48)", "219 (44)", "0.31"],
            ["635 (40.7%)", "156 (49.5%)", "479 (38.0%)", "0.24"],
        ),
    ],
)
def test_table_1_agrees_with_r(study, numbers, cholesterol, little):
    rows = table_of(study, ["Exercise", CHOLESTEROL], "baseline", numbers=numbers).frame.to_numpy()
    assert list(rows[0, 1:]) == ["Little or none", *little]
    assert list(rows[3, 2:]) == cholesterol
    assert rows[4, 1] == "Unknown" and [cell.split()[0] for cell in rows[4, 2:5]] == [
        "16",
        "0",
        "16",
    ]


def test_the_difference_in_shares_is_the_mahalanobis_distance():
    shares = np.random.default_rng(0).dirichlet(np.ones(5), 2) @ np.eye(5, 6)
    pooled = sum(np.diag(p) - np.outer(p, p) for p in shares) / 2
    gap = shares[0] - shares[1]
    assert between_shares(shares) == pytest.approx(np.sqrt(gap @ np.linalg.pinv(pooled) @ gap))
    assert list(between_shares(np.eye(2)[[0, 0, 1]])) == [0, np.inf, np.inf]


# exp(cbind(coef(m), confint.default(m))) of glm(died ~ Sex, binomial) or coxph(Surv(Months, died)
# ~ Sex), then with + I(age / 10) + Exercise; for svyglm(family = quasibinomial), confint(m, ddf =
# degf(s)). The rows are men crude, then men, age and much exercise adjusted.
R_RATIOS = {
    "plain": [
        (1.855718, 1.444586, 2.383859),
        (1.902773, 1.419626, 2.550350),
        (3.249714, 2.806003, 3.763590),
        (0.773739, 0.510920, 1.171752),
    ],
    "survey": [
        (1.913827, 1.343269, 2.726732),
        (2.034436, 1.341316, 3.085724),
        (3.528687, 2.988372, 4.166693),
        (0.723769, 0.408626, 1.281960),
    ],
    "timed": [
        (1.757689, 1.402549, 2.202752),
        (1.773407, 1.410431, 2.229795),
        (2.664028, 2.394471, 2.963929),
        (0.743696, 0.538145, 1.027760),
    ],
}


@pytest.mark.parametrize("study", STUDIES)
def test_table_2_agrees_with_r(study):
    table = table_of(study, ["Sex", AGE, "Exercise"], "ratios")
    rows = table.frame.set_index("Level")
    crude, adjusted = (rows.filter(like=kind) for kind in ("Crude", "Adjusted"))
    found = [crude.loc["Male"], *adjusted.loc[["Male", "per 10 more", "Much"]].to_numpy()]
    np.testing.assert_allclose(np.array(found, float), R_RATIOS[study], rtol=5e-5)
    assert table.grids[0].rows[1].cells[:4] == ("Female", "123 / 830", "Reference", "Reference")


def test_a_few_unknown_values_change_no_adjusted_ratio_and_give_no_count():
    exact, shown = (
        tables(ceda.make_report(ward(), Recipe(response=DIED, sharing=Sharing(hide_up_to=limit))))[
            "ratios"
        ].frame.set_index(["Feature", "Level"])
        for limit in (0, 10)
    )
    assert list(shown.loc["smoker"].index) == ["No / Missing", "Yes"]
    assert shown["Adjusted"]["smoker", "Yes"] == exact["Adjusted"]["smoker", "Yes"]
    (a, n), (c, m) = shown.loc["smoker", ["Events", "Patients"]].to_numpy()
    assert shown["Crude"]["smoker", "Yes"] == pytest.approx(c / (m - c) / (a / (n - a)), 1e-5)
    assert set(shown.loc["site", "Island"]) == {"hidden"}


def test_a_hidden_reference_gives_way_to_the_largest_level():
    cells = {"a": (7, 150), "b": (30, 200), "c": (90, 300), "d": (60, 100)}
    rows = [(k, "Yes" if at < ill else "No") for k, (ill, n) in cells.items() for at in range(n)]
    table = pd.DataFrame(rows, columns=["grade", "died"])
    rows = tables(ceda.make_report(table, Recipe(response=DIED)))["ratios"].frame
    assert list(rows["Crude"][:3]) == ["hidden", "hidden", "Reference"]
    assert rows["Crude"][3] == pytest.approx((60 / 40) / (90 / 210), 1e-5)


def test_table_1_has_the_chosen_columns_and_features_and_no_test():
    def headings(**sharing):
        recipe = RECIPES["binary"].model_copy(update={"sharing": Sharing(**sharing)})
        frame = tables(ceda.make_report(ward(), recipe))["baseline"].frame
        return [name.partition(" (")[0] for name in frame.columns[3:]], set(frame["Feature"])

    assert headings()[0] == ["sex: F", "sex: M", "Standardised difference"]
    assert headings(by="outcome")[0] == ["Died", "Other patients", "Standardised difference"]
    assert headings(by="none", features=["weight"]) == ([], {"weight"})


def test_of_very_many_features_the_search_picks_some_and_the_report_says_so():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.choice(["a", "b"], (400, 70))).add_prefix("f")
    table["died"] = np.where(rng.random(400) < 0.2 + 0.4 * (table["f65"] == "a"), "Yes", "No")
    report = ceda.make_report(table, Recipe(response=DIED, search={"max_order": 1}))
    ratios = tables(report)["ratios"]
    assert ratios.frame["Feature"].nunique() == 20 and "f65" in set(ratios.frame["Feature"])
    fixed, searched = report.methods.split("\n\n")[1:3]
    assert "picked by the search" in ratios.note and "picked by the search" in searched
    assert "Odds ratios" not in fixed
