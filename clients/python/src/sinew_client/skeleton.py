"""Bones, and transforms as arrays."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Transforms = NDArray[np.float32]

TRANSFORM_WIDTH = 10  # translation xyz, rotation xyzw, scale xyz


@dataclass(frozen=True)
class Bone:
    """A bone at rest, relative to its parent: an index, or -1 for the world."""

    name: str
    parent: int = -1
    translation: Sequence[float] = (0.0, 0.0, 0.0)
    rotation: Sequence[float] = (0.0, 0.0, 0.0, 1.0)
    scale: Sequence[float] = (1.0, 1.0, 1.0)
    tail: Sequence[float] | None = None


def as_bone(bone: Bone | Mapping[str, Any]) -> Bone:
    return bone if isinstance(bone, Bone) else Bone(**bone)


def encode_bone(bone: Bone) -> dict[str, Any]:
    return {key: value for key, value in vars(bone).items() if value is not None}


def rest_pose(bones: Sequence[Bone], animated: Sequence[int] | None) -> Transforms:
    posed = bones if animated is None else [bones[index] for index in animated]
    rows = [(*bone.translation, *bone.rotation, *bone.scale) for bone in posed]
    return np.array(rows, np.float32).reshape(-1, TRANSFORM_WIDTH)


def decode_transforms(data: bytes, shape: tuple[int, ...]) -> Transforms:
    """A writable array of `shape` transforms."""
    return np.frombuffer(data, "<f4").astype(np.float32).reshape(*shape, TRANSFORM_WIDTH)
