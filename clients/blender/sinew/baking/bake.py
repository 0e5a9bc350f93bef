"""Bakes by playing the range through the live link, so that keys and playback cannot differ."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace

import bpy

from .. import edits
from ..errors import UserError
from ..live import stage
from ..live.feed import Sample
from ..rig.chains import layout_of
from ..settings import version
from .loop import looped
from .storing import Part, Take, chosen_bones, store

_EVERYTHING = Part()


def bake(
    scene: bpy.types.Scene,
    armatures: list[bpy.types.Object],
    progress: Callable[[float], None],
    part: Part = _EVERYTHING,
) -> list[str]:
    """Returns a line about each armature. If it raises, earlier bakes are as they were."""
    for obj in armatures:
        _check(obj, scene)
    frames = stage.playback_range(scene)
    if part.frames is not None:
        if not (part.frames and part.frames[0] in frames and part.frames[-1] in frames):
            raise UserError(f"Choose frames from {frames[0]} to {frames[-1]}, the playback range")
        if not scene.sinew.loop:
            frames = range(frames.start, part.frames.stop)
    for name in part.groups or ():
        if not any(chosen_bones(obj, [name]) for obj in armatures):
            raise UserError(f"No group or chain is called {name}")
    with stage.frame_kept(scene):
        with _simulating(scene, armatures):
            takes = _play(scene, armatures, frames, progress)
        lines = [store(obj, scene, take, part) for obj, take in zip(armatures, takes, strict=True)]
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
) -> list[Take]:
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
            takes.append(Take(frames, samples, loop.results, remark))
        else:
            takes.append(Take(frames, samples, player.results()))
    return takes


def _without_meshes(recording: list[Sample]) -> Callable[[Sample], None]:
    """Only a loop plays the samples again, and a body's vertices would fill the memory."""
    return lambda sample: recording.append(replace(sample, vertices={}))
