"""The rest pose of an armature. It holds nothing of Blender's, so undo cannot make it stale."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

import bpy
import numpy as np

from ..client import Bone
from ..settings import name_lists
from . import transforms
from .transforms import Array

_AIMS_COSINE = 0.7
_REST_FIELDS = (
    ("matrix_local", 16, np.float32),
    ("head", 3, np.float32),
    ("tail", 3, np.float32),
    ("use_connect", 1, bool),
    ("use_inherit_rotation", 1, bool),
    ("use_local_location", 1, bool),
)

# In place of some bones' own tails. With None, the daemon finds the bone's end as in a glTF file.
Tails = dict[int, Sequence[float] | None]

_known: dict[str, Skeleton] = {}


def skeleton_of(obj: bpy.types.Object) -> Skeleton:
    """The same instance for as long as the bones stay the same."""
    signature = _signature(obj)
    skeleton = _known.get(obj.name_full)
    if skeleton is None or skeleton.signature != signature:
        skeleton = _known[obj.name_full] = Skeleton(obj, signature)
    return skeleton


def forget_skeletons() -> None:
    _known.clear()


def _signature(obj: bpy.types.Object) -> object:
    bones = obj.data.bones
    parts = [obj.pose.bones.keys()]
    for name, width, kind in _REST_FIELDS:
        values = np.empty(len(bones) * width, kind)
        bones.foreach_get(name, values)
        parts.append(values.tobytes())
    return parts


class Skeleton:
    """Bones are in the order of `pose.bones`.

    On the wire one more follows them: the object, as the parent of every root. `parents` has -1
    for a root, and so indexes that last row.
    """

    def __init__(self, obj: bpy.types.Object, signature: object) -> None:
        bones = [pose_bone.bone for pose_bone in obj.pose.bones]
        self.signature = signature
        self.names: list[str] = [bone.name for bone in bones]
        self.index = {name: index for index, name in enumerate(self.names)}
        self.parents = np.array([self.index[b.parent.name] if b.parent else -1 for b in bones], int)
        self.children: list[list[int]] = [[] for _ in bones]
        for bone, parent in enumerate(self.parents):
            if parent >= 0:
                self.children[parent].append(bone)
        self.rest = np.array([bone.matrix_local for bone in bones]).reshape(-1, 4, 4)
        self.local_rest = transforms.decomposed(self._local(self.rest))
        self.lengths = np.array([bone.length for bone in bones])
        self.connected = np.array([bone.use_connect for bone in bones], bool)
        self.hinged = np.array([not bone.use_inherit_rotation for bone in bones], bool)
        self.local_location = np.array([bone.use_local_location for bone in bones], bool)

    def ancestors(self, bone: int) -> Iterator[int]:
        """From its parent up."""
        while (bone := int(self.parents[bone])) >= 0:
            yield bone

    def subtree(self, *tops: int) -> list[int]:
        """Each parent before its children."""
        bones = list(tops)
        for bone in bones:
            bones.extend(self.children[bone])
        return bones

    def path(self, start: int, end: int) -> list[int]:
        """Empty unless `end` is `start` or lies below it."""
        bones = [end]
        while bones[-1] != start:
            bones.append(int(self.parents[bones[-1]]))
            if bones[-1] < 0:
                return []
        return bones[::-1]

    def with_ancestors(self, bones: Iterable[int]) -> set[int]:
        found: set[int] = set()
        for bone in bones:
            while bone >= 0 and bone not in found:
                found.add(bone)
                bone = int(self.parents[bone])
        return found

    @cached_property
    def levels(self) -> list[Array]:
        """The roots, their children, and so on."""
        levels = [np.flatnonzero(self.parents < 0)]
        while below := [child for bone in levels[-1] for child in self.children[bone]]:
            levels.append(np.array(below))
        return levels

    @cached_property
    def tails(self) -> Array:
        """Each bone's far end, in its own space."""
        tails = np.outer(self.lengths, (0, 1, 0))
        for bone, parent in enumerate(self.parents):
            # An importer that keeps a file's joint axes points the bones across their own chain.
            if parent >= 0 and self._lies_across(bone) and self._lies_across(parent):
                offset, turn = self.local_rest[bone, :3], self.local_rest[bone, 3:7]
                onward = transforms.rotated(transforms.conjugate(turn), offset)
                below = self.children[bone]
                tails[bone] = self.local_rest[below[0], :3] if below else onward
        return tails

    @cached_property
    def unturning(self) -> Array:
        """For each bone, the matrix that takes its rotation on the wire to that of its channels."""
        inverses = transforms.conjugate(self.local_rest[:, None, 3:7])
        return transforms.product(inverses, np.eye(4)).transpose(0, 2, 1).copy()

    def wire_bones(self, placement: Array, other_tails: Tails | None = None) -> list[Bone]:
        """`placement` is the object's matrix, in the daemon's axes."""
        count = len(self.names)
        rows = np.concatenate([self.local_rest, transforms.decomposed(placement[None])]).tolist()
        names = [*self.names, name_lists.unused("(object)", self.names)]
        parents = [*(self.parents % (count + 1)).tolist(), -1]
        tails = [*self.tails.tolist(), None]
        for bone, tail in (other_tails or {}).items():
            tails[bone] = tail
        return [
            Bone(name, parent, row[:3], row[3:7], row[7:], tail)
            for name, parent, row, tail in zip(names, parents, rows, tails, strict=True)
        ]

    def wire_pose(self, matrices: Array, placement: Array) -> Array:
        """From the bones' matrices in the armature's space."""
        return transforms.decomposed(np.concatenate([self._local(matrices), placement[None]]))

    def matrices(self, pose: Array) -> Array:
        """The way back from `wire_pose`."""
        matrices = transforms.composed(pose[:-1])
        for level in self.levels[1:]:
            matrices[level] = matrices[self.parents[level]] @ matrices[level]
        return matrices

    def world_matrices(self, pose: Array) -> Array:
        matrices: Array = transforms.composed(pose[-1:]) @ self.matrices(pose)
        return matrices

    def _local(self, matrices: Array) -> Array:
        above = np.concatenate([matrices, np.eye(4)[None]]).take(self.parents, axis=0)
        return transforms.relative(matrices, above)

    def _lies_across(self, bone: int) -> bool:
        """Whether `bone` is the only child of a parent that does not point at it."""
        parent = self.parents[bone]
        offset = self.local_rest[bone, :3]
        if parent < 0 or len(self.children[parent]) != 1:
            return False
        distance = float(np.linalg.norm(offset))
        return bool(distance > 0.1 * self.lengths[parent] and offset[1] < _AIMS_COSINE * distance)
