"""Mesh objects as colliders."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import bpy
import numpy as np

from .. import compat
from ..errors import UserError
from ..settings.tuning import value_of
from . import transforms
from .chains import Layout
from .skeleton import Skeleton
from .transforms import TO_GLTF, Array


def chain_targets(chain: Any) -> list[bpy.types.Object]:
    """The meshes that one chain's settings name."""
    collection = value_of(chain, "collision_collection")
    found = [value_of(chain, "collision_object"), *(collection.all_objects if collection else ())]
    meshes = [obj for obj in found if obj and obj.type == "MESH" and not obj.sinew.stands_for]
    return list(dict.fromkeys(meshes))


def targets(obj: bpy.types.Object) -> dict[str, bpy.types.Object]:
    """Every mesh that the armature's own settings name, by its full name."""
    found = [target for chain in obj.sinew.chains for target in chain_targets(chain)]
    found += [each.object for each in obj.sinew.colliders if each.shape == "MESH" and each.object]
    return {target.name_full: target for target in found}


def reference(obj: bpy.types.Object) -> tuple[str, str | None]:
    """A key of `bpy.data.objects`, which can be kept where the object itself cannot."""
    return obj.name, obj.library.filepath if obj.library else None


def is_skinned(target: bpy.types.Object, armature: bpy.types.Object) -> bool:
    return any(each.type == "ARMATURE" and each.object == armature for each in target.modifiers)


def leading_bones(
    target: bpy.types.Object, mesh: bpy.types.Mesh, skeleton: Skeleton
) -> Iterator[int]:
    """For each vertex the bone with the most weight, or -1."""
    bones = [skeleton.index.get(group.name, -1) for group in target.vertex_groups]
    for vertex in mesh.vertices:
        weights = [(each.weight, bones[each.group]) for each in vertex.groups if each.weight > 0]
        yield max((pair for pair in weights if pair[1] >= 0), default=(0, -1))[1]


class ChangedTopologyError(Exception):
    """The mesh no longer has the vertices that its collider was built from."""


class MeshCollider:
    """The triangles of one object, less those that follow simulated bones."""

    def __init__(
        self,
        target: bpy.types.Object,
        armature: bpy.types.Object,
        layout: Layout,
        depsgraph: bpy.types.Depsgraph,
    ) -> None:
        self.reference = reference(target)
        mesh = _evaluated_mesh(target, depsgraph)
        leaders = _leaders(target, mesh, armature, layout.skeleton)
        carried = layout.skeleton.subtree(*(chain.bones[0] for chain in layout.chains))
        triangles = triangles_of(mesh)
        triangles = triangles[~np.isin(leaders, carried)[triangles].any(axis=1)]
        if not len(triangles):
            raise UserError("it has no faces, but for those that follow simulated bones")
        self._used, corners = np.unique(triangles, return_inverse=True)
        self._vertex_count = len(mesh.vertices)
        self._placement: Array = np.zeros((4, 4))
        self._vertices = np.empty((0, 3), np.float32)
        self.triangles = corners.astype(np.uint32).ravel()
        self._leaders = leaders[self._used]
        # The daemon looks at the rest pose for anchors that are buried in a scalp.
        posed = armature.evaluated_get(depsgraph)
        placement = TO_GLTF @ np.array(posed.matrix_world)
        now = placement @ transforms.read_matrices(posed.pose.bones, "matrix")
        self.rest = self.reposed(self.vertices(depsgraph), now, placement @ layout.skeleton.rest)

    def reposed(self, vertices: Array, bones_from: Array, bones_to: Array) -> Array:
        """Moves each vertex with its leading bone, from one set of world matrices to another."""
        if (self._leaders < 0).all():
            return vertices
        change = np.concatenate([bones_to @ transforms.inverted(bones_from), np.eye(4)[None]])
        return transforms.moved(change[self._leaders], vertices).astype(np.float32)

    def vertices(self, depsgraph: bpy.types.Depsgraph, afresh: bool = False) -> Array:
        """In the daemon's axes. The same array again while nothing has moved."""
        target = bpy.data.objects.get(self.reference)
        if target is None or target.type != "MESH":
            raise ChangedTopologyError
        evaluated = target.evaluated_get(depsgraph)
        placement = TO_GLTF @ np.array(evaluated.matrix_world)
        rigid = not target.modifiers and not target.data.shape_keys
        if rigid and not afresh and np.array_equal(placement, self._placement):
            return self._vertices
        if len(evaluated.data.vertices) != self._vertex_count:
            raise ChangedTopologyError
        local = compat.vertex_positions(evaluated.data).take(self._used, axis=0)
        # Not `@`: numpy would wake a pool of threads for it, which then spin beside the daemon.
        axes = placement.astype(np.float32)[:3]
        vertices = np.einsum("ij,nj->ni", axes[:, :3], local) + axes[:, 3]
        self._placement = placement
        if not np.array_equal(vertices, self._vertices):
            self._vertices = vertices
        return self._vertices


def _evaluated_mesh(target: bpy.types.Object, depsgraph: bpy.types.Depsgraph) -> bpy.types.Mesh:
    evaluated = target.evaluated_get(depsgraph)
    if not evaluated.is_evaluated or target.hide_viewport:
        raise UserError("it is disabled in viewports, or not in this view layer")
    return evaluated.data


def triangles_of(mesh: bpy.types.Mesh) -> Array:
    mesh.calc_loop_triangles()
    corners = np.empty((len(mesh.loop_triangles), 3), np.int32)
    mesh.loop_triangles.foreach_get("vertices", corners.ravel())
    return corners


def _leaders(
    target: bpy.types.Object, mesh: bpy.types.Mesh, armature: bpy.types.Object, skeleton: Skeleton
) -> Array:
    if is_skinned(target, armature):
        return np.fromiter(leading_bones(target, mesh, skeleton), int)
    while target.parent and target.parent != armature:
        target = target.parent
    on_bone = target.parent and target.parent_type == "BONE"
    return np.full(
        len(mesh.vertices), skeleton.index.get(target.parent_bone, -1) if on_bone else -1
    )
