"""The recipe as a script that gives the same numbers."""

from pprint import pformat

from ceda_core.recipe import Origin, Recipe


def script(recipe: Recipe, origin: Origin, *, tested: bool) -> str:
    """A Python script that prints the exact tables. Groups are searched for only if `tested`."""
    choices = recipe.model_dump(mode="json", exclude_defaults=True, exclude={"sharing"})
    # A derived feature's kind is a default, and also what tells the kinds apart.
    for short, derived in zip(choices.get("derived", ()), recipe.derived, strict=True):
        short["kind"] = derived.kind
    reading = f"ceda.read_table(sys.argv[1] if sys.argv[1:] else {origin.name!r}, recipe.reading)"
    lines = [
        '"""Repeats an analysis from CEDA. Its tables are exact: no count is hidden.',
        "",
        "Run it with the Python in which CEDA is installed (in CEDA's folder, .venv/bin/python):",
        "",
        f"    python ceda_analysis.py{'' if origin.demo else ' DATA_FILE'}",
        *([] if origin.demo else ["", "Without one, it looks here for the file named below."]),
        '"""',
        "",
        *([] if origin.demo else ["import sys", ""]),
        "import ceda_core as ceda",
        *(["from ceda_core.demos import DEMOS"] if origin.demo else []),
        "",
        f"recipe = ceda.Recipe.model_validate(\n{pformat(choices, width=96, sort_dicts=False)}\n)",
        f"table = {f'DEMOS[{origin.demo!r}].table()' if origin.demo else reading}",
        "cohort = ceda.build(table, recipe)",
    ]
    if recipe.perspective and recipe.subcollection:
        lines.append("cohort = ceda.split(cohort, recipe.perspective)[recipe.subcollection]")
    lines += [
        "",
        "ranking = ceda.rank(cohort, recipe.search.max_order, seed=recipe.search.seed)",
        "print(ranking.table.head(20).to_string())",
    ]
    if tested:
        lines += [
            "groups = ceda.major_categories(cohort, **recipe.search.model_dump())",
            "print(groups.table.head(20).to_string())",
        ]
    return "\n".join([*lines, ""])
