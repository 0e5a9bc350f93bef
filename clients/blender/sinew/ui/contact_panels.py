"""The lists of an armature's colliders and links."""

from __future__ import annotations

from typing import Any

import bpy

from ..operators.base import active_item
from ..settings import keys
from .widgets import ArmaturePanel, delete_button, fields, optional

_ICONS = {
    "SPHERE": "MESH_UVSPHERE",
    "CAPSULE": "MESH_CAPSULE",
    "CYLINDER": "MESH_CYLINDER",
    "BOX": "MESH_CUBE",
    "PLANE": "MESH_PLANE",
    "MESH": "MESH_MONKEY",
}


class SINEW_UL_items(bpy.types.UIList):
    def draw_item(
        self,
        _context: bpy.types.Context,
        layout: bpy.types.UILayout,
        _settings: Any,
        item: Any,
        _icon: int,
        _active_data: Any,
        active_property: str,
        index: int,
    ) -> None:
        kind = active_property.removeprefix("active_").upper()
        icon = _ICONS[item.shape] if kind == "COLLIDER" else "MOD_CLOTH"
        layout.prop(item, "name", text="", emboss=False, icon=icon)
        delete_button(layout, kind, index)


def _list(layout: bpy.types.UILayout, obj: bpy.types.Object, kind: str) -> None:
    owner = obj.sinew
    layout.template_list("SINEW_UL_items", kind, owner, f"{kind}s", owner, f"active_{kind}", rows=2)


class SINEW_PT_colliders(ArmaturePanel):
    bl_label = "Colliders"

    def draw_armature(self, _context: bpy.types.Context, obj: bpy.types.Object) -> None:
        _list(self.layout, obj, "collider")
        self.layout.operator("sinew.add_collider", icon="ADD")
        if (collider := active_item(obj, "collider")) is None:
            return
        layout = self.form()
        layout.prop(collider, "shape")
        if collider.shape == "MESH":
            layout.prop(collider, "object")
        else:
            layout.prop_search(collider, "bone", obj.data, "bones")
        for name in keys.COLLIDER[collider.shape.lower()]:
            layout.prop(collider, name)
        if collider.shape == "CAPSULE":
            optional(layout, collider, "radius_b")
        elif collider.shape == "BOX":
            layout.prop(collider, "rotation")
        layout.prop(collider, "groups")


class SINEW_PT_links(ArmaturePanel):
    bl_label = "Links"

    def draw_armature(self, _context: bpy.types.Context, obj: bpy.types.Object) -> None:
        _list(self.layout, obj, "link")
        if link := active_item(obj, "link"):
            layout = self.form()
            fields(layout, link, *(("bones",) if link.bones else ("chains", "closed")))
            fields(layout, link, "stiffness", "compression")
            fields(layout, link, "subdivision", "feedback", "exclude")


CLASSES = (SINEW_UL_items, SINEW_PT_colliders, SINEW_PT_links)
