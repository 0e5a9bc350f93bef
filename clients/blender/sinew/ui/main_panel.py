"""The first panel, which holds the whole short way: set up, bake, look for cuts, export."""

from __future__ import annotations

from typing import ClassVar

import bpy

from .. import daemon
from ..baking import cuts
from ..live import stage
from ..operators.base import armature_of
from ..settings import version
from .widgets import SidebarPanel, paragraph

_TALL = 1.3


class SINEW_PT_main(SidebarPanel):
    bl_label = "Sinew"
    bl_options: ClassVar[set[str]] = set()

    @classmethod
    def poll(cls, _context: bpy.types.Context) -> bool:
        return True

    def draw(self, context: bpy.types.Context) -> None:
        layout, scene, obj = self.layout, context.scene, armature_of(context)
        if refusal := version.refusal(scene, obj or scene):
            paragraph(layout, refusal, "ERROR")
            return
        row = layout.row(align=True)
        row.scale_y = 1 if obj and obj.sinew.chains else 2
        row.operator("sinew.set_up", icon="SHADERFX")
        if obj and obj.sinew.chains:
            row.prop(scene.sinew, "enabled", toggle=True, icon="PHYSICS")
        elif obj:
            layout.operator("sinew.import_springs", icon="IMPORT")
        else:
            paragraph(layout, "Select an armature", "INFO")
        active = context.view_layer.objects.active
        if active and active.type == "MESH" and not obj:
            layout.prop(active.sinew, "is_prop", toggle=True, icon="MOD_PHYSICS")
        player = stage.existing_player(obj, scene) if obj else None
        if failure := daemon.failure() or (player and player.error):
            box = layout.box()
            paragraph(box, failure, "ERROR")
            box.operator("sinew.restart", icon="FILE_REFRESH")
        if obj and obj.sinew.chains:
            self._draw_bake(scene)
            self._draw_state(scene, obj)
            self._draw_cuts(obj)

    def _draw_bake(self, scene: bpy.types.Scene) -> None:
        shared, frames = scene.sinew, stage.playback_range(scene)
        column = self.layout.column(align=True)
        row = column.row(align=True)
        row.scale_y = _TALL
        first, last = (
            (shared.part_start, shared.part_end) if shared.use_part else (frames[0], frames[-1])
        )
        bake_button(row, scene, f"Bake {first} to {last}")
        row = column.row(align=True)
        row.prop(shared, "loop", toggle=True, icon="FILE_REFRESH")
        row.operator("sinew.export_clips", text="Export", icon="EXPORT")

    def _draw_state(self, scene: bpy.types.Scene, obj: bpy.types.Object) -> None:
        # Always one row, so that a slider does not jump away under the hand that drags it.
        row = self.layout.row()
        if obj.sinew.freeze:
            row.label(text="Frozen", icon="FREEZE")
            row.operator("sinew.unfreeze")
        elif stage.is_approximate(scene):
            row.label(text="Approximate")
            row.operator("sinew.catch_up")
        elif stage.is_live(obj, scene):
            row.label(text="Live", icon="CHECKMARK")
        else:
            row.label(text="Off", icon="PAUSE")

    def _draw_cuts(self, obj: bpy.types.Object) -> None:
        survey = cuts.survey_of(obj)
        if survey and (worst := survey.worst()):
            count = len(survey.cut_frames())
            text = f"{count} of {len(survey.frames)} cut: go to {worst.frame}"
            self.layout.operator("sinew.go_to_worst_cut", text=text, icon="ERROR")
        elif survey and survey.garments:
            self.layout.label(text="No garment is cut", icon="CHECKMARK")


def bake_button(
    layout: bpy.types.UILayout, scene: bpy.types.Scene, text: str
) -> bpy.types.bpy_struct:
    """With the scene's options."""
    shared = scene.sinew
    button = layout.operator("sinew.bake", text=text, icon="KEYFRAME_HLT", translate=False)
    button.find_cuts = shared.check_cuts
    if shared.use_part:
        button.frame_start, button.frame_end = shared.part_start, shared.part_end
    return button


CLASSES = (SINEW_PT_main,)
