"""Closed meshes of the bone volumes, as templates for `volumes.stretched`."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..rig.transforms import Array


@dataclass(frozen=True)
class Solid:
    template: Array
    faces: list[list[int]]  # their normals point out


def _lathe(profile: list[tuple[float, float, int]], sides: int) -> Solid:
    """`profile` has the radius, height and end of each ring, from the bottom up."""
    angles = (np.arange(sides) + 0.5) * 2 * np.pi / sides
    points = [(r * np.sin(a), y, r * np.cos(a), end) for r, y, end in profile for a in angles]
    rings = np.arange(len(points)).reshape(-1, sides)
    onward = np.roll(rings, -1, axis=1)
    quads = np.stack([rings[:-1], onward[:-1], onward[1:], rings[1:]], axis=-1).reshape(-1, 4)
    return Solid(np.array(points), [*quads.tolist(), rings[0, ::-1].tolist(), rings[-1].tolist()])


_LOWER = [(0.3, -0.954), (0.77, -0.638), (1.0, 0.0)]
_UPPER = [(radius, -height) for radius, height in reversed(_LOWER)]

SOLIDS = {
    "CAPSULE": _lathe([(r, y, 0) for r, y in _LOWER] + [(r, y, 1) for r, y in _UPPER], 10),
    "SPHERE": _lathe([(r, y, 1) for r, y in _LOWER + _UPPER[1:]], 10),
    "CYLINDER": _lathe([(1, 0, 0), (1, 0, 1)], 10),
    "BOX": _lathe([(2**0.5, 0, 0), (2**0.5, 0, 1)], 4),
}
