"""Reads from Blender what the daemon needs for a frame."""

from __future__ import annotations

import zlib
from dataclasses import dataclass, replace

import bpy
import numpy as np

from .. import edits
from ..client import Bone
from ..errors import UserError
from ..rig import keyed, meshes, renames, transforms
from ..rig.chains import layout_of
from ..rig.channels import Channels
from ..rig.document import Document, DocumentWriter
from ..rig.meshes import ChangedTopologyError, MeshCollider
from ..rig.skeleton import Skeleton, skeleton_of
from ..rig.transforms import TO_GLTF, Array
from ..settings.chain import fill_from_preset


@dataclass(frozen=True)
class Setup:
    """A rig's definition. A change makes a new one, so they compare by identity."""

    skeleton: Skeleton
    bones: list[Bone]
    document: Document
    meshes: dict[str, MeshCollider]  # by `node`
    wants_matrices: bool


@dataclass(frozen=True)
class Sample:
    """One frame of animation, with no simulation in it."""

    setup: Setup
    pose: Array
    vertices: dict[str, Array]  # by `node`
    channels: Channels
    digest: object  # equal for samples that give equal results


class Feed:
    """Made afresh after each edit. Given the `previous` one, it keeps the rig and its meshes."""

    def __init__(
        self, obj: bpy.types.Object, depsgraph: bpy.types.Depsgraph, previous: Feed | None
    ) -> None:
        with edits.quietly():
            renames.follow(obj)
            for chain in obj.sinew.chains:
                fill_from_preset(chain)
        self.layout = layout_of(obj)
        self.mesh_problems: list[str] = []
        self._shape = _shape(obj)
        self._targets = set(meshes.targets(obj))
        skeleton = self.layout.skeleton
        if previous and previous.layout.skeleton is not skeleton:
            previous = None
        same_bones = previous is not None and previous.layout.bones() == self.layout.bones()
        kept = previous.setup.meshes if previous and same_bones else {}
        colliders = self._mesh_colliders(obj, depsgraph, kept)
        placement = TO_GLTF @ np.array(obj.evaluated_get(depsgraph).matrix_world)
        bones = previous.setup.bones if previous else skeleton.wire_bones(placement)
        cloth = any(chain.cloth for chain in obj.sinew.chains)
        self.setup: Setup = Setup(skeleton, bones, {}, colliders, cloth)
        self._keyed_paths = (keyed.paths(obj), keyed.paths(depsgraph.scene))
        self.keyed_values: object = None
        self._checksums: dict[str, tuple[Array, int]] = {}
        self._relevant, self._driving = self._bones_that_matter(obj)
        self._last_driving: Array | None = None

    def fits(self, obj: bpy.types.Object, compare_bones: bool = True) -> bool:
        """False after the edits for which no property calls back."""
        same_bones = not compare_bones or skeleton_of(obj) is self.layout.skeleton
        return same_bones and self._shape == _shape(obj)

    def has_same_targets(self, obj: bpy.types.Object) -> bool:
        return self._targets == set(meshes.targets(obj))

    def sample(self, obj: bpy.types.Object, depsgraph: bpy.types.Depsgraph) -> Sample:
        evaluated = obj.evaluated_get(depsgraph)
        settings = self._follow_keyed_settings(obj, depsgraph.scene)
        matrices = _matrices(evaluated)
        self._last_driving = matrices[self._driving]
        pose = self.layout.skeleton.wire_pose(matrices[:-1], TO_GLTF @ matrices[-1])
        vertices = self._vertices(obj, depsgraph)
        channels = Channels(evaluated)
        digest = (
            zlib.crc32(pose.take(self._relevant, axis=0).astype(np.float32).data),
            zlib.crc32(channels.values.take(self._relevant[:-1], axis=0).data),
            [self._checksum(node, each) for node, each in vertices.items()],
            settings,
        )
        return Sample(self.setup, pose, vertices, channels, digest)

    def was_moved(self, obj: bpy.types.Object, depsgraph: bpy.types.Depsgraph) -> bool:
        """Whether a bone or mesh that the chains feel has moved since the last sample."""
        if self._last_driving is None:
            return False
        driving = _matrices(obj.evaluated_get(depsgraph))[self._driving]
        updated = {update.id.name_full for update in depsgraph.updates}
        try:
            return not np.array_equal(driving, self._last_driving) or any(
                mesh.vertices(depsgraph, afresh=True) is not self._checksums[node][0]
                for node, mesh in self.setup.meshes.items()
                if node in updated
            )
        except ChangedTopologyError:
            return True

    def _mesh_colliders(
        self, obj: bpy.types.Object, depsgraph: bpy.types.Depsgraph, kept: dict[str, MeshCollider]
    ) -> dict[str, MeshCollider]:
        colliders = {}
        self.mesh_problems = []
        for node, target in meshes.targets(obj).items():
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
        values = [scene.use_gravity, scene.gravity[:]]
        for owner, paths in zip((obj, scene), self._keyed_paths, strict=True):
            values += [keyed.value_at(owner, path) for path in paths]
        if values != self.keyed_values:
            self.keyed_values = values
            self._write_document(obj, scene)
        return values

    def _write_document(self, obj: bpy.types.Object, scene: bpy.types.Scene) -> None:
        document = DocumentWriter(obj, self.layout, self.setup.meshes).document(scene)
        self.setup = replace(self.setup, document=document)

    def _bones_that_matter(self, obj: bpy.types.Object) -> tuple[Array, Array]:
        """Those that a result depends on, and those of them that no result moves.

        Both end with -1, for the object.
        """
        skeleton = self.layout.skeleton
        names = [each.bone for each in obj.sinew.colliders]
        names += [chain.center for chain in obj.sinew.chains]
        named = [skeleton.index[name] for name in names if name in skeleton.index]
        relevant = skeleton.with_ancestors([*self.layout.bones(), *named])
        carried = skeleton.subtree(*(chain.bones[0] for chain in self.layout.chains))
        return np.array([*sorted(relevant), -1]), np.array([*relevant.difference(carried), -1])


def _shape(obj: bpy.types.Object) -> object:
    settings = obj.sinew
    return len(obj.pose.bones), len(settings.chains), len(settings.colliders), len(settings.links)


def _matrices(evaluated: bpy.types.Object) -> Array:
    """The bones in the armature's space, and then the armature in the world."""
    bones = transforms.read_matrices(evaluated.pose.bones, "matrix")
    return np.concatenate([bones, np.array(evaluated.matrix_world)[None]])
