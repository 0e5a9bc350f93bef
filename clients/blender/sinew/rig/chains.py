"""Finds the bones that each chain's settings stand for."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

import bpy
import numpy as np

from ..settings import name_lists
from .skeleton import Skeleton, skeleton_of
from .transforms import Array


@dataclass(frozen=True)
class Chain:
    index: int  # in the armature's settings
    name: str
    bones: list[int]  # each parent before its children
    whole_subtree: bool


@dataclass
class Layout:
    """The chains that can be simulated, and what is wrong with the others."""

    skeleton: Skeleton
    chains: list[Chain] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)

    def bones(self) -> set[int]:
        return {bone for chain in self.chains for bone in chain.bones}

    def reaches(self, chain: Chain) -> Array:
        """Where each bone ends, in its own space: at the next bone's head, or at its tail."""
        members = set(chain.bones)
        ends: Array = self.skeleton.tails[chain.bones]
        for row, bone in enumerate(chain.bones):
            below = [child for child in self.skeleton.children[bone] if child in members]
            if len(below) == 1:
                ends[row] = self.skeleton.local_rest[below[0], :3]
        return ends

    def depths(self, chain: Chain) -> Array:
        """From 0 at the first bone to 1 at the deepest."""
        depth = {chain.bones[0]: 0}
        for bone in chain.bones[1:]:
            depth[bone] = depth[self.skeleton.parents[bone]] + 1
        deepest = max(*depth.values(), 1)
        return np.array([each / deepest for each in depth.values()])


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
        if bones:
            owners.update(dict.fromkeys(bones, name))
            layout.chains.append(Chain(index, name, bones, not settings.end))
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
