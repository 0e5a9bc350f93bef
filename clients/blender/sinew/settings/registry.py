"""Puts the settings on scenes and objects."""

import bpy
from bpy.props import PointerProperty

from .armature import SinewArmature
from .bake import SinewBake, SinewCorrection, SinewShapeClip
from .chain import SinewChain, SinewGroup
from .collider import SinewCollider
from .direction import SinewForce, SinewPin
from .fields import OVERRIDABLE
from .link import SinewLink
from .scene import SinewScene
from .tuning import SinewFollow, SinewRamp, SinewRampPoint

CLASSES = (
    SinewRampPoint,
    SinewRamp,
    SinewFollow,
    SinewChain,
    SinewGroup,
    SinewCollider,
    SinewLink,
    SinewPin,
    SinewForce,
    SinewCorrection,
    SinewShapeClip,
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
