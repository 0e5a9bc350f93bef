"""Reads and writes the bones' location and rotation, all at once.

A result written to an unkeyed channel would be read back as animation on the next frame. So each
write also *holds* what it replaced, and `release` puts that back. The held values are stored on the
object, where undo, autosave and duplication keep them in step with the channels.
"""

from __future__ import annotations

import base64

import bpy
import numpy as np
from mathutils import Euler, Quaternion

from .transforms import Array

LOCATION, QUATERNION, EULER = slice(0, 3), slice(3, 7), slice(7, 10)
AXIS_ANGLE, SCALE = slice(10, 14), slice(14, 17)
COLUMNS = {
    "location": LOCATION,
    "rotation_quaternion": QUATERNION,
    "rotation_euler": EULER,
    "rotation_axis_angle": AXIS_ANGLE,
    "scale": SCALE,
}
_WIDTH = 17

# As `foreach_get` gives them.
_MODES = {-1: "AXIS_ANGLE", 0: "QUATERNION"} | dict(
    enumerate(("XYZ", "XZY", "YXZ", "YZX", "ZXY", "ZYX"), 1)
)
_HELD_ROW = np.dtype(
    [("bone", "<i4"), ("mode", "<i4"), ("own", "<f4", _WIDTH), ("written", "<f4", _WIDTH)]
)


def read(obj: bpy.types.Object) -> Array:
    """A row for each bone, with the `COLUMNS`."""
    bones = obj.pose.bones
    values = np.empty((len(bones), _WIDTH), np.float32)
    for name, columns in COLUMNS.items():
        part = np.empty((len(values), columns.stop - columns.start), np.float32)
        bones.foreach_get(name, part.ravel())
        values[:, columns] = part
    return values


def write(obj: bpy.types.Object, values: Array) -> None:
    for name, columns in COLUMNS.items():
        obj.pose.bones.foreach_set(name, values[:, columns].ravel())
    obj.update_tag(refresh={"DATA"})


def rotation_modes(obj: bpy.types.Object) -> Array:
    modes = np.empty(len(obj.pose.bones), np.int32)
    obj.pose.bones.foreach_get("rotation_mode", modes)
    return modes


def rotation_channel(mode: int) -> str:
    return {0: "rotation_quaternion", -1: "rotation_axis_angle"}.get(mode, "rotation_euler")


def rotations(values: Array, modes: Array) -> Array:
    """Each row's rotation as a quaternion, whatever its mode."""
    wxyz = values[:, QUATERNION].astype(np.float64)
    if len(others := np.flatnonzero(modes)):
        rows = zip(values[others].tolist(), modes[others].tolist(), strict=True)
        wxyz[others] = [_quaternion(row, mode)[:] for row, mode in rows]
    wxyz[~wxyz.any(axis=1), 0] = 1
    return wxyz[:, [1, 2, 3, 0]]


def _quaternion(row: list[float], mode: int) -> Quaternion:
    if mode > 0:
        return Euler(row[EULER], _MODES[mode]).to_quaternion()
    angle, *axis = row[AXIS_ANGLE]
    return Quaternion(axis, angle)


def turned(values: Array, modes: Array, quaternions: Array) -> Array:
    """`values` with these rotations, each spelled as near as can be to the one that it replaces."""
    values = values.copy()
    wxyz = quaternions[:, [3, 0, 1, 2]]
    opposed = (wxyz * values[:, QUATERNION]).sum(axis=1, keepdims=True) < 0
    values[modes == 0, QUATERNION] = np.where(opposed, -wxyz, wxyz)[modes == 0]
    if len(rows := np.flatnonzero(modes > 0)):
        turns = zip(wxyz[rows].tolist(), modes[rows], values[rows, EULER].tolist(), strict=True)
        values[rows, EULER] = [
            Quaternion(turn).to_euler(_MODES[mode], Euler(near))[:] for turn, mode, near in turns
        ]
    for row in np.flatnonzero(modes < 0):
        values[row, AXIS_ANGLE] = _axis_angle(wxyz[row], values[row, AXIS_ANGLE])
    return values


def _axis_angle(wxyz: Array, near: Array) -> tuple[float, ...]:
    sine = float(np.linalg.norm(wxyz[1:]))
    axis = wxyz[1:] / sine if sine > 0 else near[1:]
    angle = 2 * np.arctan2(sine, wxyz[0])
    if axis @ near[1:] < 0:
        axis, angle = -axis, -angle
    return (angle + 2 * np.pi * np.round((near[0] - angle) / (2 * np.pi)), *axis)


def hold(obj: bpy.types.Object, bones: Array, own: Array, written: Array) -> None:
    """`own` and `written` have a row for each of `bones`."""
    rows = np.empty(len(bones), _HELD_ROW)
    rows["bone"], rows["mode"] = bones, rotation_modes(obj)[bones]
    rows["own"], rows["written"] = own, written
    # Assigning by key spares every frame a redraw of all windows.
    obj.sinew["held"] = "\n".join([base64.b64encode(rows.data).decode(), *obj.pose.bones.keys()])


def release(obj: bpy.types.Object, whatever_changed: bool = False) -> None:
    """Gives the animator's values back, but for channels that they have since changed."""
    held = obj.sinew.held
    if not held:
        return
    obj.sinew["held"] = ""
    encoded, *names = held.split("\n")
    rows = _still_present(np.frombuffer(base64.b64decode(encoded), _HELD_ROW), names, obj)
    bones = rows["bone"]
    # Blender converted the simulated rotation when the mode changed; it must convert the own one.
    remoded = rotation_modes(obj)[bones] != rows["mode"]
    new_modes = [(obj.pose.bones[int(row["bone"])], row["mode"]) for row in rows[remoded]]
    new_modes = [(bone, _swap_mode(bone, _MODES[mode])) for bone, mode in new_modes]
    values = read(obj)
    ours = (values[bones] == rows["written"]) | remoded[:, None] | whatever_changed
    values[bones] = np.where(ours, rows["own"], values[bones])
    write(obj, values)
    for bone, mode in new_modes:
        bone.rotation_mode = mode


def _swap_mode(bone: bpy.types.PoseBone, mode: str) -> str:
    former, bone.rotation_mode = bone.rotation_mode, mode
    return str(former)


def _still_present(rows: Array, names: list[str], obj: bpy.types.Object) -> Array:
    """`rows` with the indices that their bones have now."""
    present = obj.pose.bones.keys()
    if present == names:
        return rows
    index = {name: position for position, name in enumerate(present)}
    if len(present) == len(names):
        former = set(names)
        renamed = {old: at for at, old in enumerate(names) if present[at] not in former}
        index = renamed | index
    rows = rows.copy()
    rows["bone"] = [index.get(names[bone], -1) for bone in rows["bone"]]
    kept: Array = rows[rows["bone"] >= 0]
    return kept
