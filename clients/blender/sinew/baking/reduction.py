"""Chooses the keys to keep, so that no tip moves farther than a tolerance.

The errors of the bones above a tip add up, so each curve gets a share of the tolerance. Unlike
`sinew bake --simplify`, this must allow for Blender, which interpolates each channel by itself.
"""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from ..rig import channels, transforms
from ..rig.skeleton import Skeleton
from ..rig.transforms import Array

_LONGEST_SPAN = 512  # keys, which keeps the work linear
_SLERP_DEPARTURE = 1 / 200  # at most, times the cube of a span's angle. A glTF player slerps


def allowances(skeleton: Skeleton, counts: dict[int, int], tolerance: float) -> tuple[Array, Array]:
    """The distance and the angle by which each bone may err. `counts` has its reduced channels."""
    own = np.array([counts.get(bone, 0) for bone in range(len(skeleton.names))])
    above, below = np.zeros_like(own), np.zeros_like(own)
    reach = np.linalg.norm(skeleton.tails, axis=1)
    links = np.linalg.norm(skeleton.local_rest[:, :3], axis=1)
    for level in skeleton.levels[1:]:
        above[level] = (above + own)[skeleton.parents[level]]
    for level in reversed(skeleton.levels[1:]):
        np.maximum.at(below, skeleton.parents[level], (below + own)[level])
        np.maximum.at(reach, skeleton.parents[level], (reach + links)[level])
    shares = tolerance / np.maximum(above + own + below, 1)
    return shares, shares / np.maximum(reach, 1e-12)


def kept_keys(frames: Array, values: Array, channel: str, allowed: float) -> Array:
    """A mask, by Douglas and Peucker's method. `values` has the channel's columns."""
    error_of = _ERRORS.get(channel)
    kept = np.full(len(frames), error_of is None or allowed <= 0)
    gaps = np.flatnonzero(np.diff(frames) > 1)
    kept[::_LONGEST_SPAN] = kept[-1] = kept[gaps] = kept[gaps + 1] = True
    ends = np.flatnonzero(kept)
    is_open = np.diff(ends) > 1
    spans = list(zip(ends[:-1][is_open].tolist(), ends[1:][is_open].tolist(), strict=True))
    while spans and error_of:
        first, last = spans.pop()
        span = values[first : last + 1]
        errors = error_of(np.linspace(span[0], span[-1], len(span)), span)[1:-1]
        if len(errors) and errors.max() > allowed:
            worst = first + 1 + int(errors.argmax())
            kept[worst] = True
            spans += [(first, worst), (worst, last)]
    return kept


def _distances(line: Array, values: Array) -> Array:
    distances: Array = np.linalg.norm(line - values, axis=1)
    return distances


def _quaternion_angles(line: Array, values: Array) -> Array:
    whole = 4 * np.arcsin(min(float(np.linalg.norm(values[-1] - values[0])) / 2, 1))
    angles: Array = np.radians(transforms.degrees_between(transforms.normalized(line), values))
    return angles + float(whole**3 * _SLERP_DEPARTURE)


def _euler_angles(line: Array, values: Array) -> Array:
    """No less than the true angle."""
    angles: Array = np.abs(line - values).sum(axis=1)
    return angles


_ERRORS: dict[str, Callable[[Array, Array], Array]] = {
    "location": _distances,
    channels.rotation_channel(0): _quaternion_angles,
    channels.rotation_channel(1): _euler_angles,
}
