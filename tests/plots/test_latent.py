import numpy as np
import pandas as pd

import ceda_core as ceda
from ceda_core.plots import latent


def fit(**columns):
    table = pd.DataFrame(columns).assign(ill=lambda t: (t.index % 3 == 0).astype(int))
    return ceda.latent_features(table, "ill", validate=False)


def test_the_plane_has_every_patient_and_both_cut_offs():
    result = fit(**dict(zip("abcde", np.random.default_rng(0).normal(size=(5, 60)), strict=True)))
    figure = latent.plane(result)
    assert [len(trace.x) for trace in figure.data] == [40, 20]
    upright, level = figure.layout.shapes
    assert [upright.x0, level.y0] == list(result.table["threshold"][:2])
    assert [round(sum(trace.y), 9) for trace in latent.estimate(result).data] == [1, 1]


def test_one_formula_has_one_axis_whose_title_stays_text():
    figure = latent.plane(fit(**{"<b>x": np.linspace(0, 1, 30)}))
    assert (len(figure.layout.shapes), figure.layout.yaxis.visible) == (1, False)
    assert figure.layout.xaxis.title.text == "y1 (&lt;b&gt;x)"
