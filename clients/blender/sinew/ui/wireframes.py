"""The overlay's lines, in the world, by what they show. Each pair of rows is one line."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import bpy
import numpy as np
from mathutils import Euler

from .. import edits
from ..live import stage
from ..rig import transforms
from ..rig.chains import layout_of
from ..rig.skeleton import skeleton_of
from ..rig.transforms import FROM_GLTF, Array
from ..rig.volumes import stretched, volumes_of

_X, _Y, _Z = np.eye(3)
# Of a particle's radius. At full size, dots would hide the volumes.
_DOT_SHARES, _DUMMY_SHARE = {"real": 0.3, "tip": 0.3}, 0.15
_CONTACT_DOTS = 6  # the length of a contact's normal
_PLANE_BONES = 10  # half a plane's drawn size, in the armature's median bones


def _arc(u: Array, v: Array, end: int, turns: float = 1, segments: int = 12) -> Array:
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
    "CAPSULE": np.concatenate([_tube(_X, _Z, 12), *_CAPS]),
    "CYLINDER": _tube(_X, _Z, 12),
    "BOX": _tube(_X + _Z, _X - _Z, 4),
    "SPHERE": _ball(24),
}
_DOT = _ball(4)[:, :3].astype(np.float32)


@dataclass(frozen=True)
class _Carried:
    """Equal numbers of points for each of some bones. The world is the bone -1."""

    kind: str
    bones: Array
    points: Array  # (bones, points, 4), in each bone's space


_carried: dict[str, tuple[object, list[_Carried]]] = {}  # by the armature's name


def lines_of(obj: bpy.types.Object, scene: bpy.types.Scene) -> dict[str, Array]:
    player = stage.existing_player(obj, scene)
    settings = obj.sinew
    keyed = player and player.feed and player.feed.keyed_values
    counts = (settings.active_chain, len(settings.chains), len(settings.colliders))
    state = (edits.revision, skeleton_of(obj), keyed, counts)
    if _carried.get(obj.name_full, [None])[0] != state:
        _carried[obj.name_full] = (state, _merged([*_volumes(obj), *_colliders(obj)]))

    # Volumes and colliders are placed by the pose itself, so that they never part from their bones.
    bones = np.array(obj.matrix_world) @ transforms.read_matrices(obj.pose.bones, "matrix")
    places = np.concatenate([bones, np.eye(4)[None]])[:, :3].transpose(0, 2, 1).astype(np.float32)
    parts = [(each.kind, each.points @ places[each.bones]) for each in _carried[obj.name_full][1]]
    if inspection := stage.inspection(obj, scene):
        parts += _state(inspection)
    grouped = defaultdict(list)
    for kind, points in parts:
        if points.size:
            grouped[kind].append(points.reshape(-1, 3))
    return {kind: np.concatenate(each) for kind, each in grouped.items()}


def _merged(parts: list[tuple[str, Array, Array]]) -> list[_Carried]:
    """One array for all that are alike, so that a redraw costs a few calls for any rig."""
    alike = defaultdict(list)
    for kind, bones, points in parts:
        alike[kind, points.shape[1]].append((bones, np.insert(points, 3, 1, axis=2)))
    return [
        _Carried(
            kind,
            np.concatenate([bones for bones, _ in each]),
            np.concatenate([points for _, points in each], dtype=np.float32),
        )
        for (kind, _), each in alike.items()
    ]


def _volumes(obj: bpy.types.Object) -> Iterator[tuple[str, Array, Array]]:
    layout = layout_of(obj)
    for chain in layout.chains:
        if obj.sinew.chains[chain.index].enabled:
            volumes = volumes_of(obj, layout, chain)
            kind = "active_volume" if chain.index == obj.sinew.active_chain else "volume"
            yield kind, volumes.bones, volumes.points(_TEMPLATES[volumes.shape])


def _colliders(obj: bpy.types.Object) -> Iterator[tuple[str, Array, Array]]:
    skeleton = skeleton_of(obj)
    for collider in obj.sinew.colliders:
        bone = skeleton.index.get(collider.bone) if collider.bone else -1
        if collider.shape != "MESH" and bone is not None:
            scale = 1 if collider.bone else abs(obj.matrix_world.median_scale)
            size = _PLANE_BONES * scale * float(np.median(skeleton.lengths))
            yield "collider", np.array([bone]), _collider_lines(collider, size).reshape(1, -1, 3)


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
        radii = rows[:, 3] * _DOT_SHARES.get(kind, _DUMMY_SHARE)
        size = max(size, float(radii.max(initial=0)))
        dots = np.tile(_z_up(rows[:, :3]), len(_DOT)) + np.outer(radii, _DOT)
        yield kind, dots
    yield "tie", _z_up(_table(inspection["ties"], 3))
    contacts = _table(inspection["contacts"], 9)
    points, normals = _z_up(contacts[:, :3]), _z_up(contacts[:, 3:6])
    yield "contact", np.stack([points, points + normals * (size * _CONTACT_DOTS)], axis=1)


def _table(data: bytes, columns: int) -> Array:
    return np.frombuffer(data, "<f4").reshape(-1, columns)


def _z_up(points: Array) -> Array:
    return transforms.moved(FROM_GLTF, points).astype(np.float32)
