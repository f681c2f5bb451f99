import re
from pathlib import Path

import pytest

from ceda_core.errors import CedaError
from ceda_core.settings import Settings, server_settings, settings


def test_settings_are_validated_again_only_after_a_change(monkeypatch):
    monkeypatch.setenv("CEDA_MAX_MEGABYTES", " 7 ")
    first = settings()
    assert settings() is first
    assert (first.max_bytes, first.visitor_megabytes, first.store_megabytes) == (7e6, 28, 280)
    monkeypatch.setenv("CEDA_MAX_MEGABYTES", "")
    assert settings().max_megabytes == 500


@pytest.mark.parametrize(
    "variable", ["CEDA_MAX_MEGABYTES", "CEDA_STORE_MEGABYTES", "CEDA_THREADS", "CEDA_WARM"]
)
def test_a_wrong_value_is_named_in_one_line(monkeypatch, variable):
    monkeypatch.setenv(variable, "a\nlot")
    with pytest.raises(CedaError, match=rf"^{variable} must be .+, not 'a\\nlot'\.$"):
        settings()


def test_only_a_server_needs_its_guard_and_the_command_line_can_give_it(monkeypatch):
    monkeypatch.setenv("CEDA_TOKEN", "")
    monkeypatch.setenv("CEDA_URL", "https://clinic.example/ceda/")
    assert settings().prefix == "/ceda"
    chosen = server_settings(token="sesame")
    assert (chosen.token, settings().token) == ("sesame", "")
    assert "sesame" not in repr(chosen)


def test_every_variable_is_documented():
    docs = "".join(page.read_text("utf-8") for page in Path(__file__).parents[1].glob("docs/*.md"))
    variables = {field.alias for field in Settings.model_fields.values()}
    assert variables <= set(re.findall(r"CEDA_\w+", docs))
