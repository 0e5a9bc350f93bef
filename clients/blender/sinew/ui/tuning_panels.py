"""The rest of the settings of the active group or chain, folded away."""

from __future__ import annotations

from typing import Any

import bpy

from ..operators.base import armature_of
from ..settings import tuning
from ..setup import meeting
from .widgets import ChainsPanel, group_name, limits, override_button, sliders, tuned_of


def _is_vrm(tuned: Any) -> bool:
    return bool(tuning.value_of(tuned, "motion") == "VRM")


class _TuningPanel(ChainsPanel):
    bl_parent_id = "SINEW_PT_more"

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return super().poll(context) and tuned_of(armature_of(context)) is not None

    def draw_armature(self, _context: bpy.types.Context, obj: bpy.types.Object) -> None:
        self.draw_tuned(self.layout, tuned_of(obj))

    def draw_tuned(self, layout: bpy.types.UILayout, tuned: Any) -> None:
        raise NotImplementedError


class SINEW_PT_more(_TuningPanel):
    bl_label = "More"
    bl_parent_id = "SINEW_PT_groups"

    def draw_tuned(self, layout: bpy.types.UILayout, tuned: Any) -> None:
        row = layout.row(align=True)
        row.prop(tuned, "enabled", text="")
        row.prop(tuned, "name", text="")
        button = row.operator("sinew.remove", text="", icon="X")
        button.kind, button.index = "GROUP" if group_name(tuned) else "CHAIN", -1
        layout.prop(tuned, "preset")


class SINEW_PT_bones(_TuningPanel):
    bl_label = "Bones"

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return super().poll(context) and not group_name(tuned_of(armature_of(context)))

    def draw_tuned(self, layout: bpy.types.UILayout, chain: Any) -> None:
        obj, column = chain.id_data, layout.column(align=True)
        column.prop_search(chain, "start", obj.data, "bones")
        column.prop_search(chain, "end", obj.data, "bones")
        column.prop(chain, "skip")
        layout.prop_search(chain, "group", obj.sinew, "groups")
        if chain.end:
            layout.prop(chain, "tip_mode")
            if chain.tip_mode == "AUTO":
                sliders(layout, chain, "tip_length")
            elif chain.tip_mode == "CUSTOM":
                layout.column().prop(chain, "tip")


class SINEW_PT_motion(_TuningPanel):
    bl_label = "Motion"

    def draw_tuned(self, layout: bpy.types.UILayout, tuned: Any) -> None:
        sliders(layout, tuned, "motion")
        if _is_vrm(tuned):
            sliders(layout, tuned, "vrm.gravity_dir", "center")
            return
        if tuning.value_of(tuned, "motion") == "CHAIN":
            sliders(layout, tuned, "turn_damping")
        sliders(layout, tuned, "gravity_scale", "wind_scale", "keep_shape")
        sliders(layout, tuned, "mass", "inertia", "stretch")
        sliders(layout, tuned, "taper", "center")
        limits(layout, tuned, "max_speed", "max_turn")
        sliders(layout, tuned, "head.simulate")
        if tuning.value_of(tuned, "head.simulate"):
            sliders(layout, tuned, "head.stiffness", "head.max_offset")


class SINEW_PT_limits(_TuningPanel):
    bl_label = "Limits"

    def draw_tuned(self, layout: bpy.types.UILayout, tuned: Any) -> None:
        if _is_vrm(tuned):
            sliders(layout, tuned, "vrm.limit_angle", "vrm.limit_pitch", "vrm.limit_yaw")
            sliders(layout, tuned, "vrm.limit_rotation")
        else:
            sliders(layout, tuned, "cone_limit", "bend_limit")
            limits(layout, tuned, "limit_x", "limit_z", "max_distance", "backstop")


class SINEW_PT_collide(_TuningPanel):
    bl_label = "Collide With"

    def draw_tuned(self, layout: bpy.types.UILayout, tuned: Any) -> None:
        settings = tuned.id_data.sinew
        sliders(layout, tuned, "collide", "world")
        met = {collider.name for collider in meeting.met_by(tuned)}
        sets = {"": set(settings.colliders.keys())} if settings.colliders else {}
        sets |= {k: v for k, v in meeting.sets_of(settings).items() if v != sets[""]}
        column = layout.column(align=True)
        for name, members in sets.items():
            row = column.row(align=True)
            meet_button(row, tuned, name, members <= met)
            if not name:
                override_button(row, tuned, "colliders")
        if settings.colliders:
            where = (settings, "colliders", settings, "active_collider")
            layout.template_list("SINEW_UL_met_colliders", "", *where, rows=3)
        sliders(layout, tuned, "collision_object", "collision_collection")


def meet_button(layout: bpy.types.UILayout, tuned: Any, name: str, is_met: bool) -> None:
    row = layout.row()
    row.alignment = "LEFT"
    icon = "CHECKBOX_HLT" if is_met else "CHECKBOX_DEHLT"
    button = row.operator(
        "sinew.meet", text=name or "All", icon=icon, emboss=False, translate=False
    )
    button.group, button.name, button.meets = group_name(tuned), name, not is_met


class SINEW_UL_met_colliders(bpy.types.UIList):
    def draw_item(
        self,
        _context: bpy.types.Context,
        layout: bpy.types.UILayout,
        settings: Any,
        collider: Any,
        _icon: int,
        _active_data: Any,
        _active_property: str,
    ) -> None:
        tuned = tuned_of(settings.id_data)
        meet_button(layout, tuned, collider.name, collider in meeting.met_by(tuned))


class SINEW_PT_contact(_TuningPanel):
    bl_label = "Shape and Contact"

    def draw_tuned(self, layout: bpy.types.UILayout, tuned: Any) -> None:
        if _is_vrm(tuned):
            sliders(layout, tuned, "vrm.hit_radius")
            return
        sliders(layout, tuned, "shape")
        sliders(layout, tuned, "radius", "margin", "friction", "bounce")
        sliders(layout, tuned, "layer")
        sliders(layout, tuned, "subdivision")
        options = sliders(layout, tuned, "collision_only", "densify")
        options.active = any(tuning.values_along(tuned, "subdivision"))


class SINEW_PT_follow(_TuningPanel):
    bl_label = "Follow"

    def draw_tuned(self, layout: bpy.types.UILayout, tuned: Any) -> None:
        for index, followed in enumerate(tuned.follow):
            column = layout.column(align=True)
            row = column.row(align=True)
            row.prop_search(followed, "bone", tuned.id_data.data, "bones", text="")
            button = row.operator("sinew.follow", text="", icon="X")
            button.group, button.remove = group_name(tuned), index
            column.prop(followed, "weight")
        row = layout.row(align=True)
        row.operator("sinew.follow", icon="ADD").group = group_name(tuned)
        override_button(row, tuned, "follow")


class SINEW_PT_cloth(_TuningPanel):
    bl_label = "Blender's Cloth and Hair"

    def draw_tuned(self, layout: bpy.types.UILayout, tuned: Any) -> None:
        sliders(layout, tuned, "cloth")
        if tuning.value_of(tuned, "cloth"):
            sliders(layout, tuned, "cloth_profile")
            if tuning.value_of(tuned, "cloth_profile") == "CUSTOM":
                sliders(layout, tuned, "cloth_thickness", "cloth_friction", "cloth_damping")
            sliders(layout, tuned, "cloth_targets")


CLASSES = (
    SINEW_UL_met_colliders,
    SINEW_PT_more,
    SINEW_PT_bones,
    SINEW_PT_motion,
    SINEW_PT_limits,
    SINEW_PT_collide,
    SINEW_PT_contact,
    SINEW_PT_follow,
    SINEW_PT_cloth,
)
