"""What an armature remembers of each of its bakes."""

from typing import Any

import bpy
from bpy.props import FloatProperty, IntProperty, PointerProperty, StringProperty

from ..baking import corrections
from .fields import NOT_KEYABLE, OVERRIDABLE, flag, hidden, items_of


def _muted(correction: Any, _context: object) -> None:
    obj = correction.id_data
    bake = obj.path_resolve(correction.path_from_id().rpartition(".corrections")[0])
    corrections.apply_again(obj, bake, correction.bone)


class SinewCorrection(bpy.types.PropertyGroup):
    """A fix by hand of one simulated bone, over a run of frames. See baking/corrections.py."""

    bone: hidden(StringProperty)
    first: hidden(IntProperty)
    last: hidden(IntProperty)
    degrees: hidden(FloatProperty)  # the widest turn
    offsets: hidden(StringProperty)
    mute: flag("Mute", "Show the physics without it", False, options=NOT_KEYABLE, update=_muted)


class SinewShapeClip(bpy.types.PropertyGroup):
    """The action that a mesh's shape keys played during the bake."""

    mesh: hidden(PointerProperty, type=bpy.types.Mesh)
    action: hidden(PointerProperty, type=bpy.types.Action)
    slot: hidden(StringProperty)


class SinewBake(bpy.types.PropertyGroup):
    """A baked action, and the animator's action of which it is a copy."""

    action: hidden(PointerProperty, type=bpy.types.Action)
    source: hidden(PointerProperty, type=bpy.types.Action)
    slot: hidden(StringProperty)
    bones: hidden(StringProperty)
    digest: hidden(StringProperty)  # of the curves that both share, to notice edits to either
    first: hidden(IntProperty)  # the frames that an export takes
    last: hidden(IntProperty)
    shape_clips: items_of(SinewShapeClip)
    corrections: items_of(SinewCorrection)
    active_correction: IntProperty(name="Correction", options=NOT_KEYABLE, override=OVERRIDABLE)
