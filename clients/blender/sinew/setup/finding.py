"""Splits sets of bones into runs, each of which can be a chain."""

from __future__ import annotations

from ..rig.skeleton import Skeleton
from . import names

Run = list[int]

_SHORTEST_UNNAMED_RUN = 3


def runs(skeleton: Skeleton, bones: set[int]) -> list[Run]:
    """At a fork the first child goes on, and each other child starts a run."""
    found: list[Run] = []
    ending_at: dict[int, Run] = {}
    for bone in skeleton.subtree(*skeleton.levels[0].tolist()):
        if bone in bones:
            run = ending_at.pop(int(skeleton.parents[bone]), [])
            if not run:
                found.append(run)
            run.append(bone)
            ending_at[bone] = run
    return sorted(found)


def singles(bones: set[int]) -> list[Run]:
    return [[bone] for bone in sorted(bones)]


def reaching(skeleton: Skeleton, selected: set[int], active: int) -> set[int]:
    """`selected`, with the bones between the active one and those above and below it."""
    related = [skeleton.path(bone, active) or skeleton.path(active, bone) for bone in selected]
    return selected.union([active], *related)


def likely(skeleton: Skeleton, single_bones: bool) -> list[Run]:
    """Bones named as soft parts, and long loose ends whose names say nothing."""
    soft = {bone for bone, name in enumerate(skeleton.names) if names.is_soft(name)}
    unknown = {bone for bone, name in enumerate(skeleton.names) if names.is_unknown(name)}
    carries_body = skeleton.with_ancestors(set(range(len(skeleton.names))) - soft - unknown)
    # A root holds the character, and a hub such as "hair_root" holds its strands still.
    free = {
        bone
        for bone in (soft | unknown) - carries_body
        if len(skeleton.children[bone]) < 2 and (skeleton.parents[bone] >= 0 or bone in soft)
        if skeleton.children[bone] or not names.marks_an_end(skeleton.names[bone])
    }
    return [
        run
        for run in runs(skeleton, free)
        if (len(run) > 1 or single_bones if soft.intersection(run) else _dangles(skeleton, run))
    ]


def _dangles(skeleton: Skeleton, run: Run) -> bool:
    return len(run) >= _SHORTEST_UNNAMED_RUN and len(skeleton.subtree(run[-1])) <= 2
