"""Collision objects that follow the simulated bones, for Blender's cloth and hair to hit.

Blender solves cloth while the bones still hold the bare animation. So a live chain's object has its
vertices set from the result. A frozen one's follows the keys through an Armature modifier.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import bpy
import numpy as np

from ..rig import meshes, transforms
from ..rig.chains import layout_of
from ..rig.skeleton import Skeleton, skeleton_of
from ..rig.transforms import Array
from ..rig.volumes import Volumes, volumes_of
from ..settings.tuning import is_enabled, value_of
from .solids import SOLIDS

_TARGET_MODIFIER = "Sinew Collision"
_SKIN_MODIFIER = "Armature"
_PROFILES = {"CLOTH": (0.5, 20.0, 0.5), "HAIR": (0.15, 2.0, 0.2)}  # thickness, friction, damping
_MOST_FRICTION = 80


@dataclass(frozen=True)
class _Follower:
    object_name: str
    bones: Array
    points: Array  # (bones, points, 3), in each bone's space


_followers: dict[str, tuple[Skeleton, list[_Follower]]] = {}  # by the armature's name


def forget() -> None:
    _followers.clear()


def wants_matrices(obj: bpy.types.Object) -> bool:
    return any(each.cloth for each in (*obj.sinew.groups, *obj.sinew.chains))


def update(obj: bpy.types.Object, scene: bpy.types.Scene) -> None:
    """Makes, reshapes and removes collision objects to match the settings."""
    _followers.pop(obj.name_full, None)
    existing = _objects(obj)
    for name, volumes in _wanted(obj, scene).items():
        stand_in = existing.pop(name, None) or _new_object(obj, name)
        _shape(stand_in, obj, volumes)
        scale = np.abs(obj.matrix_world.to_scale()).mean()
        _set_surface(stand_in.collision, obj.sinew.chains[name], volumes.radii.mean() * scale)
    for stand_in in existing.values():
        _remove(stand_in)
    _update_targets(scene)


def remove_orphans(scene: bpy.types.Scene) -> None:
    for orphan in [obj for obj in scene.objects if not obj.parent and _is_stand_in(obj)]:
        _remove(orphan)
        _update_targets(scene)


def follow(obj: bpy.types.Object, matrices: Array | None) -> None:
    """`matrices` are the bones', in the armature's space."""
    if matrices is None:
        return
    for follower in _followers_of(obj):
        if (stand_in := bpy.data.objects.get(follower.object_name)) is None:
            _followers.pop(obj.name_full, None)
        elif len(stand_in.data.vertices) * 3 == follower.points.size:
            _place(stand_in.data, matrices[follower.bones], follower.points)


def _followers_of(obj: bpy.types.Object) -> list[_Follower]:
    skeleton = skeleton_of(obj)
    if obj.name_full not in _followers or _followers[obj.name_full][0] is not skeleton:
        existing = _objects(obj)
        followers = []
        for name, volumes in _volumes(obj).items():
            if (stand_in := existing.get(name)) and not _shape(stand_in, obj, volumes):
                points = volumes.points(SOLIDS[volumes.shape].template)
                followers.append(_Follower(stand_in.name, volumes.bones, points))
        _followers[obj.name_full] = (skeleton, followers)
    return _followers[obj.name_full][1]


def _is_stand_in(obj: bpy.types.Object) -> bool:
    # Reading `sinew` would store an empty group on each of the user's objects.
    return not obj.library and obj.is_property_set("sinew") and bool(obj.sinew.stands_for)


def _objects(obj: bpy.types.Object) -> dict[str, bpy.types.Object]:
    return {child.sinew.stands_for: child for child in obj.children if _is_stand_in(child)}


def _is_on(obj: bpy.types.Object, scene: bpy.types.Scene) -> bool:
    return bool(obj.sinew.enabled and (scene.sinew.enabled or obj.sinew.freeze))


def _wanted(obj: bpy.types.Object, scene: bpy.types.Scene) -> dict[str, Volumes]:
    return _volumes(obj) if _is_on(obj, scene) and wants_matrices(obj) else {}


def _volumes(obj: bpy.types.Object) -> dict[str, Volumes]:
    layout = layout_of(obj)
    return {
        settings.name: volumes_of(obj, layout, chain)
        for chain in layout.chains
        if _is_cloth(settings := obj.sinew.chains[chain.index])
    }


def _is_cloth(chain: Any) -> bool:
    return bool(value_of(chain, "cloth") and is_enabled(chain))


def _new_object(obj: bpy.types.Object, chain_name: str) -> bpy.types.Object:
    name = f"Sinew {chain_name}"
    stand_in = bpy.data.objects.new(name, bpy.data.meshes.new(name))
    stand_in.sinew.stands_for = chain_name
    stand_in.parent = obj
    stand_in.display_type = "WIRE"
    stand_in.hide_render = stand_in.hide_select = True
    stand_in.modifiers.new(_SKIN_MODIFIER, "ARMATURE").object = obj
    stand_in.modifiers.new("Collision", "COLLISION")
    # A linked or overridden collection takes no new objects.
    homes = [each for each in obj.users_collection if not (each.library or each.override_library)]
    (homes[0] if homes else obj.users_scene[0].collection).objects.link(stand_in)
    return stand_in


def _remove(stand_in: bpy.types.Object) -> None:
    mesh = stand_in.data
    bpy.data.objects.remove(stand_in)
    if not mesh.users:
        bpy.data.meshes.remove(mesh)


def _shape(stand_in: bpy.types.Object, obj: bpy.types.Object, volumes: Volumes) -> bool:
    """Gives it the volumes' geometry. Returns whether its modifier moves it."""
    solid, skeleton = SOLIDS[volumes.shape], skeleton_of(obj)
    names = [skeleton.names[bone] for bone in volumes.bones]
    size, count = len(solid.template), len(solid.template) * len(names)
    mesh = stand_in.data
    if len(mesh.vertices) != count or stand_in.vertex_groups.keys() != names:
        faces = [
            [at + each for each in face] for at in range(0, count, size) for face in solid.faces
        ]
        mesh.clear_geometry()
        mesh.from_pydata([(0, 0, 0)] * count, [], faces)
        stand_in.vertex_groups.clear()
        for at, name in zip(range(0, count, size), names, strict=True):
            stand_in.vertex_groups.new(name=name).add(range(at, at + size), 1, "REPLACE")
    modifier = stand_in.modifiers.get(_SKIN_MODIFIER)
    deforming = all(obj.data.bones[name].use_deform for name in names)
    skinned = bool(modifier and obj.sinew.freeze and deforming)
    if modifier and modifier.show_viewport != skinned:
        modifier.show_viewport = modifier.show_render = skinned
    matrices = skeleton.rest if skinned else transforms.read_matrices(obj.pose.bones, "matrix")
    _place(mesh, matrices[volumes.bones], volumes.points(solid.template))
    return skinned


def _place(mesh: bpy.types.Mesh, matrices: Array, points: Array) -> None:
    positions = transforms.moved(matrices[:, None], points)
    mesh.vertices.foreach_set("co", positions.astype(np.float32).ravel())
    mesh.update()


def _set_surface(collision: bpy.types.CollisionSettings, chain: Any, radius: float) -> None:
    custom = [value_of(chain, f"cloth_{name}") for name in ("thickness", "friction", "damping")]
    thickness, friction, damping = _PROFILES.get(value_of(chain, "cloth_profile"), custom)
    collision.thickness_outer = thickness * radius
    collision.thickness_inner = radius
    collision.cloth_friction = friction
    collision.friction_factor = friction / _MOST_FRICTION
    collision.damping = collision.damping_factor = damping


def _update_targets(scene: bpy.types.Scene) -> None:
    """Adds a Collision modifier to the meshes that ask for one, and removes only those it added."""
    armatures = [obj for obj in scene.objects if obj.type == "ARMATURE" and _is_on(obj, scene)]
    chains = [chain for obj in armatures for chain in obj.sinew.chains if _is_cloth(chain)]
    asking = [chain for chain in chains if value_of(chain, "cloth_targets")]
    wanted = {target for chain in asking for target in meshes.chain_targets(chain)}
    for obj in scene.objects:
        if obj.type != "MESH" or obj.library:
            continue
        if obj not in wanted:
            if ours := obj.modifiers.get(_TARGET_MODIFIER):
                obj.modifiers.remove(ours)
        elif not any(modifier.type == "COLLISION" for modifier in obj.modifiers):
            obj.modifiers.new(_TARGET_MODIFIER, "COLLISION")
