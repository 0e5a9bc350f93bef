"""Renders. They only read cached frames, so subframes and tiles cannot disturb the motion."""

from __future__ import annotations

import math
import sys

import bpy

from ..rig import channels
from ..rig.writing import when_allowed
from . import stage

_OBJECT_CHANNELS = (
    *("location", "rotation_euler", "rotation_quaternion", "rotation_axis_angle", "scale"),
    *("delta_location", "delta_rotation_euler", "delta_rotation_quaternion", "delta_scale"),
)

_first_when_loaded: dict[str, int] = {}  # by the name of a scene that has not been played since


def note_loaded() -> None:
    _first_when_loaded.clear()
    _first_when_loaded.update({scene.name_full: scene.frame_start for scene in bpy.data.scenes})


def note_played(scene: bpy.types.Scene) -> None:
    _first_when_loaded.pop(scene.name_full, None)


def begin(scene: bpy.types.Scene) -> None:
    """A farm's `blender -s 50` moves the scene's start, and must still get the same motion."""
    first = min(scene.frame_start, stage.playback_range(scene).start)
    if bpy.app.background:
        first = min(first, _first_when_loaded.get(scene.name_full, first))
    stage.pin_first_frame(scene, first)


def end(scene: bpy.types.Scene) -> None:
    stage.pin_first_frame(scene, None)


def prepare_frame(scene: bpy.types.Scene) -> None:
    """Simulates up to where the shutter closes."""
    if not (players := stage.live_players(scene)):
        return
    shutter = max(1, math.ceil(scene.render.motion_blur_shutter))
    with stage.frame_kept(scene):
        for _ in stage.catch_up(scene, scene.frame_current + shutter):
            pass
    for error in {each.error for each in players if each.error}:
        print(f"Sinew: frame {scene.frame_current} has no physics: {error}", file=sys.stderr)


def show_cached(scene: bpy.types.Scene, depsgraph: bpy.types.Depsgraph) -> None:
    for obj in stage.armatures(scene):
        playing = stage.existing_player(obj, scene)
        if not (playing and playing.feed and stage.is_live(obj, scene) and playing.feed.fits(obj)):
            continue
        time = scene.frame_current + scene.frame_subframe
        result = playing.cached(time)
        if result is None and depsgraph.mode != "RENDER":
            result = playing.shown
        if result:
            # The write makes Blender copy the object again, and so lose what it had animated.
            evaluated = obj.evaluated_get(depsgraph)
            for name in _OBJECT_CHANNELS:
                if getattr(obj, name)[:] != (value := getattr(evaluated, name)[:]):
                    when_allowed(setattr, obj, name, value)
            channels.copy_pose(evaluated, obj)
            channels.release(obj)  # an exporter's evaluation comes unannounced
            stage.corrected(obj, playing, result, time).show(obj, channels.Channels(obj))
        else:
            channels.release(obj)
