"""Fits a capsule to the flesh round each bone."""

from __future__ import annotations

import bpy
import numpy as np

from .. import compat
from ..rig import meshes, transforms
from ..rig.skeleton import Skeleton, skeleton_of
from ..rig.transforms import Array
from .adding import new_item

_FEWEST_VERTICES = 6
_BARE_RADIUS = 0.2  # of the bone's length, where no mesh tells


def add_capsules(obj: bpy.types.Object, scene: bpy.types.Scene, bones: list[int]) -> None:
    skeleton = skeleton_of(obj)
    vertices, leaders = _skin(obj, scene, skeleton)
    to_bones = transforms.inverted(skeleton.rest)
    for bone in bones:
        flesh = transforms.moved(to_bones[bone], vertices[leaders == bone])
        below = skeleton.children[bone]
        reach = skeleton.local_rest[below[0], :3] if len(below) == 1 else skeleton.tails[bone]
        collider = new_item(obj.sinew.colliders, skeleton.names[bone])
        collider.shape, collider.bone = "CAPSULE", skeleton.names[bone]
        collider.a, collider.b, radius = _capsule(
            flesh, reach if reach.any() else skeleton.tails[bone]
        )
        collider.radius = collider.radius_b = radius
    obj.sinew.active_collider = len(obj.sinew.colliders) - 1


def _skin(obj: bpy.types.Object, scene: bpy.types.Scene, skeleton: Skeleton) -> tuple[Array, Array]:
    """All skinned vertices at rest, in the armature's space, and the leading bone of each."""
    vertices: list[Array] = [np.empty((0, 3))]
    leaders: list[int] = []
    for target in scene.objects:
        if target.type == "MESH" and meshes.is_skinned(target, obj) and not target.sinew.stands_for:
            placement = np.array(obj.matrix_world.inverted_safe() @ target.matrix_world)
            vertices.append(transforms.moved(placement, compat.vertex_positions(target.data)))
            leaders += meshes.leading_bones(target, target.data, skeleton)
    return np.concatenate(vertices), np.array(leaders, int)


def _capsule(flesh: Array, reach: Array) -> tuple[Array, Array, float]:
    """Its ends and radius. It runs with the bone, through the middle of the flesh."""
    if len(flesh) < _FEWEST_VERTICES:
        return np.zeros(3), reach, _BARE_RADIUS * float(np.linalg.norm(reach))
    axis = transforms.normalized(reach)
    along = flesh @ axis
    across = flesh - np.outer(along, axis)
    middle = (across.min(axis=0) + across.max(axis=0)) / 2
    middle -= (middle @ axis) * axis
    radius = float(np.percentile(np.linalg.norm(across - middle, axis=1), 75))
    # A round end must not bulge past the flesh, unless a joint there needs the cover.
    low = min(along.min() + radius, max(along.min(), 0))
    high = max(along.max() - radius, min(along.max(), reach @ axis))
    if along.max() - along.min() < 2.5 * radius:
        low = high = (along.min() + along.max()) / 2
    return middle + low * axis, middle + high * axis, radius
