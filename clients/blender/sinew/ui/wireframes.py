"""The overlay's lines, in the world, by what they show. Each pair of rows is one line."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import bpy
import numpy as np
from mathutils import Euler

from ..live import stage
from ..rig import transforms
from ..rig.chains import layout_of
from ..rig.skeleton import skeleton_of
from ..rig.transforms import FROM_GLTF, Array
from ..rig.volumes import stretched, volumes_of

_X, _Y, _Z = np.eye(3)
_JOINT_SHARE = 0.3  # of a particle's radius: at full size, dots would hide the volumes
_PLANE_BONES = 10  # half a plane's drawn size, in the armature's median bones


def _arc(u: Array, v: Array, end: int, turns: float = 1, segments: int = 16) -> Array:
    angles = np.linspace(0, 2 * np.pi * turns, round(segments * turns) + 1)
    points = np.outer(np.cos(angles), u) + np.outer(np.sin(angles), v)
    return np.column_stack([points, np.full(len(points), end)]).repeat(2, axis=0)[1:-1]


def _tube(u: Array, v: Array, segments: int) -> Array:
    sides = [(*corner, end) for corner in (u, v, -u, -v) for end in (0, 1)]
    return np.concatenate([_arc(u, v, 0, 1, segments), _arc(u, v, 1, 1, segments), sides])


def _ball(segments: int) -> Array:
    return np.concatenate([_arc(u, v, 1, 1, segments) for u, v in ((_X, _Y), (_Y, _Z), (_Z, _X))])


_CAPS = [_arc(side, way, end, 0.5) for side in (_X, _Z) for way, end in ((-_Y, 0), (_Y, 1))]
_TEMPLATES = {
    "CAPSULE": np.concatenate([_tube(_X, _Z, 16), *_CAPS]),
    "CYLINDER": _tube(_X, _Z, 16),
    "BOX": _tube(_X + _Z, _X - _Z, 4),
    "SPHERE": _ball(16),
}
_DOT = _ball(4)[:, :3]


def lines_of(obj: bpy.types.Object, scene: bpy.types.Scene) -> dict[str, Array]:
    # Volumes and colliders come from the pose itself, so that they never part from their bones.
    bones = np.array(obj.matrix_world) @ transforms.read_matrices(obj.pose.bones, "matrix")
    parts = [*_volumes(obj, bones), *_colliders(obj, bones)]
    player = stage.existing_player(obj, scene)
    if player and (inspection := player.inspection()):
        parts += [(kind, transforms.moved(FROM_GLTF, each)) for kind, each in _state(inspection)]
    grouped = defaultdict(list)
    for kind, points in parts:
        if points.size:
            grouped[kind].append(points.reshape(-1, 3))
    return {kind: np.concatenate(each, dtype=np.float32) for kind, each in grouped.items()}


def _volumes(obj: bpy.types.Object, bones: Array) -> Iterator[tuple[str, Array]]:
    layout = layout_of(obj)
    for chain in layout.chains:
        if obj.sinew.chains[chain.index].enabled:
            volumes = volumes_of(obj, layout, chain)
            points = volumes.points(_TEMPLATES[volumes.shape])
            kind = "active_volume" if chain.index == obj.sinew.active_chain else "volume"
            yield kind, points @ _axes(bones[volumes.bones]) + bones[volumes.bones, None, :3, 3]


def _axes(matrices: Array) -> Array:
    return matrices[:, :3, :3].transpose(0, 2, 1)


def _colliders(obj: bpy.types.Object, bones: Array) -> Iterator[tuple[str, Array]]:
    skeleton = skeleton_of(obj)
    for collider in obj.sinew.colliders:
        if collider.shape == "MESH" or (collider.bone and collider.bone not in skeleton.index):
            continue
        size = _PLANE_BONES * float(np.median(skeleton.lengths))
        if collider.bone:
            place = bones[skeleton.index[collider.bone]]
        else:
            place, size = np.eye(4), size * abs(obj.matrix_world.median_scale)
        yield "collider", transforms.moved(place, _collider_lines(collider, size))


def _collider_lines(collider: Any, plane_size: float) -> Array:
    shape = collider.shape
    if shape == "BOX":
        corners = _TEMPLATES["BOX"][:, :3] + np.outer(_TEMPLATES["BOX"][:, 3] * 2 - 1, _Y)
        turn = np.array(Euler(collider.rotation).to_matrix())
        lines: Array = (corners * collider.half_extents[:]) @ turn.T + collider.center[:]
        return lines
    a, b, radii = collider.a[:], collider.b[:], [collider.radius] * 2
    template = _TEMPLATES.get(shape, _TEMPLATES["BOX"])
    if shape == "SPHERE":
        a = b = collider.center[:]
    elif shape == "PLANE":  # a flat pyramid, whose tip shows the free side
        a = collider.point[:]
        b = np.add(a, transforms.normalized(np.array(collider.normal)) * plane_size / 10)
        radii = [plane_size, 0]
    elif shape == "CAPSULE" and collider.use_radius_b:
        radii[1] = collider.radius_b
    return stretched(template, np.array([a]), np.array([b]), *np.array(radii)[:, None])


def _state(inspection: dict[str, Any]) -> Iterator[tuple[str, Array]]:
    size = 0.0
    for kind, table in inspection["particles"].items():
        rows = _table(table, 6)
        radii = rows[:, 3] * _JOINT_SHARE
        size = max(size, radii.max(initial=0))
        yield kind, rows[:, None, :3] + _DOT * radii[:, None, None]
    yield "tie", _table(inspection["ties"], 6).reshape(-1, 3)
    contacts = _table(inspection["contacts"], 9)
    points, normals = contacts[:, :3], contacts[:, 3:6]
    yield "contact", np.stack([points, points + normals * size * 6], axis=1)


def _table(data: bytes, columns: int) -> Array:
    return np.frombuffer(data, "<f4").reshape(-1, columns)
