"""The last panels, which are seldom needed."""

from __future__ import annotations

from collections import defaultdict

import bpy
import numpy as np

from .. import daemon, diagnostics
from ..live import stage
from ..operators.base import armature_of
from ..rig.chains import layout_of, median_length
from .widgets import ArmaturePanel, SidebarPanel, fields, paragraph

_MOST_PROBLEMS = 12
_MARKS = ("bones", "volumes", "cloth", "colliders", "contacts", "joints", "pins", "cuts")


class SINEW_PT_overlay(ArmaturePanel):
    bl_label = "Overlay"

    def draw_header(self, context: bpy.types.Context) -> None:
        self.layout.prop(armature_of(context).sinew, "show_shapes", text="")

    def draw_armature(self, _context: bpy.types.Context, obj: bpy.types.Object) -> None:
        self.layout.active = obj.sinew.show_shapes
        self.layout.prop(obj.sinew, "show_all_groups")
        grid = self.layout.grid_flow(row_major=True, columns=2, even_columns=True, align=True)
        for mark in _MARKS:
            grid.prop(obj.sinew, f"show_{mark}", toggle=True)


class SINEW_PT_setup(ArmaturePanel):
    bl_label = "Set Up by Hand"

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
        column.operator(
            "sinew.make_groups", text="Group Selected", icon="GROUP_BONE"
        ).of_selected = True
        column.operator("sinew.link_skirt", icon="MOD_CLOTH")
        column.operator("sinew.add_colliders", icon="MESH_CAPSULE")

        column = layout.column(align=True)
        column.operator("sinew.set_up", text="Set Up Afresh", icon="SHADERFX").replace = True
        column.operator("sinew.import_springs", icon="IMPORT")
        column.operator("sinew.import_settings", icon="IMPORT")
        column.operator("sinew.export_settings", icon="EXPORT")


class SINEW_PT_armature(ArmaturePanel):
    bl_label = "Armature"

    def draw_armature(self, _context: bpy.types.Context, obj: bpy.types.Object) -> None:
        row = self.layout.row(align=True)
        for name in ("enabled", "mute", "freeze"):
            row.prop(obj.sinew, name, toggle=True)
        self.layout.prop(obj.sinew, "self_collision")
        row = self.layout.row(align=True)
        row.operator("sinew.reset")
        row.operator("sinew.reset", text="Reset All").all = True


class SINEW_PT_solver(SidebarPanel):
    bl_label = "Solver"

    def draw(self, context: bpy.types.Context) -> None:
        layout, shared = self.form(), context.scene.sinew
        fields(layout, shared, "solver_substeps", "solver_iterations", "solver_time_scale")
        row = layout.row(align=True)
        row.operator("sinew.step_once", icon="FRAME_NEXT")
        row.operator("sinew.shake", icon="PLAY")


class SINEW_PT_advanced(SidebarPanel):
    bl_label = "Jumps and Warnings"
    bl_parent_id = "SINEW_PT_solver"

    def draw(self, context: bpy.types.Context) -> None:
        layout, shared = self.form(), context.scene.sinew
        layout.prop(shared, "teleport_mode")
        fields(layout, shared, "teleport_distance", "teleport_angle")
        layout.label(text="Warn of more dummies than")
        fields(layout, shared, "warn_inter_bone_dummies", "warn_bridge_dummies")


class SINEW_PT_units(SidebarPanel):
    bl_label = "Units"
    bl_parent_id = "SINEW_PT_solver"

    def draw(self, context: bpy.types.Context) -> None:
        layout, shared = self.form(), context.scene.sinew
        layout.prop(shared, "reference_mode")
        if shared.reference_mode == "MANUAL":
            layout.prop(shared, "reference_length")
        obj = armature_of(context)
        if obj and shared.reference_mode == "AUTO":
            layout.prop(obj.sinew, "own_length")
        if obj and (median := _median_bone(obj)):
            layout.label(text=f"Median bone: {median:.4g}", icon="BONE_DATA")
        row = layout.row(align=True)
        row.operator("sinew.set_units", text="Rig at 1.0").scale = 1
        row.operator("sinew.set_units", text="Rig at 0.01").scale = 0.01


def _median_bone(obj: bpy.types.Object) -> float:
    layout = layout_of(obj)
    reaches = [np.empty((0, 3)), *(layout.reaches(chain) for chain in layout.chains)]
    scale = float(np.abs(obj.matrix_world.to_scale()).mean())
    return median_length(np.concatenate(reaches)) * scale


class SINEW_PT_diagnostics(ArmaturePanel):
    bl_label = "Diagnostics"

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
        column = layout.column(align=True)
        for name, seconds in _solve_times(obj, context.scene).items():
            row = column.split(factor=0.65)
            row.label(text=name, translate=False)
            row.label(text=f"{seconds * 1e6:.0f} µs")


def _solve_times(obj: bpy.types.Object, scene: bpy.types.Scene) -> dict[str, float]:
    """Of a recent frame, for each group and each chain without one."""
    inspection = stage.inspection(obj, scene)
    times: dict[str, float] = defaultdict(float)
    for entry in inspection["chains"] if inspection else ():
        if chain := obj.sinew.chains.get(entry["name"]):
            times[chain.group or chain.name] += entry["solve_seconds"]
    return times


CLASSES = (
    SINEW_PT_overlay,
    SINEW_PT_setup,
    SINEW_PT_armature,
    SINEW_PT_solver,
    SINEW_PT_advanced,
    SINEW_PT_units,
    SINEW_PT_diagnostics,
)
