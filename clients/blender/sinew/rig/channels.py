"""Reads and writes the bones' location and rotation, all at once.

A result written to an unkeyed channel would be read back as animation on the next frame. So each
write also *holds* what it replaced, and `release` puts that back. The held values are stored on the
object, where undo, autosave and duplication keep them in step with the channels.
"""

from __future__ import annotations

import bpy
import numpy as np
from mathutils import Euler, Quaternion

from ..compat import MODE_NUMBERS, ROTATION_MODES, rotation_modes
from .transforms import Array, aligned
from .writing import when_allowed

LOCATION, QUATERNION, EULER, AXIS_ANGLE = slice(0, 3), slice(3, 7), slice(7, 10), slice(10, 14)
COLUMNS = {
    "location": LOCATION,
    "rotation_quaternion": QUATERNION,
    "rotation_euler": EULER,
    "rotation_axis_angle": AXIS_ANGLE,
}


# What `hold` last stored, by the object's name: the text, and the modes, own and written values.
_last_held: dict[str, tuple[str, Array, Array, Array]] = {}


class Channels:
    """`values` has a row for each bone, with the `COLUMNS` up to the last that any bone uses."""

    def __init__(self, obj: bpy.types.Object) -> None:
        self.modes = rotation_modes(obj)
        self.held_names = ""  # if they are known to be those of the last `hold`
        modes = set(self.modes.tolist()) if self.modes.any() else {0}
        names = {"location", *map(rotation_channel, modes)}
        self._in_use = {name: COLUMNS[name] for name in names}
        width = max(columns.stop for columns in self._in_use.values())
        self.values: Array = np.zeros((len(self.modes), width), np.float32)
        for name, columns in self._in_use.items():
            part = np.empty((len(self.values), columns.stop - columns.start), np.float32)
            obj.pose.bones.foreach_get(name, part.ravel())
            self.values[:, columns] = part

    def write(self, obj: bpy.types.Object, values: Array) -> None:
        for name, columns in self._in_use.items():
            obj.pose.bones.foreach_set(name, values[:, columns].ravel())
        # Tagging the data as well would make Blender copy every rest bone again.
        obj.update_tag(refresh={"OBJECT"})

    def hold(self, obj: bpy.types.Object, written: Array) -> None:
        """A NaN in `written` has the value put back whatever the channel holds by then."""
        numbers = b"".join(each.tobytes() for each in (self.modes, self.values, written))
        names = self.held_names or "\n".join(_names(obj))
        held = f"{numbers.hex()}\n{names}"
        _last_held[obj.name_full] = (held, self.modes, self.values, written)
        _store(obj, held)


def beneath(evaluated: bpy.types.Object, obj: bpy.types.Object, held: str) -> Channels | None:
    """What `release` would leave, without a write. None if only `release` can tell."""
    known, now = _last_held.get(obj.name_full), Channels(evaluated)
    if known is None or known[0] != held or not np.array_equal(known[1], now.modes):
        return None
    _, _, own, written = known
    np.copyto(now.values, own, where=now.values == written)
    now.held_names = held.partition("\n")[2]
    return now


def copy_pose(source: bpy.types.Object, target: bpy.types.Object) -> None:
    pose = Channels(source)
    pose.write(target, pose.values)
    scales = np.empty(len(pose.values) * 3, np.float32)
    source.pose.bones.foreach_get("scale", scales)
    target.pose.bones.foreach_set("scale", scales)


def mode_of(pose_bone: bpy.types.PoseBone) -> int:
    return MODE_NUMBERS[pose_bone.rotation_mode]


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
        return Euler(row[EULER], ROTATION_MODES[mode]).to_quaternion()
    angle, *axis = row[AXIS_ANGLE]
    return Quaternion(axis, angle)


def turned(values: Array, modes: Array, quaternions: Array) -> Array:
    """`values` with these rotations, each spelled as near as can be to the one that it replaces."""
    values = values.copy()
    wxyz = quaternions[:, [3, 0, 1, 2]]
    np.copyto(
        values[:, QUATERNION], aligned(wxyz, values[:, QUATERNION]), where=modes[:, None] == 0
    )
    if len(rows := np.flatnonzero(modes > 0)):
        turns = zip(wxyz[rows].tolist(), modes[rows], values[rows, EULER].tolist(), strict=True)
        values[rows, EULER] = [
            Quaternion(turn).to_euler(ROTATION_MODES[mode], Euler(near))[:]
            for turn, mode, near in turns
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


def release(obj: bpy.types.Object) -> None:
    """Gives the animator's values back, but for channels that they have since changed."""
    held = obj.sinew.held
    if not held:
        return
    _store(obj, "")
    bones, modes, own, written = _unpacked(held, _names(obj))
    now = Channels(obj)
    # Blender converted the simulated rotation when the mode changed; it must convert the own one.
    remoded = np.flatnonzero(now.modes[bones] != modes)
    remoded = remoded[(own[remoded] != written[remoded]).any(axis=1)]
    indices = np.arange(len(now.modes))[bones][remoded]
    new_modes = now.modes[indices]
    if len(remoded):
        written[remoded] = np.nan
        _set_modes(obj, indices, modes[remoded])
        now = Channels(obj)
    width = min(own.shape[1], now.values.shape[1])
    values, own, written = now.values[bones, :width], own[:, :width], written[:, :width]
    ours = ((values == written) | np.isnan(written)) & (own != written)
    now.values[bones, :width] = np.where(ours, own, values)
    now.write(obj, now.values)
    _set_modes(obj, indices, new_modes)


def _names(obj: bpy.types.Object) -> list[str]:
    """One a line. Only a script can put a line break in a name."""
    names: list[str] = obj.pose.bones.keys()
    return [name.replace("\n", " ") for name in names] if "\n" in "".join(names) else names


def _store(obj: bpy.types.Object, held: str) -> None:
    # Assigning by key spares every frame a redraw of all windows.
    when_allowed(obj.sinew.__setitem__, "held", held)


def _set_modes(obj: bpy.types.Object, bones: Array, modes: Array) -> None:
    for bone, mode in zip(bones.tolist(), modes.tolist(), strict=True):
        obj.pose.bones[bone].rotation_mode = ROTATION_MODES[mode]


def _unpacked(held: str, present: list[str]) -> tuple[Array | slice, Array, Array, Array]:
    """The bones that are still there, by their indices now, with modes, own and written values."""
    encoded, _, former = held.partition("\n")
    numbers = np.frombuffer(bytearray.fromhex(encoded), "<f4")
    count = former.count("\n") + 1
    modes, (own, written) = numbers[:count].view("<i4"), numbers[count:].reshape(2, count, -1)
    if former == "\n".join(present):
        return slice(None), modes, own, written
    names = former.split("\n")
    index = {name: position for position, name in enumerate(present)}
    if len(present) == len(names):
        known = set(names)
        index = {old: at for at, old in enumerate(names) if present[at] not in known} | index
    rows = [row for row, name in enumerate(names) if name in index]
    return np.array([index[names[row]] for row in rows], int), modes[rows], own[rows], written[rows]
