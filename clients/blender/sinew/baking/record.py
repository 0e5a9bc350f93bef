"""What the physics gave in a bake, kept so that a fix by hand can be told from it.

It is a custom property of the baked action. On the armature, Blender would copy it at every frame.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import bpy
import numpy as np

from ..rig.transforms import Array
from ..settings import name_lists

_PROPERTY = "_sinew_record"
_VERSION = 1
BASIS_WIDTH = 7  # location, and rotation as a quaternion


@dataclass
class Track:
    """One bone's."""

    frames: Array  # ascending, and perhaps with gaps
    physics: Array  # a row for each
    shown: Array  # as the curves were when last written or read
    has_location: bool
    checksum: int = 0  # of those curves


@dataclass
class Record:
    tracks: dict[str, Track]
    tolerance: float = 0.0  # of its key reduction
    is_guessed: bool = False  # from the keys of an older bake, which may hold fixes


def load(bake: Any) -> Record | None:
    stored = bake.action.get(_PROPERTY) if bake.action else None
    bones = name_lists.split(bake.bones)  # which follow renames
    if stored is None or stored["version"] != _VERSION or len(stored["counts"]) != len(bones):
        return None
    rows = np.frombuffer(bytes(stored["rows"]), "<f4").reshape(-1, 1 + 2 * BASIS_WIDTH)
    parts = np.split(rows.astype(np.float64), np.cumsum(list(stored["counts"]))[:-1])
    tracks = {
        bone: Track(
            part[:, 0],
            part[:, 1:-BASIS_WIDTH],
            part[:, -BASIS_WIDTH:],
            bool(has_location),
            int(checksum),
        )
        for bone, part, has_location, checksum in zip(
            bones, parts, stored["locations"], stored["checksums"], strict=True
        )
    }
    return Record(tracks, stored["tolerance"], bool(stored["is_guessed"]))


def save(bake: Any, record: Record) -> None:
    """Its tracks are in the order of `bake.bones`."""
    tracks = list(record.tracks.values())
    if not tracks:
        strip(bake.action)
        return
    rows = np.concatenate([np.column_stack([t.frames, t.physics, t.shown]) for t in tracks])
    bake.action[_PROPERTY] = {
        "version": _VERSION,
        "rows": rows.astype("<f4").tobytes(),
        "counts": [len(track.frames) for track in tracks],
        "locations": [int(track.has_location) for track in tracks],
        "checksums": [float(track.checksum) for track in tracks],  # an integer has only 31 bits
        "tolerance": float(record.tolerance),
        "is_guessed": int(record.is_guessed),
    }


def strip(action: bpy.types.Action) -> None:
    action.pop(_PROPERTY, None)


def is_reduced(action: bpy.types.Action) -> bool:
    return _PROPERTY in action and bool(action[_PROPERTY]["tolerance"])
