"""Which bones are selected."""

from __future__ import annotations

from typing import Any

import bpy

from .. import compat
from .chains import bones_of
from .skeleton import skeleton_of


def active_bone(obj: bpy.types.Object) -> int | None:
    active = obj.data.bones.active
    return obj.pose.bones.find(active.name) if active else None


def selected_bones(obj: bpy.types.Object, with_active: bool = False) -> set[int]:
    """A bone can be active and not selected. It stands in for an empty selection."""
    bones = {index for index, bone in enumerate(obj.pose.bones) if compat.is_selected(bone)}
    active = active_bone(obj)
    return bones | {active} if active is not None and (with_active or not bones) else bones


def select_chain(obj: bpy.types.Object, chain: Any) -> None:
    bones, _ = bones_of(skeleton_of(obj), chain)
    if not bones or obj.mode == "EDIT":
        return
    members = set(bones)
    for index, pose_bone in enumerate(obj.pose.bones):
        compat.select(pose_bone, index in members)
    obj.data.bones.active = obj.pose.bones[bones[0]].bone
