"""Writes an armature's settings as a physics document."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import Any

import bpy
import numpy as np
from mathutils import Euler, Matrix

from ..settings import keys, name_lists
from ..settings.chain import values_along
from . import meshes
from .chains import Chain, Layout
from .transforms import TO_GLTF, Array

Document = dict[str, Any]

GRAVITY_MODES = {"CUSTOM": "normalized", "SCENE": "scene", "NONE": "zero"}
WORLD_VECTORS = ("center", "a", "b", "point", "normal")


def turned(axes: Array, vectors: Sequence[Any]) -> Any:
    """A world vector, or a list of them, in other axes."""
    return (np.array(vectors, float) @ axes[:3, :3].T + 0.0).tolist()


class DocumentWriter:
    """Leaves out what the daemon would refuse, and lists it in `problems`.

    A mesh collider gets `node`, the full name of its object, if that is among `usable_meshes`.
    """

    def __init__(
        self,
        obj: bpy.types.Object,
        layout: Layout,
        usable_meshes: Collection[str],
        axes: Array = TO_GLTF,
    ) -> None:
        self.problems: list[str] = []
        self._settings = obj.sinew
        self._layout = layout
        self._usable_meshes = usable_meshes
        self._axes = axes

    def document(self, scene: bpy.types.Scene) -> Document:
        shared = self._colliders()
        own = self._own_meshes(shared)
        return {
            "version": 1,
            **self._rig(scene),
            "colliders": [*shared, *own.values()],
            "chains": [self._chain(chain, shared, own) for chain in self._layout.chains],
            "links": [link for settings in self._settings.links if (link := self._link(settings))],
        }

    def _rig(self, scene: bpy.types.Scene) -> Document:
        shared = scene.sinew
        flat = {key: keys.read(shared, key) for key in keys.RIG}
        mode, gravity = GRAVITY_MODES[shared.gravity_mode], shared.gravity_vector
        if mode == "scene":
            mode, gravity = "scene" if scene.use_gravity else "zero", scene.gravity
        manual = shared.reference_mode == "MANUAL"
        return keys.nested(
            {
                "enabled": self._settings.enabled,
                **flat,
                "wind.direction": turned(self._axes, shared.wind_direction),
                "gravity.mode": mode,
                "gravity.vector": turned(self._axes, gravity),
                "reference_length": shared.reference_length if manual else "auto",
                "self_collision": self._settings.self_collision,
            }
        )

    def _chain(self, chain: Chain, shared: list[Document], own: dict[str, Document]) -> Document:
        settings = self._settings.chains[chain.index]
        names = self._layout.skeleton.names
        flat: Document = {"name": chain.name, "start": names[chain.bones[0]]}
        if not chain.whole_subtree:
            flat["end"] = names[chain.bones[-1]]
        if settings.skip and (skip := self._skipped(settings, chain)):
            flat["skip"] = skip
        if settings.center and self._has_bone(settings.center, f"Chain {chain.name}"):
            flat["center"] = settings.center
        flat |= self._motion(settings)
        if self._settings.mute:
            flat["mute"] = True
        if own or settings.colliders:
            flat["colliders"] = self._met_colliders(settings, shared, own)
        return keys.nested(flat)

    def _skipped(self, settings: Any, chain: Chain) -> list[str]:
        inner = {self._layout.skeleton.names[bone] for bone in chain.bones[1:-1]}
        wanted = name_lists.split(settings.skip)
        for name in set(wanted) - inner:
            self.problems.append(f"Chain {chain.name}: cannot skip {name}, which is not inside it")
        return [name for name in wanted if name in inner]

    def _motion(self, settings: Any) -> Document:
        vrm = settings.motion == "VRM"
        flat: Document = {}
        if not vrm and settings.preset != "NONE":
            flat["preset"] = settings.preset.lower()
        ramped = settings.ramps.keys()
        for key in (*keys.ANY_CHAIN, *(keys.VRM_MOTION if vrm else keys.OWN_MOTION)):
            if key in ramped:
                flat[key] = values_along(settings, key)
            elif settings.is_property_set(keys.attribute(key)):
                flat[key] = keys.read(settings, key)
        if vrm:
            directions = np.reshape(values_along(settings, "vrm.gravity_dir"), (-1, 3))
            flat["vrm.gravity_dir"] = turned(self._axes, directions.squeeze().tolist())
            return flat
        for key in ("limit_x", "limit_z"):
            if getattr(settings, f"use_{key}"):
                flat[key] = sorted(getattr(settings, key))
        return flat

    def _met_colliders(
        self, settings: Any, shared: list[Document], own: dict[str, Document]
    ) -> list[str]:
        names = [collider["name"] for collider in shared]
        if wanted := name_lists.split(settings.colliders):
            known = {*names, *(group for each in shared for group in each.get("groups", ()))}
            names = [name for name in wanted if name in known]
            for name in set(wanted) - known:
                self.problems.append(f"Chain {settings.name}: no collider or group is {name}")
        nodes = [target.name_full for target in meshes.chain_targets(settings)]
        return names + [own[node]["name"] for node in nodes if node in own]

    def _own_meshes(self, shared: list[Document]) -> dict[str, Document]:
        """The meshes that single chains name, which the other chains pass through."""
        taken = {name for each in shared for name in (each["name"], *each.get("groups", ()))}
        own: dict[str, Document] = {}
        for chain in self._layout.chains:
            for target in meshes.chain_targets(self._settings.chains[chain.index]):
                node = target.name_full
                if node in self._usable_meshes and node not in own:
                    name = name_lists.unused(target.name, taken)
                    own[node] = {"shape": "mesh", "name": name, "node": node}
                    taken.add(name)
        return own

    def _colliders(self) -> list[Document]:
        colliders: dict[str, Document] = {}
        for settings in self._settings.colliders:
            name = name_lists.unused(settings.name or "Collider", colliders)
            shape = self._mesh if settings.shape == "MESH" else self._primitive
            if collider := shape(settings, f"Collider {name}"):
                groups = {"groups": name_lists.split(settings.groups)} if settings.groups else {}
                colliders[name] = {"shape": settings.shape.lower(), "name": name}
                colliders[name] |= groups | collider
        return list(colliders.values())

    def _mesh(self, settings: Any, who: str) -> Document:
        if settings.object is None:
            self.problems.append(f"{who}: it has no object")
            return {}
        node = settings.object.name_full
        return {"node": node} if node in self._usable_meshes else {}

    def _primitive(self, settings: Any, who: str) -> Document:
        if settings.bone and not self._has_bone(settings.bone, who):
            return {}
        if settings.shape == "PLANE" and not any(settings.normal):
            self.problems.append(f"{who}: its normal is zero")
            return {}
        collider = {key: keys.read(settings, key) for key in keys.COLLIDER[settings.shape.lower()]}
        if settings.shape == "CAPSULE" and settings.use_radius_b:
            collider["radius_b"] = settings.radius_b
        # A glTF export turns the world's axes, and keeps each bone's own.
        axes = np.eye(4) if settings.bone else self._axes
        if settings.shape == "BOX":
            turn = Matrix(axes[:3, :3].tolist()) @ Euler(settings.rotation).to_matrix()
            w, *xyz = turn.to_quaternion()
            collider["rotation"] = [*xyz, w]
        if settings.bone:
            return {"bone": settings.bone, **collider}
        return collider | {k: turned(axes, collider[k]) for k in WORLD_VECTORS if k in collider}

    def _link(self, settings: Any) -> Document:
        who = f"Link {settings.name}"
        link = self._tied_bones(settings, who) if settings.bones else self._tied(settings, who)
        if not link:
            return {}
        link = {key: keys.read(settings, key) for key in keys.LINK} | link
        names = name_lists.split(settings.exclude)
        pairs = [list(pair) for pair in zip(names[::2], names[1::2], strict=False)]
        if pairs := [pair for pair in pairs if all(self._has_bone(name, who) for name in pair)]:
            link["exclude"] = pairs
        return link

    def _tied(self, settings: Any, who: str) -> Document:
        known = {chain.name for chain in self._layout.chains}
        wanted = list(dict.fromkeys(name_lists.split(settings.chains)))
        chains = [name for name in wanted if name in known]
        self.problems += [f"{who}: no chain is {name}" for name in wanted if name not in known]
        if len(chains) < 2:
            self.problems.append(f"{who}: it needs two chains")
            return {}
        return {"chains": chains, "closed": settings.closed and len(chains) > 2}

    def _tied_bones(self, settings: Any, who: str) -> Document:
        names = name_lists.split(settings.bones)
        bones = {self._layout.skeleton.index.get(name) for name in names}
        if len(names) == len(bones & self._layout.bones()) == 2:
            return {"bones": names, "closed": False}
        self.problems.append(f"{who}: it needs two simulated bones")
        return {}

    def _has_bone(self, name: str, who: str) -> bool:
        present = name in self._layout.skeleton.index
        if not present:
            self.problems.append(f"{who}: the bone {name} is missing")
        return present
