"""Finds the bones that each chain's settings stand for."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

import bpy
import numpy as np

from ..settings import name_lists
from ..settings.tuning import value_of
from . import transforms
from .skeleton import Skeleton, Tails, skeleton_of
from .transforms import Array


@dataclass(frozen=True)
class Chain:
    index: int  # in the armature's settings
    name: str
    bones: list[int]  # each parent before its children
    simulated: list[int]  # those that are not skipped
    whole_subtree: bool
    tip_length: float


@dataclass
class Layout:
    """The chains that can be simulated, and what is wrong with the others."""

    skeleton: Skeleton
    chains: list[Chain] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    tails: Tails = field(default_factory=dict)

    def bones(self) -> set[int]:
        return {bone for chain in self.chains for bone in chain.bones}

    def reaches(self, chain: Chain) -> Array:
        """Where each simulated bone ends, in its own space: at the next one's head, or its tip."""
        skeleton, below = self.skeleton, self._below(chain)
        ends: Array = skeleton.tails[chain.simulated]
        for row, bone in enumerate(chain.simulated):
            tail = self.tails.get(bone, ends[row])
            aims = below[bone] if len(below[bone]) == 1 else []
            if tail is None:
                aims = skeleton.children[bone]
            if aims:
                ends[row] = np.linalg.solve(skeleton.rest[bone], skeleton.rest[aims[0], :, 3])[:3]
            elif tail is not None:
                ends[row] = tail
        if self._has_tip_dummy(chain):
            offset, turn = np.split(skeleton.local_rest[chain.bones[-1], :7], [3])
            onward = transforms.normalized(transforms.rotated(transforms.conjugate(turn), offset))
            ends[-1] = onward * chain.tip_length * self.unit(chain, ends)
        return ends

    def unit(self, chain: Chain, reaches: Array) -> float:
        """The length in which the chain's radius is given."""
        if not self._has_tip_dummy(chain):
            return median_length(reaches)
        offset = self.skeleton.local_rest[chain.bones[-1:], :3]
        return median_length(reaches[:-1]) or median_length(offset)

    def depths(self, chain: Chain) -> Array:
        """Of the simulated bones, from 0 at the first to 1 at the deepest."""
        depth = {chain.bones[0]: 0}
        for bone, children in self._below(chain).items():
            depth |= dict.fromkeys(children, depth[bone] + 1)
        deepest = max(*depth.values(), 1)
        return np.array([depth[bone] / deepest for bone in chain.simulated])

    def _below(self, chain: Chain) -> dict[int, list[int]]:
        """The next simulated bones after each."""
        below: dict[int, list[int]] = {bone: [] for bone in chain.simulated}
        for bone in chain.simulated[1:]:
            below[next(up for up in self.skeleton.ancestors(bone) if up in below)].append(bone)
        return below

    def _has_tip_dummy(self, chain: Chain) -> bool:
        last = chain.bones[-1]
        return self.tails.get(last, ()) is None and not self.skeleton.children[last]


def median_length(reaches: Array) -> float:
    lengths = np.linalg.norm(reaches, axis=1)
    return float(np.median(lengths[lengths > 0])) if lengths.any() else 0.0


def layout_of(obj: bpy.types.Object) -> Layout:
    layout = Layout(skeleton_of(obj))
    names = layout.skeleton.names
    owners: dict[int, str] = {}
    taken: set[str] = set()
    for index, settings in enumerate(obj.sinew.chains):
        name = name_lists.unused(settings.name or settings.start or "Chain", taken)
        taken.add(name)
        bones, problem = bones_of(layout.skeleton, settings)
        if shared := [bone for bone in bones if bone in owners]:
            bones, problem = [], f"{names[shared[0]]} is already in {owners[shared[0]]}"
        if problem:
            layout.problems.append(f"Chain {name}: {problem}")
        if not bones:
            continue
        owners.update(dict.fromkeys(bones, name))
        skipped = {names[bone] for bone in bones[1:-1]} & set(name_lists.split(settings.skip))
        simulated = [bone for bone in bones if names[bone] not in skipped]
        tip_length = value_of(settings, "tip_length")
        layout.chains.append(Chain(index, name, bones, simulated, not settings.end, tip_length))
        if settings.tip_mode != "BONE" and settings.end and not problem:
            layout.tails[bones[-1]] = settings.tip[:] if settings.tip_mode == "CUSTOM" else None
    return layout


def bones_of(skeleton: Skeleton, settings: Any) -> tuple[list[int], str]:
    """The bones, and a problem or "". A chain that lost an end goes on with what is left."""
    index = skeleton.index
    if not settings.start:
        return [], "it has no start bone"
    if missing := [name for name in (settings.start, settings.end) if name and name not in index]:
        left = [index[name] for name in name_lists.split(settings.known_bones) if name in index]
        deleted = set(missing) <= set(name_lists.split(settings.known_bones))
        problem = f"the bone {missing[0]} is missing"
        if not (left and deleted):
            return [], problem
        bones = skeleton.path(left[0], left[-1]) if settings.end else skeleton.subtree(left[0])
        return bones, problem
    if not settings.end:
        return skeleton.subtree(index[settings.start]), ""
    bones = skeleton.path(index[settings.start], index[settings.end])
    return bones, "" if bones else f"{settings.end} is not below {settings.start}"
