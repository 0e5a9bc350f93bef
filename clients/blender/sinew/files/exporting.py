"""Writes the physics document that `sinew bake` reads beside a glTF export."""

from __future__ import annotations

import json
import os
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ..rig.chains import layout_of
from ..rig.document import DocumentWriter
from ..rig.surroundings import all_targets, surroundings_of
from ..rig.transforms import Array


def export_settings(
    obj: bpy.types.Object, scene: bpy.types.Scene, path: Path, axes: Array
) -> list[str]:
    """Returns what had to be left out."""
    layout = layout_of(obj)
    targets = all_targets(obj, scene)
    writer = DocumentWriter(obj, layout, targets, axes)
    depsgraph = bpy.context.evaluated_depsgraph_get()
    middle = np.mean([obj.matrix_world @ bone.head for bone in obj.pose.bones], axis=0)
    document = writer.document(scene, surroundings_of(obj, scene).zones(depsgraph, middle))
    document = {k: v for k, v in document.items() if v or k not in ("groups", "forces")}
    for collider in document["colliders"]:
        if "node" in collider:
            collider["node"] = targets[collider["node"]].name
    # glTF has no tails, and without them the last bone of a curl would point elsewhere.
    skeleton = layout.skeleton
    ends = [bone for bone in sorted(layout.bones()) if len(skeleton.children[bone]) != 1]
    ends += [chain.bones[-1] for chain in layout.chains]
    tails = {bone: layout.tails.get(bone, skeleton.tails[bone].tolist()) for bone in ends}
    document["tails"] = {skeleton.names[b]: list(tail) for b, tail in tails.items() if tail}
    _replace(path, json.dumps(_tidy(document), indent=2, ensure_ascii=False) + "\n")
    return layout.problems + writer.problems


def _tidy(value: Any) -> Any:
    """Spells each number as briefly as its 32 bits allow: 0.1, not 0.10000000149."""
    if isinstance(value, dict):
        return {key: _tidy(inner) for key, inner in value.items()}
    if isinstance(value, list):
        return [_tidy(inner) for inner in value]
    return float(str(np.float32(value))) if isinstance(value, float) else value


def _replace(path: Path, text: str) -> None:
    """A full disk leaves the earlier file whole."""
    partial = path.with_name(f"{path.name}.{os.getpid()}.part")
    try:
        partial.write_text(text, encoding="utf-8")
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
