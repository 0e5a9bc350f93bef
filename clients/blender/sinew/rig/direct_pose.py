"""Reads a pose in which some bones' matrices may hold the simulation, by those bones' channels."""

from __future__ import annotations

import bpy
import numpy as np

from . import channels, transforms
from .skeleton import Skeleton
from .transforms import TO_GLTF, Array


class DirectPose:
    """`carried` are those bones. Each must inherit plainly, and have no constraint."""

    def __init__(self, skeleton: Skeleton, carried: list[int]) -> None:
        count = len(skeleton.names)
        self._skeleton, self._carried = skeleton, np.array(carried, int)
        self._others = np.setdiff1d(np.arange(count + 1), carried)  # the object is the last
        self._above = np.append(skeleton.parents, -1)[self._others]
        self._pose = np.zeros((count + 1, 10))
        self._scales = np.empty((count, 3), np.float32)
        self._known: object = None

    def read(self, evaluated: bpy.types.Object, matrices: Array, own: channels.Channels) -> Array:
        """As `Skeleton.wire_pose`. `matrices` ends with the object's."""
        evaluated.pose.bones.foreach_get("scale", self._scales.ravel())
        parts = [each.take(self._carried, axis=0) for each in (own.values, own.modes, self._scales)]
        if (known := [part.tobytes() for part in parts]) != self._known:
            self._known, self._pose[self._carried] = known, self._from_channels(*parts)
        local, above = matrices.take(self._others, axis=0), matrices.take(self._above, axis=0)
        local[-1], above[self._above < 0] = TO_GLTF @ local[-1], np.eye(4)
        pose = self._pose.copy()
        pose[self._others] = transforms.decomposed(transforms.relative(local, above))
        return pose

    def _from_channels(self, values: Array, modes: Array, scales: Array) -> Array:
        rest = self._skeleton.local_rest[self._carried]
        shifts = values[:, channels.LOCATION] * ~self._skeleton.connected[self._carried, None]
        turns = transforms.product(rest[:, 3:7], channels.rotations(values, modes))
        places = rest[:, :3] + transforms.rotated(rest[:, 3:7], shifts)
        return np.concatenate([places, transforms.normalized(turns), scales], axis=1)
