"""What the panels share."""

from __future__ import annotations

import textwrap
from typing import Any, ClassVar

import bpy

from ..operators.base import active_group, active_item, armature_of
from ..settings import keys, tuning, version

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


class ChainsPanel(ArmaturePanel):
    """For an armature that has chains."""

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return super().poll(context) and bool(armature_of(context).sinew.chains)


def tuned_of(obj: bpy.types.Object) -> Any:
    """The group or the chain that the sliders tune, or None."""
    group = active_group(obj) if obj.sinew.scope == "GROUP" else None
    return group or active_item(obj, "chain")


def group_name(tuned: Any) -> str:
    """As operators take it: "" stands for the active chain."""
    return "" if hasattr(tuned, "group") else str(tuned.name)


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


def sliders(layout: bpy.types.UILayout, tuned: Any, *setting_keys: str) -> bpy.types.UILayout:
    """A chain shows what it takes from its group greyed out, until it gets a value of its own."""
    column = layout.column(align=True)
    for key in setting_keys:
        owner, row = tuning.owner_of(tuned, key), column.row(align=True)
        values = row.column(align=True)
        values.enabled = owner == tuned
        _values(values, owner, key)
        override_button(row, tuned, key)
        if key in keys.RAMPED and key not in keys.VECTORS:
            has_ramp = key in owner.ramps
            button = row.operator("sinew.ramp", text="", icon="IPO_LINEAR", depress=has_ramp)
            button.group, button.key, button.points = group_name(tuned), key, 1 if has_ramp else 2
    return column


def _values(layout: bpy.types.UILayout, owner: Any, key: str) -> None:
    name, ramp = keys.attribute(key), owner.ramps.get(key)
    label = owner.bl_rna.properties[name].name
    if key == "center":
        layout.prop_search(owner, name, owner.id_data.data, "bones")
    elif ramp is None:
        layout.prop(owner, name)
    elif key in keys.VECTORS:
        layout.label(text=f"{label}: one for each bone")
    else:
        row = layout.row(align=True)
        icon = "DISCLOSURE_TRI_DOWN" if ramp.is_open else "DISCLOSURE_TRI_RIGHT"
        row.prop(ramp, "is_open", text="", icon=icon)
        row.prop(ramp, "scale", text=f"{label} \N{MULTIPLICATION SIGN}")
        for index, point in enumerate(ramp.points if ramp.is_open else ()):
            is_tip = index == len(ramp.points) - 1
            layout.prop(point, "value", text="Tip" if is_tip else " " if index else "Root")


def override_button(layout: bpy.types.UILayout, tuned: Any, key: str) -> None:
    if name := group_name(tuned):
        is_own = any(tuning.has_own(chain, key) for chain in tuning.chains_in(tuned))
        if not is_own:
            return
    elif tuning.group_of(tuned):
        is_own = tuning.has_own(tuned, key)
    else:
        return
    icon = "UNLINKED" if is_own else "LINKED"
    button = layout.operator("sinew.override", text="", icon=icon)
    button.group, button.key = name, key


def limits(layout: bpy.types.UILayout, tuned: Any, *setting_keys: str) -> None:
    """Each counts only while its box is ticked."""
    for key in setting_keys:
        sliders(layout, tuned, f"use_{key}", *[key] * tuning.value_of(tuned, f"use_{key}"))


def item_list(layout: bpy.types.UILayout, obj: bpy.types.Object, kind: str) -> Any:
    """Returns the active item, or None."""
    owner = obj.sinew
    if getattr(owner, f"{kind}s"):
        layout.template_list(
            "SINEW_UL_items", kind, owner, f"{kind}s", owner, f"active_{kind}", rows=2
        )
    return active_item(obj, kind)


def delete_button(layout: bpy.types.UILayout, kind: str, index: int) -> None:
    button = layout.operator("sinew.remove", text="", icon="X", emboss=False)
    button.kind, button.index = kind, index
