"""Blender's force fields, as zones of force in a physics document."""

from __future__ import annotations

from typing import Any

import bpy
import numpy as np

from .transforms import Array, normalized

_KINDS = {"WIND": "directional", "FORCE": "radial", "VORTEX": "vortex", "TURBULENCE": "turbulence"}
_STRONGEST = 1000  # as the daemon allows, and the same for the noise's scale
_ENDLESS = 1000.0  # half the length of a tube that has no maximum distance


def fields_in(scene: bpy.types.Scene) -> list[bpy.types.Object]:
    if not scene.sinew.use_fields:
        return []
    return [obj for obj in scene.objects if obj.field and obj.field.type in _KINDS]


def zone_of(obj: bpy.types.Object, scale: float, chains_at: Array) -> dict[str, Any]:
    """In Blender's axes. A field that fades with distance gets its strength at `chains_at`."""
    field, matrix = obj.field, np.array(obj.matrix_world)
    center, axis = matrix[:3, 3], normalized(matrix[:3, 2])
    axis = axis if axis.any() else np.array([0.0, 0, 1])
    is_tube = field.falloff_type == "TUBE"
    offset = chains_at - center
    distance = abs(offset @ axis) if is_tube else np.linalg.norm(offset)
    nearest = field.distance_min if field.use_min_distance else 0
    fading = (1 + max(float(distance) - nearest, 0)) ** -field.falloff_power
    # Rounded, as each new value costs an update of the rig.
    strength = field.strength * scale * float(f"{fading:.2g}")
    is_flat = field.type == "FORCE" and field.shape == "PLANE"
    if is_flat and offset @ axis < 0:
        strength = -strength
    zone = {
        "name": obj.name,
        "kind": "directional" if is_flat else _KINDS.get(field.type, "directional"),
        "strength": float(np.clip(strength, -_STRONGEST, _STRONGEST)),
        "direction": axis.tolist(),
        "noise_scale": min(1 / (field.size or 1), _STRONGEST),
    }
    if is_tube and field.use_radial_max:
        reach = axis * (field.distance_max if field.use_max_distance else _ENDLESS)
        ends = {"a": (center - reach).tolist(), "b": (center + reach).tolist()}
        return zone | ends | {"shape": "capsule", "radius": field.radial_max}
    zone["center"] = center.tolist()
    if field.use_max_distance:
        return zone | {"shape": "sphere", "radius": field.distance_max}
    return zone | {"shape": "everywhere"}
