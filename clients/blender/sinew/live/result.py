"""Turns the daemon's transforms into values for the bones' channels."""

from __future__ import annotations

from dataclasses import dataclass

import bpy
import numpy as np

from ..rig import channels, transforms
from ..rig.skeleton import Skeleton
from ..rig.transforms import Array
from .feed import Sample

_STILL = 1e-6  # below this a change is rounding: a share of the bone's length, or half-radians


@dataclass(frozen=True)
class Result:
    bones: Array
    basis: Array  # for each of `bones`: location, and rotation as a quaternion
    moved: Array  # which of `bones` left their animated location
    turned: Array
    matrices: Array | None  # of all bones, in the armature's space

    def towards(self, other: Result, share: float) -> Result:
        if not np.array_equal(self.bones, other.bones):
            return self
        basis = transforms.blended(self.basis, other.basis, share)
        moved, turned = self.moved | other.moved, self.turned | other.turned
        return Result(self.bones, basis, moved, turned, self.matrices)

    def corrected(self, offsets: dict[int, Array]) -> Result:
        """With the animator's corrections, by bone."""
        rows = np.flatnonzero(np.isin(self.bones, list(offsets))) if offsets else ()
        if not len(rows):
            return self
        basis, moved, turned = self.basis.copy(), self.moved.copy(), self.turned.copy()
        changes = np.array([offsets[bone] for bone in self.bones[rows]])
        basis[rows] = transforms.offset_by(basis[rows], changes)
        moved[rows] |= changes[:, :3].any(axis=1)
        turned[rows] = True
        return Result(self.bones, basis, moved, turned, self.matrices)

    def show(self, obj: bpy.types.Object, animated: channels.Channels) -> None:
        own = animated.values.take(self.bones, axis=0)
        rows = channels.turned(own, animated.modes[self.bones], self.basis[:, 3:])
        np.copyto(rows, own, where=~self.turned[:, None])
        np.copyto(rows[:, channels.LOCATION], self.basis[:, :3], where=self.moved[:, None])
        values = animated.values.copy()
        values[self.bones] = rows
        animated.hold(obj, values)
        animated.write(obj, values)


def result_of(sample: Sample, bones: Array, simulated: Array) -> Result:
    """Each bone's channels change as its transform did, which holds for any way of inheriting."""
    skeleton = sample.setup.skeleton
    animated = (
        sample.pose.take(bones, axis=0).astype(np.float32).astype(np.float64)
    )  # as the daemon saw it
    own = sample.channels.values.take(bones, axis=0)
    if sample.setup.is_direct:
        rotation = np.einsum(
            "nij,nj->ni", skeleton.unturning.take(bones, axis=0), simulated[:, 3:7]
        )
        change = simulated[:, 3:7] - animated[:, 3:7]
    else:
        turn = transforms.product(transforms.conjugate(animated[:, 3:7]), simulated[:, 3:7])
        if skeleton.hinged[bones].any():
            turn = _with_parents_turn(skeleton, sample.pose, bones, turn)
        rotation = transforms.product(channels.rotations(own, sample.channels.modes[bones]), turn)
        change = turn[:, :3]

    location = own[:, channels.LOCATION]
    shift = simulated[:, :3] - animated[:, :3]
    moved = transforms.dot(shift, shift) > np.square(_STILL * skeleton.lengths[bones])
    moved &= ~skeleton.connected[bones]
    if moved.any():
        unturned = transforms.rotated(transforms.conjugate(skeleton.local_rest[bones, 3:7]), shift)
        shift = np.where(skeleton.local_location[bones, None], unturned, shift)
        location = location + shift * moved[:, None]

    basis = np.concatenate([location, transforms.normalized(rotation)], axis=1, dtype=np.float32)
    turned = transforms.dot(change, change) > _STILL**2
    return Result(bones, basis, moved, turned, _matrices(sample, bones, simulated))


def _with_parents_turn(skeleton: Skeleton, pose: Array, bones: Array, turn: Array) -> Array:
    """A bone that does not inherit rotation must make its simulated parents' turns itself."""
    total = np.tile((0.0, 0, 0, 1), (len(pose), 1))
    total[bones] = turn
    for level in skeleton.levels[1:]:
        local = pose[level, 3:7]
        above = transforms.product(transforms.conjugate(local), total[skeleton.parents[level]])
        total[level] = transforms.product(transforms.product(above, local), total[level])
    return np.where(skeleton.hinged[bones, None], total[bones], turn)


def _matrices(sample: Sample, bones: Array, simulated: Array) -> Array | None:
    if not sample.setup.wants_matrices:
        return None
    pose = sample.pose.copy()
    pose[bones] = simulated
    return sample.setup.skeleton.matrices(pose).astype(np.float32)
