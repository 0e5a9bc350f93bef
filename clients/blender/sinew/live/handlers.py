"""What the live link does when Blender changes frame, renders, saves, loads or is edited."""

from __future__ import annotations

from collections.abc import Callable

import bpy
from bpy.app.handlers import persistent

from .. import edits
from ..baking import actions, corrections, cuts
from ..rig import channels, renames, selection
from ..rig.skeleton import forget_skeletons
from ..rig.surroundings import surroundings_of
from ..settings import migration, version
from . import cloth, render, skins, stage
from .player import Player

_REFRESH_DELAY = 0.02


def _before_frame(scene: bpy.types.Scene, _depsgraph: object = None) -> None:
    skins.resume()
    stage.prepare(scene)
    # Cloth is solved before this frame's chains are. A cached frame spares it that lag.
    for obj in stage.armatures(scene):
        playing = stage.existing_player(obj, scene)
        if playing and playing.feed and playing.feed.setup.wants_matrices:
            result = playing.cached(scene.frame_current)
            if result and playing.feed.fits(obj):
                cloth.follow(obj, result.matrices)


def _after_frame(scene: bpy.types.Scene, depsgraph: bpy.types.Depsgraph) -> None:
    skins.resume()
    if depsgraph.mode == "RENDER" or depsgraph.view_layer != stage.view_layer_of(scene):
        render.show_cached(scene, depsgraph)
    else:
        render.note_played(scene)
        stage.simulate(scene, depsgraph)


def _after_update(scene: bpy.types.Scene, depsgraph: bpy.types.Depsgraph) -> None:
    if depsgraph.view_layer != stage.view_layer_of(scene):
        return
    for obj in stage.armatures(scene):
        if not obj.sinew.chains or obj.mode == "EDIT":
            continue
        if depsgraph.id_type_updated("ARMATURE"):
            renames.follow(obj)
        if not obj.library:
            migration.migrate(obj)  # it may have been appended
            selection.follow_active_bone(obj)
            if depsgraph.id_type_updated("ACTION") and (bake := actions.playing_bake(obj)):
                corrections.collect(obj, bake)
        playing = stage.existing_player(obj, scene)
        if playing and _is_outdated(playing, obj, depsgraph):
            playing.invalidate()
    if depsgraph.id_type_updated("COLLECTION") or depsgraph.id_type_updated("SCENE"):
        cloth.remove_orphans(scene)


def _is_outdated(playing: Player, obj: bpy.types.Object, depsgraph: bpy.types.Depsgraph) -> bool:
    """Most updates are a selection or a click in a panel, which must not cost the cache."""
    feed = playing.feed
    if feed is None:
        return False
    if depsgraph.id_type_updated("ACTION") or not feed.fits(obj):
        return True
    if not any(map(depsgraph.id_type_updated, ("OBJECT", "COLLECTION"))):
        return False
    if feed.surroundings != surroundings_of(obj, depsgraph.scene):
        return True
    return not feed.is_isolated_as_before(obj, depsgraph.scene) or feed.was_moved(obj, depsgraph)


def _after_edit(owner: bpy.types.ID) -> None:
    if version.refusal(owner):
        return
    migration.migrate(owner)
    stage.invalidate(owner)
    is_scene = isinstance(owner, bpy.types.Scene)
    if is_scene and owner.sinew.enabled:
        # Otherwise a render's thread and the viewport would write the same bones at once.
        owner.render.use_lock_interface = True
    for scene in [owner] if is_scene else owner.users_scene:
        if not is_scene:
            stage.invalidate_around(owner, scene)
        for obj in stage.armatures(scene):
            if obj == owner or (is_scene and obj.sinew.chains):
                _apply_edit(obj, scene)
    _refresh_soon()


def _refresh_soon() -> None:
    if not bpy.app.background and not bpy.app.timers.is_registered(_refresh_when_paused):
        bpy.app.timers.register(_refresh_when_paused, first_interval=_REFRESH_DELAY)


def _apply_edit(obj: bpy.types.Object, scene: bpy.types.Scene) -> None:
    if obj.sinew.chains or obj.sinew.colliders:
        renames.follow(obj)
    cloth.update(obj, scene)
    if not stage.is_live(obj, scene):
        stage.forget(obj)
        if not obj.sinew.freeze:
            channels.release(obj)


def _refresh_when_paused() -> None:
    windows = bpy.context.window_manager.windows
    if not any(window.screen.is_animation_playing for window in windows):
        for scene in {window.scene for window in windows}:
            stage.refresh(scene)


def _before_save(*_: object) -> None:
    """The file holds the animator's pose, so it opens rightly without the add-on."""
    for scene in bpy.data.scenes:
        stage.release(scene)


def _after_save(*_: object) -> None:
    for scene in bpy.data.scenes:
        stage.show_again(scene)


def _before_load(*_: object) -> None:
    stage.forget()
    forget_skeletons()
    selection.forget()
    cuts.forget()
    edits.revise()
    cloth.forget()


def _after_load(*_: object) -> None:
    migration.migrate_file()
    render.note_loaded()


def _after_undo(*_: object) -> None:
    stage.invalidate()
    edits.revise()
    cloth.forget()


_HANDLERS: dict[str, Callable[..., None]] = {
    "frame_change_pre": _before_frame,
    "frame_change_post": _after_frame,
    "depsgraph_update_post": _after_update,
    "render_init": lambda scene, *_: render.begin(scene),
    "render_pre": lambda scene, *_: render.prepare_frame(scene),
    "render_complete": lambda scene, *_: render.end(scene),
    "render_cancel": lambda scene, *_: render.end(scene),
    "save_pre": _before_save,
    "save_post": _after_save,
    "load_pre": _before_load,
    "load_post": _after_load,
    "undo_post": _after_undo,
    "redo_post": _after_undo,
}


def install() -> None:
    for name, handler in _HANDLERS.items():
        getattr(bpy.app.handlers, name).append(persistent(handler))
    edits.listeners.append(_after_edit)
    edits.viewers.append(_refresh_soon)


def uninstall() -> None:
    edits.listeners.remove(_after_edit)
    edits.viewers.remove(_refresh_soon)
    for name, handler in _HANDLERS.items():
        getattr(bpy.app.handlers, name).remove(handler)
    if bpy.app.timers.is_registered(_refresh_when_paused):
        bpy.app.timers.unregister(_refresh_when_paused)
    for scene in getattr(bpy.data, "scenes", ()):  # absent while Blender starts or quits
        stage.release(scene)
    _before_load()
