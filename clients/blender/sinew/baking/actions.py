"""A bake is a copy of the animator's action, with new curves for the simulated bones.

One whole action plays and exports anywhere, and the animator's own is never touched.
"""

from __future__ import annotations

import hashlib
import re
from collections.abc import Iterable
from typing import Any

import bpy
import numpy as np

from .. import compat
from ..rig import channels
from ..settings import name_lists
from . import record
from .curves import KEY_FIELDS, channel_path

_OUR_ENDINGS = re.compile(r"( (Edited|Sinew)(\.\d+)?)+$")


def playing_bake(obj: bpy.types.Object) -> Any:
    action = obj.animation_data and obj.animation_data.action
    return next((bake for bake in obj.sinew.bakes if action and bake.action == action), None)


def bake_of_current_action(obj: bpy.types.Object) -> Any:
    action = obj.animation_data.action if obj.animation_data else None
    return next((bake for bake in obj.sinew.bakes if bake.action and bake.source == action), None)


def play_bake(obj: bpy.types.Object) -> None:
    """Unless the animator's action has changed since: the bake would hide their work."""
    bake = bake_of_current_action(obj)
    if bake is None or is_stale(bake):
        return
    channels.release(obj)
    own = channels.Channels(obj)
    baked = np.isin(obj.pose.bones.keys(), name_lists.split(bake.bones))
    own.hold(obj, np.where(baked[:, None], np.float32("nan"), own.values))
    compat.assign_action(obj.animation_data_create(), bake.action, bake.slot)


def play_source(obj: bpy.types.Object) -> None:
    """Back to the animator's action and pose."""
    bake = playing_bake(obj)
    if bake is not None:
        if was_edited(bake):
            _keep_edits(bake)
        compat.assign_action(obj.animation_data, bake.source, bake.slot)
    channels.release(obj)


def new_bake(obj: bpy.types.Object, bones: Iterable[str], keeps_former: bool) -> Any:
    """Replaces the current action's bake with a copy that lacks the keys for `bones` yet."""
    data = obj.animation_data_create()
    source = data.action
    name = f"{source.name if source else obj.name} Sinew"
    action = source.copy() if source else bpy.data.actions.new(name)
    # One whose action was deleted still has its corrections.
    known = [bake for bake in obj.sinew.bakes if bake.source == source]
    bake = bake_of_current_action(obj) or (known[0] if known else obj.sinew.bakes.add())
    if (former := bake.action) and not _is_shared(former, obj):
        if keeps_former:
            former.name, former.use_fake_user = f"{name} Old", True
        else:
            former.user_remap(action)
            bpy.data.actions.remove(former)
    action.name, action.use_fake_user = name, True
    if source and not source.library:
        source.use_fake_user = True
    bake.slot = compat.ensure_slot(action, compat.slot_of(data), obj.name)
    bake.action, bake.source, bake.bones = action, source, name_lists.join(bones)
    bake.digest = _digest(source, bake)
    return bake


def is_stale(bake: Any) -> bool:
    """Whether the animator's action has changed since."""
    return _differs(bake.source, bake)


def was_edited(bake: Any) -> bool:
    """In the curves of bones that are not simulated."""
    return _differs(bake.action, bake)


def clip_name(bake: Any) -> str:
    """That of the animator's action."""
    name: str = bake.source.name if bake.source else bake.action.name
    return _OUR_ENDINGS.sub("", name) or name


def _is_shared(action: bpy.types.Action, obj: bpy.types.Object) -> bool:
    """A duplicate of the armature lists the same bakes."""
    others = (other for other in bpy.data.objects if other.type == "ARMATURE" and other != obj)
    return any(bake.action == action for other in others for bake in other.sinew.bakes)


def _baked_paths(bake: Any) -> set[str]:
    bones = name_lists.split(bake.bones)
    return {channel_path(bone, each) for bone in bones for each in channels.COLUMNS}


def _differs(action: bpy.types.Action | None, bake: Any) -> bool:
    now = _digest(action, bake)
    return bake.digest not in (now, now.split()[0])  # a bake of version 1 has only the first word


def _digest(action: bpy.types.Action | None, bake: Any) -> str:
    """Of the curves that the bake leaves alone. Paths stay out, as renaming a bone changes them."""
    baked = _baked_paths(bake)
    parts, easings = [], []
    for curve in compat.fcurves(action, bake.slot):
        if curve.data_path not in baked:
            points = np.empty((3, len(curve.keyframe_points) * 2), np.float32)
            for row, name in zip(points, ("co", "handle_left", "handle_right"), strict=True):
                curve.keyframe_points.foreach_get(name, row)
            parts.append(points.tobytes() + bytes([curve.mute, len(curve.modifiers)]))
            easings.append(parts[-1] + _easing(curve))
    return " ".join(hashlib.sha256(b"".join(sorted(each))).hexdigest() for each in (parts, easings))


def _easing(curve: bpy.types.FCurve) -> bytes:
    """How it runs between its keys, and beyond them."""
    kinds = (compat.key_choices(curve, name).tobytes() for name in ("interpolation", "easing"))
    return b"".join(kinds) + bytes([curve.extrapolation == "LINEAR"])


def _keep_edits(bake: Any) -> None:
    """The animator worked on in the baked action. That work becomes the source of the next bake."""
    edited = bake.action.copy()
    edited.name = f"{bake.source.name if bake.source else 'Action'} Edited"
    edited.use_fake_user = True
    record.strip(edited)
    baked = _baked_paths(bake)
    curves = compat.fcurves(edited, bake.slot)
    for curve in [curve for curve in curves if curve.data_path in baked]:
        curves.remove(curve)
    for curve in compat.fcurves(bake.source, bake.slot):
        if curve.data_path in baked:
            _copy_curve(curve, edited, bake.slot)
    bake.source = edited
    bake.digest = _digest(edited, bake)


def _copy_curve(curve: bpy.types.FCurve, action: bpy.types.Action, slot: str) -> None:
    group = curve.group.name if curve.group else "Bones"
    copy = compat.new_fcurve(action, slot, curve.data_path, curve.array_index, group)
    copy.extrapolation, copy.mute = curve.extrapolation, curve.mute
    copy.keyframe_points.add(len(curve.keyframe_points))
    for key, twin in zip(curve.keyframe_points, copy.keyframe_points, strict=True):
        for field in KEY_FIELDS:
            setattr(twin, field, getattr(key, field))
    for modifier in curve.modifiers:
        twin = copy.modifiers.new(modifier.type)
        for field in modifier.bl_rna.properties:
            if not field.is_readonly:
                setattr(twin, field.identifier, getattr(modifier, field.identifier))
