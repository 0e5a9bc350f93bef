"""Which keys of the physics document are plain properties, and how their values convert.

A key's property has its name, with `_` for `.`. The keys that are not listed here take more than
one property, and the document's reader and writer see to them.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

RIG = (
    *("solver.substeps", "solver.iterations", "solver.time_scale"),
    *("wind.strength", "wind.direction", "wind.turbulence", "wind.noise_scale"),
    *("wind.seed", "wind.period", "teleport.distance", "teleport.angle", "teleport.mode"),
    *("warn.inter_bone_dummies", "warn.bridge_dummies"),
)

ANY_CHAIN = ("motion", "enabled", "mute", "influence", "tip_length", "collide", "world")
OWN_MOTION = (
    *("stiffness", "damping", "drag", "taper", "stretch", "gravity_scale", "wind_scale", "mass"),
    *("keep_shape", "inertia", "turn_damping", "cone_limit", "bend_limit"),
    *("head.simulate", "head.stiffness", "head.max_offset"),
    *("shape", "radius", "margin", "friction", "bounce", "layer"),
    *("subdivision", "collision_only", "densify"),
)
VRM_MOTION = (
    *("vrm.stiffness", "vrm.drag", "vrm.gravity_power", "vrm.gravity_dir", "vrm.hit_radius"),
    *("vrm.limit_angle", "vrm.limit_pitch", "vrm.limit_yaw", "vrm.limit_rotation"),
)
CHAIN = (*ANY_CHAIN, *OWN_MOTION, *VRM_MOTION)
VECTORS = ("vrm.gravity_dir", "vrm.limit_rotation")  # their ramps have three points a bone

# Limits that count only while their `use_` box is ticked, each with a value that limits nothing.
OPTIONAL = {
    **dict.fromkeys(("limit_x", "limit_z"), (-180, 180)),
    **dict.fromkeys(("max_speed", "max_turn"), 1e6),
    **dict.fromkeys(("max_distance", "backstop"), 1e4),
}

# All that a chain can take from its group. The preset comes first, as it sets others.
INHERITED = (
    "preset",
    *(key for key in CHAIN if key not in ("enabled", "mute")),
    *(name for key in OPTIONAL for name in (f"use_{key}", key)),
    *("follow", "center", "colliders", "collision_object", "collision_collection"),
    *("cloth", "cloth_profile", "cloth_thickness", "cloth_friction", "cloth_damping"),
    "cloth_targets",
)

# Those that may vary from the first bone to the last.
RAMPED = (
    *("stiffness", "damping", "drag", "influence", "stretch", "gravity_scale", "wind_scale"),
    *("mass", "keep_shape", "inertia", "cone_limit", "bend_limit", "max_distance", "backstop"),
    *("radius", "margin", "friction", "bounce", "subdivision", "turn_damping", *VRM_MOTION),
)

# What a new preset wipes. Shape and subdivision belong to the character, and stay.
PRESET = (
    *("motion", "stiffness", "damping", "drag", "taper", "stretch", "gravity_scale", "wind_scale"),
    *("mass", "keep_shape", "inertia", "cone_limit", "bend_limit", "friction", "turn_damping"),
)

COLLIDER = {
    "sphere": ("center", "radius", "inside"),
    "capsule": ("a", "b", "radius", "inside"),
    "cylinder": ("a", "b", "radius"),
    "box": ("center", "half_extents"),
    "plane": ("point", "normal"),
    "mesh": (),
}

FORCE = ("kind", "strength", "direction", "noise_scale")
ZONE = {
    "sphere": ("center", "radius", "falloff"),
    "capsule": ("a", "b", "radius", "falloff"),
    "box": ("center", "half_extents", "falloff"),
    "everywhere": ("center",),
}

LINK = ("closed", "stiffness", "compression", "surface", "subdivision", "feedback")


def attribute(key: str) -> str:
    return key.replace(".", "_")


def read(settings: Any, key: str) -> Any:
    value = getattr(settings, attribute(key))
    if isinstance(value, str):
        return value.lower()
    return value if isinstance(value, int | float) else list(value)


def write(settings: Any, key: str, value: Any) -> None:
    kind = settings.bl_rna.properties[attribute(key)].type
    if kind == "ENUM":
        value = value.upper()
    elif kind == "INT":
        value = round(value)
    setattr(settings, attribute(key), value)


def nested(flat: Mapping[str, Any]) -> dict[str, Any]:
    """{"wind.seed": 1} becomes {"wind": {"seed": 1}}."""
    document: dict[str, Any] = {}
    for key, value in flat.items():
        group, _, name = key.rpartition(".")
        (document.setdefault(group, {}) if group else document)[name] = value
    return document


def flattened(document: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    for key, value in document.items():
        if isinstance(value, dict):
            yield from ((f"{key}.{name}", inner) for name, inner in value.items())
        else:
            yield key, value
