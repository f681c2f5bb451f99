import re

import numpy as np
import pandas as pd
import pytest

import ceda_core as ceda
from ceda_core.analysis.latent.writing import cells, spreadsheet_formula, steps


def printed_value(text, columns):
    """Run the printed lines as Python."""
    names = {"columns": columns}
    for line in text.splitlines():
        name, expression = line.split(" = ")
        expression = re.sub(r"\[(.*)\]", lambda found: f"columns[{found[1]!r}]", expression)
        names[name] = eval(expression.replace("−", "-").replace("×", "*"), names)
    return names[name]


def cell_value(text, row):
    """Run a spreadsheet formula as Python, on cells in which a blank is ""."""
    tokens = re.findall(r'"(?:[^"]|"")*"|=|[^"=]+', text[1:])
    code = "".join(
        repr(t[1:-1].replace('""', '"')) if t[0] == '"' else "==" if t == "=" else t for t in tokens
    )
    functions = {"IF": lambda test, yes, no: yes if test else no, "TRIM": str.strip}
    return eval(code, functions | {"EXACT": str.__eq__} | row)


@pytest.mark.parametrize("profile", ["guarded", "published"])
def test_the_printed_formulas_give_the_stored_scores(cancer, profile):
    result = ceda.latent_features(cancer, "Diagnosis", profile, validate=False)
    for formula, text in zip(result.formulas, result.table["formula"], strict=True):
        stored = result.scores[formula.name]
        np.testing.assert_allclose(printed_value(text, cancer), stored, atol=1e-12)
        shown = "\n".join(f"{s.name} = {s.expression}" for s in steps(formula, rounded=True))
        np.testing.assert_allclose(printed_value(shown, cancer), stored, atol=1e-4)


@pytest.mark.parametrize("profile", ["guarded", "published"])
@pytest.mark.parametrize(("data", "response"), [("cancer", "Diagnosis"), ("mixed", "ill")])
def test_the_spreadsheet_formulas_give_the_stored_scores(request, data, response, profile):
    table = request.getfixturevalue(data)
    result = ceda.latent_features(table, response, profile, validate=False)
    for formula in result.formulas:
        text, where = spreadsheet_formula(formula), cells(formula)
        rows = [
            {cell: "" if pd.isna(row[name]) else row[name] for name, cell in where.items()}
            for _, row in table.head(40).iterrows()
        ]
        values = [cell_value(text, row) for row in rows]
        np.testing.assert_allclose(values, result.scores[formula.name].head(40), atol=1e-12)
        comma = spreadsheet_formula(formula, decimal_comma=True)
        assert comma.replace(",", ".").replace(";", ",") == text


def test_ranks_do_not_fit_in_a_cell(mixed):
    formula = ceda.latent_features(mixed, "ill", validate=False, ranks=True).formulas[0]
    assert any("rank([marker])" in step.expression for step in steps(formula))
    with pytest.raises(ceda.CedaError, match="look-up table"):
        spreadsheet_formula(formula)
