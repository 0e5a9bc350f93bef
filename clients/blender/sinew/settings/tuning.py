"""How a chain moves. A group has the same settings, and its chains take those that they lack.

Functions that take a `key` accept a property's name too.
"""

import contextlib
from typing import Any

import bpy
from bpy.props import PointerProperty

from .. import daemon, edits
from ..client import SinewError
from . import keys
from .fields import (
    FACTOR,
    NOT_KEYABLE,
    OVERRIDABLE,
    choice,
    flag,
    integer,
    items_of,
    mesh_object,
    number,
    switch,
    text,
    vector,
)

_ANGLE = {"min": 0, "max": 180, "step": 100, "precision": 1}
_SWING = {"min": -180, "max": 180, "step": 100, "precision": 1}
_RATE = {"min": 0, "max": 1e6, "soft_max": 1000, "step": 100, "precision": 0}
_LENGTHS = {"min": 0, "max": 1e4, "soft_max": 5, "step": 1}


def group_of(settings: Any) -> Any:
    """None for a chain without one, and for a group."""
    name = getattr(settings, "group", "")
    return settings.id_data.sinew.groups.get(name) if name else None


def chains_in(group: Any) -> list[Any]:
    return [chain for chain in group.id_data.sinew.chains if chain.group == group.name]


def has_own(settings: Any, key: str) -> bool:
    if key == "follow":
        return bool(settings.follow)
    if key == "preset":
        return bool(settings.preset != "NONE")
    return bool(settings.is_property_set(keys.attribute(key)) or key in settings.ramps)


def owner_of(settings: Any, key: str) -> Any:
    """The chain, or the group that it takes this setting from."""
    group = group_of(settings)
    return settings if group is None or has_own(settings, key) else group


def value_of(settings: Any, key: str) -> Any:
    return getattr(owner_of(settings, key), keys.attribute(key))


def is_enabled(chain: Any) -> bool:
    return all(each.enabled for each in (chain, group_of(chain)) if each)


def is_muted(chain: Any) -> bool:
    return any(each.mute for each in (chain, group_of(chain)) if each)


def unset(settings: Any, key: str) -> None:
    if key == "follow":
        settings.follow.clear()
    else:
        settings.property_unset(keys.attribute(key))
        drop_ramp(settings, key)


def stored(settings: Any, key: str) -> object:
    """A copy of one setting, that compares by value and that `store` takes."""
    if key == "follow":
        return [(each.bone, each.weight) for each in settings.follow]
    if key in settings.ramps:
        return _scaled(settings.ramps[key])
    value = getattr(settings, keys.attribute(key))
    is_vector = getattr(settings.bl_rna.properties[keys.attribute(key)], "is_array", False)
    return tuple(value) if is_vector else value


def store(settings: Any, key: str, value: object) -> None:
    unset(settings, key)
    if not isinstance(value, list):
        setattr(settings, keys.attribute(key), value)
    elif key == "follow":
        for bone, weight in value:
            followed = settings.follow.add()
            followed.bone, followed.weight = bone, weight
    else:
        set_ramp(settings, key, value)


def fill_from_preset(settings: Any) -> None:
    """Gives the preset's value to each setting that has none of its own, or of its group."""
    if settings.preset == "NONE" or group_of(settings):
        return
    with edits.together():
        for key, value in keys.flattened(daemon.preset_values(settings.preset.lower())):
            if key in keys.CHAIN and not settings.is_property_set(keys.attribute(key)):
                keys.write(settings, key, value)


def drop_ramp(settings: Any, key: str) -> None:
    if key in settings.ramps:
        settings.ramps.remove(settings.ramps.find(key))


def set_ramp(settings: Any, key: str, values: list[float]) -> None:
    drop_ramp(settings, key)
    ramp = settings.ramps.add()
    ramp.name = key
    for value in values:
        ramp.points.add().value = value


def _scaled(ramp: Any) -> list[float]:
    return [point.value * ramp.scale for point in ramp.points]


def values_along(settings: Any, key: str) -> list[float]:
    """A setting from the first bone to the last: one value, unless it has a ramp."""
    owner = owner_of(settings, key)
    ramp = owner.ramps.get(key)
    if ramp is None or not ramp.points:
        return [getattr(owner, keys.attribute(key))]
    bounds = owner.bl_rna.properties[keys.attribute(key)]
    values = [min(max(value, bounds.hard_min), bounds.hard_max) for value in _scaled(ramp)]
    return [round(value) for value in values] if bounds.type == "INT" else values


def radii_along(chain: Any) -> list[float]:
    """With the group's thickness."""
    group = group_of(chain)
    most = chain.bl_rna.properties["radius"].hard_max
    factor = group.thickness if group else 1
    return [min(radius * factor, most) for radius in values_along(chain, "radius")]


def _preset_chosen(settings: Any, _context: object) -> None:
    with edits.together():
        if settings.preset != "NONE":
            for key in keys.PRESET:
                unset(settings, key)
        # Without a daemon, the sliders are filled when one is next reached.
        with contextlib.suppress(SinewError):
            fill_from_preset(settings)
            if settings.preset != "NONE" and group_of(settings):
                _override_group(settings)
        edits.changed(settings)


def _override_group(chain: Any) -> None:
    values = daemon.preset_values(chain.preset.lower())
    for key in keys.PRESET:
        keys.write(chain, key, values.get(key, chain.bl_rna.properties[key].default))


class SinewRampPoint(bpy.types.PropertyGroup):
    value: number("Value", "Values spread evenly from the first bone to the last", 0, step=1)


class SinewRamp(bpy.types.PropertyGroup):
    """Its `name` is the key of the setting that it replaces."""

    points: items_of(SinewRampPoint)
    scale: number("Scale", "Multiplies its values, from root to tip", 1, min=0, soft_max=3)
    is_open: switch("Show Values", "From the first bone to the last", False)


class SinewFollow(bpy.types.PropertyGroup):
    bone: text("Bone", "Its swing towards the chain lifts the chain, as a thigh does a skirt")
    weight: number("Weight", "The share of that swing", 1, **FACTOR)


class Tuning:
    """The properties of both chains and groups."""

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
    turn_damping: number(
        "Turn Damping", "Less overshoots, and flares in a spin", 1, **FACTOR | {"min": 0.1}
    )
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
    tip_length: number("Tip Length", "Of an automatic tip, in bone lengths", 1, min=0.001, max=1e4)
    use_max_speed: flag("Limit Speed", "Keep a dash from whipping the chain", False)
    max_speed: number("Speed", "The most that it feels, in bone lengths a second", 40, **_RATE)
    use_max_turn: flag("Limit Turning", "Keep a fast spin from whipping the chain", False)
    max_turn: number("Turning", "The most that it feels, in degrees a second", 360, **_RATE)
    follow: items_of(SinewFollow)

    cone_limit: number("Cone", "Degrees that a bone may leave its direction", 180, **_ANGLE)
    bend_limit: number("Bend", "Degrees that a bone may bend at its joint", 180, **_ANGLE)
    use_limit_x: flag("Limit X", "Limit the swing about each bone's own X", False)
    limit_x: vector("X", "The least and most degrees; 0 and 0 make a hinge", (-45, 45), **_SWING)
    use_limit_z: flag("Limit Z", "Limit the swing about each bone's own Z", False)
    limit_z: vector("Z", "The least and most degrees; 0 and 0 make a hinge", (-45, 45), **_SWING)
    use_max_distance: flag("Limit Distance", "Keep each joint near its animated place", False)
    max_distance: number("Distance", "In bone lengths. Contact outranks it", 1, **_LENGTHS)
    use_backstop: flag("Backstop", "Keep each joint from moving far towards the body", False)
    backstop: number("Depth", "In bone lengths", 0.2, **_LENGTHS)

    head_simulate: flag("Floating Head", "Put the first bone's head on a spring too", False)
    head_stiffness: number("Stiffness", "The pull on the head back to its place", 0.2, **FACTOR)
    head_max_offset: number(
        "Max Offset", "In bone lengths; 0 is no limit", 0, min=0, max=1000, soft_max=2
    )

    collide: flag("Collide", "Off passes through every collider", True)
    colliders: text("Only", "Colliders or groups to meet, separated by commas. Empty: all")
    world: flag("Others", "Meet props, and the colliders that other armatures share", True)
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
    vrm_limit_angle: number("Cone", "Degrees from the limit's Y axis", 180, **_ANGLE)
    vrm_limit_pitch: number("Pitch", "Degrees about the limit's X axis", 180, **_ANGLE)
    vrm_limit_yaw: number("Yaw", "Degrees towards its X axis; 0 is a hinge", 90, min=0, max=90)
    vrm_limit_rotation: vector("Turn", "Of the limit: an axis, as long as the degrees", (0, 0, 0))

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
