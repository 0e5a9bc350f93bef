"""Tells when nothing reads the simulated bones, or the skin, in a frame's first evaluation.

Blender evaluates a frame, the add-on simulates it, and Blender evaluates what that changed. Where
the first evaluation is of no interest, the bones need not be put back on the animation for it, and
the skin need not be deformed in it. Anything in doubt counts as a reader.
"""

from __future__ import annotations

from typing import Any

import bpy

from ..rig.chains import Layout
from ..rig.skin import skinned_meshes

_STATEFUL = {
    *("CLOTH", "COLLISION", "DYNAMIC_PAINT", "FLUID", "PARTICLE_SYSTEM", "SOFT_BODY", "NODES"),
}
_PLAIN_MODIFIERS = {"ARMATURE", "MIRROR", "SOLIDIFY", "SUBSURF", "MASK", "WEIGHTED_NORMAL"}
_TARGETS = ("target", "pole_target", "space_object")


def is_direct(obj: bpy.types.Object, layout: Layout, scene: bpy.types.Scene) -> bool:
    """Whether the chains' bones follow their channels alone, and no other bone follows them."""
    names = layout.skeleton.names
    carried = {names[b] for b in layout.skeleton.subtree(*(c.bones[0] for c in layout.chains))}
    if _has_drivers(obj) or not all(map(_stands_alone, _above(obj))) or _has_physics(scene):
        return False
    for pose_bone in obj.pose.bones:
        if pose_bone.name in carried:
            bone = pose_bone.bone
            inherits = bone.use_inherit_rotation and bone.inherit_scale == "FULL"
            if pose_bone.constraints or not (inherits and bone.use_local_location):
                return False
        elif any(_may_read(each, obj, carried) for each in pose_bone.constraints):
            return False
    return not obj.constraints


def _above(obj: bpy.types.Object) -> list[bpy.types.Object]:
    return [obj.parent, *_above(obj.parent)] if obj.parent else []


def _has_drivers(owner: bpy.types.ID) -> bool:
    return bool(owner.animation_data and owner.animation_data.drivers)


def _stands_alone(obj: bpy.types.Object) -> bool:
    return obj.type == "EMPTY" and not (obj.constraints or _has_drivers(obj))


def is_unattached(obj: bpy.types.Object) -> bool:
    return all(map(_stands_alone, (obj, *_above(obj))))


def _may_read(constraint: Any, obj: bpy.types.Object, carried: set[str]) -> bool:
    parts = [constraint, *getattr(constraint, "targets", ())]
    targets = [getattr(part, name, None) for part in parts for name in _TARGETS]
    bones = {
        getattr(part, f"{kind}subtarget", "") for part in parts for kind in ("", "pole_", "space_")
    }
    return bool(bones & carried) or not all(t in (None, obj) or is_unattached(t) for t in targets)


def _has_physics(scene: bpy.types.Scene) -> bool:
    modifiers = (modifier for obj in scene.objects for modifier in obj.modifiers)
    return bool(scene.rigidbody_world) or any(each.type in _STATEFUL for each in modifiers)


def private_skins(obj: bpy.types.Object, scene: bpy.types.Scene) -> list[str]:
    """The names of the meshes that `obj` deforms, and that are only looked at."""
    found = [
        each
        for each in skinned_meshes(obj, scene)
        if not (each.library or each.override_library or each.animation_data or each.children)
        if not each.rigid_body and (each.field is None or each.field.type == "NONE")
        if all(modifier.type in _PLAIN_MODIFIERS for modifier in each.modifiers)
    ]
    users = bpy.data.user_map(subset=found) if found else {}
    holders = (bpy.types.Collection, bpy.types.Scene, bpy.types.Screen, bpy.types.WorkSpace)
    return [each.name for each in found if all(isinstance(u, holders) for u in users[each])]
