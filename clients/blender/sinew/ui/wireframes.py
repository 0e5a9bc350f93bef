"""The overlay's marks, in the world, by kind. Two rows make a line; for cloth, three a triangle."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import bpy
import numpy as np
from mathutils import Euler

from .. import edits
from ..baking import cuts
from ..live import stage
from ..operators.baking import current_bake
from ..operators.base import active_item
from ..rig import transforms
from ..rig.chains import Chain, Layout, layout_of
from ..rig.skeleton import skeleton_of
from ..rig.transforms import FROM_GLTF, Array
from ..rig.volumes import stretched, volumes_of
from ..settings import name_lists, tuning
from ..setup import meeting

_X, _Y, _Z = np.eye(3)
# Of a particle's radius. At full size, dots would hide the volumes.
_DOT_SHARES, _DUMMY_SHARE = {"real": 0.3, "tip": 0.3}, 0.15
_CONTACT_DOTS = 3  # the length of a contact's normal
_RING_BONES = 0.4  # the radius of the ring round a cut, in the armature's median bones
_SWITCHES = ("all_groups", "bones", "volumes", "cloth", "colliders", "pins", "handles")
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


Part = tuple[str, Array, Array]  # the same, with three numbers a point


@dataclass(frozen=True)
class _Picture:
    state: object
    carried: list[_Carried]
    bones: Array  # of the chains that are drawn
    tips: dict[str, Array]  # of all simulated bones, each in its own space


_pictures: dict[str, _Picture] = {}  # by the armature's name


def lines_of(obj: bpy.types.Object, scene: bpy.types.Scene) -> dict[str, Array]:
    settings, picture = obj.sinew, _picture_of(obj, scene)
    # These are placed by the pose itself, so that they never part from their bones.
    bones = np.array(obj.matrix_world) @ transforms.read_matrices(obj.pose.bones, "matrix")
    places = np.concatenate([bones, np.eye(4)[None]])[:, :3].transpose(0, 2, 1).astype(np.float32)
    parts = [(each.kind, each.points @ places[each.bones]) for each in picture.carried]
    parts += _directions(obj, scene, picture.tips)
    wants_state = settings.show_contacts or settings.show_joints
    if wants_state and (inspection := stage.inspection(obj, scene)):
        parts += _state(settings, inspection, picture.bones)
    grouped = defaultdict(list)
    for kind, points in parts:
        if points.size:
            grouped[kind].append(points.reshape(-1, 3))
    return {kind: np.concatenate(each, dtype=np.float32) for kind, each in grouped.items()}


def _picture_of(obj: bpy.types.Object, scene: bpy.types.Scene) -> _Picture:
    player, settings = stage.existing_player(obj, scene), obj.sinew
    state = (
        edits.revision,
        skeleton_of(obj),
        player and player.feed and player.feed.keyed_values,
        (settings.active_chain, settings.active_collider, settings.scope),
        (len(settings.chains), len(settings.colliders)),
        [getattr(settings, f"show_{name}") for name in _SWITCHES],
    )
    known = _pictures.get(obj.name_full)
    if known is None or known.state != state:
        layout, names = layout_of(obj), skeleton_of(obj).names
        chains = _drawn_chains(obj, layout)
        parts = [*_chains(obj, layout, chains), *_colliders(obj, chains)]
        drawn = np.array([bone for chain in chains for bone in chain.bones], int)
        tips = {
            names[bone]: reach
            for chain in layout.chains
            for bone, reach in zip(chain.simulated, layout.reaches(chain), strict=True)
        }
        known = _pictures[obj.name_full] = _Picture(state, _merged(parts), drawn, tips)
    return known


def _drawn_chains(obj: bpy.types.Object, layout: Layout) -> list[Chain]:
    """The active group. Chains without one count as one group."""
    settings, active = obj.sinew, active_item(obj, "chain")
    pairs = ((chain, settings.chains[chain.index]) for chain in layout.chains)
    return [
        chain
        for chain, its in pairs
        if tuning.is_enabled(its)
        if settings.show_all_groups or (active and its.group == active.group)
    ]


def _merged(parts: list[Part]) -> list[_Carried]:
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


def _chains(obj: bpy.types.Object, layout: Layout, chains: list[Chain]) -> Iterator[Part]:
    settings = obj.sinew
    sheets = list(_sheets(obj, chains)) if settings.show_cloth else []
    for columns, is_cloth in sheets:
        yield from (part for part in _cloth(layout, columns) if is_cloth or part[0] == "tie")
    in_cloth = {chain.index for columns, is_cloth in sheets if is_cloth for chain in columns}
    for chain in chains:
        volumes, its = volumes_of(obj, layout, chain), settings.chains[chain.index]
        is_tuned = settings.scope == "CHAIN" or not its.group
        prefix = "active_" if chain.index == settings.active_chain and is_tuned else ""
        if settings.show_bones:
            ends = np.stack([np.zeros_like(volumes.reaches), volumes.reaches], axis=1)
            yield f"{prefix}bone", volumes.bones, ends
        if settings.show_volumes and (prefix or chain.index not in in_cloth):
            yield f"{prefix}volume", volumes.bones, volumes.points(_TEMPLATES[volumes.shape])


def _sheets(obj: bpy.types.Object, chains: list[Chain]) -> Iterator[tuple[list[Chain], bool]]:
    """Each link's columns, and whether it collides between them. A ring repeats its first."""
    by_name = {chain.name: chain for chain in chains}
    for link in obj.sinew.links:
        columns = [by_name[name] for name in name_lists.split(link.chains) if name in by_name]
        if columns[1:] and not link.bones:
            ring = columns[:1] * (link.closed and len(columns) > 2)
            yield columns + ring, bool(link.surface or link.subdivision)


def _cloth(layout: Layout, columns: list[Chain]) -> Iterator[Part]:
    def joints(chain: Chain) -> list[tuple[int, Array]]:
        ends = zip(chain.simulated, layout.reaches(chain), strict=True)
        return [(chain.bones[0], np.zeros(3)), *ends]

    corners, ties = [], []
    for left, right in pairwise(map(joints, columns)):
        count = max(len(left), len(right))
        rows = [(left[min(n, len(left) - 1)], right[min(n, len(right) - 1)]) for n in range(count)]
        for (a, b), (c, d) in pairwise(rows):
            corners += [a, b, c, b, d, c]
            ties += [c, d]
    for kind, points in (("cloth", corners), ("tie", ties)):
        yield kind, np.array([bone for bone, _ in points]), np.array([[at] for _, at in points])


def _colliders(obj: bpy.types.Object, chains: list[Chain]) -> Iterator[Part]:
    """Those that the chains meet; with handles, or without chains, all."""
    settings, skeleton = obj.sinew, skeleton_of(obj)
    met = {each.name for chain in chains for each in meeting.met_by(settings.chains[chain.index])}
    shapes = [("zone", zone) for zone in settings.forces if settings.show_pins]
    for index, collider in enumerate(settings.colliders):
        if settings.show_handles and index == settings.active_collider:
            shapes.append(("active_collider", collider))
        elif settings.show_handles or (
            settings.show_colliders and (collider.name in met or not chains)
        ):
            shapes.append(("collider", collider))
    for kind, shape in shapes:
        bone = skeleton.index.get(shape.bone) if shape.bone else -1
        if shape.shape not in ("MESH", "EVERYWHERE") and bone is not None:
            scale = 1 if shape.bone else abs(obj.matrix_world.median_scale)
            size = _PLANE_BONES * scale * float(np.median(skeleton.lengths))
            yield kind, np.array([bone]), _collider_lines(shape, size).reshape(1, -1, 3)


def _directions(
    obj: bpy.types.Object, scene: bpy.types.Scene, tips: dict[str, Array]
) -> Iterator[tuple[str, Array]]:
    """Pins, the bones that a correction now turns, and this frame's cuts."""

    def ends(name: str) -> Array:
        matrix = np.array(obj.matrix_world @ obj.pose.bones[name].matrix)
        return transforms.moved(matrix, np.array([np.zeros(3), tips[name]]))

    settings, frame = obj.sinew, scene.frame_current
    size = _RING_BONES * abs(obj.matrix_world.median_scale) * np.median(skeleton_of(obj).lengths)
    for pin in settings.pins if settings.show_pins else ():
        if pin.bone in tips and pin.strength:
            target = transforms.moved(_space_of_target(pin), np.array(pin.offset))
            yield "pin", np.concatenate([[ends(pin.bone)[1], target], target + _DOT * size / 3])
    bake = current_bake(obj)
    for each in bake.corrections if bake and settings.show_bones else ():
        if each.first <= frame <= each.last and each.bone in tips and not each.mute:
            yield "correction", ends(each.bone)
    survey = cuts.survey_of(obj) if settings.show_cuts else None
    for cut in survey.cuts if survey else ():
        if cut.frame == frame:
            yield "cut", _TEMPLATES["SPHERE"][:, :3] * size + cut.point


def _space_of_target(pin: Any) -> Array:
    holder = pin.object or pin.id_data
    if holder.pose and pin.target in holder.pose.bones:
        return np.array(holder.matrix_world @ holder.pose.bones[pin.target].matrix)
    return np.array(holder.matrix_world) if pin.object else np.eye(4)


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
    elif shape == "CAPSULE" and getattr(collider, "use_radius_b", False):
        radii[1] = collider.radius_b
    return stretched(template, np.array([a]), np.array([b]), *np.array(radii)[:, None])


def _state(settings: Any, inspection: dict[str, Any], bones: Array) -> Iterator[tuple[str, Array]]:
    size = 0.0
    for kind, table in inspection["particles"].items():
        rows = _table(table, 6)
        rows = rows[np.isin(rows[:, 5], bones)]
        radii = rows[:, 3] * _DOT_SHARES.get(kind, _DUMMY_SHARE)
        size = max(size, float(radii.max(initial=0)))
        if settings.show_joints:
            yield kind, np.tile(_z_up(rows[:, :3]), len(_DOT)) + np.outer(radii, _DOT)
    if settings.show_contacts:
        contacts = _table(inspection["contacts"], 9)
        contacts = contacts[np.isin(contacts[:, 7], bones)]
        points, normals = _z_up(contacts[:, :3]), _z_up(contacts[:, 3:6])
        yield "contact", np.stack([points, points + normals * (size * _CONTACT_DOTS)], axis=1)


def _table(data: bytes, columns: int) -> Array:
    return np.frombuffer(data, "<f4").reshape(-1, columns)


def _z_up(points: Array) -> Array:
    return transforms.moved(FROM_GLTF, points).astype(np.float32)
