"""Switches skins' modifiers off for a frame's first evaluation, so that they run only once."""

from __future__ import annotations

import bpy
import numpy as np

from ..rig.transforms import Array

_paused: list[tuple[str, Array]] = []  # each object's name, and which modifiers were on


def pause(names: list[str]) -> None:
    for name in names:
        if (obj := bpy.data.objects.get((name, None))) and obj.mode == "OBJECT":
            shown = np.empty(len(obj.modifiers), bool)
            obj.modifiers.foreach_get("show_viewport", shown)
            _paused.append((name, shown))
            _show(obj, np.zeros_like(shown))


def resume() -> None:
    while _paused:
        name, shown = _paused.pop()
        if (obj := bpy.data.objects.get((name, None))) and len(obj.modifiers) == len(shown):
            _show(obj, shown)


def _show(obj: bpy.types.Object, shown: Array) -> None:
    # One by one, each would redraw the editors and rebuild the dependencies.
    obj.modifiers.foreach_set("show_viewport", shown)
    obj.update_tag(refresh={"OBJECT"})  # tagging the data would copy the mesh
