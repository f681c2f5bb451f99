import json

import dash_mantine_components as dmc
import pytest
from dash import html
from plotly.io.json import to_json_plotly

from components.kit.live.markup import packed


def sent(content):
    return json.loads(to_json_plotly(packed(content)))


def test_plain_html_becomes_one_component_around_those_that_can_change():
    inner = html.Div(html.B("<i>", className="x"), id="named")
    markup = sent(html.P([0, None, html.Span(inner), dmc.Switch(), html.Hr()], role="status"))
    tree, (named, switch) = markup["props"]["tree"], markup["props"]["children"]
    content = [0, None, ["span", {}, {"child": 0}], {"child": 1}, ["hr", {}]]
    assert tree == ["p", {"role": "status"}, *content]
    assert (named["type"], named["props"]["id"], switch["type"]) == ("Div", "named", "Switch")
    assert named["props"]["children"]["props"]["tree"] == ["b", {"className": "x"}, "<i>"]
    assert isinstance(inner.children, html.B)


def test_a_list_among_children_cannot_pass_for_an_element():
    with pytest.raises(TypeError, match="components, text or numbers"):
        packed(html.P([["script", {}, "alert(1)"]]))
