"""The panels above the list of chains."""

from __future__ import annotations

from typing import ClassVar

import bpy
import numpy as np

from .. import daemon, diagnostics
from ..live import stage
from ..operators.base import armature_of
from ..rig.chains import layout_of, median_length
from ..settings import version
from .widgets import ArmaturePanel, SidebarPanel, fields, paragraph

_MOST_PROBLEMS = 12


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
        switch = layout.row()
        switch.scale_y = 1.4
        switch.prop(scene.sinew, "enabled", toggle=True, icon="PHYSICS")
        player = stage.existing_player(obj, scene) if obj else None
        if failure := daemon.failure() or (player and player.error):
            box = layout.box()
            paragraph(box, failure, "ERROR")
            box.operator("sinew.restart", icon="FILE_REFRESH")
        elif obj is None:
            paragraph(layout, "Select an armature", "INFO")
        elif not obj.sinew.chains:
            paragraph(layout, "Select bones, then press From Selection", "INFO")
        else:
            self._draw_state(scene, obj)

    def _draw_state(self, scene: bpy.types.Scene, obj: bpy.types.Object) -> None:
        # Always one row, so that a slider does not jump away under the hand that drags it.
        row = self.layout.row()
        if stage.is_approximate(scene):
            row.label(text="Approximate", icon="TIME")
            row.operator("sinew.catch_up")
        elif obj.sinew.freeze:
            row.label(text="Frozen", icon="FREEZE")
            row.operator("sinew.unfreeze")
        elif stage.is_live(obj, scene):
            row.label(text="Live", icon="CHECKMARK")
        else:
            row.label(text="Off", icon="PAUSE")


class SINEW_PT_solver(SidebarPanel):
    bl_label = "Solver"

    def draw(self, context: bpy.types.Context) -> None:
        layout, shared = self.form(), context.scene.sinew
        fields(layout, shared, "solver_substeps", "solver_iterations", "solver_time_scale")
        row = layout.row(align=True)
        row.operator("sinew.step_once", icon="FRAME_NEXT")
        row.operator("sinew.shake", icon="PLAY")


class SINEW_PT_diagnostics(ArmaturePanel):
    bl_label = "Diagnostics"
    bl_parent_id = "SINEW_PT_solver"

    def draw_armature(self, context: bpy.types.Context, obj: bpy.types.Object) -> None:
        layout = self.layout
        paragraph(layout, daemon.status(), "UNLINKED" if daemon.failure() else "LINKED")
        problems = diagnostics.problems(obj, context.scene)
        for problem in problems[:_MOST_PROBLEMS]:
            paragraph(layout, problem, "ERROR")
        if hidden := len(problems[_MOST_PROBLEMS:]):
            paragraph(layout, f"Check lists {hidden} more in the Info editor", "INFO")
        if not problems:
            layout.label(text="No problems", icon="CHECKMARK")
        row = layout.row(align=True)
        row.operator("sinew.diagnostics", text="Check", icon="VIEWZOOM")
        row.operator("sinew.restart", text="Restart", icon="FILE_REFRESH")


class SINEW_PT_advanced(SidebarPanel):
    bl_label = "Jumps and Warnings"
    bl_parent_id = "SINEW_PT_solver"

    def draw(self, context: bpy.types.Context) -> None:
        layout, shared = self.form(), context.scene.sinew
        layout.prop(shared, "teleport_mode")
        fields(layout, shared, "teleport_distance", "teleport_angle")
        layout.label(text="Warn of more dummies than")
        fields(layout, shared, "warn_inter_bone_dummies", "warn_bridge_dummies")


class SINEW_PT_forces(SidebarPanel):
    bl_label = "Forces"

    def draw(self, context: bpy.types.Context) -> None:
        layout, shared = self.form(), context.scene.sinew
        layout.prop(shared, "gravity_mode")
        if shared.gravity_mode == "CUSTOM":
            layout.prop(shared, "gravity_vector")
        elif shared.gravity_mode == "SCENE":
            layout.prop(context.scene, "gravity", text="Vector")
        layout.separator()
        layout.prop(shared, "wind_strength")
        wind = layout.column()
        wind.active = shared.wind_strength > 0
        wind.prop(shared, "wind_direction")
        fields(wind, shared, "wind_turbulence", "wind_noise_scale", "wind_seed", "wind_period")


class SINEW_PT_units(SidebarPanel):
    bl_label = "Units"

    def draw(self, context: bpy.types.Context) -> None:
        layout, shared = self.form(), context.scene.sinew
        layout.prop(shared, "reference_mode")
        if shared.reference_mode == "MANUAL":
            layout.prop(shared, "reference_length")
        if (obj := armature_of(context)) and (median := _median_bone(obj)):
            layout.label(text=f"Median bone: {median:.4g}", icon="BONE_DATA")
        row = layout.row(align=True)
        row.operator("sinew.set_units", text="Rig at 1.0").scale = 1
        row.operator("sinew.set_units", text="Rig at 0.01").scale = 0.01


def _median_bone(obj: bpy.types.Object) -> float:
    layout = layout_of(obj)
    reaches = [np.empty((0, 3)), *(layout.reaches(chain) for chain in layout.chains)]
    scale = float(np.abs(obj.matrix_world.to_scale()).mean())
    return median_length(np.concatenate(reaches)) * scale


class SINEW_PT_setup(ArmaturePanel):
    bl_label = "Set-up"
    bl_options: ClassVar[set[str]] = set()

    def draw_armature(self, context: bpy.types.Context, _obj: bpy.types.Object) -> None:
        layout, shared = self.layout, context.scene.sinew
        column = layout.column(align=True)
        button = column.operator("sinew.chains_from_prefix", text="From Prefix", icon="SORTALPHA")
        button.prefix, button.mode = shared.prefix, shared.prefix_mode
        row = column.row(align=True)
        row.prop(shared, "prefix", text="")
        row.prop(shared, "prefix_mode", text="")

        row = layout.row(align=True)
        button = row.operator("sinew.chains_from_selection", text="From Selection")
        button.mode = shared.selection_mode
        row.prop(shared, "selection_mode", text="")

        row = layout.row(align=True)
        row.operator("sinew.detect_chains", text="Detect").single_bones = shared.single_bones
        row.prop(shared, "single_bones", toggle=True)

        column = layout.column(align=True)
        row = column.row(align=True)
        row.operator("sinew.add_chain", text="Empty")
        row.operator("sinew.fill_chain", text="Fill")
        row.operator("sinew.prune")
        column.operator("sinew.copy_settings", icon="COPYDOWN")
        column.operator("sinew.link_skirt", icon="MOD_CLOTH")
        column.operator("sinew.add_colliders", icon="MESH_CAPSULE")


class SINEW_PT_armature(ArmaturePanel):
    bl_label = "Armature"
    bl_options: ClassVar[set[str]] = set()

    def draw_armature(self, _context: bpy.types.Context, obj: bpy.types.Object) -> None:
        column = self.layout.column(align=True)
        for names in (("enabled", "mute", "freeze"), ("self_collision", "show_shapes")):
            row = column.row(align=True)
            for name in names:
                row.prop(obj.sinew, name, toggle=True)


CLASSES = (
    SINEW_PT_main,
    SINEW_PT_solver,
    SINEW_PT_diagnostics,
    SINEW_PT_advanced,
    SINEW_PT_forces,
    SINEW_PT_units,
    SINEW_PT_setup,
    SINEW_PT_armature,
)
