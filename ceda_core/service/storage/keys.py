"""Cache keys, made from content so that equal questions share one answer."""

import hashlib
import json
from collections.abc import Callable, Mapping
from dataclasses import asdict, is_dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import BaseModel

import ceda_core
from ceda_core import work
from ceda_core.cohort.model import Cohort


def digest(*parts: object) -> str:
    """A hash of plain data. The order of a mapping's keys does not count."""
    text = json.dumps(parts, sort_keys=True, default=_plain)
    return hashlib.sha256(text.encode()).hexdigest()[:32]


def _plain(value: object) -> object:
    if isinstance(value, BaseModel):
        return value.model_dump(mode="json")
    if is_dataclass(value) and not isinstance(value, type):
        return asdict(value)
    if isinstance(value, np.generic):
        return value.item()
    raise TypeError(f"An analysis's options must be plain data, not {type(value).__name__}.")


@cache
def code_version() -> str:
    """A hash of the package's source, so that no result outlives the code that made it."""
    sources = sorted(Path(ceda_core.__file__).parent.rglob("*.py"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()


def analysis_name(analysis: Callable[..., object]) -> str:
    """The name by which a worker imports the analysis."""
    name = getattr(analysis, "__qualname__", "<unnamed>")
    if "<" in name:
        raise TypeError("An analysis must be a function at the top level of a module.")
    return f"{analysis.__module__}:{name}"


def result_key(
    analysis: Callable[..., object], subject: Cohort | str, options: Mapping[str, Any]
) -> str:
    """The key of `analysis(subject, **options)`, whether defaults are spelled out or not.

    A table is named by a hash of how it was read.
    """
    content = subject if isinstance(subject, str) else subject.fingerprint
    spelled = work.spelled_out(analysis, subject, options)
    return digest(code_version(), analysis_name(analysis), content, spelled)
