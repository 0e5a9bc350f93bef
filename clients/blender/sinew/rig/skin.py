"""What shows of a character, as the daemon's `setup` and `clip.cuts` take it."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import bpy
import numpy as np

from .. import compat
from . import meshes, transforms
from .skeleton import skeleton_of
from .transforms import TO_GLTF, Array

_MOST_INFLUENCES = 8


@dataclass(frozen=True)
class Skin:
    meshes: list[dict[str, bytes]]
    bones: set[int]  # those that move any of it


def skinned_meshes(obj: bpy.types.Object, scene: bpy.types.Scene) -> list[bpy.types.Object]:
    found = [each for each in scene.objects if each.type == "MESH" and meshes.is_skinned(each, obj)]
    return [each for each in found if not (each.is_property_set("sinew") and each.sinew.stands_for)]


def skin_of(obj: bpy.types.Object, scene: bpy.types.Scene) -> Skin:
    """At rest, in the world. A hidden outfit is left out, unless every mesh is hidden."""
    targets = skinned_meshes(obj, scene)
    targets = [target for target in targets if target.visible_get()] or targets
    index = skeleton_of(obj).index
    found, weighted = [], set()
    with _at_rest(obj, any(map(_is_modelled_by_modifiers, targets))) as depsgraph:
        for target in targets:
            evaluated = target.evaluated_get(depsgraph)
            is_modelled = _is_modelled_by_modifiers(target)
            mesh = evaluated.data if is_modelled else target.data
            bones = [index.get(group.name, -1) for group in target.vertex_groups]
            joints, weights = _influences(mesh, bones)
            is_moved: Any = weights.any(axis=1)
            triangles = meshes.triangles_of(mesh)
            triangles = triangles[is_moved[triangles].all(axis=1)]
            if not len(triangles):
                continue
            placement = TO_GLTF @ np.array(evaluated.matrix_world)
            vertices = transforms.moved(placement, compat.vertex_positions(mesh)[is_moved])
            weighted |= set(np.unique(joints[weights > 0]).tolist())
            found.append(
                {
                    "vertices": vertices.astype("<f4").tobytes(),
                    "triangles": (np.cumsum(is_moved) - 1)[triangles].astype("<u4").tobytes(),
                    "joints": joints[is_moved].astype("<u4").tobytes(),
                    "weights": weights[is_moved].astype("<f4").tobytes(),
                }
            )
    return Skin(found, weighted)


def _is_modelled_by_modifiers(target: bpy.types.Object) -> bool:
    """Such as a Mirror, without which half of it would be missing."""
    return any(each.type != "ARMATURE" and each.show_viewport for each in target.modifiers)


@contextmanager
def _at_rest(obj: bpy.types.Object, is_needed: bool) -> Iterator[bpy.types.Depsgraph]:
    is_switched = is_needed and obj.data.pose_position == "POSE"
    if is_switched:
        obj.data.pose_position = "REST"
    try:
        yield bpy.context.evaluated_depsgraph_get()
    finally:
        if is_switched:
            obj.data.pose_position = "POSE"


def _influences(mesh: Any, bones: list[int]) -> tuple[Array, Array]:
    """The heaviest bones of each vertex, and weights that add up to 1, or are all 0."""
    rows = [(v.index, each.group, each.weight) for v in mesh.vertices for each in v.groups]
    table = np.array(rows, float).reshape(-1, 3)
    table[:, 1] = np.array([*bones, -1])[np.minimum(table[:, 1].astype(int), len(bones))]
    table = table[(table[:, 1] >= 0) & (table[:, 2] > 0)]
    table = table[np.lexsort((-table[:, 2], table[:, 0]))]
    vertices = table[:, 0].astype(int)
    ranks = np.arange(len(table)) - np.searchsorted(vertices, vertices)
    width = min(ranks.max(initial=0) + 1, _MOST_INFLUENCES)
    kept = ranks < width
    joints, weights = np.zeros((2, len(mesh.vertices), width))
    joints[vertices[kept], ranks[kept]], weights[vertices[kept], ranks[kept]] = table[kept, 1:].T
    totals = weights.sum(axis=1, keepdims=True)
    return joints.astype(int), weights / np.where(totals > 0, totals, 1)
