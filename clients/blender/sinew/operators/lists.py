"""The small buttons beside lists."""

import bpy
from bpy.props import EnumProperty, FloatProperty, IntProperty
from mathutils import Vector

from ..errors import UserError
from ..rig import selection
from ..rig.chains import layout_of
from ..settings import tuning
from ..setup import adding
from .base import ArmatureOperator, ChainOperator, SceneOperator, active_group

_KINDS = [
    (kind.upper(), kind.title(), "")
    for kind in ("chain", "collider", "link", "pin", "force", "group")
]


class SINEW_OT_remove(ArmatureOperator):
    """Delete this from the list"""

    bl_idname = "sinew.remove"
    bl_label = "Delete"

    kind: EnumProperty(name="Kind", items=_KINDS, options={"HIDDEN"})
    index: IntProperty(name="Index", description="-1: the active", default=-1, options={"HIDDEN"})

    def edit(self, obj: bpy.types.Object, _scene: bpy.types.Scene) -> None:
        kind, settings = self.kind.lower(), obj.sinew
        index = self.index
        if index < 0 and kind == "group":
            index = settings.groups.find(group.name) if (group := active_group(obj)) else -1
        elif index < 0:
            index = getattr(settings, f"active_{kind}")
        if not 0 <= index < len(getattr(settings, f"{kind}s")):
            raise UserError(f"There is no {kind} {index}")
        try:
            if kind == "group":
                for name in [chain.name for chain in tuning.chains_in(settings.groups[index])]:
                    adding.remove_item(obj, "chain", settings.chains.find(name))
                adding.drop_empty_groups(obj)
            else:
                adding.remove_item(obj, kind, index)
        except TypeError:
            raise UserError(f"This {kind} comes from the linked file. Delete it there") from None


class SINEW_OT_add_pin(ChainOperator):
    """Pin the selected simulated bone to the other selected bone or object, \
or else to a new empty at its tip"""

    bl_idname = "sinew.add_pin"
    bl_label = "Add Pin"

    def edit(self, obj: bpy.types.Object, scene: bpy.types.Scene) -> str:
        layout, selected = layout_of(obj), selection.selected_bones(obj, with_active=True)
        reaches = {
            bone: reach
            for chain in layout.chains
            for bone, reach in zip(chain.simulated, layout.reaches(chain), strict=True)
            if bone in selected
        }
        if not reaches:
            raise UserError("Select the simulated bone to pin, and what is to hold it")
        # Of a whole chain, the last bone is meant.
        lowest = [bone for bone in reaches if not reaches.keys() & layout.skeleton.children[bone]]
        active = selection.active_bone(obj)
        bone = obj.pose.bones[index := active if active in lowest else lowest[-1]]
        pin = adding.new_item(obj.sinew.pins, bone.name)
        pin.bone, obj.sinew.active_pin = bone.name, len(obj.sinew.pins) - 1
        others = [each for each in bpy.context.selected_objects if each != obj]
        others = [each for each in others if each.find_armature() != obj]
        if holders := sorted(selected - layout.bones()):
            holder = obj.pose.bones[holders[-1]]
            pin.target, pin.offset = holder.name, layout.skeleton.tails[holders[-1]] / 2
        elif others:
            pin.object = others[0]
            if pin.object.pose and pin.object.data.bones.active:
                pin.target = pin.object.data.bones.active.name
        else:
            pin.object = empty = bpy.data.objects.new(f"Pin {bone.name}", None)
            empty.location = obj.matrix_world @ bone.matrix @ Vector(reaches[index])
            empty.empty_display_type = "SPHERE"
            empty.empty_display_size = bone.length * obj.matrix_world.median_scale / 3
            scene.collection.objects.link(empty)
        return f"Pinned {bone.name} to {pin.target or pin.object.name}"


class SINEW_OT_add_force(ArmatureOperator):
    """Add a zone of force that goes along with the active bone, and with the exported settings"""

    bl_idname = "sinew.add_force"
    bl_label = "Add Zone"

    def edit(self, obj: bpy.types.Object, _scene: bpy.types.Scene) -> None:
        zone = adding.new_item(obj.sinew.forces, "Zone")
        if bone := obj.data.bones.active:
            zone.bone, zone.radius = bone.name, 2 * bone.length
        zone.kind, zone.strength, zone.falloff = "RADIAL", 8, 0.5
        obj.sinew.active_force = len(obj.sinew.forces) - 1


class SINEW_OT_set_units(SceneOperator):
    """Use the reference length of a human rig at this scale: bones of 10 cm, times the scale"""

    bl_idname = "sinew.set_units"
    bl_label = "Set Reference Length"

    scale: FloatProperty(name="Scale", default=1, min=1e-6)

    def run(self, context: bpy.types.Context) -> None:
        context.scene.sinew.reference_mode = "MANUAL"
        context.scene.sinew.reference_length = 0.1 * self.scale


CLASSES = (SINEW_OT_remove, SINEW_OT_add_pin, SINEW_OT_add_force, SINEW_OT_set_units)
