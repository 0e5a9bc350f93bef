"""The panels with which the chains are directed: pins, forces, and what else they touch."""

from __future__ import annotations

import bpy

from ..rig.fields import fields_in
from ..settings import keys
from .widgets import ArmaturePanel, ChainsPanel, SidebarPanel, fields, item_list, paragraph


class SINEW_PT_pins(ChainsPanel):
    bl_label = "Pins"

    def draw_armature(self, _context: bpy.types.Context, obj: bpy.types.Object) -> None:
        pin = item_list(self.layout, obj, "pin")
        self.layout.operator("sinew.add_pin", icon="ADD")
        if pin is None:
            return
        layout = self.form()
        layout.use_property_decorate = True
        layout.prop(pin, "strength")
        layout.prop_search(pin, "bone", obj.data, "bones")
        layout.prop(pin, "object")
        holder = pin.object or obj
        if holder.type == "ARMATURE":
            layout.prop_search(pin, "target", holder.data, "bones")
        layout.prop(pin, "offset")


class SINEW_PT_forces(SidebarPanel):
    bl_label = "Forces and Touch"

    def draw(self, context: bpy.types.Context) -> None:
        scene, shared = context.scene, context.scene.sinew
        fields(self.layout, shared, "touch", "use_fields")
        if names := [each.name for each in fields_in(scene)]:
            paragraph(self.layout, ", ".join(names), "FORCE_WIND")
            self.layout.prop(shared, "field_scale")
        layout = self.form()
        layout.prop(shared, "gravity_mode")
        if shared.gravity_mode == "CUSTOM":
            layout.prop(shared, "gravity_vector")
        elif shared.gravity_mode == "SCENE":
            layout.prop(scene, "gravity", text="Vector")
        layout.separator()
        layout.prop(shared, "wind_strength")
        wind = layout.column()
        wind.active = shared.wind_strength > 0
        wind.prop(shared, "wind_direction")
        fields(wind, shared, "wind_turbulence", "wind_noise_scale", "wind_seed", "wind_period")


class SINEW_PT_zones(ArmaturePanel):
    bl_label = "The Armature's Zones"
    bl_parent_id = "SINEW_PT_forces"

    def draw_armature(self, _context: bpy.types.Context, obj: bpy.types.Object) -> None:
        zone = item_list(self.layout, obj, "force")
        self.layout.operator("sinew.add_force", icon="ADD")
        if zone is None:
            return
        layout = self.form()
        fields(layout, zone, "kind", "strength")
        if zone.kind != "RADIAL":
            layout.prop(zone, "noise_scale" if zone.kind == "TURBULENCE" else "direction")
        layout.prop(zone, "shape")
        layout.prop_search(zone, "bone", obj.data, "bones")
        for name in (*keys.ZONE[zone.shape.lower()], *["rotation"] * (zone.shape == "BOX")):
            layout.prop(zone, name)


CLASSES = (SINEW_PT_pins, SINEW_PT_forces, SINEW_PT_zones)
