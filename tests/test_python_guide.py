import pkgutil
import re
from pathlib import Path

import ceda_core

GUIDE = (Path(__file__).parents[1] / "docs" / "python.md").read_text(encoding="utf-8")


def test_the_guide_runs_as_one_script(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    names = {}
    exec("".join(re.findall(r"```python\n(.*?)```", GUIDE, re.DOTALL)), names)
    assert ("Age",) in names["ranking"].selected["features"].tolist()
    assert names["latent"].auc > 0.9
    assert "Hart attack" in capsys.readouterr().out
    assert {"report.html", "tables.xlsx"} <= {path.name for path in tmp_path.iterdir()}


def test_the_guide_covers_every_public_name():
    missing = [name for name in ceda_core.__all__ if not re.search(rf"(ceda\.|`){name}\b", GUIDE)]
    assert not missing


def test_the_figures_that_it_lists_exist():
    listed = re.findall(r"`(\w+)\.(\w+)`", GUIDE.partition("| Result of |")[2].partition("\n")[2])
    assert listed
    assert all(callable(pkgutil.resolve_name(f"ceda_core.plots.{m}:{f}")) for m, f in listed)
