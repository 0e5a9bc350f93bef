"""Which bones are selected."""

from __future__ import annotations

from typing import Any

import bpy

from .. import compat
from .chains import bones_of, layout_of
from .skeleton import skeleton_of

_last_active: dict[str, str] = {}  # the bone, by the armature's name


def active_bone(obj: bpy.types.Object) -> int | None:
    active = obj.data.bones.active
    return obj.pose.bones.find(active.name) if active else None


def selected_bones(obj: bpy.types.Object, with_active: bool = False) -> set[int]:
    """A bone can be active and not selected. It stands in for an empty selection."""
    bones = {index for index, bone in enumerate(obj.pose.bones) if compat.is_selected(bone)}
    active = active_bone(obj)
    return bones | {active} if active is not None and (with_active or not bones) else bones


def chains_with(obj: bpy.types.Object, bones: set[int]) -> list[Any]:
    """The settings of the chains that have one of these bones."""
    found = (chain for chain in layout_of(obj).chains if bones.intersection(chain.bones))
    return [obj.sinew.chains[chain.index] for chain in found]


def select_chains(obj: bpy.types.Object, chains: list[Any]) -> None:
    skeleton = skeleton_of(obj)
    select_bones(obj, [bone for chain in chains for bone in bones_of(skeleton, chain)[0]])


def select_bones(obj: bpy.types.Object, bones: list[int]) -> None:
    """The first becomes the active one."""
    if not bones or obj.mode == "EDIT":
        return
    members = set(bones)
    for index, pose_bone in enumerate(obj.pose.bones):
        compat.select(pose_bone, index in members)
    obj.data.bones.active = obj.pose.bones[bones[0]].bone
    _last_active[obj.name_full] = obj.pose.bones[bones[0]].name


def follow_active_bone(obj: bpy.types.Object) -> None:
    """Makes its chain the active one, once for each click."""
    active = obj.data.bones.active
    name = active.name if active else ""
    if _last_active.get(obj.name_full) == name:
        return
    _last_active[obj.name_full] = name
    bone = active_bone(obj)
    for chain in layout_of(obj).chains:
        if bone in chain.bones:
            obj.sinew["active_chain"] = chain.index  # by key, to leave the selection alone


def forget() -> None:
    _last_active.clear()
