"""Makes an armature's settings from the parts of a physics document that the daemon accepts."""

from __future__ import annotations

from typing import Any

import bpy
import numpy as np
from mathutils import Matrix, Quaternion

from ..rig.document import WORLD_VECTORS, Document
from ..rig.skeleton import skeleton_of
from ..rig.transforms import Array, turned
from ..settings import keys, name_lists, tuning
from .adding import new_item

_MESH_KEYS = {"vertices", "triangles", "joints", "weights"}


class DocumentReader:
    """`axes` turn the document's world into Blender's."""

    def __init__(self, obj: bpy.types.Object, scene: bpy.types.Scene, axes: Array) -> None:
        self._obj, self._scene, self._axes = obj, scene, axes
        # Each by its name in the document.
        self._groups: dict[str, tuple[str, Document]] = {}
        self._chains: dict[str, str] = {}
        self._colliders: dict[str, list[str]] = {}

    def add_group(self, name: str, label: str, given: Document) -> None:
        group = new_item(self._obj.sinew.groups, label)
        self._groups[name] = (group.name, dict(keys.flattened(given)))
        self.read_tuning(group, self._groups[name][1])

    def read_chain(self, chain: Any, given: Document) -> None:
        flat = dict(keys.flattened(given))
        self._chains[given.get("name") or given["start"]] = chain.name
        chain.start, chain.end = given["start"], given.get("end", "")
        chain.skip = name_lists.join(given.get("skip", ()))
        name = given.get("group", "")
        chain.group, inherited = self._groups.get(name, (name, {}))
        self.read_tuning(chain, flat)
        if "preset" in flat:  # the group's keys outrank it
            for key in inherited.keys() & set(keys.PRESET) - flat.keys():
                tuning.unset(chain, key)
        for each in given.get("pins", ()):
            pin = new_item(self._obj.sinew.pins, each["bone"])
            pin.bone, pin.target = each["bone"], each.get("target", "")
            pin.strength, offset = each.get("strength", 1), each.get("offset", (0, 0, 0))
            pin.offset = offset if pin.target else turned(self._axes, offset)

    def read_tip(self, chain: Any, tails: dict[str, list[float]], is_automatic: bool) -> None:
        skeleton = skeleton_of(self._obj)
        if chain.end not in tails:
            chain.tip_mode = "AUTO" if is_automatic and chain.end else "BONE"
        elif not np.allclose(tails[chain.end], skeleton.tails[skeleton.index[chain.end]]):
            chain.tip_mode, chain.tip = "CUSTOM", tails[chain.end]

    def read_tuning(self, settings: Any, flat: Document) -> None:
        """Of a chain or a group. What `flat` lacks stays as it is."""
        if "preset" in flat:
            settings.preset = flat["preset"].upper()
        if "center" in flat:
            settings.center = flat["center"]
        if "follow" in flat:
            followed = [(each["bone"], each.get("weight", 1)) for each in flat["follow"]]
            tuning.store(settings, "follow", followed)
        for key in flat.keys() & {*keys.CHAIN, *keys.OPTIONAL}:
            self._read_key(settings, key, flat[key])
        if "colliders" in flat:
            met = [name for each in flat["colliders"] for name in self._colliders.get(each, [each])]
            settings.colliders = name_lists.join(met)
            if not met:
                settings.collide = False

    def _read_key(self, settings: Any, key: str, value: Any) -> None:
        if key in keys.OPTIONAL:
            setattr(settings, f"use_{key}", True)
        if key == "vrm.gravity_dir":
            value = turned(self._axes, value)
        if key in keys.VECTORS:
            values = np.reshape(value, (-1, 3)).tolist()
        else:
            values = value if isinstance(value, list) and key in keys.RAMPED else [value]
        tuning.drop_ramp(settings, key)
        keys.write(settings, key, values[0])
        if values[1:]:
            tuning.set_ramp(settings, key, np.ravel(values).tolist())

    def add_collider(self, given: Document) -> None:
        name = given.get("name") or given.get("bone") or "Collider"
        collider = new_item(self._obj.sinew.colliders, name)
        if given.get("name"):  # several may share one in a document
            self._colliders.setdefault(name, []).append(collider.name)
        collider.groups = name_lists.join(given.get("groups", ()))
        collider.priority, collider.shared = given.get("priority", 0), given.get("shared", False)
        self._read_shape(collider, given, keys.COLLIDER[given["shape"]])
        collider.use_radius_b = given.get("radius_b") is not None
        collider.radius_b = given["radius_b"] if collider.use_radius_b else collider.radius
        if "node" in given:
            collider.object = bpy.data.objects[given["node"]]
        elif given.keys() & _MESH_KEYS:
            collider.object = self._new_mesh_object(collider, given)

    def add_zone(self, given: Document) -> None:
        zone = new_item(self._obj.sinew.forces, given.get("name") or "Zone")
        self._read_shape(zone, given, (*keys.FORCE, *keys.ZONE[given["shape"]]))

    def _read_shape(self, settings: Any, given: Document, names: tuple[str, ...]) -> None:
        settings.shape, settings.bone = given["shape"].upper(), given.get("bone") or ""
        axes = np.eye(4) if settings.bone else self._axes
        for key in given.keys() & names:
            is_vector = key in WORLD_VECTORS
            keys.write(settings, key, turned(axes, given[key]) if is_vector else given[key])
        if given["shape"] == "box":
            *xyz, w = given["rotation"]
            turn = Quaternion((w, *xyz)).normalized().to_matrix()
            settings.rotation = (Matrix(axes[:3, :3].tolist()) @ turn).to_euler()

    def _new_mesh_object(self, collider: Any, given: Document) -> bpy.types.Object:
        obj, mesh = self._obj, bpy.data.meshes.new(collider.name)
        axes = np.eye(4) if collider.bone else self._axes
        vertices = turned(axes, np.reshape(given["vertices"], (-1, 3)).tolist())
        mesh.from_pydata(vertices, [], np.reshape(given["triangles"], (-1, 3)).astype(int).tolist())
        target = bpy.data.objects.new(collider.name, mesh)
        target.hide_render, target.display_type = True, "WIRE"
        if collider.bone:
            target.parent, target.parent_type, target.parent_bone = obj, "BONE", collider.bone
            target.location.y = -obj.data.bones[collider.bone].length  # a child hangs from the tail
        self._scene.collection.objects.link(target)
        return target

    def add_link(self, given: Document, name: str = "Link") -> None:
        link = new_item(self._obj.sinew.links, name)
        link.chains = name_lists.join(self._chains.get(n, n) for n in given.get("chains", ()))
        link.bones = name_lists.join(given.get("bones", ()))
        link.exclude = name_lists.join(name for pair in given.get("exclude", ()) for name in pair)
        for key in given.keys() & keys.LINK:
            keys.write(link, key, given[key])
