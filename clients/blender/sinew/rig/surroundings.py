"""What an armature's chains feel of the rest of the scene: props, other armatures and fields.

An object or a foreign bone that carries a collider or a pin joins the rig as a *guest*: a bone
without a parent. So each armature keeps its own cache, and bakes or loops alone, whether the others
are live, baked or have no chains at all.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import bpy
import numpy as np

from ..client import Bone
from ..settings import version
from . import fields, meshes, transforms
from .transforms import TO_GLTF, Array

# The solver spares what lies inside a collider at rest, so a guest rests far from everything.
_FAR_AWAY = (0.0, -1e4, 0.0)


@dataclass(frozen=True)
class Guest:
    reference: tuple[str, str | None]
    bone: str  # "" for the object itself

    @property
    def name(self) -> str:
        return f"({self.reference[0]}, {self.reference[1] or ''}, {self.bone})"

    def exists(self) -> bool:
        obj = bpy.data.objects.get(self.reference)
        return obj is not None and (not self.bone or self.bone in getattr(obj.pose, "bones", ()))

    def matrix(self, depsgraph: bpy.types.Depsgraph) -> Array:
        obj = bpy.data.objects[self.reference].evaluated_get(depsgraph)
        matrix = obj.matrix_world
        return np.array(matrix @ obj.pose.bones[self.bone].matrix if self.bone else matrix)


def guest_of(obj: bpy.types.Object, bone: str) -> Guest:
    return Guest(meshes.reference(obj), bone if obj.pose else "")


def shared_colliders(obj: bpy.types.Object, scene: bpy.types.Scene) -> Iterator[Any]:
    """The settings of the other armatures' colliders that `obj` meets."""
    for other in scene.objects:
        if other.type == "ARMATURE" and other != obj and not version.refusal(other):
            yield from (each for each in other.sinew.colliders if each.shared or scene.sinew.touch)


def props(obj: bpy.types.Object, scene: bpy.types.Scene) -> dict[str, bpy.types.Object]:
    """The meshes that every chain meets, by their full names."""
    # Reading `sinew` would store an empty group on each of the user's objects.
    found = [o for o in scene.objects if o.type == "MESH" and o.is_property_set("sinew")]
    found = [each for each in found if each.sinew.is_prop]
    found += [c.object for c in shared_colliders(obj, scene) if c.shape == "MESH" and c.object]
    return {each.name_full: each for each in found}


@dataclass(frozen=True)
class Surroundings:
    """It holds only names, so it outlives an undo, and equals another while nothing is added."""

    guests: tuple[Guest, ...]
    fields: tuple[Guest, ...]
    hosts: frozenset[tuple[str, str | None]]  # the armatures whose colliders are met
    targets: frozenset[str]  # all meshes

    def exist(self) -> bool:
        return all(each.exists() for each in (*self.guests, *self.fields))

    def pose(self, depsgraph: bpy.types.Depsgraph) -> Array:
        """A transform for each guest, in the daemon's axes."""
        if not self.guests:
            return np.empty((0, 10))
        return transforms.decomposed(TO_GLTF @ [each.matrix(depsgraph) for each in self.guests])

    def wire_bones(self, depsgraph: bpy.types.Depsgraph) -> list[Bone]:
        scales = [row[7:] if all(row[7:]) else [1] * 3 for row in self.pose(depsgraph).tolist()]
        rows = zip(self.guests, scales, strict=True)
        return [Bone(guest.name, -1, _FAR_AWAY, scale=scale) for guest, scale in rows]

    def zones(self, depsgraph: bpy.types.Depsgraph, chains_at: Array) -> list[dict[str, Any]]:
        objects = (bpy.data.objects[each.reference] for each in self.fields)
        scale = depsgraph.scene.sinew.field_scale
        return [fields.zone_of(obj.evaluated_get(depsgraph), scale, chains_at) for obj in objects]


def surroundings_of(obj: bpy.types.Object, scene: bpy.types.Scene) -> Surroundings:
    shared = [each for each in shared_colliders(obj, scene) if each.shape != "MESH"]
    guests = [guest_of(each.id_data, each.bone) for each in shared if each.bone]
    pins = [pin for pin in obj.sinew.pins if pin.object not in (None, obj)]
    guests += [guest_of(pin.object, pin.target) for pin in pins]
    return Surroundings(
        tuple(guest for guest in dict.fromkeys(guests) if guest.exists()),
        tuple(guest_of(each, "") for each in fields.fields_in(scene)),
        frozenset(meshes.reference(each.id_data) for each in shared),
        frozenset(all_targets(obj, scene)),
    )


def all_targets(obj: bpy.types.Object, scene: bpy.types.Scene) -> dict[str, bpy.types.Object]:
    return meshes.targets(obj) | props(obj, scene)
