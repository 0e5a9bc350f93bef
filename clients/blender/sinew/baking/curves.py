"""The curves of one simulated bone, read and written as rows of location and rotation."""

from __future__ import annotations

import zlib
from dataclasses import dataclass, field
from typing import Any

import bpy
import numpy as np

from .. import compat
from ..rig import channels, transforms
from ..rig.transforms import Array

KEY_FIELDS = (
    *("co", "interpolation", "easing", "back", "amplitude", "period", "type"),
    *("handle_left_type", "handle_right_type", "handle_left", "handle_right"),
)
_CYCLE_FIELDS = ("mode_before", "mode_after", "cycles_before", "cycles_after", "mute")
_LINEAR = 1  # the interpolation, as `foreach_set` takes it
_WIDTH = channels.AXIS_ANGLE.stop

Address = tuple[str, int]  # a curve's path and index


def channel_path(bone: str, channel: str) -> str:
    return f'pose.bones["{bpy.utils.escape_identifier(bone)}"].{channel}'


@dataclass
class Extras:
    """What an animator has added to a curve that no correction can hold."""

    keys: list[dict[str, Any]] = field(default_factory=list)  # beyond the baked frames
    cycles: list[dict[str, Any]] = field(default_factory=list)  # Cycles modifiers


def _points(curve: bpy.types.FCurve, name: str = "co") -> Array:
    points = np.empty((len(curve.keyframe_points), 2), np.float32)
    curve.keyframe_points.foreach_get(name, points.ravel())
    return points


def _is_among(times: Array, frames: Array) -> Array:
    return np.isin(np.floor(times), frames) & np.isin(np.ceil(times), frames)


def _values(curve: bpy.types.FCurve, frames: Array) -> Array:
    keys = _points(curve)
    if np.array_equal(keys[:, 0], frames) and not curve.modifiers:
        return keys[:, 1]
    return np.array([curve.evaluate(frame) for frame in frames.tolist()])


def _copied(owner: Any, names: tuple[str, ...]) -> dict[str, Any]:
    values = {name: getattr(owner, name) for name in names}
    return {k: v if isinstance(v, str | int | float) else tuple(v) for k, v in values.items()}


def spelled(basis: Array, mode: int, own: Array) -> Array:
    """One bone's channels in each frame. Each rotation is spelled like the last, so none jumps.

    The first is spelled like the channels `own`.
    """
    rows = np.zeros((len(basis), _WIDTH))
    rows[:, channels.LOCATION] = basis[:, :3]
    if mode == 0:
        turns = np.concatenate([own[None, channels.QUATERNION], basis[:, [6, 3, 4, 5]]])
        flips = np.cumprod(np.where(transforms.dot(turns[1:], turns[:-1]) < 0, -1, 1))
        rows[:, channels.QUATERNION] = turns[1:] * flips[:, None]
        return rows
    last, modes = np.pad(own, (0, _WIDTH - len(own)))[None], np.array([mode])
    for row, each in zip(rows, basis, strict=True):
        last = channels.turned(last, modes, each[None, 3:])
        row[3:] = last[0, 3:]
    return rows


class BoneCurves:
    """Those of one slot of an action."""

    def __init__(self, action: bpy.types.Action, slot: str) -> None:
        self._action, self._slot = action, slot
        self._curves = {(c.data_path, c.array_index): c for c in compat.fcurves(action, slot)}

    def _of(self, bone: str, *names: str) -> list[tuple[int, bpy.types.FCurve]]:
        """The curves of these channels, each with its column."""
        found = []
        for name in names:
            path, columns = channel_path(bone, name), channels.COLUMNS[name]
            for index, column in enumerate(range(columns.start, columns.stop)):
                if curve := self._curves.get((path, index)):
                    found.append((column, curve))
        return found

    def has_location(self, bone: str) -> bool:
        return bool(self._of(bone, "location"))

    def frames(self, bone: str) -> Array:
        """The times of its keys of rotation."""
        curves = self._of(bone, *list(channels.COLUMNS)[1:])
        return np.concatenate([np.empty(0), *(_points(curve)[:, 0] for _, curve in curves)])

    def checksum(self, bone: str) -> int:
        """0 if a modifier, whose edits this cannot see, shapes a curve."""
        total = 1
        for _, curve in self._of(bone, *channels.COLUMNS):
            if any(modifier.type != "CYCLES" for modifier in curve.modifiers):
                return 0
            for name in ("co", "handle_left", "handle_right"):
                total = zlib.crc32(_points(curve, name).tobytes(), total)
        return total

    def read(self, bone: str, mode: int, frames: Array, otherwise: Array) -> Array:
        """A row for each frame. A channel without a curve is as in `otherwise`."""
        curves = self._of(bone, "location", channels.rotation_channel(mode))
        own = np.zeros(_WIDTH)
        own[channels.QUATERNION.start] = 1
        rows = spelled(otherwise, mode, own)
        for column, curve in curves:
            if len(curve.keyframe_points):
                rows[:, column] = _values(curve, frames)
        turns = transforms.normalized(channels.rotations(rows, np.full(len(rows), mode)))
        return np.concatenate([rows[:, channels.LOCATION], turns], axis=1)

    def extras(self, bone: str, baked: Array) -> dict[Address, Extras]:
        """`baked` has the frames that a bake has keyed."""
        found = {}
        for _, curve in self._of(bone, *channels.COLUMNS):
            beyond = np.flatnonzero(~_is_among(_points(curve)[:, 0], baked)).tolist()
            found[curve.data_path, curve.array_index] = Extras(
                [_copied(curve.keyframe_points[index], KEY_FIELDS) for index in beyond],
                [_copied(each, _CYCLE_FIELDS) for each in curve.modifiers if each.type == "CYCLES"],
            )
        return found

    def write(
        self,
        bone: str,
        channel: str,
        keys: tuple[Array, Array],
        baked: Array,
        extras: dict[Address, Extras],
    ) -> None:
        """Replaces the channel's curves. `keys` has their times, and their rows of channels."""
        times, rows = keys
        path = channel_path(bone, channel)
        for index, values in enumerate(rows[:, channels.COLUMNS[channel]].T):
            if former := self._curves.get((path, index)):
                compat.fcurves(self._action, self._slot).remove(former)
            curve = compat.new_fcurve(self._action, self._slot, path, index, bone)
            self._curves[path, index] = curve
            points = curve.keyframe_points
            points.add(len(times))
            points.foreach_set("co", np.column_stack([times, values]).astype(np.float32).ravel())
            points.foreach_set("interpolation", [_LINEAR] * len(times))
            _add_extras(curve, extras.get((path, index), Extras()), baked)
            curve.update()


def _add_extras(curve: bpy.types.FCurve, extras: Extras, baked: Array) -> None:
    is_replaced = _is_among(np.array([key["co"][0] for key in extras.keys]), baked)
    kept = [key for key, replaced in zip(extras.keys, is_replaced, strict=True) if not replaced]
    count = len(curve.keyframe_points)
    curve.keyframe_points.add(len(kept))
    made = [*curve.keyframe_points[count:], *(curve.modifiers.new("CYCLES") for _ in extras.cycles)]
    for target, values in zip(made, kept + extras.cycles, strict=True):
        for name, value in values.items():
            setattr(target, name, value)
