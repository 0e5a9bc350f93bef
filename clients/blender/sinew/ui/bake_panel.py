"""The last panel: bake, reset, export and import."""

from __future__ import annotations

from typing import ClassVar

import bpy

from ..baking.actions import playing_bake
from ..live import stage
from .widgets import ArmaturePanel, fields


class SINEW_PT_bake(ArmaturePanel):
    bl_label = "Bake and Reset"
    bl_options: ClassVar[set[str]] = set()

    def draw_armature(self, context: bpy.types.Context, obj: bpy.types.Object) -> None:
        layout, scene = self.form(), context.scene
        layout.prop(scene.sinew, "preroll", text="Preroll (s)")
        fields(layout, scene.sinew, "loop", "freeze_after")

        frames = stage.playback_range(scene)
        row = layout.row(align=True)
        row.scale_y = 1.3
        row.operator("sinew.bake", text=f"Bake {frames[0]} to {frames[-1]}", icon="KEYFRAME_HLT")
        row.operator("sinew.bake", text="", icon="COMMUNITY").all = True
        if bake := playing_bake(obj):
            layout.label(text=f"Playing {bake.action.name}", icon="ACTION", translate=False)

        row = layout.row(align=True)
        unfreeze = row.row(align=True)
        unfreeze.enabled = obj.sinew.freeze or bake is not None
        unfreeze.operator("sinew.unfreeze")
        row.operator("sinew.reset")
        row.operator("sinew.reset", text="Reset All").all = True

        row = layout.row(align=True)
        row.operator("sinew.export_settings", text="Export", icon="EXPORT")
        row.operator("sinew.import_settings", text="Import", icon="IMPORT")


CLASSES = (SINEW_PT_bake,)
