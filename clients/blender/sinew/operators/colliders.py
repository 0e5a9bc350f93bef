"""The operators that add, shape and mirror colliders by hand."""

from typing import Any, ClassVar

import bpy
import numpy as np
from bpy.props import BoolProperty, EnumProperty, FloatVectorProperty, IntProperty
from bpy_extras.view3d_utils import region_2d_to_location_3d
from mathutils import Vector

from .. import edits
from ..errors import UserError
from ..rig import handles, selection
from ..settings import name_lists
from ..setup import adding, meeting
from .base import ArmatureOperator, active_item, armature_of, counted

_PRECISE = 0.1  # of the pointer's motion, with Shift held


class SINEW_OT_add_collider(ArmatureOperator):
    """Add a sphere on the active bone, to reshape as you like"""

    bl_idname = "sinew.add_collider"
    bl_label = "Add Collider"

    def edit(self, obj: bpy.types.Object, _scene: bpy.types.Scene) -> None:
        active = selection.active_bone(obj)
        bone = None if active is None else obj.pose.bones[active].bone
        collider = adding.new_item(obj.sinew.colliders, bone.name if bone else "Collider")
        if bone:
            collider.bone, collider.radius = bone.name, bone.length / 2
            collider.center, collider.b = (0, bone.length / 2, 0), (0, bone.length, 0)
        meeting.meet_new_collider(collider)
        obj.sinew.active_collider = len(obj.sinew.colliders) - 1
        obj.sinew.show_handles = True


class SINEW_OT_mirror_colliders(ArmatureOperator):
    """Shape the other side's collider as the mirror image of this one, or make it"""

    bl_idname = "sinew.mirror_colliders"
    bl_label = "Mirror"

    whole_side: BoolProperty(
        name="Whole Side",
        description="Every collider on the bones of the active one's side",
        options={"SKIP_SAVE"},
    )

    def edit(self, obj: bpy.types.Object, _scene: bpy.types.Scene) -> str:
        active = active_item(obj, "collider")
        if active is None or handles.space_of(active) is None:
            raise UserError("Choose a collider that has a bone and is not a mesh")
        chosen = [obj.sinew.active_collider]
        if self.whole_side and (side := _side(active)):
            chosen = [at for at, each in enumerate(obj.sinew.colliders) if _side(each) == side]
        for index in chosen:  # by index, as adding one moves the others in memory
            twin = handles.twin_of(obj.sinew.colliders[index]) or _new_twin(obj, index)
            handles.mirror(obj.sinew.colliders[index], twin)
        return f"Mirrored {counted(len(chosen), 'collider')}"


def _side(collider: Any) -> int:
    """1 or -1, by its bone's X; 0 for one in the middle."""
    obj, bone = collider.id_data, collider.bone
    if not bone or handles.space_of(collider) is None or handles.opposite_bone(obj, bone) == bone:
        return 0
    rest = obj.data.bones[bone]
    return int(np.sign(rest.head_local.x + rest.tail_local.x))


def _new_twin(obj: bpy.types.Object, index: int) -> Any:
    colliders = obj.sinew.colliders
    collider = colliders[index]
    bone = handles.opposite_bone(obj, collider.bone) if collider.bone else ""
    name = bpy.utils.flip_name(collider.name)
    if name == collider.name and bone == collider.bone:  # names must tell the two apart
        middle = handles.in_the_world(collider, np.ones(3))["MOVE"]
        collider.name += ".L" if (obj.matrix_world.inverted_safe() @ Vector(middle)).x > 0 else ".R"
        name = bpy.utils.flip_name(collider.name)
    adding.new_item(colliders, bone if name == collider.name else name)
    collider, twin = colliders[index], colliders[-1]
    twin.bone, twin.groups = bone, collider.groups
    twin.priority, twin.shared = collider.priority, collider.shared
    for tuned in (*obj.sinew.groups, *obj.sinew.chains):
        if collider.name in (listed := name_lists.split(tuned.colliders)):
            tuned.colliders = name_lists.join([*listed, twin.name])
    return twin


class SINEW_OT_drag_handle(ArmatureOperator):
    """Move or size this collider. Shift is precise"""

    bl_idname = "sinew.drag_handle"
    bl_label = "Shape Collider"
    bl_options: ClassVar[set[str]] = {"UNDO", "BLOCKING"}

    index: IntProperty(name="Collider", min=0)
    handle: EnumProperty(
        name="Handle", items=[(name, name.title(), "") for name in handles.HANDLES]
    )
    location: FloatVectorProperty(name="Location", description="In the world", subtype="XYZ")

    def _shaped(self, obj: bpy.types.Object) -> list[Any]:
        """The collider, and its twin if that is to follow."""
        colliders = obj.sinew.colliders
        if self.index >= len(colliders) or handles.space_of(colliders[self.index]) is None:
            raise UserError(f"Collider {self.index} has no handles")
        twin = handles.twin_of(colliders[self.index]) if obj.sinew.mirror_handles else None
        return [colliders[self.index], *([twin] if twin and twin.shape != "MESH" else [])]

    def edit(self, obj: bpy.types.Object, _scene: bpy.types.Scene) -> None:
        collider, *twins = self._shaped(obj)
        space: Any = handles.space_of(collider)
        point = np.linalg.solve(space, (*self.location, 1))[:3]
        with edits.together():
            handles.drag(collider, self.handle, point)
            for twin in twins:
                handles.mirror(collider, twin)

    def invoke(self, context: bpy.types.Context, event: bpy.types.Event) -> set[str]:
        obj: bpy.types.Object = armature_of(context)
        shaped = self._shaped(obj)
        obj.sinew.active_collider = self.index
        self._before = [handles.shape_of(each) for each in shaped]
        view = np.array(context.region_data.view_matrix)[2, :3]
        self.location = handles.in_the_world(shaped[0], view)[self.handle]
        self._pointer = self._under(context, event)
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def _under(self, context: bpy.types.Context, event: bpy.types.Event) -> Vector:
        pixel = (event.mouse_region_x, event.mouse_region_y)
        return region_2d_to_location_3d(context.region, context.region_data, pixel, self.location)

    def modal(self, context: bpy.types.Context, event: bpy.types.Event) -> set[str]:
        obj: bpy.types.Object = armature_of(context)
        context.area.tag_redraw()
        if event.type == "MOUSEMOVE":
            before, self._pointer = self._pointer, self._under(context, event)
            if self._pointer != before:
                self.location += (self._pointer - before) * (_PRECISE if event.shift else 1)
                self.edit(obj, context.scene)
        elif event.type in ("ESC", "RIGHTMOUSE"):
            with edits.together():
                for collider, shape in zip(self._shaped(obj), self._before, strict=True):
                    for name, value in shape.items():
                        setattr(collider, name, value)
            return {"CANCELLED"}
        elif event.type == "LEFTMOUSE" and event.value == "RELEASE":
            return {"FINISHED"}
        return {"RUNNING_MODAL"}


CLASSES = (SINEW_OT_add_collider, SINEW_OT_mirror_colliders, SINEW_OT_drag_handle)
