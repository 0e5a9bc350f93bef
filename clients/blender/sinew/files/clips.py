"""Writes clips to FBX or glTF through Blender's exporters: each as one take, under its own name.

Left to themselves, they would write both an action and its bake, name each take after its object,
and give every take the one action that the shape keys are playing.
"""

from __future__ import annotations

import os
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import bpy

from .. import compat
from ..baking import actions, record
from ..errors import UserError
from ..rig import channels
from ..rig.skin import skinned_meshes
from ..settings import name_lists


@dataclass(frozen=True)
class Clip:
    name: str
    first: int
    last: int
    actions: dict[bpy.types.ID, tuple[bpy.types.Action, str]]  # with its slot, for each player


def baked_clips(obj: bpy.types.Object) -> list[Clip]:
    clips: list[Clip] = []
    for bake in obj.sinew.bakes:
        if bake.action:
            played = {obj: (bake.action, bake.slot)}
            for each in bake.shape_clips:
                if each.mesh and each.mesh.shape_keys and each.action:
                    played[each.mesh.shape_keys] = (each.action, each.slot)
            name = name_lists.unused(actions.clip_name(bake), [clip.name for clip in clips])
            clips.append(Clip(name, bake.first, bake.last, played))
    return clips


def export_character(obj: bpy.types.Object, scene: bpy.types.Scene, path: Path) -> list[Clip]:
    """The armature, what it deforms or carries, and each of its bakes."""
    if not (clips := baked_clips(obj)):
        raise UserError(f"Bake {obj.name} first")
    is_stacked = any(not track.mute for track in obj.animation_data_create().nla_tracks)
    if path.suffix.lower() == ".glb" and is_stacked and not all(b.source for b in obj.sinew.bakes):
        raise UserError("A bake over NLA tracks alone cannot go to glTF. Export it as FBX")
    parts = {obj, *obj.children_recursive, *skinned_meshes(obj, scene)}
    export_clips(path, [each for each in parts if _is_exported(each, obj)], clips)
    return clips


def _is_exported(part: bpy.types.Object, obj: bpy.types.Object) -> bool:
    return bool(part == obj or (part.visible_get() and not part.hide_render))


def export_clips(path: Path, objects: list[bpy.types.Object], clips: list[Clip]) -> None:
    """A failure leaves no half-written file, and the scene is as it was in any case."""
    scene = bpy.context.scene
    keys = [each.data.shape_keys for each in objects if each.type == "MESH"]
    players = [each for each in {*objects, *keys} if each and each.animation_data]
    players += {each for clip in clips for each in clip.actions if each not in players}
    with ExitStack() as undo:
        undo.callback(scene.frame_set, scene.frame_current)
        _change(undo, scene.sinew, "enabled", False)
        undo.enter_context(_selected(objects))
        stage = _Stage(undo, players)
        folder = undo.enter_context(tempfile.TemporaryDirectory(dir=path.parent))
        partial = Path(folder, path.name)
        (_write_gltf if path.suffix.lower() == ".glb" else _write_fbx)(partial, stage, clips)
        os.replace(partial, path)


def _change(undo: ExitStack, owner: Any, name: str, value: object) -> None:
    undo.callback(setattr, owner, name, getattr(owner, name))
    setattr(owner, name, value)


@contextmanager
def _selected(objects: list[bpy.types.Object]) -> Iterator[None]:
    layer = bpy.context.view_layer
    with ExitStack() as undo:
        active = layer.objects.active
        if active and active.mode != "OBJECT":
            undo.callback(bpy.ops.object.mode_set, mode=active.mode)
            bpy.ops.object.mode_set(mode="OBJECT")
        undo.callback(setattr, layer.objects, "active", active)
        for each in layer.objects:
            undo.callback(each.select_set, each.select_get())
            undo.callback(each.hide_set, each.hide_get())
            if each in objects:
                each.hide_set(False)
            each.select_set(each in objects)
        yield


class _Stage:
    """Sets the players' own animation aside, until `undo` closes."""

    def __init__(self, undo: ExitStack, players: list[bpy.types.ID]) -> None:
        self.undo, self.players = undo, players
        self._stacked: list[bpy.types.NlaTrack] = []
        self._poses: list[tuple[Any, str, Any]] = []
        undo.callback(self._pose_as_found)
        for player in players:
            data = player.animation_data_create()
            if data.use_tweak_mode:
                raise UserError(f"Leave the NLA editor's tweak mode of {player.name} first")
            self._note_pose(player)
            undo.callback(compat.assign_action, data, data.action, compat.slot_of(data))
            data.action = None
            for number, track in enumerate(data.nla_tracks):
                self._stacked += [] if track.mute else [track]
                _change(undo, track, "mute", True)
                _change(undo, track, "name", f"({number})")  # a clip may need its name
                for strip in track.strips:
                    _change(undo, strip, "name", "(aside)")

    def _note_pose(self, player: bpy.types.ID) -> None:
        """What one clip leaves unkeyed must not keep the last frame of another."""
        if isinstance(player, bpy.types.Key):
            self._poses += [(block, "value", block.value) for block in player.key_blocks]
            return
        for part in (player, *(player.pose.bones if player.pose else ())):
            self._poses += [(part, n, getattr(part, n)[:]) for n in (*channels.COLUMNS, "scale")]

    def _pose_as_found(self) -> None:
        for owner, name, value in self._poses:
            setattr(owner, name, value)

    def play(self, clip: Clip) -> None:
        """As it played when it was baked."""
        self._pose_as_found()
        for track in self._stacked:
            track.mute = False
        for player in self.players:
            compat.assign_action(player.animation_data, *clip.actions.get(player, (None, "")))

    def mute_stacked_strips(self) -> None:
        for player in self.players:
            for track in player.animation_data.nla_tracks:
                for strip in track.strips:
                    _change(self.undo, strip, "mute", True)

    def add_strip(self, player: bpy.types.ID, clip: Clip) -> bpy.types.NlaStrip:
        tracks = player.animation_data.nla_tracks
        track = tracks.new()
        self.undo.callback(tracks.remove, track)
        action, slot = clip.actions[player]
        strip = track.strips.new(clip.name, clip.first, action)
        compat.assign_strip_slot(strip, slot)
        track.name = strip.name = clip.name
        last = max(clip.last, clip.first + 1)
        for _ in range(2):  # each end is held back by the other
            strip.action_frame_start, strip.action_frame_end = clip.first, last
            strip.frame_start, strip.frame_end = clip.first, last
        return strip


def _write_fbx(path: Path, stage: _Stage, clips: list[Clip]) -> None:
    """The exporter unmutes one strip at a time, which tells when to change all the actions."""
    strips = []
    for clip in clips:
        carrier = next(each for each in clip.actions if isinstance(each, bpy.types.Object))
        strips.append(stage.add_strip(carrier, clip))
    playing: list[Clip] = []

    def follow(*_: object) -> None:
        heard = [clip for clip, strip in zip(clips, strips, strict=True) if not strip.mute]
        if len(heard) == 1 and heard != playing:
            playing[:] = heard
            stage.play(heard[0])

    bpy.app.handlers.frame_change_pre.append(follow)
    stage.undo.callback(bpy.app.handlers.frame_change_pre.remove, follow)
    bpy.ops.export_scene.fbx(
        filepath=str(path),
        use_selection=True,
        add_leaf_bones=False,
        bake_anim_use_all_actions=False,
        bake_anim_use_nla_strips=True,
        bake_anim_simplify_factor=0,
    )


def _write_gltf(path: Path, stage: _Stage, clips: list[Clip]) -> None:
    """The exporter joins the NLA tracks of one name."""
    stage.mute_stacked_strips()
    for clip in clips:
        for player in clip.actions:
            stage.add_strip(player, clip)
    compat.call_with_known(
        bpy.ops.export_scene.gltf,
        filepath=str(path),
        use_selection=True,
        export_force_sampling=not all(_can_keep_keys(each, clips) for each in stage.players),
        export_frame_range=False,
        export_nla_strips=True,
        export_animation_mode="ACTIONS",
        export_merge_animation="NLA_TRACK",
        export_anim_single_armature=False,
        export_anim_slide_to_zero=True,
    )


def _can_keep_keys(player: bpy.types.ID, clips: list[Clip]) -> bool:
    """Reduced keys stay so only without sampling, and that needs curves which say everything."""
    if not getattr(player, "pose", None):
        return True
    bones = player.pose.bones
    return (
        any(record.is_reduced(clip.actions[player][0]) for clip in clips if player in clip.actions)
        and not (player.animation_data.drivers or any(bone.constraints for bone in bones))
        and all(bone.rotation_mode == "QUATERNION" for bone in bones)
    )
