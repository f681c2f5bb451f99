import numpy as np
import pandas as pd
import pytest

from ceda_core.demos import DEMOS


@pytest.fixture(scope="session")
def cancer():
    return DEMOS["breast-cancer"].table()


@pytest.fixture
def mixed():
    """Simulated patients with gaps, whose outcome depends on two numbers and a category."""
    rng, n = np.random.default_rng(1), 240
    table = pd.DataFrame(
        {
            "marker": rng.normal(-5, 2, n).round(2),
            "dose [mg]": rng.gamma(4, size=n).round(1),
            "noise": rng.normal(size=n),
            "ward": rng.choice(["north", 'the "old" wing', "south"], n),
            "smoker": rng.choice(["Yes", "No"], n),
        }
    )
    risk = table["marker"] + table["dose [mg]"] + 4 * (table["ward"] == "north")
    table["ill"] = (risk + rng.normal(size=n) > 1).astype(int)
    table.loc[:9, "marker"] = np.nan
    table.loc[10:24, "ward"] = None
    return table
