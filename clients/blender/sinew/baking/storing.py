"""Puts a simulated take into an armature's bake, beside what is to stay of the last one."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import bpy
import numpy as np

from .. import compat
from ..live import stage
from ..live.feed import Sample
from ..live.result import Result
from ..rig import channels, transforms
from ..rig.chains import layout_of
from ..rig.skin import skinned_meshes
from ..rig.transforms import Array
from ..settings.tuning import is_enabled, is_muted
from . import actions, corrections, record
from .curves import Address, BoneCurves, Extras
from .merging import merged
from .record import Record, Track


@dataclass(frozen=True)
class Part:
    """What to bake. None is all."""

    groups: list[str] | None = None  # or chains
    frames: range | None = None


@dataclass(frozen=True)
class Take:
    frames: range
    samples: list[Sample]
    results: list[Result]
    remark: str = ""


def chosen_bones(obj: bpy.types.Object, groups: list[str] | None) -> set[int]:
    settings = obj.sinew.chains
    return {
        bone
        for chain in layout_of(obj).chains
        if groups is None or chain.name in groups or settings[chain.index].group in groups
        for bone in chain.bones
    }


def store(obj: bpy.types.Object, scene: bpy.types.Scene, take: Take, part: Part) -> str:
    former = actions.bake_of_current_action(obj)
    if former:
        corrections.collect(obj, former)
    old = (former and record.load(former)) or Record({})
    frames = part.frames or take.frames
    is_whole_clip = part.frames is None and not scene.use_preview_range
    is_partial = part.groups is not None or not is_whole_clip
    # A cycle has no other frames, and a ramp at its ends would break it.
    is_cycle = scene.sinew.loop and part.frames is None
    blend = 0 if is_cycle or is_whole_clip else scene.sinew.blend_frames
    playback = stage.playback_range(scene)
    goes_on = (frames.start > playback.start, frames.stop < playback.stop)

    tracks = dict(old.tracks) if is_partial else {}
    new = _tracks_of(obj, take, frames, part.groups)
    for bone, (track, animated) in new.items():
        before = None if is_cycle and is_whole_clip else old.tracks.get(bone)
        tracks[bone] = merged(before, track, blend, (animated, *goes_on))
    extras = _extras(obj, former, old, list(tracks), any(goes_on))

    dropped = _extras(obj, former, old, [bone for bone in old.tracks if bone not in tracks], False)
    drops_work = any(each.keys or each.cycles for each in dropped.values())
    keeps_former = bool(former) and (old.is_guessed or drops_work or actions.was_edited(former))
    kept = former.action if keeps_former else None
    clip = [frames[0], frames[-1]]
    if is_partial and old.tracks:
        clip += [former.first, former.last]
    elif part.frames:
        clip = [playback[0], playback[-1]]
    bake = actions.new_bake(obj, tracks, keeps_former)
    bake.first, bake.last = min(clip), max(clip)
    _note_shape_clips(obj, scene, bake)
    made = Record(tracks, scene.sinew.key_tolerance)
    keys = corrections.write_curves(obj, bake, made, tracks, extras)

    line = f"Baked {len(new)} bones over {len(frames)} frames to {bake.action.name}, in {keys} keys"
    line += take.remark
    return (
        f"{line}. The last bake may hold work of yours, and stays as {kept.name}" if kept else line
    )


def _tracks_of(
    obj: bpy.types.Object, take: Take, frames: range, groups: list[str] | None
) -> dict[str, tuple[Track, Array]]:
    """By bone, with the rows of the animation alone."""
    span = slice(frames.start - take.frames.start, frames.stop - take.frames.start)
    samples, results = take.samples[span], take.results[span]
    bones, names = results[0].bones, samples[0].setup.skeleton.names
    moved = np.any([result.moved for result in results], axis=0)
    turned = np.any([result.turned for result in results], axis=0)
    is_wanted = turned | moved | np.isin(bones, _switched_on_bones(obj))
    is_wanted &= np.isin(bones, list(chosen_bones(obj, groups)))
    physics = np.array([result.basis for result in results], np.float64)
    animated = np.array([_animated(sample, bones) for sample in samples])
    times = np.array(frames, np.float64)
    return {
        names[bones[row]]: (
            Track(times, physics[:, row], physics[:, row], bool(moved[row])),
            animated[:, row],
        )
        for row in np.flatnonzero(is_wanted)
    }


def _animated(sample: Sample, bones: Array) -> Array:
    own = sample.channels.values[bones]
    turns = transforms.normalized(channels.rotations(own, sample.channels.modes[bones]))
    return np.concatenate([own[:, channels.LOCATION], turns], axis=1)


def _switched_on_bones(obj: bpy.types.Object) -> list[int]:
    settings = obj.sinew.chains
    chains = ((chain, settings[chain.index]) for chain in layout_of(obj).chains)
    return [b for chain, its in chains if is_enabled(its) > is_muted(its) for b in chain.bones]


def _extras(
    obj: bpy.types.Object, former: Any, old: Record, bones: list[str], keeps_own_keys: bool
) -> dict[Address, Extras]:
    """Of the last bake. A bone that it lacks may keep its own keys round the new frames."""
    data = obj.animation_data_create()
    source = BoneCurves(data.action, compat.slot_of(data))
    baked = BoneCurves(former.action, former.slot) if old.tracks else source
    extras: dict[Address, Extras] = {}
    for bone in bones:
        if bone in old.tracks:
            extras |= baked.extras(bone, old.tracks[bone].frames)
        elif keeps_own_keys:
            extras |= source.extras(bone, np.empty(0))
    return extras


def _note_shape_clips(obj: bpy.types.Object, scene: bpy.types.Scene, bake: Any) -> None:
    bake.shape_clips.clear()
    for mesh in {target.data for target in skinned_meshes(obj, scene)}:
        data = mesh.shape_keys and mesh.shape_keys.animation_data
        if data and data.action:
            clip = bake.shape_clips.add()
            clip.mesh, clip.action, clip.slot = mesh, data.action, compat.slot_of(data)
