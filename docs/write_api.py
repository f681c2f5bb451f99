"""Write api.md from the docstrings: `python docs/write_api.py`."""

import inspect
import re
import textwrap
from pathlib import Path
from typing import Any

import ceda_core

PAGE = Path(__file__).with_name("api.md")
_HEAD = """# API reference

The examples assume `from ceda_core import *`. [The Python guide](python.md) shows them together.
This page is made from the docstrings by `python docs/write_api.py`, and every example is a test.
"""


def _signature(name: str, function: Any) -> str:
    signature = inspect.signature(function)
    bare = [p.replace(annotation=p.empty) for p in signature.parameters.values()]
    shown = str(signature.replace(parameters=bare, return_annotation=signature.empty))
    shown = re.sub(r"SearchOptions\(.*?\)", "SearchOptions()", shown)
    return textwrap.fill(f"{name}{shown}", 100, subsequent_indent="    ")


def _section(title: str, body: str) -> str:
    body = textwrap.dedent(body).strip()
    if title == "Example":
        return f"```pycon\n{body}\n```"
    if title == "Returns":
        return f"**Returns.** {body}"
    rows = (row.partition(": ") for row in re.sub(r"\n +", " ", body).splitlines())
    table = [f"| `{name}` | {meaning} |" for name, _, meaning in rows]
    return "\n".join(["| Parameter | Meaning |", "|---|---|", *table])


def _function(name: str, function: Any) -> list[str]:
    lead, *rest = re.split(r"(?m)^(Args|Returns|Example):$", inspect.getdoc(function) or "")
    sections = map(_section, rest[::2], rest[1::2])
    return [f"### {name}", f"```text\n{_signature(name, function)}\n```", lead.strip(), *sections]


def reference() -> str:
    """The page."""
    public = {name: getattr(ceda_core, name) for name in sorted(ceda_core.__all__)}
    functions = {name: each for name, each in public.items() if inspect.isfunction(each)}
    results = (inspect.signature(each).return_annotation for each in functions.values())
    classes = {
        each.__name__: each
        for each in (*public.values(), *results)
        if inspect.isclass(each) and each.__module__.startswith("ceda_core")
    }
    parts = [_HEAD.strip(), "## Functions"]
    for name, function in functions.items():
        parts += _function(name, function)
    parts.append("## Results and other classes")
    for name, each in sorted(classes.items()):
        parts += [f"### {name}", inspect.getdoc(each) or ""]
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8")
