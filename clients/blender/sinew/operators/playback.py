"""The operators that run and reset the simulation."""

from typing import ClassVar

import bpy
from bpy.props import BoolProperty

from .. import daemon, diagnostics
from ..baking.actions import playing_bake
from ..errors import UserError
from ..live import stage
from ..live.player import Player
from ..rig import channels
from .base import SceneOperator, armatures_of, counted, progress_of


def _working_players(scene: bpy.types.Scene) -> list[Player]:
    players = stage.live_players(scene)
    if not players:
        raise UserError("Nothing is being simulated. Add a chain, switch Simulate on, or unfreeze")
    if all(player.error for player in players):
        raise UserError(players[0].error)
    return players


class SINEW_OT_step_once(SceneOperator):
    """Advance the physics by one frame's time, and stay on this frame"""

    bl_idname = "sinew.step_once"
    bl_label = "Step Once"
    bl_options: ClassVar[set[str]] = set()

    def run(self, context: bpy.types.Context) -> None:
        scene = context.scene
        stage.step_in_place(scene)
        _working_players(scene)


class SINEW_OT_shake(SceneOperator):
    """Shake all chains and start playback, to see that they are alive"""

    bl_idname = "sinew.shake"
    bl_label = "Shake and Play"
    bl_options: ClassVar[set[str]] = set()

    def run(self, context: bpy.types.Context) -> None:
        stage.refresh(context.scene)
        for player in _working_players(context.scene):
            player.shake()
        if not bpy.app.background and not context.screen.is_animation_playing:
            bpy.ops.screen.animation_play()


class SINEW_OT_catch_up(SceneOperator):
    """Simulate from the first frame up to this one, which makes the pose that of the bake"""

    bl_idname = "sinew.catch_up"
    bl_label = "Catch Up"
    bl_options: ClassVar[set[str]] = set()

    def run(self, context: bpy.types.Context) -> None:
        scene = context.scene
        first, last = stage.playback_range(scene).start, scene.frame_current
        with progress_of(context) as progress, stage.frame_kept(scene):
            for frame in stage.catch_up(scene, last + (scene.frame_subframe > 0)):
                progress((frame - first) / max(last - first, 1))
        _working_players(scene)


class SINEW_OT_diagnostics(SceneOperator):
    """Try the link to the daemon, and report what keeps chains from moving as they should"""

    bl_idname = "sinew.diagnostics"
    bl_label = "Run Diagnostics"
    bl_options: ClassVar[set[str]] = set()

    def run(self, context: bpy.types.Context) -> str:
        scene = context.scene
        stage.refresh(scene)
        found = [
            f"{obj.name}: {problem}"
            for obj in scene.objects
            if obj.type == "ARMATURE" and obj.sinew.chains
            for problem in diagnostics.problems(obj, scene)
        ]
        for problem in found:
            self.report({"WARNING"}, problem)
        daemon.client().stats()
        return f"{counted(len(found), 'problem')}. Linked to {daemon.status()}"


class SINEW_OT_restart(SceneOperator):
    """Start the daemon again, or connect to it again. No setting is lost"""

    bl_idname = "sinew.restart"
    bl_label = "Restart Daemon"
    bl_options: ClassVar[set[str]] = set()

    def run(self, context: bpy.types.Context) -> str:
        daemon.disconnect()
        daemon.client()
        stage.refresh(context.scene)
        return f"Linked to {daemon.status()}"


class SINEW_OT_reset(SceneOperator):
    """Forget the motion and the cached frames, and put the bones back on the animation"""

    bl_idname = "sinew.reset"
    bl_label = "Reset"

    all: BoolProperty(name="All Armatures", options={"SKIP_SAVE"})

    def run(self, context: bpy.types.Context) -> None:
        for obj in armatures_of(context, self.all):
            stage.forget(obj)
            if not playing_bake(obj):
                channels.release(obj)


CLASSES = (
    SINEW_OT_step_once,
    SINEW_OT_shake,
    SINEW_OT_catch_up,
    SINEW_OT_diagnostics,
    SINEW_OT_restart,
    SINEW_OT_reset,
)
