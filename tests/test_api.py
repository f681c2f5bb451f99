import inspect
import runpy
from functools import cache
from pathlib import Path

import plotly.graph_objects as go
import pytest

import ceda_core as ceda
from ceda_core import examples, work
from ceda_core.demos import DEMOS
from ceda_core.display import Plotted
from tests.cohorts import categorical

FUNCTIONS = [name for name in ceda.__all__ if inspect.isfunction(getattr(ceda, name))]
adults, clinic = cache(examples.adults), cache(examples.simulated_memory_clinic)
RESULTS = {
    "associations": lambda c: ceda.associations(c),
    "atypical": lambda c: ceda.atypical(c, max_order=1),
    "beyond": lambda c: ceda.beyond(c, ["Age"]),
    "block": lambda c: ceda.landscape(c, max_order=1).block(0, 50),
    "code_ids": lambda c: ceda.code_ids(c, 1),
    "cohort": lambda c: c,
    "compare": lambda c: ceda.compare(c, 1),
    "compare_parts": lambda c: ceda.compare_parts(c, ["Sex"], 1),
    "compare_perspectives": lambda c: ceda.compare_perspectives(c, ["Age"], ["Sex"]),
    "compare_sites": lambda c: ceda.compare_sites(c, "Sex"),
    "contingency": lambda c: ceda.contingency(c, ["Age", "Sex"]),
    "cross_table": lambda c: ceda.cross_table(c, ["Age", "Sex"]),
    "effect_across": lambda c: ceda.effect_across(c, "Age", ["Sex"]),
    "expand": lambda c: ceda.expand(c, ["Age"], ["Sex"]),
    "findings": lambda c: ceda.findings(c, max_order=1),
    "finder": lambda c: ceda.patient_finder(c, max_order=1),
    "follow_findings": lambda c: ceda.follow_findings(c, "Sex", max_order=1),
    "interactions": lambda c: ceda.interactions(c, ["Age", "Sex"]),
    "landscape": lambda c: ceda.landscape(c, max_order=1),
    "major_categories": lambda c: ceda.major_categories(c, 1),
    "noise_check": lambda c: ceda.noise_check(c, ["Age"]),
    "patient": lambda c: ceda.patient_finder(c, max_order=1).find("Row 3"),
    "perspectives": lambda c: ceda.perspectives(c, 1),
    "risk_curve": lambda c: ceda.risk_curve(c, "Age"),
    "rank": lambda c: ceda.rank(c, 2),
    "rank_subcollections": lambda c: ceda.rank_subcollections(c, ["Sex"], 1),
    "regress": lambda c: ceda.regress(c),
    "side_by_side": lambda c: ceda.side_by_side(c, ["Sex"], [["Male"]], max_order=1),
    "stability": lambda c: ceda.stability(c, 1, [3], max_order=1),
    "synthesise": lambda c: ceda.synthesise(c, max_order=1),
    "validate": lambda c: ceda.validate(c, max_order=1),
}


def shows_itself(result):
    assert 0 < len(repr(result)) < 1500
    assert result._repr_html_().startswith("<") and len(result._repr_html_()) < 8000
    if isinstance(result, Plotted):
        figure = result.plot()
        assert isinstance(figure, go.Figure) and figure.data


@pytest.mark.parametrize("cohort", [adults, clinic], ids=["yes/no", "timed"])
def test_every_result_shows_itself(cohort):
    with work.remembering():
        for analysis in RESULTS.values():
            shows_itself(analysis(cohort()))


def test_so_do_the_results_of_times_of_formulas_and_the_report():
    for analysis in ceda.survival_curves, ceda.follow_up, ceda.censoring_table:
        shows_itself(analysis(clinic()))
    shows_itself(ceda.censoring_sensitivity(clinic(), 1))
    cells = DEMOS["breast-cancer"].table().iloc[:, [0, 1, -1]]
    shows_itself(ceda.latent_features(cells, "Diagnosis", validate=False))
    shows_itself(ceda.make_report(cells, "Diagnosis"))


def test_a_files_text_stays_text_in_a_notebook():
    cohort = categorical({"<script>": [0, 1] * 50}, [0, 1] * 50)
    for result in cohort, ceda.rank(cohort), ceda.findings(cohort):
        assert "&lt;script&gt;" in result._repr_html_() and "<script>" not in result._repr_html_()


def test_a_report_is_not_saved_under_the_name_of_another_format(tmp_path):
    report = ceda.make_report(DEMOS["breast-cancer"].table().iloc[:, [0, -1]], "Diagnosis")
    with pytest.raises(ceda.CedaError, match=r"must end in \.html"):
        report.save(tmp_path / "x.rtf")
    assert not list(tmp_path.iterdir())


def test_search_options_are_the_same_as_keywords_or_as_one_object():
    by_keyword = ceda.validate(adults(), max_order=1, seed=3)
    by_object = ceda.validate(adults(), search=ceda.SearchOptions(max_order=1, seed=3))
    assert by_keyword.table.equals(by_object.table)
    assert not by_keyword.table.equals(ceda.validate(adults(), max_order=1).table)


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_docstring_gives_each_parameter_the_result_and_an_example(name):
    function = getattr(ceda, name)
    parameters, doc = inspect.signature(function).parameters, inspect.getdoc(function)
    assert all(f"\n    {parameter}: " in doc for parameter in parameters)
    assert "\nReturns:\n" in doc and ">>> " in doc
    assert "max_order" not in parameters or parameters["max_order"].default is None


def test_the_reference_is_up_to_date():
    script = runpy.run_path(str(Path(__file__).parents[1] / "docs" / "write_api.py"))
    assert script["PAGE"].read_text(encoding="utf-8") == script["reference"]()
