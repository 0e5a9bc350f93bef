"""The lists of an armature's colliders and links."""

from __future__ import annotations

from typing import Any

import bpy

from ..settings import keys
from .widgets import ArmaturePanel, delete_button, fields, item_list, optional

_ICONS = {
    "SPHERE": "MESH_UVSPHERE",
    "CAPSULE": "MESH_CAPSULE",
    "CYLINDER": "MESH_CYLINDER",
    "BOX": "MESH_CUBE",
    "PLANE": "MESH_PLANE",
    "MESH": "MESH_MONKEY",
    "LINK": "MOD_CLOTH",
    "PIN": "PINNED",
    "FORCE": "FORCE_FORCE",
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
        icon = _ICONS[item.shape if kind == "COLLIDER" else kind]
        layout.prop(item, "name", text="", emboss=False, icon=icon)
        delete_button(layout, kind, index)


class SINEW_PT_colliders(ArmaturePanel):
    bl_label = "Colliders"

    def draw_armature(self, _context: bpy.types.Context, obj: bpy.types.Object) -> None:
        collider = item_list(self.layout, obj, "collider")
        self.layout.operator("sinew.add_collider", icon="ADD")
        if collider is None:
            return
        column = self.layout.column(align=True)
        row = column.row(align=True)
        row.prop(obj.sinew, "show_handles", toggle=True, icon="GIZMO")
        row.prop(obj.sinew, "mirror_handles", text="", icon="MOD_MIRROR")
        row = column.row(align=True)
        row.operator("sinew.mirror_colliders")
        row.operator("sinew.mirror_colliders", text="Whole Side").whole_side = True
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
        fields(layout, collider, "groups", "priority", "shared")


class SINEW_PT_links(ArmaturePanel):
    bl_label = "Links"

    def draw_armature(self, _context: bpy.types.Context, obj: bpy.types.Object) -> None:
        self.layout.operator("sinew.link_skirt", icon="MOD_CLOTH")
        if link := item_list(self.layout, obj, "link"):
            layout = self.form()
            fields(layout, link, *(("bones",) if link.bones else ("chains", "closed")))
            fields(layout, link, "stiffness", "compression", "surface")
            fields(layout, link, "subdivision", "feedback", "exclude")


CLASSES = (SINEW_UL_items, SINEW_PT_colliders, SINEW_PT_links)
