"""The list of chains, and the settings of the active one."""

from __future__ import annotations

from typing import Any, ClassVar

import bpy

from ..live import stage
from ..operators.base import active_item
from .widgets import (
    ArmaturePanel,
    ChainPanel,
    active_chain,
    delete_button,
    fields,
    optional,
    sidebar_pixels,
    sliders,
)

_ROOMY_PIXELS = 270


def _solve_time(obj: bpy.types.Object, scene: bpy.types.Scene, chain: Any) -> str:
    inspection = stage.inspection(obj, scene)
    for entry in inspection["chains"] if inspection else ():
        if entry["name"] == chain.name and entry["solve_seconds"]:
            return f"{entry['solve_seconds'] * 1e6:.1f} µs"
    return ""


class SINEW_UL_chains(bpy.types.UIList):
    def draw_item(
        self,
        context: bpy.types.Context,
        layout: bpy.types.UILayout,
        settings: Any,
        chain: Any,
        _icon: int,
        _active_data: Any,
        _active_property: str,
        index: int,
    ) -> None:
        obj = settings.id_data
        whole = all(name in obj.pose.bones for name in (chain.start, chain.end or chain.start))
        row = layout.row(align=True)
        row.prop(chain, "enabled", text="")
        row.prop(chain, "name", text="", emboss=False, icon="NONE" if whole else "ERROR")
        if sidebar_pixels() > _ROOMY_PIXELS:
            time = row.row()
            time.alignment, time.active = "RIGHT", False
            time.label(text=_solve_time(obj, context.scene, chain))
        row.prop(chain, "mute", text="", icon="HIDE_ON" if chain.mute else "HIDE_OFF", emboss=False)
        delete_button(row, "CHAIN", index)


class SINEW_PT_chains(ArmaturePanel):
    bl_label = "Chains"
    bl_options: ClassVar[set[str]] = set()

    def draw_armature(self, context: bpy.types.Context, obj: bpy.types.Object) -> None:
        settings = obj.sinew
        self.layout.template_list(
            "SINEW_UL_chains", "", settings, "chains", settings, "active_chain", rows=3
        )
        if chain := active_item(obj, "chain"):
            layout = self.form()
            column = layout.column(align=True)
            column.prop_search(chain, "start", obj.data, "bones")
            column.prop_search(chain, "end", obj.data, "bones")
            if chain.skip:
                column.prop(chain, "skip")
            layout.prop(chain, "preset")
            layout.label(text=f"Solve time: {_solve_time(obj, context.scene, chain) or 'none yet'}")


class SINEW_PT_motion(ChainPanel):
    bl_label = "Motion"
    bl_options: ClassVar[set[str]] = set()
    for_vrm = True

    def draw_chain(self, layout: bpy.types.UILayout, chain: Any) -> None:
        layout.prop(chain, "motion")
        if chain.motion == "VRM":
            sliders(layout, chain, "vrm.stiffness", "vrm.drag", "vrm.gravity_power", "influence")
            if "vrm.gravity_dir" not in chain.ramps:
                layout.prop(chain, "vrm_gravity_dir")
        else:
            sliders(layout, chain, "stiffness", "damping", "drag", "influence")
            layout.prop(chain, "taper")
            sliders(layout, chain, "gravity_scale", "wind_scale", "keep_shape")
            sliders(layout, chain, "mass", "inertia", "stretch")
        layout.prop_search(chain, "center", chain.id_data.data, "bones")


class SINEW_PT_limits(ChainPanel):
    bl_label = "Limits"

    def draw_chain(self, layout: bpy.types.UILayout, chain: Any) -> None:
        sliders(layout, chain, "cone_limit", "bend_limit")
        optional(layout, chain, "limit_x")
        optional(layout, chain, "limit_z")


class SINEW_PT_contact(ChainPanel):
    bl_label = "Shape and Contact"
    for_vrm = True

    def draw_chain(self, layout: bpy.types.UILayout, chain: Any) -> None:
        if chain.motion == "VRM":
            sliders(layout, chain, "vrm.hit_radius")
        else:
            layout.prop(chain, "shape")
            sliders(layout, chain, "radius", "margin", "friction", "bounce")


class SINEW_PT_subdivision(ChainPanel):
    bl_label = "Subdivision"

    def draw_chain(self, layout: bpy.types.UILayout, chain: Any) -> None:
        sliders(layout, chain, "subdivision")
        options = fields(layout, chain, "collision_only", "densify")
        options.active = chain.subdivision > 0 or "subdivision" in chain.ramps


class _SwitchedPanel(ChainPanel):
    """With a tick box in its header."""

    switch = ""

    def draw_header(self, context: bpy.types.Context) -> None:
        self.layout.prop(active_chain(context), self.switch, text="")

    def draw(self, context: bpy.types.Context) -> None:
        layout, chain = self.form(), active_chain(context)
        layout.active = getattr(chain, self.switch)
        self.draw_chain(layout, chain)


class SINEW_PT_head(_SwitchedPanel):
    bl_label = "Floating Head"
    switch = "head_simulate"

    def draw_chain(self, layout: bpy.types.UILayout, chain: Any) -> None:
        fields(layout, chain, "head_stiffness", "head_max_offset")


class SINEW_PT_collide(_SwitchedPanel):
    bl_label = "Collide With"
    switch = "collide"
    for_vrm = True

    def draw_chain(self, layout: bpy.types.UILayout, chain: Any) -> None:
        for name in ("collision_object", "collision_collection", "colliders"):
            layout.prop(chain, name)


class SINEW_PT_cloth(_SwitchedPanel):
    bl_label = "Cloth and Hair"
    switch = "cloth"
    for_vrm = True

    def draw_chain(self, layout: bpy.types.UILayout, chain: Any) -> None:
        layout.prop(chain, "cloth_profile")
        if chain.cloth_profile == "CUSTOM":
            fields(layout, chain, "cloth_thickness", "cloth_friction", "cloth_damping")
        layout.prop(chain, "cloth_targets")


CLASSES = (
    SINEW_UL_chains,
    SINEW_PT_chains,
    SINEW_PT_motion,
    SINEW_PT_limits,
    SINEW_PT_contact,
    SINEW_PT_subdivision,
    SINEW_PT_head,
    SINEW_PT_collide,
    SINEW_PT_cloth,
)
