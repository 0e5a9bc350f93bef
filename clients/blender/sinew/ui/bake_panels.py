"""The corrections of the current bake, and the options of the next."""

from __future__ import annotations

from typing import Any, ClassVar

import bpy

from ..baking import cuts
from ..baking.actions import playing_bake
from ..operators.baking import current_bake, length_text
from ..operators.base import active_group, active_item, armature_of
from ..settings import name_lists
from .main_panel import bake_button
from .widgets import ChainsPanel, fields, paragraph


def _span(first: int, last: int) -> str:
    return str(first) if first == last else f"{first}-{last}"


def _spans(frames: list[int]) -> str:
    """1, 2, 3 and 7 give "1-3, 7"."""
    present = set(frames)
    firsts = [frame for frame in frames if frame - 1 not in present]
    lasts = [frame for frame in frames if frame + 1 not in present]
    return ", ".join(map(_span, firsts, lasts))


class SINEW_UL_corrections(bpy.types.UIList):
    def draw_item(
        self,
        _context: bpy.types.Context,
        layout: bpy.types.UILayout,
        _bake: Any,
        correction: Any,
        _icon: int,
        _active_data: Any,
        _active_property: str,
        index: int,
    ) -> None:
        row = layout.row(align=True)
        name = row.row()
        name.alignment, name.active = "LEFT", not correction.mute
        text = f"{correction.bone}: {_span(correction.first, correction.last)}"
        name.operator(
            "sinew.show_correction", text=text, emboss=False, translate=False
        ).index = index
        buttons = row.row(align=True)
        buttons.alignment = "RIGHT"
        icon = "HIDE_ON" if correction.mute else "HIDE_OFF"
        buttons.prop(correction, "mute", text="", icon=icon, emboss=False)


class SINEW_PT_corrections(ChainsPanel):
    bl_label = "Corrections"
    bl_options: ClassVar[set[str]] = set()

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        bake = current_bake(armature_of(context)) if super().poll(context) else None
        return bool(bake and bake.corrections)

    def draw_armature(self, _context: bpy.types.Context, obj: bpy.types.Object) -> None:
        layout, bake = self.layout, current_bake(obj)
        where = (bake, "corrections", bake, "active_correction")
        layout.template_list("SINEW_UL_corrections", "", *where, rows=2)
        if 0 <= bake.active_correction < len(bake.corrections):
            row = layout.row()
            row.label(text=f"Up to {bake.corrections[bake.active_correction].degrees:.1f}°")
            row.operator("sinew.remove_correction", text="Remove", icon="X")


class SINEW_PT_bake(ChainsPanel):
    bl_label = "Bake Options"

    def draw_armature(self, context: bpy.types.Context, obj: bpy.types.Object) -> None:
        layout, scene, shared = self.layout, context.scene, context.scene.sinew
        column = layout.column(align=True)
        if part := active_group(obj) or active_item(obj, "chain"):
            bake_button(column, scene, f"Only {part.name}").groups = name_lists.join([part.name])
        bake_button(column, scene, "All Armatures").all = True
        layout.prop(shared, "use_part")
        column = layout.column(align=True)
        if shared.use_part:
            row = column.row(align=True)
            row.prop(shared, "part_start")
            row.prop(shared, "part_end")
        column.prop(shared, "blend_frames")
        column.prop(shared, "preroll", text="Preroll (s)")
        column.prop(shared, "key_tolerance")
        fields(layout, shared, "freeze_after", "check_cuts")
        if bake := playing_bake(obj):
            paragraph(layout, f"Playing {bake.action.name}", "ACTION")


class SINEW_PT_cuts(ChainsPanel):
    bl_label = "Cuts"

    def draw_armature(self, context: bpy.types.Context, obj: bpy.types.Object) -> None:
        layout, survey = self.layout, cuts.survey_of(obj)
        row = layout.row(align=True)
        row.operator("sinew.find_cuts", text="Find", icon="VIEWZOOM")
        row.operator("sinew.go_to_worst_cut", text="Worst", icon="FRAME_NEXT")
        if survey is None:
            return
        for garment in survey.garments:
            frames = survey.cut_frames(garment)
            text = f"{garment}: {_spans(frames) or 'not cut'}"
            paragraph(layout, text, "ERROR" if frames else "CHECKMARK")
        if worst := survey.worst():
            length = length_text(context.scene, worst.length)
            paragraph(layout, f"Worst: {length} in frame {worst.frame}, by {worst.bone}", "INFO")
        elif not survey.garments:
            paragraph(layout, "No group is a garment", "INFO")


CLASSES = (SINEW_UL_corrections, SINEW_PT_corrections, SINEW_PT_bake, SINEW_PT_cuts)
