"""A causal forest on saved trials. It runs in an environment of its own, so it imports no CEDA."""

import sys

import numpy as np
import statsmodels.api as sm
from econml.grf import CausalForest, RegressionForest
from sklearn.tree import DecisionTreeRegressor

TREES = 400


def search(x: np.ndarray, treated: np.ndarray, y: np.ndarray) -> tuple[bool, np.ndarray]:
    """Whether the effect differs, by the calibration test of R's grf, and who benefits most.

    That group is the best leaf of a tree of two levels, or the best half of its first split.
    """
    options = {"n_jobs": 1, "random_state": 0, "min_samples_leaf": 10}
    baseline = RegressionForest(TREES // 4, **options).fit(x, y).oob_predict(x).ravel()
    left, arm = y - baseline, treated - treated.mean()
    effect = CausalForest(TREES, **options).fit(x, arm, left).oob_predict(x).ravel()
    columns = np.column_stack([arm * effect.mean(), arm * (effect - effect.mean())])
    differs = sm.OLS(left, columns).fit(cov_type="HC3").tvalues[1] > 1.645
    tree = DecisionTreeRegressor(max_depth=2, min_impurity_decrease=0.1 * effect.var())
    leaves = tree.fit(x, effect).predict(x)
    return bool(differs), leaves == leaves.min()


if __name__ == "__main__":
    source, target = sys.argv[1:]
    trials = np.load(source)
    found = list(map(search, trials["x"], trials["treated"], trials["y"]))
    np.savez(target, differs=[each[0] for each in found], members=[each[1] for each in found])
