"""Checks that the C sources' includes point one way: down the layers, and never in a circle."""

from __future__ import annotations

import graphlib
import os
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
SEARCHED = ["", "solver/include", "clients/c/include", "clients/character/include", "clients/cli"]

_BASE = ["solver/include", "solver/base", "solver/math"]
_WIRE = [*_BASE, "protocol"]

# What each folder may include, beside itself. A file belongs to the longest folder that holds it.
LAYERS = {
    "solver/include": [],
    "solver/base": ["solver/include"],
    "solver/math": ["solver/include", "solver/base"],
    "solver/setup": [*_BASE, "solver/rig"],
    "solver/loop": _BASE,
    "solver/cuts": _BASE,
    "solver/rig": _BASE,
    "solver/step": [*_BASE, "solver/rig"],
    "solver/kernel": [*_BASE, "solver/rig", "solver/step"],
    "protocol": _BASE,
    "server/platform": _WIRE,
    "server/methods": [*_WIRE, "solver/loop", "solver/cuts", "server", "server/platform"],
    "server/net": [*_WIRE, "server", "server/platform"],
    "server": [*_WIRE, "server/platform", "server/methods", "server/net"],
    "clients/web/wasm": [*_WIRE, "server", "server/platform"],
    "clients/c": _WIRE,
    "clients/compat": _WIRE,
    "clients/assets": [*_WIRE, "clients/c"],
    "clients/cli": [*_WIRE, "solver/loop", "solver/cuts", "clients/c", "clients/assets"],
    "clients/character": [*_WIRE, "clients/c", "clients/assets"],
    "clients/godot": [*_WIRE, "clients/c"],
}


def layer_of(path: str) -> str | None:
    return max((layer for layer in LAYERS if path.startswith(layer + "/")), key=len, default=None)


def includes() -> Iterator[tuple[str, str]]:
    command = ["git", "ls-files", "--cached", "--others", "--exclude-standard", "*.c", "*.h"]
    files = {
        path
        for path in subprocess.check_output(command, cwd=ROOT, text=True).splitlines()
        if layer_of(path) and (ROOT / path).exists()
    }
    for path in sorted(files):
        for name in re.findall(r'^#include "(.+)"', (ROOT / path).read_text(), re.MULTILINE):
            places = (Path(folder, name) for folder in [os.path.dirname(path), *SEARCHED])
            target = next((p for p in map(os.path.normpath, places) if p in files), None)
            if target:
                yield path, target


def faults() -> Iterator[str]:
    # A source and its header are one module.
    modules: dict[str, set[str]] = {}
    for path, target in includes():
        source_layer, target_layer = layer_of(path) or "", layer_of(target)
        if target_layer not in (source_layer, *LAYERS[source_layer]):
            yield f"{path} includes {target}, but {source_layer} may not use {target_layer}"
        elif path[:-2] != target[:-2]:
            modules.setdefault(path[:-2], set()).add(target[:-2])
    try:
        graphlib.TopologicalSorter(modules).prepare()
    except graphlib.CycleError as circle:
        yield "a circle of includes: " + " -> ".join(reversed(circle.args[1]))


if __name__ == "__main__":
    sys.exit("\n".join(faults()) or None)
