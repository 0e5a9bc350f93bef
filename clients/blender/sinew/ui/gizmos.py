"""The handles of colliders in the viewport: all of the active one, and one to pick each other."""

from __future__ import annotations

from typing import Any, ClassVar

import bpy
import numpy as np
from mathutils import Matrix

from ..operators.base import armature_of
from ..rig import handles
from ..settings import version

# Colour and size.
_PLACE, _SIZE, _OTHER = ((1, 0.6, 0.15), 0.1), ((1, 0.95, 0.4), 0.08), ((0.3, 0.6, 1), 0.07)


def shown_handles(obj: bpy.types.Object, view: Any) -> list[tuple[int, str, Any]]:
    """The index of each one's collider, its name, and its place in the world."""
    return [
        (index, name, point)
        for index, collider in enumerate(obj.sinew.colliders)
        for name, point in handles.in_the_world(collider, view).items()
        if name == "MOVE" or index == obj.sinew.active_collider
    ]


class SINEW_GGT_handles(bpy.types.GizmoGroup):
    bl_label = "Sinew Colliders"
    bl_space_type = "VIEW_3D"
    bl_region_type = "WINDOW"
    bl_options: ClassVar[set[str]] = {"3D", "PERSISTENT", "SHOW_MODAL_ALL"}

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        obj = armature_of(context)
        is_shown = obj and obj.sinew.show_handles and obj.mode != "EDIT"
        return bool(is_shown and not obj.library and not version.refusal(obj))

    def setup(self, _context: bpy.types.Context) -> None:
        self._pool: list[tuple[bpy.types.Gizmo, Any]] = []

    def draw_prepare(self, context: bpy.types.Context) -> None:
        obj: bpy.types.Object = armature_of(context)
        shown = shown_handles(obj, np.array(context.region_data.view_matrix)[2, :3])
        while len(self._pool) < len(shown):
            gizmo = self.gizmos.new("GIZMO_GT_move_3d")
            gizmo.draw_options, gizmo.use_draw_modal = {"FILL", "ALIGN_VIEW"}, False
            gizmo.alpha, gizmo.color_highlight, gizmo.alpha_highlight = 0.9, (1, 1, 1), 1
            self._pool.append((gizmo, gizmo.target_set_operator("sinew.drag_handle")))
        for gizmo, _ in self._pool[len(shown) :]:
            gizmo.hide = True
        for (gizmo, drag), (index, name, point) in zip(self._pool, shown, strict=False):
            style = _PLACE if name in ("MOVE", "A", "B") else _SIZE
            gizmo.color, gizmo.scale_basis = style if index == obj.sinew.active_collider else _OTHER
            gizmo.hide, gizmo.matrix_basis = False, Matrix.Translation(point)
            drag.index, drag.handle = index, name


CLASSES = (SINEW_GGT_handles,)
