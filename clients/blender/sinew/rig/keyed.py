"""Finds the settings that keys or drivers animate."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import bpy

from .. import compat


def curve_collections(owner: bpy.types.ID) -> Iterator[Any]:
    """The drivers, and once each the curves of the action and of every NLA strip."""
    data = owner.animation_data
    if data is None:
        return
    yield data.drivers
    users = [data, *(strip for track in data.nla_tracks for strip in track.strips)]
    for user in users:
        users += getattr(user, "strips", ())  # those of a meta strip
    for action, slot in {(user.action, compat.slot_of(user)) for user in users}:
        yield compat.fcurves(action, slot)


def paths(owner: bpy.types.ID) -> list[str]:
    found = {curve.data_path for curves in curve_collections(owner) for curve in curves}
    return sorted(path for path in found if path.startswith("sinew."))


def value_at(owner: bpy.types.ID, path: str) -> object:
    try:
        value = owner.path_resolve(path)
    except ValueError:
        return None
    return value if isinstance(value, int | float | str) else tuple(value)


def remove_curves(owner: bpy.types.ID, path: str) -> None:
    for curves in curve_collections(owner):
        for curve in [curve for curve in curves if curve.data_path == path]:
            curves.remove(curve)
