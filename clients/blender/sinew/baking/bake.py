"""Bakes by playing the range through the live link, so that keys and playback cannot differ."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import bpy
import numpy as np

from .. import compat, edits
from ..errors import UserError
from ..live import stage
from ..live.feed import Sample
from ..live.result import Result
from ..rig import channels
from ..rig.chains import layout_of
from ..rig.transforms import Array
from ..settings import version
from . import actions
from .loop import looped

_LINEAR = 1  # the interpolation, as `foreach_set` takes it


@dataclass(frozen=True)
class _Take:
    samples: list[Sample]
    results: list[Result]
    remark: str = ""


def bake(
    scene: bpy.types.Scene, armatures: list[bpy.types.Object], progress: Callable[[float], None]
) -> list[str]:
    """Returns a line about each armature. If it raises, earlier bakes are as they were."""
    for obj in armatures:
        _check(obj, scene)
    frames = stage.playback_range(scene)
    with stage.frame_kept(scene):
        with _simulating(scene, armatures):
            takes = _play(scene, armatures, frames, progress)
        lines = [_store(obj, take, frames) for obj, take in zip(armatures, takes, strict=True)]
        for obj in armatures:
            obj.sinew.freeze = scene.sinew.freeze_after
    return lines


def _check(obj: bpy.types.Object, scene: bpy.types.Scene) -> None:
    if refusal := version.refusal(scene, obj):
        raise UserError(refusal)
    data = obj.animation_data
    layout = layout_of(obj)
    obstacles = {
        "it is linked; make a library override first": obj.library,
        "it is not enabled": not obj.sinew.enabled,
        "leave Edit Mode first": obj.mode == "EDIT",
        "it is in its rest position": obj.data.pose_position != "POSE",
        "leave the NLA editor's tweak mode first": data and data.use_tweak_mode,
        "its action must replace the NLA tracks in full; push it down first": data
        and (data.action_blend_type != "REPLACE" or data.action_influence < 1),
        "; ".join(layout.problems) or "it has no chains": not layout.chains,
    }
    for reason, applies in obstacles.items():
        if applies:
            raise UserError(f"Cannot bake {obj.name}: {reason}")


@contextmanager
def _simulating(scene: bpy.types.Scene, armatures: list[bpy.types.Object]) -> Iterator[None]:
    was_enabled = scene.sinew.enabled
    was_frozen = [obj for obj in armatures if obj.sinew.freeze]
    with edits.together():
        scene.sinew.enabled = True
        for obj in armatures:
            obj.sinew.freeze = False
    try:
        yield
    except BaseException:
        for obj in was_frozen:
            obj.sinew.freeze = True
        raise
    finally:
        scene.sinew.enabled = was_enabled


def _play(
    scene: bpy.types.Scene,
    armatures: list[bpy.types.Object],
    frames: range,
    progress: Callable[[float], None],
) -> list[_Take]:
    players = [stage.player(obj, scene) for obj in armatures]
    recordings: list[list[Sample]] = [[] for _ in players]
    try:
        for player, recording in zip(players, recordings, strict=True):
            player.invalidate()
            player.recording = recording.append if scene.sinew.loop else _without_meshes(recording)
        for count, frame in enumerate(frames, 1):
            scene.frame_set(frame)
            progress(count / len(frames))
            for obj, player, recording in zip(armatures, players, recordings, strict=True):
                if len(recording) != count:
                    reason = player.error or "it is disabled in viewports, or changed meanwhile"
                    raise UserError(f"Cannot bake {obj.name} at frame {frame}: {reason}")
    finally:
        for player in players:
            player.recording = None
    takes = []
    for player, samples in zip(players, recordings, strict=True):
        if scene.sinew.loop and len(frames) > 2:
            loop = looped(samples, player.timing.dt, player.timing.preroll)
            remark = f"; the loop's seam was {loop.seam_degrees:.2f}° before blending"
            takes.append(_Take(samples, loop.results, remark))
        else:
            takes.append(_Take(samples, player.results()))
    return takes


def _without_meshes(recording: list[Sample]) -> Callable[[Sample], None]:
    """Only a loop plays the samples again, and a body's vertices would fill the memory."""
    return lambda sample: recording.append(replace(sample, vertices={}))


def _store(obj: bpy.types.Object, take: _Take, frames: range) -> str:
    bones = take.results[0].bones
    modes = take.samples[0].channels.modes[bones]
    moved = np.any([result.moved for result in take.results], axis=0)
    turned = np.any([result.turned for result in take.results], axis=0)
    rows = np.flatnonzero(turned | moved | np.isin(bones, _switched_on_bones(obj)))
    names = [take.samples[0].setup.skeleton.names[bone] for bone in bones[rows]]
    values = _channel_values(take, modes)

    bake = actions.new_bake(obj, names)
    wanted = [
        (name, channel, values[:, row, channels.COLUMNS[channel]])
        for name, row in zip(names, rows, strict=True)
        for channel in [channels.rotation_channel(modes[row]), *["location"] * int(moved[row])]
    ]
    _write_curves(bake, wanted, frames)
    return f"Baked {len(names)} bones over {len(frames)} frames to {bake.action.name}{take.remark}"


def _switched_on_bones(obj: bpy.types.Object) -> list[int]:
    settings = obj.sinew.chains
    on = [c for c in layout_of(obj).chains if settings[c.index].enabled > settings[c.index].mute]
    return [bone for chain in on for bone in chain.bones]


def _channel_values(take: _Take, modes: Array) -> Array:
    """(frames, bones, channels). Each rotation is spelled like the last, so curves never jump."""
    rows = take.samples[0].channels.values[take.results[0].bones]
    frames = []
    for result in take.results:
        rows = channels.turned(rows, modes, result.basis[:, 3:])
        rows[:, channels.LOCATION] = result.basis[:, :3]
        frames.append(rows)
    return np.array(frames)


def _write_curves(bake: Any, wanted: list[tuple[str, str, Array]], frames: range) -> None:
    paths = {actions.channel_path(bone, channel) for bone, channel, _ in wanted}
    curves = compat.fcurves(bake.action, bake.slot)
    for curve in [curve for curve in curves if curve.data_path in paths]:
        curves.remove(curve)
    for bone, channel, values in wanted:
        for index, column in enumerate(values.T):
            path = actions.channel_path(bone, channel)
            curve = compat.new_fcurve(bake.action, bake.slot, path, index, bone)
            curve.keyframe_points.add(len(frames))
            keys = np.column_stack([frames, column]).astype(np.float32)
            curve.keyframe_points.foreach_set("co", keys.ravel())
            curve.keyframe_points.foreach_set("interpolation", [_LINEAR] * len(frames))
            curve.update()
