"""The settings of one chain."""

import contextlib
from typing import Any

import bpy
from bpy.props import PointerProperty, StringProperty

from .. import daemon, edits
from ..client import SinewError
from . import keys, name_lists
from .fields import (
    FACTOR,
    NOT_KEYABLE,
    OVERRIDABLE,
    choice,
    flag,
    hidden,
    integer,
    items_of,
    mesh_object,
    number,
    text,
    vector,
)

_ANGLE = {"min": 0, "max": 180, "step": 100, "precision": 1}
_SWING = {"min": -180, "max": 180, "step": 100, "precision": 1}


def fill_from_preset(chain: Any) -> None:
    """Gives the preset's value to each setting that has none of its own."""
    if chain.preset == "NONE":
        return
    with edits.together():
        for key, value in keys.flattened(daemon.preset_values(chain.preset.lower())):
            if key in keys.CHAIN and not chain.is_property_set(keys.attribute(key)):
                keys.write(chain, key, value)


def drop_ramp(chain: Any, key: str) -> None:
    if key in chain.ramps:
        chain.ramps.remove(chain.ramps.find(key))


def set_ramp(chain: Any, key: str, values: list[float]) -> None:
    drop_ramp(chain, key)
    ramp = chain.ramps.add()
    ramp.name = key
    for value in values:
        ramp.points.add().value = value


def values_along(chain: Any, key: str) -> list[float]:
    """A setting from the first bone to the last: one value, unless it has a ramp."""
    ramp = chain.ramps.get(key)
    if ramp is None or not ramp.points:
        return [getattr(chain, keys.attribute(key))]
    bounds = chain.bl_rna.properties[keys.attribute(key)]
    values = [min(max(point.value, bounds.hard_min), bounds.hard_max) for point in ramp.points]
    return [round(value) for value in values] if bounds.type == "INT" else values


def _preset_chosen(chain: Any, _context: object) -> None:
    with edits.together():
        if chain.preset != "NONE":
            for key in keys.PRESET:
                chain.property_unset(keys.attribute(key))
                drop_ramp(chain, key)
        # Without a daemon, the sliders are filled when one is next reached.
        with contextlib.suppress(SinewError):
            fill_from_preset(chain)
        edits.changed(chain)


def _renamed(chain: Any, _context: object) -> None:
    settings = chain.id_data.sinew
    others = [other.name for other in settings.chains if other != chain]
    name = name_lists.unused(chain.name or "Chain", others)
    if name != chain.name:
        chain.name = name  # comes back here
        return
    former, chain.former_name = chain.former_name, name
    with edits.together():
        for link in settings.links:
            linked = name_lists.split(link.chains)
            link.chains = name_lists.join(name if each == former else each for each in linked)
        edits.changed(chain)


class SinewRampPoint(bpy.types.PropertyGroup):
    value: number("Value", "Values spread evenly from the first bone to the last", 0, step=1)


class SinewRamp(bpy.types.PropertyGroup):
    """Its `name` is the key of the setting that it replaces."""

    points: items_of(SinewRampPoint)


class SinewChain(bpy.types.PropertyGroup):
    name: text("Name", "What links call this chain", update=_renamed)
    former_name: hidden(StringProperty)
    start: text("Start", "The first simulated bone. Its head follows the animation")
    end: text("End", "The last simulated bone. Empty: every bone below the start")
    skip: text("Skip", "Bones in between that only ride along, separated by commas")
    known_bones: hidden(StringProperty)  # lets the chain outlive its start or end
    ramps: items_of(SinewRamp)

    enabled: flag("Enable", "Off returns the animation", True)
    mute: flag("Mute", "Return the animation, and keep the motion to resume from", False)
    preset: choice(
        "Preset",
        "Sets the motion and its limits, as a place to start from",
        {
            "NONE": ("None", "Leave the settings as they are"),
            "HAIR": ("Hair", "Soft and flowing"),
            "CLOTH": ("Cloth", "Loose"),
            "TAIL": ("Tail", "A round swing"),
            "ACCESSORY": ("Accessory", "A firm swing"),
            "ANTENNA": ("Antenna", "Barely bends"),
            "JELLY": ("Jelly", "Wobbly"),
            "JIGGLE": ("Jiggle", "Heavy sag and wobble"),
            "SPRING": ("Spring", "Bouncy"),
            "SKIRT": ("Skirt", "Sways, and keeps its flare"),
            "COAT": ("Coat", "Heavy, and hangs straight"),
            "CAPE": ("Cape", "Trails in the air"),
            "SLEEVE": ("Sleeve", "Hangs from a moving arm"),
            "LONG_HAIR": ("Long Hair", "Flows, and keeps its style"),
        },
        update=_preset_chosen,
        options=NOT_KEYABLE,
    )

    motion: choice(
        "Motion",
        "How bones return to the animation",
        {
            "CHAIN": ("Chain", "Without overshooting"),
            "SPRING": ("Spring", "As a true spring, which rings"),
            "VRM": ("VRM", "As the spring bones of a VRM avatar"),
        },
    )
    stiffness: number("Stiffness", "The pull back to the animation; 0 is a rope", 0.1, **FACTOR)
    damping: number("Damping", "How soon a swing dies down", 0.2, **FACTOR)
    drag: number("Drag", "How much the air holds the chain back", 0.05, **FACTOR)
    taper: flag("Taper", "Stiffness falls to half at the last bone", True)
    influence: number("Influence", "0 is the animation, 1 the physics", 1, **FACTOR)
    stretch: number("Stretch", "0.2 lets an unconnected bone's length vary by 10%", 0, **FACTOR)
    gravity_scale: number(
        "Gravity", "Multiplies gravity", 1, min=-100, max=100, soft_min=-1, soft_max=3
    )
    wind_scale: number("Wind", "Multiplies wind", 1, min=-100, max=100, soft_min=0, soft_max=3)
    mass: number("Mass", "Resists wind, and slows a spring", 1, min=0.001, max=1000, soft_max=10)
    keep_shape: number("Keep Shape", "At 1, the modelled shape does not sag", 0, **FACTOR)
    inertia: number("Inertia", "How much of the anchor's travel the chain feels", 1, **FACTOR)
    center: text("Center", "A bone whose motion the chain does not feel at all")
    # Every Blender bone has a tail, so this only passes through from an import to an export.
    tip_length: number("Tip Length", "Of a last bone without a tail", 1, min=0.001, max=10000)

    cone_limit: number("Cone", "Degrees that a bone may leave its direction", 180, **_ANGLE)
    bend_limit: number("Bend", "Degrees that a bone may bend at its joint", 180, **_ANGLE)
    use_limit_x: flag("Limit X", "Limit the swing about each bone's own X", False)
    limit_x: vector("X", "The least and most degrees; 0 and 0 make a hinge", (-45, 45), **_SWING)
    use_limit_z: flag("Limit Z", "Limit the swing about each bone's own Z", False)
    limit_z: vector("Z", "The least and most degrees; 0 and 0 make a hinge", (-45, 45), **_SWING)

    head_simulate: flag("Floating Head", "Put the first bone's head on a spring too", False)
    head_stiffness: number("Stiffness", "The pull on the head back to its place", 0.2, **FACTOR)
    head_max_offset: number(
        "Max Offset", "In bone lengths; 0 is no limit", 0, min=0, max=1000, soft_max=2
    )

    collide: flag("Collide", "Off passes through every collider", True)
    colliders: text("Only", "Colliders or groups to meet, separated by commas. Empty: all")
    layer: integer("Layer", "Stay outside lower layers; 0 takes no part", 0, min=0, max=100)
    collision_object: mesh_object("Object", "A mesh to collide with. It may deform")
    collision_collection: PointerProperty(
        name="Collection",
        description="Meshes to collide with. They may deform",
        type=bpy.types.Collection,
        update=edits.changed,
        override=OVERRIDABLE,
    )
    shape: choice(
        "Shape",
        "Each bone's volume",
        {
            "CAPSULE": ("Capsule", "Round, with round ends"),
            "CYLINDER": ("Cylinder", "Round, with flat ends"),
            "BOX": ("Box", "Square, along the bone's own axes"),
            "SPHERE": ("Sphere", "At the joints only"),
        },
    )
    radius: number("Radius", "In bone lengths", 0.2, min=0, max=100, soft_max=1, step=1)
    margin: number("Margin", "Slack, in bone lengths", 0.03, min=0, max=10, soft_max=0.5, step=1)
    friction: number("Friction", "The grip of a contact", 0.5, min=0, max=10, soft_max=2)
    bounce: number("Bounce", "The share of speed that an impact gives back", 0.1, **FACTOR)

    subdivision: integer("Dummies", "Extra points along each bone; 0 is none", 0, min=0, max=10)
    collision_only: flag("Collision Only", "Off makes dummies swing by themselves", True)
    densify: flag("Densify", "Add dummies until their spheres cover the bone", False)

    vrm_stiffness: number("Stiffness", "The pull back to rest", 1, min=0, soft_max=4)
    vrm_drag: number("Drag", "The share of speed lost in 1/60 s", 0.5, **FACTOR)
    vrm_gravity_power: number("Gravity", "The pull of gravity", 0, soft_min=0, soft_max=2)
    vrm_gravity_dir: vector("Direction", "Of gravity, in the world", (0, 0, -1), subtype="XYZ")
    vrm_hit_radius: number("Hit Radius", "Of the sphere at each joint", 0, min=0, soft_max=0.5)

    cloth: flag(
        "Cloth and Hair",
        "Make the volumes a collision object, which Blender's cloth and hair hit",
        False,
        options=NOT_KEYABLE,
    )
    cloth_profile: choice(
        "Profile",
        "How the collision object's surface behaves",
        {
            "CLOTH": ("Cloth", "A thick skin that grips"),
            "HAIR": ("Hair", "A thin skin that strands slide over"),
            "CUSTOM": ("Custom", "Your own values"),
        },
        options=NOT_KEYABLE,
    )
    cloth_thickness: number(
        "Thickness", "The skin, as a share of the radius", 0.5, min=0, max=10, options=NOT_KEYABLE
    )
    cloth_friction: number(
        "Friction", "The grip on cloth and hair", 20, min=0, max=80, options=NOT_KEYABLE
    )
    cloth_damping: number("Damping", "Softens impacts", 0.5, options=NOT_KEYABLE, **FACTOR)
    cloth_targets: flag(
        "Targets Too",
        "Make the meshes that this chain collides with into colliders for cloth and hair as well",
        False,
        options=NOT_KEYABLE,
    )
