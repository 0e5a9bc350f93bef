"""Writes an armature's settings as a physics document."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import Any

import bpy
import numpy as np
from mathutils import Euler, Matrix

from ..settings import keys, name_lists
from ..settings.tuning import group_of, has_own, value_of
from . import meshes, surroundings
from .chains import Chain, Layout
from .transforms import TO_GLTF, Array, turned
from .tuning_keys import chain_keys, group_keys

Document = dict[str, Any]

GRAVITY_MODES = {"CUSTOM": "normalized", "SCENE": "scene", "NONE": "zero"}
WORLD_VECTORS = ("center", "a", "b", "point", "normal", "direction")


class DocumentWriter:
    """Leaves out what the daemon would refuse, and lists it in `problems`.

    A mesh collider gets `node`, the full name of its object, if that is among `usable_meshes`.
    Without `guests`, other armatures' colliders are left out, and a pin's object stands still.
    """

    def __init__(
        self,
        obj: bpy.types.Object,
        layout: Layout,
        usable_meshes: Collection[str],
        axes: Array = TO_GLTF,
        guests: Collection[surroundings.Guest] | None = None,
    ) -> None:
        self.problems: list[str] = []
        self.scale: float = abs(obj.matrix_world.median_scale)  # of the armature, at rest
        self._obj = obj
        self._settings = obj.sinew
        self._layout = layout
        self._usable_meshes = usable_meshes
        self._axes = axes
        self._guests = guests
        self._listed: list[Document] = []  # the colliders of the armature's list
        self._known: set[str] = set()  # their names and sets
        self._own: dict[str, Document] = {}  # the meshes that only some chains meet, by node
        self._foreign: list[Document] = []

    def document(self, scene: bpy.types.Scene, fields: Sequence[Document] = ()) -> Document:
        """`fields` are zones of force, in Blender's axes."""
        self._listed = self._colliders()
        self._known = {n for each in self._listed for n in (each["name"], *each.get("groups", ()))}
        taken = set(self._known)
        self._own = self._own_meshes(taken)
        self._foreign = self._foreign_colliders(scene, taken)
        pins = self._pins()
        zones = [zone for settings in self._settings.forces if (zone := self._zone(settings))]
        return {
            "version": 1,
            **self._rig(scene),
            "colliders": [*self._listed, *self._own.values(), *self._foreign],
            "groups": {group.name: self._group(group) for group in self._settings.groups},
            "chains": [self._chain(chain, pins[chain.index]) for chain in self._layout.chains],
            "links": [link for settings in self._settings.links if (link := self._link(settings))],
            "forces": zones + [self._in_world(zone) for zone in fields],
        }

    def _rig(self, scene: bpy.types.Scene) -> Document:
        shared = scene.sinew
        flat = {key: keys.read(shared, key) for key in keys.RIG}
        mode, gravity = GRAVITY_MODES[shared.gravity_mode], shared.gravity_vector
        if mode == "scene":
            mode, gravity = "scene" if scene.use_gravity else "zero", scene.gravity
        length = self._settings.own_length * self.scale or "auto"
        if shared.reference_mode == "MANUAL":
            length = shared.reference_length
        return keys.nested(
            {
                "enabled": self._settings.enabled,
                **flat,
                "wind.direction": turned(self._axes, shared.wind_direction),
                "gravity.mode": mode,
                "gravity.vector": turned(self._axes, gravity),
                "reference_length": length,
                "self_collision": self._settings.self_collision,
            }
        )

    def _group(self, group: Any) -> Document:
        flat = group_keys(group, self._axes) | self._named_bones(group, f"Group {group.name}")
        if group.colliders:
            flat["colliders"] = self._chosen_colliders(group)
        return keys.nested(flat)

    def _chain(self, chain: Chain, pins: list[Document]) -> Document:
        settings = self._settings.chains[chain.index]
        names = self._layout.skeleton.names
        flat: Document = {"name": chain.name, "start": names[chain.bones[0]]}
        if not chain.whole_subtree:
            flat["end"] = names[chain.bones[-1]]
        if settings.skip and (skip := self._skipped(settings, chain)):
            flat["skip"] = skip
        if group := group_of(settings):
            flat["group"] = group.name
        flat |= self._named_bones(settings, f"Chain {chain.name}")
        flat |= chain_keys(settings, self._axes)
        if pins:
            flat["pins"] = pins
        if self._settings.mute:
            flat["mute"] = True
        overrides = group and group.colliders and has_own(settings, "colliders")
        if self._own or self._foreign or settings.colliders or overrides:
            flat["colliders"] = self._met_colliders(settings)
        return keys.nested(flat)

    def _named_bones(self, settings: Any, who: str) -> Document:
        flat: Document = {}
        if settings.center and self._has_bone(settings.center, who):
            flat["center"] = settings.center
        followed = [each for each in settings.follow if each.bone]
        if followed := [each for each in followed if self._has_bone(each.bone, who)]:
            flat["follow"] = [{"bone": each.bone, "weight": each.weight} for each in followed]
        return flat

    def _skipped(self, settings: Any, chain: Chain) -> list[str]:
        names = self._layout.skeleton.names
        skipped = {names[bone] for bone in set(chain.bones) - set(chain.simulated)}
        wanted = name_lists.split(settings.skip)
        for name in set(wanted) - skipped:
            self.problems.append(f"Chain {chain.name}: cannot skip {name}, which is not inside it")
        return [name for name in wanted if name in skipped]

    def _chosen_colliders(self, settings: Any) -> list[str]:
        wanted = name_lists.split(value_of(settings, "colliders"))
        for name in set(wanted) - self._known if settings.colliders else ():
            self.problems.append(f"{settings.name}: no collider or set is {name}")
        if not wanted:
            return [collider["name"] for collider in self._listed]
        return [name for name in wanted if name in self._known]

    def _met_colliders(self, settings: Any) -> list[str]:
        nodes = [target.name_full for target in meshes.chain_targets(settings)]
        more = [self._own[node] for node in nodes if node in self._own]
        if value_of(settings, "world"):
            more += [each for each in self._foreign if each.get("node") not in nodes]
        return self._chosen_colliders(settings) + [collider["name"] for collider in more]

    def _own_meshes(self, taken: set[str]) -> dict[str, Document]:
        chains = (self._settings.chains[chain.index] for chain in self._layout.chains)
        targets = {each.name_full: each for chain in chains for each in meshes.chain_targets(chain)}
        return self._meshes(targets, taken)

    def _meshes(self, targets: dict[str, Any], taken: set[str]) -> dict[str, Document]:
        return {
            node: {"shape": "mesh", "name": _claim(target.name, taken), "node": node}
            for node, target in targets.items()
            if node in self._usable_meshes
        }

    def _foreign_colliders(self, scene: bpy.types.Scene, taken: set[str]) -> list[Document]:
        found = list(self._meshes(surroundings.props(self._obj, scene), taken).values())
        if self._guests is None:
            return found
        for settings in surroundings.shared_colliders(self._obj, scene):
            guest = surroundings.guest_of(settings.id_data, settings.bone)
            if settings.shape == "MESH" or (settings.bone and guest not in self._guests):
                continue
            name = _claim(f"{settings.id_data.name}: {settings.name}", taken)
            if shape := self._primitive(settings, f"Collider {name}"):
                bone = {"bone": guest.name} if settings.bone else {}
                found.append(shape | bone | {"name": name, "priority": settings.priority})
        return found

    def _colliders(self) -> list[Document]:
        colliders = []
        taken: set[str] = set()
        for settings in self._settings.colliders:
            name = _claim(settings.name or "Collider", taken)
            who = f"Collider {name}"
            if settings.shape == "MESH":
                collider = self._mesh(settings, who)
            elif not settings.bone or self._has_bone(settings.bone, who):
                collider = self._primitive(settings, who)
            else:
                continue
            groups = name_lists.split(settings.groups)
            more = {"groups": groups, "priority": settings.priority, "shared": settings.shared}
            if collider:
                colliders.append({"name": name} | collider | {k: v for k, v in more.items() if v})
        return colliders

    def _mesh(self, settings: Any, who: str) -> Document:
        if settings.object is None:
            self.problems.append(f"{who}: it has no object")
            return {}
        node = settings.object.name_full
        return {"shape": "mesh", "node": node} if node in self._usable_meshes else {}

    def _primitive(self, settings: Any, who: str) -> Document:
        if settings.shape == "PLANE" and not any(settings.normal):
            self.problems.append(f"{who}: its normal is zero")
            return {}
        is_tapered = settings.shape == "CAPSULE" and settings.use_radius_b
        names = keys.COLLIDER[settings.shape.lower()]
        return self._placed(settings, *names, *["radius_b"] * is_tapered)

    def _zone(self, settings: Any) -> Document:
        who = f"Zone {settings.name}"
        if settings.bone and not self._has_bone(settings.bone, who):
            return {}
        if not any(settings.direction):
            self.problems.append(f"{who}: its direction is zero")
            return {}
        zone = self._placed(settings, *keys.FORCE, *keys.ZONE[settings.shape.lower()])
        return {"name": settings.name or "Zone"} | zone

    def _placed(self, settings: Any, *names: str) -> Document:
        """A shape on its bone, or in the world."""
        shape = {key: keys.read(settings, key) for key in ("shape", *names)}
        # A glTF export turns the world's axes, and keeps each bone's own.
        axes = np.eye(4) if settings.bone else self._axes
        if settings.shape == "BOX":
            turn = Matrix(axes[:3, :3].tolist()) @ Euler(settings.rotation).to_matrix()
            w, *xyz = turn.to_quaternion()
            shape["rotation"] = [*xyz, w]
        return shape | {"bone": settings.bone} if settings.bone else self._in_world(shape)

    def _in_world(self, shape: Document) -> Document:
        return shape | {
            key: turned(self._axes, shape[key]) for key in WORLD_VECTORS if key in shape
        }

    def _pins(self) -> dict[int, list[Document]]:
        """By the index of their chain."""
        pins: dict[int, list[Document]] = {chain.index: [] for chain in self._layout.chains}
        names = self._layout.skeleton.names
        chains = self._layout.chains if self._settings.pins else ()
        chain_of = {names[bone]: chain.index for chain in chains for bone in chain.simulated}
        for pin in self._settings.pins:
            who, index = f"Pin {pin.name}", chain_of.get(pin.bone)
            if index is None:
                self.problems.append(f"{who}: it needs a simulated bone")
            elif value_of(self._settings.chains[index], "motion") == "VRM":
                self.problems.append(f"{who}: a VRM spring cannot be pinned")
            elif target := self._pin_target(pin, who):
                pins[index].append({"bone": pin.bone, "strength": pin.strength} | target)
        return pins

    def _pin_target(self, pin: Any, who: str) -> Document:
        offset = pin.offset[:]
        if pin.object is None and not pin.target:
            return {"offset": turned(self._axes, offset)}
        if pin.object in (None, self._obj):
            if not pin.target:
                self.problems.append(f"{who}: it needs a bone to hold on to")
            is_usable = pin.target and self._has_bone(pin.target, who)
            return {"target": pin.target, "offset": list(offset)} if is_usable else {}
        guest = surroundings.guest_of(pin.object, pin.target)
        if not guest.exists():
            self.problems.append(f"{who}: the bone {pin.target} is missing")
            return {}
        if self._guests is not None:
            return {"target": guest.name, "offset": list(offset)} if guest in self._guests else {}
        self.problems.append(f"{who}: it is written as a fixed point, where {pin.object.name} is")
        point = guest.matrix(bpy.context.evaluated_depsgraph_get()) @ (*offset, 1)
        return {"offset": turned(self._axes, point[:3].tolist())}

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


def _claim(wanted: str, taken: set[str]) -> str:
    name = name_lists.unused(wanted, taken)
    taken.add(name)
    return name
