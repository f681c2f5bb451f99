"""Folds, metrics and the baseline. scikit-learn is slow to load, so import this when needed."""

import numpy as np
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import recall_score, roc_auc_score
from sklearn.model_selection import RepeatedStratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from ceda_core.stats.latent.chain import Floats

Flags = NDArray[np.bool_]


def folds(truth: Flags, size: int, repeats: int, seed: int) -> list[tuple[NDArray, NDArray]]:
    """The training and test positions of each stratified fold."""
    splitter = RepeatedStratifiedKFold(n_splits=size, n_repeats=repeats, random_state=seed % 2**32)
    return list(splitter.split(truth, truth))


def accuracy(truth: Flags, score: Floats, called: Flags) -> tuple[float, float, float]:
    """AUC, sensitivity and specificity."""
    specificity, sensitivity = recall_score(truth, called, average=None)
    return float(roc_auc_score(truth, score)), float(sensitivity), float(specificity)


def logistic(seen: Floats, unseen: Floats, events: int) -> tuple[Floats, Flags]:
    """Scores and calls of a standardised, class-weighted model. Events come first in `seen`."""
    regression = LogisticRegression(class_weight="balanced", max_iter=2000)
    model = make_pipeline(StandardScaler(), regression).fit(seen, np.arange(len(seen)) < events)
    score = model.decision_function(unseen)
    return score, score > 0
