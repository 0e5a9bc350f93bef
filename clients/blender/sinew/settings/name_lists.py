"""Lists of names in one text field: separated by commas, and quoted where they hold one."""

from __future__ import annotations

import re
from collections.abc import Iterable

_NAME = re.compile(r'\s*(?:"((?:[^"]|"")*)"\s*(?:,|$)|([^,]*)(?:,|$))')


def split(text: str) -> list[str]:
    names = (quoted.replace('""', '"') or bare.strip() for quoted, bare in _NAME.findall(text))
    return [name for name in names if name]


def join(names: Iterable[str]) -> str:
    return ", ".join(_quoted(name) for name in names)


def replaced(text: str, old: str, new: str) -> str:
    return join(new if name == old else name for name in split(text))


def unused(wanted: str, taken: Iterable[str]) -> str:
    """`wanted`, numbered as Blender would if it is taken."""
    names = set(taken)
    name, number = wanted, 0
    while name in names:
        number += 1
        name = f"{wanted}.{number:03}"
    return name


def _quoted(name: str) -> str:
    if "," in name or '"' in name or name != name.strip():
        return '"' + name.replace('"', '""') + '"'
    return name
