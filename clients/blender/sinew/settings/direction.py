"""What an animator directs the chains with: pins, and zones of force."""

import bpy
from bpy.props import PointerProperty

from .. import edits
from .fields import FACTOR, NOT_KEYABLE, OVERRIDABLE, PLACE, SIZE, choice, number, text, vector


class SinewPin(bpy.types.PropertyGroup):
    bone: text("Bone", "A simulated bone, whose far end is drawn to the target")
    object: PointerProperty(
        name="Object",
        description="The target. Empty: a bone of this armature, or else a point in the world",
        type=bpy.types.Object,
        update=edits.changed,
        override=OVERRIDABLE,
    )
    target: text("To Bone", "A bone of this armature, or of the object")
    offset: vector("Offset", "In the target's space", (0, 0, 0), **PLACE)
    strength: number("Strength", "1 holds the end on the target, and 0 lets go", 1, **FACTOR)


class SinewForce(bpy.types.PropertyGroup):
    name: text("Name", "A label")
    bone: text("Bone", "The zone follows this bone. Empty: it stands in the world")
    kind: choice(
        "Kind",
        "Which way it pushes",
        {
            "DIRECTIONAL": ("Directional", "Along the direction"),
            "RADIAL": ("Radial", "Away from the middle"),
            "VORTEX": ("Vortex", "Round the direction"),
            "TURBULENCE": ("Turbulence", "In gusts"),
        },
        options=NOT_KEYABLE,
    )
    shape: choice(
        "Zone",
        "Where chains feel it",
        {name.upper(): (name, "") for name in ("Sphere", "Capsule", "Box", "Everywhere")},
        options=NOT_KEYABLE,
    )
    strength: number("Strength", "As the wind's; negative reverses it", 0, min=-1000, max=1000)
    direction: vector("Direction", "Of the push, or a vortex's axis", (0, 0, 1), subtype="XYZ")
    falloff: number("Falloff", "The outer share of the zone, across which it fades", 0, **FACTOR)
    noise_scale: number("Noise Scale", "Low gives waves, high flutter", 1, min=0, max=1000)
    center: vector("Center", "The middle", (0, 0, 0), **PLACE)
    a: vector("From", "One end of the axis", (0, 0, 0), **PLACE)
    b: vector("To", "The other end of the axis", (0, 0, 0), **PLACE)
    radius: number("Radius", "Half the width", 0.5, **SIZE)
    half_extents: vector("Half Size", "Along each of its axes", (0.5, 0.5, 0.5), min=0, **PLACE)
    rotation: vector("Rotation", "About its middle", (0, 0, 0), subtype="EULER")
