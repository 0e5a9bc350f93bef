"""Everything that differs between the supported versions of Blender."""

from __future__ import annotations

from operator import attrgetter
from typing import Any

import bpy
import numpy as np
from numpy.typing import NDArray

_SLOTTED_ACTIONS = bpy.app.version >= (4, 4)

# By Blender's own numbers.
ROTATION_MODES = dict(
    enumerate(("AXIS_ANGLE", "QUATERNION", "XYZ", "XZY", "YXZ", "YZX", "ZXY", "ZYX"), -1)
)
MODE_NUMBERS = {name: number for number, name in ROTATION_MODES.items()}


def _selectable(pose_bone: bpy.types.PoseBone) -> Any:
    return pose_bone if bpy.app.version >= (5, 0) else pose_bone.bone


def is_selected(pose_bone: bpy.types.PoseBone) -> bool:
    return bool(_selectable(pose_bone).select)


def select(pose_bone: bpy.types.PoseBone, selected: bool) -> None:
    _selectable(pose_bone).select = selected


def rotation_modes(obj: bpy.types.Object) -> NDArray[np.int32]:
    bones = obj.pose.bones
    if bpy.app.version < (4, 2):  # `foreach_get` silently leaves the array alone
        names = map(attrgetter("rotation_mode"), bones)
        return np.fromiter(map(MODE_NUMBERS.get, names), np.int32, len(bones))
    modes = np.empty(len(bones), np.int32)
    bones.foreach_get("rotation_mode", modes)
    return modes


def key_choices(curve: bpy.types.FCurve, name: str) -> NDArray[np.int32]:
    """Each key's value of an enumerated property, as its number."""
    keys, action = curve.keyframe_points, curve.id_data
    if action.library or action.override_library:  # Blender 3.4's `foreach_get` gives noise
        choices = bpy.types.Keyframe.bl_rna.properties[name].enum_items
        return np.array([choices[getattr(key, name)].value for key in keys], np.int32)
    numbers = np.empty(len(keys), np.int32)
    keys.foreach_get(name, numbers)
    return numbers


def slot_of(user: Any) -> str:
    """The slot through which animation data or an NLA strip plays its action, or ""."""
    slot = user.action_slot if _SLOTTED_ACTIONS else None
    return slot.identifier if slot else ""


def assign_action(data: bpy.types.AnimData, action: bpy.types.Action | None, slot: str) -> None:
    data.action = action
    if _SLOTTED_ACTIONS and action and (action.slots.get(slot) or data.action_suitable_slots):
        data.action_slot = action.slots.get(slot) or data.action_suitable_slots[0]


def fcurves(action: bpy.types.Action | None, slot: str) -> Any:
    """The collection of curves in one slot; empty and read-only if there is none."""
    if action is None:
        return ()
    if not _SLOTTED_ACTIONS:
        return action.fcurves
    bag = _channelbag(action, slot)
    return bag.fcurves if bag else ()


def _channelbag(action: bpy.types.Action, slot: str) -> Any:
    found = _slot_in(action, slot)
    if found is None or not action.layers or not action.layers[0].strips:
        return None
    return action.layers[0].strips[0].channelbag(found)


def _slot_in(action: bpy.types.Action, slot: str) -> Any:
    # An action from a version without slots has been given one since.
    only = action.slots[0] if len(action.slots) == 1 else None
    return only if only and only.target_id_type != "KEY" else action.slots.get(slot)


def ensure_slot(action: bpy.types.Action, slot: str, name: str) -> str:
    """Makes `slot`, or a new one, ready for an object's curves. Returns the slot."""
    if not _SLOTTED_ACTIONS:
        return ""
    kept = _slot_in(action, slot) or action.slots.new("OBJECT", name)
    layer = action.layers[0] if action.layers else action.layers.new("Layer")
    strip = layer.strips[0] if layer.strips else layer.strips.new(type="KEYFRAME")
    strip.channelbag(kept, ensure=True)
    return str(kept.identifier)


def assign_strip_slot(strip: bpy.types.NlaStrip, slot: str) -> None:
    if _SLOTTED_ACTIONS and (found := strip.action.slots.get(slot)):
        strip.action_slot = found


def new_fcurve(
    action: bpy.types.Action, slot: str, path: str, index: int, group: str
) -> bpy.types.FCurve:
    holder = _channelbag(action, slot) if _SLOTTED_ACTIONS else action
    curve = holder.fcurves.new(path, index=index)
    curve.group = holder.groups.get(group) or holder.groups.new(group)
    return curve


def vertex_positions(mesh: bpy.types.Mesh) -> NDArray[np.float32]:
    positions = np.empty((len(mesh.vertices), 3), np.float32)
    if "position" in mesh.attributes:
        mesh.attributes["position"].data.foreach_get("vector", positions.ravel())
    else:
        mesh.vertices.foreach_get("co", positions.ravel())
    return positions


def shader_name(name: str) -> str:
    return name if bpy.app.version >= (4, 0) else f"3D_{name}"


def may_go_online() -> bool:
    return bool(getattr(bpy.app, "online_access", True))


def call_with_known(operator: Any, **options: Any) -> None:
    """Leaves out the options that this version of an exporter lacks."""
    known = operator.get_rna_type().properties.keys()
    operator(**{name: value for name, value in options.items() if name in known})
