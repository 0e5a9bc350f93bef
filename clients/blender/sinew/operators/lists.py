"""The small buttons beside lists and sliders."""

import bpy
import numpy as np
from bpy.props import EnumProperty, FloatProperty, IntProperty, StringProperty

from .. import edits
from ..errors import UserError
from ..rig import selection
from ..settings import keys
from ..settings.chain import drop_ramp, set_ramp, values_along
from ..setup import adding
from .base import ArmatureOperator, ChainOperator, SceneOperator, active_item

_KINDS = [(kind.upper(), kind.title(), "") for kind in ("chain", "collider", "link")]


class SINEW_OT_remove(ArmatureOperator):
    """Delete this from the list"""

    bl_idname = "sinew.remove"
    bl_label = "Delete"

    kind: EnumProperty(name="Kind", items=_KINDS, options={"HIDDEN"})
    index: IntProperty(name="Index", description="-1: the active", default=-1, options={"HIDDEN"})

    def edit(self, obj: bpy.types.Object, _scene: bpy.types.Scene) -> None:
        kind = self.kind.lower()
        index = self.index if self.index >= 0 else getattr(obj.sinew, f"active_{kind}")
        if not 0 <= index < len(getattr(obj.sinew, f"{kind}s")):
            raise UserError(f"There is no {kind} {index}")
        try:
            adding.remove_item(obj, kind, index)
        except TypeError:
            raise UserError(f"This {kind} comes from the linked file. Delete it there") from None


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
        obj.sinew.active_collider = len(obj.sinew.colliders) - 1


class SINEW_OT_ramp(ChainOperator):
    """Let this setting vary from the first bone to the last, or make it one value again"""

    bl_idname = "sinew.ramp"
    bl_label = "Vary along the Chain"

    key: StringProperty(name="Setting", options={"HIDDEN"})
    points: IntProperty(name="Points", description="1 is a single value", default=2, min=1, max=64)

    def edit(self, obj: bpy.types.Object, _scene: bpy.types.Scene) -> None:
        if self.key not in keys.RAMPED or self.key == "vrm.gravity_dir":
            raise UserError(f"{self.key} cannot vary along a chain")
        chain = active_item(obj, "chain")
        values = values_along(chain, self.key)
        if self.points == 1:
            keys.write(chain, self.key, values[0])
            drop_ramp(chain, self.key)
        else:
            places = np.linspace(0, len(values) - 1, self.points)
            set_ramp(chain, self.key, np.interp(places, range(len(values)), values).tolist())
        edits.changed(obj)


class SINEW_OT_set_units(SceneOperator):
    """Use the reference length of a human rig at this scale: bones of 10 cm, times the scale"""

    bl_idname = "sinew.set_units"
    bl_label = "Set Reference Length"

    scale: FloatProperty(name="Scale", default=1, min=1e-6)

    def run(self, context: bpy.types.Context) -> None:
        context.scene.sinew.reference_mode = "MANUAL"
        context.scene.sinew.reference_length = 0.1 * self.scale


CLASSES = (SINEW_OT_remove, SINEW_OT_add_collider, SINEW_OT_ramp, SINEW_OT_set_units)
