"""Reads a settings file as people and their editors save it."""

from __future__ import annotations

import json
import re
from pathlib import Path
from typing import Any

from ..errors import UserError

_STRING = r'"(?:[^"\\\n]|\\.)*"'
_COMMENT = re.compile(rf"({_STRING})|//[^\n]*|/\*.*?\*/", re.DOTALL)
_TRAILING_COMMA = re.compile(rf"({_STRING})|,(?=\s*[\]}}])")


def read_document(path: Path) -> dict[str, Any]:
    """Takes UTF-8 or UTF-16, with or without a BOM, comments and trailing commas."""
    data = path.read_bytes()
    try:
        text = data.decode(json.detect_encoding(data))
        for pattern in (_COMMENT, _TRAILING_COMMA):
            text = pattern.sub(_blanked, text)
        document = json.loads(text, object_pairs_hook=_without_repeats)
    except UnicodeDecodeError as error:
        raise UserError(f"byte {error.start} is not UTF-8; save the file as UTF-8") from None
    except json.JSONDecodeError as error:
        raise UserError(f"line {error.lineno}, column {error.colno}: {error.msg}") from None
    except RecursionError:
        raise UserError("it is nested too deeply") from None
    if not isinstance(document, dict):
        raise UserError("it is not a physics document, which begins with {")
    return document


def _blanked(match: re.Match[str]) -> str:
    """Keeps strings, and the place of all that follows."""
    return match[1] or re.sub(r"[^\n]", " ", match[0])


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """A null stands for an absent key, as on the wire."""
    found: dict[str, Any] = {}
    for key, value in pairs:
        if key in found:
            raise UserError(f"the key {key} is given twice")
        found[key] = value
    return {key: value for key, value in found.items() if value is not None}
