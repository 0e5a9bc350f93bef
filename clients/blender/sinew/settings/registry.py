"""Puts the settings on scenes and objects."""

import bpy
from bpy.props import PointerProperty

from .armature import SinewArmature, SinewBake
from .chain import SinewChain, SinewRamp, SinewRampPoint
from .collider import SinewCollider
from .fields import OVERRIDABLE
from .link import SinewLink
from .scene import SinewScene

CLASSES = (
    SinewRampPoint,
    SinewRamp,
    SinewChain,
    SinewCollider,
    SinewLink,
    SinewBake,
    SinewArmature,
    SinewScene,
)


def attach() -> None:
    bpy.types.Scene.sinew = PointerProperty(type=SinewScene)
    bpy.types.Object.sinew = PointerProperty(type=SinewArmature, override=OVERRIDABLE)


def detach() -> None:
    del bpy.types.Scene.sinew
    del bpy.types.Object.sinew
