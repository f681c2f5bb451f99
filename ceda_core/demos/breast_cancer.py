"""A demo of measurements that a short formula can join."""

import pandas as pd

from ceda_core.demos.model import Demo
from ceda_core.recipe import Categories, Recipe


def _table() -> pd.DataFrame:
    from sklearn.datasets import load_breast_cancer

    data = load_breast_cancer(as_frame=True)
    return data.data.assign(Diagnosis=data.target.map({0: "Malignant", 1: "Benign"}))


BREAST_CANCER = Demo(
    key="breast-cancer",
    title="Malignant and benign breast masses",
    summary=(
        "Ten measurements of cell nuclei, each with its mean, standard error and largest (“worst”) "
        "values. Latent features joins them into a short formula."
    ),
    credit=(
        "Breast Cancer Wisconsin (Diagnostic), by William Wolberg, Nick Street and Olvi "
        "Mangasarian, UCI Machine Learning Repository (CC BY 4.0), through scikit-learn."
    ),
    simulated=False,
    table=_table,
    recipe=Recipe(response=Categories(columns=("Diagnosis",), reference=("Benign",))),
)
