"""What the panels share."""

from __future__ import annotations

import textwrap
from typing import Any, ClassVar

import bpy

from ..operators.base import active_item, armature_of
from ..settings import keys, version

_CHARACTER_PIXELS = 6.2
_MARGIN_PIXELS = 80


class SidebarPanel(bpy.types.Panel):
    bl_space_type = "VIEW_3D"
    bl_region_type = "UI"
    bl_category = "Sinew"
    bl_options: ClassVar[set[str]] = {"DEFAULT_CLOSED"}

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return not version.refusal(context.scene)

    def form(self) -> bpy.types.UILayout:
        """Labels on the left, values on the right."""
        self.layout.use_property_split = True
        self.layout.use_property_decorate = False
        return self.layout


class ArmaturePanel(SidebarPanel):
    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        obj = armature_of(context)
        return obj is not None and not version.refusal(context.scene, obj)

    def draw(self, context: bpy.types.Context) -> None:
        self.draw_armature(context, armature_of(context))

    def draw_armature(self, context: bpy.types.Context, obj: bpy.types.Object) -> None:
        raise NotImplementedError


class ChainPanel(ArmaturePanel):
    bl_parent_id = "SINEW_PT_chains"
    for_vrm = False

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        chain = active_chain(context) if super().poll(context) else None
        return chain is not None and (cls.for_vrm or chain.motion != "VRM")

    def draw(self, context: bpy.types.Context) -> None:
        self.draw_chain(self.form(), active_chain(context))

    def draw_chain(self, layout: bpy.types.UILayout, chain: Any) -> None:
        raise NotImplementedError


def active_chain(context: bpy.types.Context) -> Any:
    return active_item(armature_of(context), "chain")


def sidebar_pixels() -> float:
    """Its width, as at a UI scale of 1."""
    region = bpy.context.region
    return float(region.width / bpy.context.preferences.system.ui_scale) if region else 280


def paragraph(layout: bpy.types.UILayout, text: str, icon: str) -> None:
    """A label that wraps, where Blender's own would cut the middle out."""
    pixels = sidebar_pixels() - _MARGIN_PIXELS
    column = layout.column(align=True)
    column.scale_y = 0.85
    for line in textwrap.wrap(text, max(12, int(pixels / _CHARACTER_PIXELS))):
        column.label(text=line, icon=icon, translate=False)
        icon = "BLANK1"


def fields(layout: bpy.types.UILayout, settings: Any, *names: str) -> bpy.types.UILayout:
    column = layout.column(align=True)
    for name in names:
        column.prop(settings, name)
    return column


def optional(layout: bpy.types.UILayout, settings: Any, name: str) -> None:
    """A value that counts only while its `use_` box is ticked."""
    layout.prop(settings, f"use_{name}")
    if getattr(settings, f"use_{name}"):
        layout.prop(settings, name)


def sliders(layout: bpy.types.UILayout, chain: Any, *setting_keys: str) -> None:
    """Each with a button that turns it into a row of values, from root to tip."""
    column = layout.column(align=True)
    for key in setting_keys:
        name, ramp = keys.attribute(key), chain.ramps.get(key)
        row = column.row(align=True)
        if ramp is None:
            row.prop(chain, name)
        else:
            label = chain.bl_rna.properties[name].name
            values = row.column(align=True)
            for index, point in enumerate(ramp.points):
                is_tip = index == len(ramp.points) - 1
                values.prop(point, "value", text="Tip" if is_tip else " " if index else label)
        button = row.operator("sinew.ramp", text="", icon="IPO_LINEAR", depress=ramp is not None)
        button.key, button.points = key, 1 if ramp else 2


def delete_button(layout: bpy.types.UILayout, kind: str, index: int) -> None:
    button = layout.operator("sinew.remove", text="", icon="X", emboss=False)
    button.kind, button.index = kind, index
