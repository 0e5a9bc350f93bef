"""Fixes by hand of simulated bones. Each is kept as an offset from the physics in every frame.

A bake's curves are its physics with the corrections on top. Whatever else is found in them is the
animator's latest fix, and `collect` makes a correction of it.
"""

from __future__ import annotations

import base64
from collections.abc import Iterable
from typing import Any

import bpy
import numpy as np

from .. import edits
from ..rig import channels, transforms
from ..rig.skeleton import skeleton_of
from ..rig.transforms import Array
from ..settings import name_lists
from . import actions, record, reduction
from .curves import Address, BoneCurves, Extras, spelled
from .record import BASIS_WIDTH, Record, Track

_NO_OFFSET = np.array([0.0, 0, 0, 0, 0, 0, 1])
_LEAST_DEGREES, _LEAST_SHIFT = 0.01, 1e-4  # less is rounding; the shift is in bone lengths


def collect_all(obj: bpy.types.Object) -> None:
    for bake in obj.sinew.bakes:
        collect(obj, bake)


def collect(obj: bpy.types.Object, bake: Any) -> None:
    """It changes no curve."""
    if bake.action is None or bake.action.library:
        return
    curves, known = BoneCurves(bake.action, bake.slot), record.load(bake)
    if known is None:
        _guess_record(obj, bake, curves)
        return
    sums = {bone: curves.checksum(bone) for bone in known.tracks if bone in obj.pose.bones}
    edited = [bone for bone, now in sums.items() if not now or now != known.tracks[bone].checksum]
    for bone in edited:
        track, pose_bone = known.tracks[bone], obj.pose.bones[bone]
        now = curves.read(bone, channels.mode_of(pose_bone), track.frames, track.shown)
        offsets = _tidied(transforms.offsets_between(track.shown, now), pose_bone.bone.length)
        changed = np.flatnonzero((offsets != _NO_OFFSET).any(axis=1))
        for run in np.split(changed, np.flatnonzero(np.diff(track.frames[changed]) > 1) + 1):
            if len(run):
                _add(bake, pose_bone, int(track.frames[run[0]]), offsets[run])
        track.has_location |= bool(offsets[:, :3].any())
        track.shown, track.checksum = now, sums[bone]
    if edited:
        record.save(bake, known)


def _guess_record(obj: bpy.types.Object, bake: Any, curves: BoneCurves) -> None:
    """A bake of version 1 has only its keys, which must stand for the physics."""
    keyed = {bone: curves.frames(bone) for bone in name_lists.split(bake.bones)}
    times = np.concatenate([np.empty(0), *keyed.values()])
    if not len(times):
        return
    bake.first, bake.last = round(times.min()), round(times.max())
    frames = np.arange(bake.first, bake.last + 1.0)
    tracks = {}
    for bone in keyed:
        mode = channels.mode_of(obj.pose.bones[bone]) if bone in obj.pose.bones else 0
        rows = curves.read(bone, mode, frames, np.tile(_NO_OFFSET, (len(frames), 1)))
        tracks[bone] = Track(frames, rows, rows, curves.has_location(bone), curves.checksum(bone))
    record.save(bake, Record(tracks, is_guessed=True))


def _degrees(offsets: Array) -> Array:
    return transforms.degrees_between(offsets[:, 3:], _NO_OFFSET[3:])


def _tidied(offsets: Array, length: float) -> Array:
    offsets[np.linalg.norm(offsets[:, :3], axis=1) < _LEAST_SHIFT * length, :3] = 0
    offsets[_degrees(offsets) < _LEAST_DEGREES, 3:] = _NO_OFFSET[3:]
    return offsets


def _offsets_of(correction: Any) -> Array:
    return np.frombuffer(base64.b64decode(correction.offsets), "<f4").reshape(-1, BASIS_WIDTH)


def _laid_over(rows: Array, frames: Array, first: int, offsets: Array) -> Array:
    at = frames.astype(int) - first
    inside = (at >= 0) & (at < len(offsets))
    rows = rows.copy()
    rows[inside] = transforms.offset_by(rows[inside], offsets[at[inside]])
    return rows


def _corrected(rows: Array, frames: Array, corrections: Iterable[Any]) -> Array:
    for correction in corrections:
        rows = _laid_over(rows, frames, correction.first, _offsets_of(correction))
    return rows


def _in_force(bake: Any, bone: str) -> list[Any]:
    return [each for each in bake.corrections if each.bone == bone and not each.mute]


def _add(bake: Any, pose_bone: bpy.types.PoseBone, first: int, offsets: Array) -> None:
    """It absorbs those that it touches, so a fix that is taken back by hand leaves nothing."""
    last = first + len(offsets) - 1
    others = _in_force(bake, pose_bone.name)
    others = [each for each in others if each.first <= last + 1 and each.last >= first - 1]
    ends = [first, last, *(end for each in others for end in (each.first, each.last))]
    frames = np.arange(min(ends), max(ends) + 1)
    rows = _corrected(np.tile(_NO_OFFSET, (len(frames), 1)), frames, others)
    rows = _tidied(_laid_over(rows, frames, first, offsets), pose_bone.bone.length)
    absorbed = [index for index, each in enumerate(bake.corrections) if each in others]
    for index in reversed(absorbed):
        bake.corrections.remove(index)
    if len(changed := np.flatnonzero((rows != _NO_OFFSET).any(axis=1))):
        rows = rows[changed[0] : changed[-1] + 1]
        made = bake.corrections.add()
        made.bone, made.degrees = pose_bone.name, _degrees(rows).max()
        made.first, made.last = frames[changed[[0, -1]]].tolist()
        made.offsets = base64.b64encode(rows.astype("<f4").tobytes()).decode()


def offsets_at(obj: bpy.types.Object, time: float) -> dict[str, Array]:
    """By bone, for the live simulation of the action that is playing."""
    bake = actions.bake_of_current_action(obj) if obj.sinew.bakes else None
    if bake is None:
        return {}
    frames = np.floor(time) + np.arange(2)
    near = {each.bone for each in bake.corrections if each.first - 1 < time < each.last + 1}
    plain = np.tile(_NO_OFFSET, (2, 1))
    pairs = {bone: _corrected(plain, frames, _in_force(bake, bone)) for bone in near}
    return {bone: transforms.blended(pair[0], pair[1], time % 1) for bone, pair in pairs.items()}


def write_curves(
    obj: bpy.types.Object,
    bake: Any,
    known: Record,
    bones: Iterable[str],
    extras: dict[Address, Extras],
) -> int:
    """Keys these bones with their physics and corrections. Returns the number of keys."""
    skeleton, own = skeleton_of(obj), channels.Channels(obj)
    curves = BoneCurves(bake.action, bake.slot)
    tracks = {skeleton.index[b]: track for b, track in known.tracks.items() if b in skeleton.index}
    counts = {bone: 1 + track.has_location for bone, track in tracks.items()}
    tolerance = known.tolerance / (max(map(abs, obj.matrix_world.to_scale())) or 1)
    distances, angles = reduction.allowances(skeleton, counts, tolerance)
    total = 0
    for name in bones:
        if (bone := skeleton.index.get(name, -1)) not in tracks:
            continue
        track, mode = tracks[bone], int(own.modes[bone])
        wanted = _corrected(track.physics, track.frames, _in_force(bake, name))
        track.has_location |= bool((wanted[:, :3] != track.physics[:, :3]).any())
        rows = spelled(wanted, mode, own.values[bone])
        allowed = {channels.rotation_channel(mode): angles[bone]}
        if track.has_location:
            allowed["location"] = distances[bone]
        for channel, most in allowed.items():
            values = rows[:, channels.COLUMNS[channel]]
            kept = reduction.kept_keys(track.frames, values, channel, most)
            curves.write(name, channel, (track.frames[kept], rows[kept]), track.frames, extras)
            total += values[kept].size
        track.shown = curves.read(name, mode, track.frames, wanted)
        track.checksum = curves.checksum(name)
    record.save(bake, known)
    return total


def apply_again(obj: bpy.types.Object, bake: Any, bone: str) -> None:
    """After one of the bone's corrections was muted, unmuted or removed."""
    collect(obj, bake)
    known = record.load(bake)
    if known and bone in known.tracks:
        extras = BoneCurves(bake.action, bake.slot).extras(bone, known.tracks[bone].frames)
        write_curves(obj, bake, known, [bone], extras)
        bake.action.update_tag()
    edits.show_again()
