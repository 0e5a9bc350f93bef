"""Reads from Blender what the daemon needs for a frame."""

from __future__ import annotations

import zlib
from dataclasses import dataclass, replace

import bpy
import numpy as np

from .. import edits
from ..client import Bone
from ..errors import UserError
from ..rig import keyed, renames, transforms
from ..rig.chains import layout_of
from ..rig.channels import Channels
from ..rig.direct_pose import DirectPose
from ..rig.document import Document, DocumentWriter
from ..rig.meshes import ChangedTopologyError, MeshCollider, reference
from ..rig.skeleton import Skeleton, skeleton_of
from ..rig.surroundings import Guest, all_targets, surroundings_of
from ..rig.transforms import TO_GLTF, Array
from ..settings.tuning import fill_from_preset
from . import cloth, isolation


@dataclass(frozen=True)
class Setup:
    """A rig's definition. A change makes a new one, so they compare by identity."""

    skeleton: Skeleton
    bones: list[Bone]  # the skeleton's, the object, and then the guests
    document: Document
    meshes: dict[str, MeshCollider]  # by `node`
    wants_matrices: bool
    is_direct: bool  # see isolation.py


@dataclass(frozen=True)
class Sample:
    """One frame of animation, with no simulation in it."""

    setup: Setup
    pose: Array
    guests: Array  # the rest of the pose: see rig/surroundings.py
    vertices: dict[str, Array]  # by `node`
    channels: Channels
    digest: object  # equal for samples that give equal results

    def whole_pose(self) -> Array:
        return np.concatenate([self.pose, self.guests]) if len(self.guests) else self.pose


class Feed:
    """Made afresh after each edit. Given the `previous` one, it keeps the rig and its meshes."""

    def __init__(
        self, obj: bpy.types.Object, depsgraph: bpy.types.Depsgraph, previous: Feed | None
    ) -> None:
        with edits.quietly():
            renames.follow(obj)
            for tuned in (*obj.sinew.groups, *obj.sinew.chains):
                fill_from_preset(tuned)
        self.layout = layout_of(obj)
        self.surroundings = surroundings_of(obj, depsgraph.scene)
        self.mesh_problems: list[str] = []
        self._shape = _shape(obj)
        skeleton = self.layout.skeleton
        if previous and not self._has_bones_of(previous):
            previous = None
        same_bones = previous is not None and previous.layout.bones() == self.layout.bones()
        kept = previous.setup.meshes if previous and same_bones else {}
        colliders = self._mesh_colliders(obj, depsgraph, kept)
        if previous:
            bones = previous.setup.bones
        else:
            placement = TO_GLTF @ np.array(obj.evaluated_get(depsgraph).matrix_world)
            bones = skeleton.wire_bones(placement, self.layout.tails)
            bones += self.surroundings.wire_bones(depsgraph)
        is_direct = self._is_direct(obj, depsgraph.scene)
        self._private_skins: list[str] | None = None
        wants_matrices = cloth.wants_matrices(obj)
        self.setup: Setup = Setup(skeleton, bones, {}, colliders, wants_matrices, is_direct)
        carried = skeleton.subtree(*(chain.bones[0] for chain in self.layout.chains))
        self._direct_pose = DirectPose(skeleton, carried) if is_direct else None
        hosts = [bpy.data.objects[host] for host in sorted(self.surroundings.hosts, key=str)]
        self._keyed_paths = [keyed.paths(owner) for owner in (obj, depsgraph.scene)]
        self._hosts_paths = [(reference(host), keyed.paths(host)) for host in hosts]
        self.keyed_values: object = None
        self._zones: list[Document] = []
        self._checksums: dict[str, tuple[Array, int]] = {}
        self._relevant, self._driving = self._bones_that_matter(obj)
        self._still_guests = self._guests_that_no_result_moves(depsgraph.scene)
        self._last_driving: Array | None = None
        self._last_guests: Array = np.empty((0, 10))

    def _has_bones_of(self, other: Feed) -> bool:
        mine, theirs = (
            (each.layout.skeleton, each.layout.tails, each.surroundings.guests)
            for each in (self, other)
        )
        return mine == theirs

    def _is_direct(self, obj: bpy.types.Object, scene: bpy.types.Scene) -> bool:
        known = self.surroundings
        fields = (bpy.data.objects[each.reference] for each in known.fields)
        if known.guests or known.targets or not all(map(isolation.is_unattached, fields)):
            return False
        return isolation.is_direct(obj, self.layout, scene)

    def is_isolated_as_before(self, obj: bpy.types.Object, scene: bpy.types.Scene) -> bool:
        self._private_skins = None
        return self._is_direct(obj, scene) == self.setup.is_direct

    def private_skins(self, obj: bpy.types.Object, scene: bpy.types.Scene) -> list[str]:
        """Sought only when a frame needs them, as that takes a search of the whole file."""
        if self._private_skins is None:
            self._private_skins = isolation.private_skins(obj, scene)
        return self._private_skins

    def fits(self, obj: bpy.types.Object, compare_bones: bool = True) -> bool:
        """False after the edits for which no property calls back."""
        same_bones = not compare_bones or skeleton_of(obj) is self.layout.skeleton
        return same_bones and self._shape == _shape(obj) and self.surroundings.exist()

    def sample(
        self, obj: bpy.types.Object, depsgraph: bpy.types.Depsgraph, own: Channels | None
    ) -> Sample:
        """`own` has the animator's channels, if the bones still hold the last result."""
        evaluated = obj.evaluated_get(depsgraph)
        matrices = _matrices(evaluated)
        self._last_driving = matrices.take(self._driving, axis=0)
        self._zones = self._field_zones(depsgraph, matrices)
        settings = self._follow_keyed_settings(obj, depsgraph.scene)
        channels = own or Channels(evaluated)
        if self._direct_pose:
            pose = self._direct_pose.read(evaluated, matrices, channels)
        else:
            pose = self.layout.skeleton.wire_pose(matrices[:-1], TO_GLTF @ matrices[-1])
        guests = self._last_guests = self.surroundings.pose(depsgraph)
        vertices = self._vertices(obj, depsgraph)
        digest = (
            zlib.crc32(pose.take(self._relevant, axis=0).astype(np.float32).data),
            zlib.crc32(channels.values.take(self._relevant[:-1], axis=0).data),
            guests.tobytes(),
            [self._checksum(node, each) for node, each in vertices.items()],
            settings,
        )
        return Sample(self.setup, pose, guests, vertices, channels, digest)

    def was_moved(self, obj: bpy.types.Object, depsgraph: bpy.types.Depsgraph) -> bool:
        """Whether anything that the chains feel has moved since the last sample."""
        if self._last_driving is None:
            return False
        matrices, still = _matrices(obj.evaluated_get(depsgraph)), self._still_guests
        if not (
            np.array_equal(matrices[self._driving], self._last_driving)
            and np.array_equal(self.surroundings.pose(depsgraph)[still], self._last_guests[still])
            and self._field_zones(depsgraph, matrices) == self._zones
        ):
            return True
        updated = {update.id.name_full for update in depsgraph.updates}
        try:
            return any(
                mesh.vertices(depsgraph, afresh=True) is not self._checksums[node][0]
                for node, mesh in self.setup.meshes.items()
                if node in updated
            )
        except ChangedTopologyError:
            return True

    def _field_zones(self, depsgraph: bpy.types.Depsgraph, matrices: Array) -> list[Document]:
        if not self.surroundings.fields:
            return []
        return self.surroundings.zones(depsgraph, _middle(matrices, self._driving))

    def _guests_that_no_result_moves(self, scene: bpy.types.Scene) -> Array:
        carried = set()
        for other in scene.objects if self.surroundings.guests else ():
            if other.type == "ARMATURE" and other.sinew.chains and not other.sinew.freeze:
                layout = layout_of(other)
                bones = layout.skeleton.subtree(*(chain.bones[0] for chain in layout.chains))
                carried |= {Guest(reference(other), layout.skeleton.names[b]) for b in bones}
        return np.array([guest not in carried for guest in self.surroundings.guests], bool)

    def _mesh_colliders(
        self, obj: bpy.types.Object, depsgraph: bpy.types.Depsgraph, kept: dict[str, MeshCollider]
    ) -> dict[str, MeshCollider]:
        colliders = {}
        self.mesh_problems = []
        for node, target in all_targets(obj, depsgraph.scene).items():
            try:
                colliders[node] = kept.get(node) or MeshCollider(
                    target, obj, self.layout, depsgraph
                )
            except UserError as error:
                self.mesh_problems.append(f"Cannot collide with {target.name}: {error}")
        return colliders

    def _vertices(self, obj: bpy.types.Object, depsgraph: bpy.types.Depsgraph) -> dict[str, Array]:
        try:
            return {node: mesh.vertices(depsgraph) for node, mesh in self.setup.meshes.items()}
        except ChangedTopologyError:
            self.setup = replace(self.setup, meshes=self._mesh_colliders(obj, depsgraph, {}))
            self._write_document(obj, depsgraph.scene)
            return {node: mesh.vertices(depsgraph) for node, mesh in self.setup.meshes.items()}

    def _checksum(self, node: str, vertices: Array) -> int:
        if node not in self._checksums or self._checksums[node][0] is not vertices:
            self._checksums[node] = (vertices, zlib.crc32(vertices.tobytes()))
        return self._checksums[node][1]

    def _follow_keyed_settings(self, obj: bpy.types.Object, scene: bpy.types.Scene) -> object:
        values = [scene.use_gravity, scene.gravity[:], self._zones]
        for owner, paths in zip((obj, scene), self._keyed_paths, strict=True):
            values += [keyed.value_at(owner, path) for path in paths]
        for host, paths in self._hosts_paths:
            if owner := bpy.data.objects.get(host):
                values += [keyed.value_at(owner, path) for path in paths]
        if values != self.keyed_values:
            self.keyed_values = values
            self._write_document(obj, scene)
        return values

    def _write_document(self, obj: bpy.types.Object, scene: bpy.types.Scene) -> None:
        writer = DocumentWriter(
            obj, self.layout, self.setup.meshes, TO_GLTF, self.surroundings.guests
        )
        writer.scale = float(np.abs(self.setup.bones[len(self.layout.skeleton.names)].scale).mean())
        self.setup = replace(self.setup, document=writer.document(scene, self._zones))

    def _bones_that_matter(self, obj: bpy.types.Object) -> tuple[Array, Array]:
        """Those that a result depends on, and those of them that no result moves.

        Both end with -1, for the object.
        """
        skeleton = self.layout.skeleton
        settings = obj.sinew
        names = [each.bone for each in (*settings.colliders, *settings.forces)]
        names += [pin.target for pin in settings.pins]
        for tuned in (*settings.groups, *settings.chains):
            names += [tuned.center, *(followed.bone for followed in tuned.follow)]
        named = [skeleton.index[name] for name in names if name in skeleton.index]
        relevant = skeleton.with_ancestors([*self.layout.bones(), *named])
        carried = skeleton.subtree(*(chain.bones[0] for chain in self.layout.chains))
        return np.array([*sorted(relevant), -1]), np.array([*relevant.difference(carried), -1])


def _shape(obj: bpy.types.Object) -> object:
    settings = obj.sinew
    lists = (settings.groups, settings.chains, settings.colliders, settings.links, settings.pins)
    return len(obj.pose.bones), len(settings.forces), *map(len, lists)


def _middle(matrices: Array, driving: Array) -> Array:
    """Of the bones that carry the chains, in the world."""
    heads = matrices[driving[:-1], :3, 3]
    return transforms.moved(matrices[-1], heads.mean(axis=0) if len(heads) else np.zeros(3))


def _matrices(evaluated: bpy.types.Object) -> Array:
    """The bones in the armature's space, and then the armature in the world."""
    bones = transforms.read_matrices(evaluated.pose.bones, "matrix")
    return np.concatenate([bones, np.array(evaluated.matrix_world)[None]])
