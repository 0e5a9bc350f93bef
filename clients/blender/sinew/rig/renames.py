"""Follows bones that were renamed, by remembering where each named bone lies at rest.

Blender tells an add-on nothing of a rename, and a linked armature cannot carry a mark.
"""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import bpy
import numpy as np

from .. import edits
from ..settings import name_lists
from .chains import bones_of
from .skeleton import Skeleton, skeleton_of
from .writing import when_allowed


def follow(obj: bpy.types.Object) -> None:
    """Puts the new names in the settings, and notes the places for next time."""
    if obj.mode == "EDIT":
        return
    skeleton = skeleton_of(obj)
    places = _places(skeleton)
    before = json.loads(obj.sinew.places or "{}")
    if gone := before.keys() - places.keys():
        newcomers = {place: name for name, place in places.items() if name not in before}
        _rename(obj, {name: newcomers[before[name]] for name in gone if before[name] in newcomers})
    for chain in obj.sinew.chains:
        bones, problem = bones_of(skeleton, chain)
        if not problem:
            _store(chain, "known_bones", name_lists.join(skeleton.names[bone] for bone in bones))
    # A deleted bone keeps its place, in case it comes back under another name.
    known = {**before, **places}
    wanted = {name: known[name] for name in _named_bones(obj) if name in known}
    _store(obj.sinew, "places", json.dumps(wanted))


@lru_cache(maxsize=16)
def _places(skeleton: Skeleton) -> dict[str, str]:
    """Bones that lie on each other are told apart by their order, while their number holds."""
    twins = defaultdict(list)
    rows = np.column_stack([skeleton.rest[:, :3, 3], skeleton.rest[:, :3, 1], skeleton.lengths])
    for name, row in zip(skeleton.names, np.round(rows, 4) + 0.0, strict=True):
        twins[" ".join(f"{value:g}" for value in row)].append(name)
    return {
        name: f"{place} {rank}/{len(names)}"
        for place, names in twins.items()
        for rank, name in enumerate(names)
    }


def _fields(obj: bpy.types.Object) -> Iterator[tuple[Any, str, bool]]:
    """Each property that names bones, and whether it is a list."""
    settings = obj.sinew
    for chain in settings.chains:
        yield from ((chain, name, False) for name in ("start", "end"))
        yield from ((chain, name, True) for name in ("skip", "known_bones"))
    for tuned in (*settings.groups, *settings.chains):
        yield tuned, "center", False
        yield from ((followed, "bone", False) for followed in tuned.follow)
    for carried in (*settings.colliders, *settings.forces, *settings.pins):
        yield carried, "bone", False
    yield from ((pin, "target", False) for pin in settings.pins if pin.object in (None, obj))
    yield from ((link, name, True) for link in settings.links for name in ("bones", "exclude"))
    for bake in settings.bakes:
        yield bake, "bones", True
        yield from ((correction, "bone", False) for correction in bake.corrections)


def _named_bones(obj: bpy.types.Object) -> Iterator[str]:
    for owner, field, is_list in _fields(obj):
        value = getattr(owner, field)
        yield from name_lists.split(value) if is_list else [value]


def _rename(obj: bpy.types.Object, new: dict[str, str]) -> None:
    if not new:
        return
    with edits.together():
        for owner, field, is_list in _fields(obj):
            value = getattr(owner, field)
            if is_list:
                value = name_lists.join(new.get(name, name) for name in name_lists.split(value))
            _store(owner, field, value if is_list else new.get(value, value))


def _store(owner: Any, field: str, value: str) -> None:
    if getattr(owner, field) != value:
        when_allowed(setattr, owner, field, value)
