"""Joins newly simulated frames to what a bake already holds."""

from __future__ import annotations

import numpy as np

from ..rig import transforms
from ..rig.transforms import Array
from .record import Track


def merged(old: Track | None, new: Track, blend: int, animated: tuple[Array, bool, bool]) -> Track:
    """`new` takes over, and eases in and out over `blend` frames where something goes on beyond it.

    That is `old`, or else the animation. `animated` has its row for each new frame, and whether it
    goes on before them and after them.
    """
    base, *goes_on = animated
    base, frames = base.copy(), new.frames
    known = old.frames if old else np.empty(0)
    if old:
        base[np.isin(frames, known)] = old.physics[np.isin(known, frames)]
    blend = min(blend, (len(frames) - 1) // 2)
    ramp = transforms.smoothstep(np.minimum(np.arange(len(frames)) / max(blend, 1), 1))
    weights = np.ones(len(frames))
    for beyond, is_animated, eased in zip(
        (frames[0] - 1, frames[-1] + 1), goes_on, (ramp, ramp[::-1]), strict=True
    ):
        if blend and (is_animated or beyond in known):
            weights = np.minimum(weights, eased)
    physics = new.physics.copy()
    for row in np.flatnonzero(weights < 1):
        physics[row] = transforms.blended(base[row], physics[row], weights[row])
    if old:
        is_left = ~np.isin(known, frames)
        frames = np.concatenate([known[is_left], frames])
        physics = np.concatenate([old.physics[is_left], physics])[np.argsort(frames)]
    has_location = new.has_location or bool(old and old.has_location)
    return Track(np.sort(frames), physics, physics, has_location)
