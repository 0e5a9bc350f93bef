"""The frames before the first. The daemon gives them, so they are those of `sinew bake`."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from .. import daemon
from ..client.skeleton import decode_transforms, encode_bone
from ..rig.transforms import Array
from .feed import Sample


def clip_params(samples: list[Sample], simulated: Array, dt: float) -> dict[str, Any]:
    """What `clip.lead_in` and `clip.loop` both take."""
    return {
        "bones": [encode_bone(bone) for bone in samples[0].setup.bones[: len(samples[0].pose)]],
        "outputs": simulated.tolist(),
        "pose": np.array([sample.pose for sample in samples], "<f4").tobytes(),
        "dt": dt,
    }


def poses_in(data: bytes, bones: int) -> Array:
    return decode_transforms(data, (-1, bones)).astype(np.float64)


def lead_in(first: Sample, simulated: Array, dt: float, seconds: float) -> list[Sample]:
    """Meshes and guests are as in `first`."""
    params = clip_params([first], simulated, dt)
    reply = daemon.client().call("clip.lead_in", **params, seconds=seconds)
    easing = [replace(first, pose=pose) for pose in poses_in(reply["pose"], len(first.pose))]
    return easing + [first] * int(reply["hold"])


def with_meshes_posed(frame: Sample, first: Sample) -> Sample:
    if frame is first:
        return first
    setup = first.setup
    poses = [setup.skeleton.world_matrices(sample.pose) for sample in (first, frame)]
    vertices = {
        node: setup.meshes[node].reposed(posed, *poses) for node, posed in first.vertices.items()
    }
    return replace(frame, vertices=vertices)
