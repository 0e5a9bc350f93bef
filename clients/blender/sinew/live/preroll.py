"""The frames before the first, which are those of `sinew bake --preroll`.

They ease from the rest pose. A run starts with a thigh through the rest shape of the skirt, and
cloth that is laid straight on that pose would start on the wrong side of the leg.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ..rig import transforms
from ..rig.transforms import Array
from .feed import Sample

_ROUNDING = 1e-4


def lead_in(first: Sample, simulated: Array, frames: float) -> Iterator[Sample]:
    """The chains' ancestors stand in their place throughout. Meshes are as in `first`."""
    skeleton = first.setup.skeleton
    rest = np.concatenate([skeleton.local_rest, first.pose[-1:]])
    standing = list(skeleton.with_ancestors(simulated.tolist()).difference(simulated.tolist()))
    rest[standing] = first.pose[standing]
    count = math.ceil(frames - _ROUNDING)
    for frame in range(count):
        if (progress := 2 * frame / count) >= 1:
            yield first
        else:
            share = transforms.smoothstep(progress)
            yield replace(first, pose=transforms.blended(rest, first.pose, share))


def with_meshes_posed(frame: Sample, first: Sample) -> Sample:
    if frame is first:
        return first
    setup = first.setup
    poses = [setup.skeleton.world_matrices(sample.pose) for sample in (first, frame)]
    vertices = {
        node: setup.meshes[node].reposed(posed, *poses) for node, posed in first.vertices.items()
    }
    return replace(frame, vertices=vertices)
