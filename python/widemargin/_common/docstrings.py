"""Lets a class inherit the entries of the Parameters and Attributes sections in its bases' docstrings."""

import re
from collections.abc import Collection, Mapping
from functools import cache
from inspect import Parameter, cleandoc
from typing import Any

from .rules import Rule

_SECTION = re.compile(r"\n\n(\w[\w ]*)\n-+\n")
_ENTRY = re.compile(r"^(\w+)(?: : (.*))?((?:\n .*)*)", re.MULTILINE)


@cache
def _sections(docstring: str) -> dict[str, str]:
    """Each section's text by its title. The text before the first has the title ""."""
    parts = ["", *_SECTION.split(cleandoc(docstring))]
    return dict(zip(parts[::2], parts[1::2], strict=True))


def _entries(cls: type, title: str) -> dict[str, tuple[str, str]]:
    """Each name's type, which may be empty, and its description, from the nearest class that has them."""
    found: dict[str, tuple[str, str]] = {}
    for base in cls.__mro__:
        if base.__doc__ and not base.__module__.startswith("sklearn."):
            for name, kind, text in _ENTRY.findall(_sections(base.__doc__).get(title, "")):
                found.setdefault(name, (kind, text))
    return found


def complete(cls: type, parameters: Mapping[str, tuple[Any, Rule]], lacks: Collection[str]) -> None:
    """Describe these parameters in their order, and all attributes but `lacks`. A rule supplies a missing type."""
    if not cls.__doc__:  # as under `python -OO`
        return
    described, lines = _entries(cls, "Parameters"), []
    for name, (default, rule) in parameters.items():
        kind, text = described[name]
        ending = "" if default is Parameter.empty else f", default={default!r}"
        lines.append(f"{name} : {kind or rule.kind}{ending}{text}")
    fitted = [
        f"{name} : {kind}{text}" for name, (kind, text) in _entries(cls, "Attributes").items() if name not in lacks
    ]
    own = dict(_sections(cls.__doc__))
    summary, inherited = own.pop(""), {"Parameters": "\n".join(lines), "Attributes": "\n".join(fitted)}
    sections = [f"{title}\n{'-' * len(title)}\n{text}" for title, text in (inherited | own | inherited).items() if text]
    cls.__doc__ = "\n\n".join([summary, *sections]) + "\n"
