"""The armatures of a scene that are being simulated, each with its player."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import bpy

from ..baking import corrections
from ..rig import channels, transforms
from ..rig.meshes import reference
from ..rig.surroundings import surroundings_of
from ..settings import version
from . import cloth, skins
from .player import Player, Timing
from .result import Result

_players: dict[tuple[str, str], Player] = {}  # by the names of scene and object
_pinned_first: dict[str, int] = {}  # by the name of a scene that is being rendered


def armatures(scene: bpy.types.Scene) -> list[bpy.types.Object]:
    """Those with settings that this add-on can read."""
    found = [obj for obj in scene.objects if obj.type == "ARMATURE" and obj.pose]
    return [obj for obj in found if not version.refusal(obj)]


def is_live(obj: bpy.types.Object, scene: bpy.types.Scene) -> bool:
    settings = obj.sinew
    switched_on = scene.sinew.enabled and settings.enabled and not settings.freeze
    posed = obj.mode != "EDIT" and obj.data.pose_position == "POSE"
    return bool(switched_on and posed and settings.chains and not version.refusal(scene, obj))


def playback_range(scene: bpy.types.Scene) -> range:
    if scene.use_preview_range:
        return range(scene.frame_preview_start, scene.frame_preview_end + 1)
    return range(scene.frame_start, scene.frame_end + 1)


def pin_first_frame(scene: bpy.types.Scene, frame: int | None) -> None:
    """Starts the motion at `frame`, whatever the playback range, until given None."""
    _pinned_first.pop(scene.name_full, None)
    if frame is not None:
        _pinned_first[scene.name_full] = frame


def existing_player(obj: bpy.types.Object, scene: bpy.types.Scene) -> Player | None:
    return _players.get((scene.name_full, obj.name_full))


def player(obj: bpy.types.Object, scene: bpy.types.Scene) -> Player:
    first = _pinned_first.get(scene.name_full, playback_range(scene).start)
    timing = Timing(first, scene.render.fps_base / scene.render.fps, scene.sinew.preroll)
    found = existing_player(obj, scene) or Player(timing)
    found.simulation.name = obj.name
    found.retime(timing)
    _players[scene.name_full, obj.name_full] = found
    return found


def inspection(obj: bpy.types.Object, scene: bpy.types.Scene) -> dict[str, Any] | None:
    """For drawing. None during a render, whose thread has the connection."""
    playing = existing_player(obj, scene)
    return playing.inspection() if playing and not _pinned_first else None


def live_players(scene: bpy.types.Scene) -> list[Player]:
    return [player(obj, scene) for obj in armatures(scene) if is_live(obj, scene)]


def is_approximate(scene: bpy.types.Scene) -> bool:
    return any(each.approximate for each in _players_of(scene))


def has_failed(scene: bpy.types.Scene) -> bool:
    return any(each.error for each in _players_of(scene))


def _players_of(scene: bpy.types.Scene) -> list[Player]:
    return [each for (name, _), each in _players.items() if name == scene.name_full]


def invalidate(owner: bpy.types.ID | None = None) -> None:
    """Of one scene or armature, or of all."""
    for (scene_name, object_name), each in _players.items():
        name = scene_name if isinstance(owner, bpy.types.Scene) else object_name
        if owner is None or name == owner.name_full:
            each.invalidate()


def invalidate_around(obj: bpy.types.Object, scene: bpy.types.Scene) -> None:
    """Of the other armatures that meet `obj`, or have just begun to."""
    for other in armatures(scene):
        playing = existing_player(other, scene)
        if other != obj and playing and playing.feed:
            known = playing.feed.surroundings
            if reference(obj) in known.hosts or known != surroundings_of(other, scene):
                playing.invalidate()


def forget(obj: bpy.types.Object | None = None) -> None:
    """Ends the rigs of one armature, or of all."""
    for key in [key for key in _players if obj is None or key[1] == obj.name_full]:
        _players.pop(key).simulation.close()


def release(scene: bpy.types.Scene) -> None:
    """Takes the simulation out of the pose."""
    for obj in armatures(scene):
        if not obj.sinew.freeze:
            channels.release(obj)


def prepare(scene: bpy.types.Scene) -> None:
    """Before a frame is evaluated: releases the pose, or takes the short cuts of isolation.py."""
    time, present = scene.frame_current + scene.frame_subframe, armatures(scene)
    live = {obj: player(obj, scene) for obj in present if is_live(obj, scene)}
    is_plain = not _pinned_first and len(scene.view_layers) == 1
    feeds = {o: p.feed for o, p in live.items() if is_plain and p.feed and p.is_under_way(time)}
    if len(feeds) < len(live):
        feeds = {}
    all_stay = all(feed.setup.is_direct for feed in feeds.values())
    met = {name for feed in feeds.values() for name in feed.surroundings.targets}
    for obj in present:
        if not (obj.sinew.freeze or (all_stay and obj in feeds)):
            channels.release(obj)
        # Blender does not pose a hidden armature that no modifier needs.
        if obj in feeds and obj.visible_get(view_layer=scene.view_layers[0]):
            skins.pause([name for name in feeds[obj].private_skins(obj, scene) if name not in met])


def simulate(scene: bpy.types.Scene, depsgraph: bpy.types.Depsgraph) -> None:
    """Plays the current frame, which `depsgraph` holds as `prepare` or `release` left it."""
    present = armatures(scene)
    live = [obj for obj in present if is_live(obj, scene)]
    _drop_all_but(scene, live)
    own = _channels_beneath(scene, depsgraph, live)
    for obj in present:
        evaluated = obj.evaluated_get(depsgraph)
        playing = player(obj, scene) if obj in live else None
        if playing and evaluated.is_evaluated:
            playing.play(obj, depsgraph, scene.frame_current + scene.frame_subframe, own.get(obj))
            show(obj, playing, playing.animated)
        if playing and not playing.shown:
            channels.release(obj)
        if not (playing and playing.shown) and cloth.wants_matrices(obj):
            cloth.follow(obj, transforms.read_matrices(evaluated.pose.bones, "matrix"))


def _channels_beneath(
    scene: bpy.types.Scene, depsgraph: bpy.types.Depsgraph, live: list[bpy.types.Object]
) -> dict[bpy.types.Object, channels.Channels]:
    """Of the armatures that were not released. If one has changed, they are released after all."""
    found, has_new_bones = {}, depsgraph.id_type_updated("ARMATURE")
    for obj in live:
        if held := obj.sinew.held:
            feed = player(obj, scene).feed
            own = channels.beneath(obj.evaluated_get(depsgraph), obj, held)
            if not (own and feed and feed.fits(obj, has_new_bones)):
                release(scene)
                depsgraph.update()
                for each in live if has_new_bones else ():
                    player(each, scene).invalidate()
                return {}
            found[obj] = own
    return found


def show(obj: bpy.types.Object, playing: Player, animated: channels.Channels | None = None) -> None:
    if playing.shown:
        result = corrected(obj, playing, playing.shown, playing.time)
        result.show(obj, animated or channels.Channels(obj))
        cloth.follow(obj, playing.shown.matrices)


def corrected(obj: bpy.types.Object, playing: Player, result: Result, time: float) -> Result:
    if playing.feed is None:
        return result
    index, offsets = playing.feed.layout.skeleton.index, corrections.offsets_at(obj, time)
    return result.corrected({index[bone]: each for bone, each in offsets.items() if bone in index})


def show_again(scene: bpy.types.Scene) -> None:
    """Undoes `release`."""
    for obj in armatures(scene):
        playing = existing_player(obj, scene)
        if playing and playing.feed and is_live(obj, scene) and playing.feed.fits(obj):
            channels.release(obj)
            show(obj, playing)


def view_layer_of(scene: bpy.types.Scene) -> bpy.types.ViewLayer:
    """The one whose evaluation is simulated. The others only show the result."""
    layer = getattr(bpy.context, "view_layer", None)
    return layer if layer and layer.id_data == scene else scene.view_layers[0]


def refresh(scene: bpy.types.Scene) -> None:
    """Plays the current frame again. Unlike setting the frame, it keeps unkeyed poses."""
    simulate(scene, _released(scene))


def step_in_place(scene: bpy.types.Scene) -> None:
    """One frame's worth of physics, on the current frame."""
    depsgraph = _released(scene)
    for obj in armatures(scene):
        if is_live(obj, scene):
            playing = player(obj, scene)
            playing.step_in_place(obj, depsgraph, scene.frame_current)
            show(obj, playing)


def _released(scene: bpy.types.Scene) -> bpy.types.Depsgraph:
    release(scene)
    layer = view_layer_of(scene)
    layer.update()
    return layer.depsgraph


@contextmanager
def frame_kept(scene: bpy.types.Scene) -> Iterator[None]:
    frame, subframe = scene.frame_current, scene.frame_subframe
    try:
        yield
    finally:
        scene.frame_set(frame, subframe=subframe)


def catch_up(scene: bpy.types.Scene, last: int) -> Iterator[int]:
    """Plays frames until all up to `last` are exact, and yields each. A failure ends it early."""
    # A cached frame may turn out stale on the way, which empties the cache once.
    for _ in range(2):
        players = live_players(scene)
        first = min((each.next_uncached for each in players), default=last + 1)
        for frame in range(first, last + 1):
            scene.frame_set(frame)
            yield frame
            if all(each.error for each in players):
                return


def _drop_all_but(scene: bpy.types.Scene, kept: list[bpy.types.Object]) -> None:
    names = {obj.name_full for obj in kept}
    for key in [key for key in _players if key[0] == scene.name_full and key[1] not in names]:
        _players.pop(key).simulation.close()
