"""Writes the settings of one chain or group as the flat keys of a physics document."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..settings import keys
from ..settings.tuning import (
    group_of,
    has_own,
    is_enabled,
    is_muted,
    owner_of,
    radii_along,
    value_of,
    values_along,
)
from .transforms import Array, turned

_KEYS_BY_MOTION = {
    "CHAIN": ("preset", *keys.ANY_CHAIN, *keys.OWN_MOTION),
    "SPRING": ("preset", *keys.ANY_CHAIN, *(k for k in keys.OWN_MOTION if k != "turn_damping")),
    "VRM": (*keys.ANY_CHAIN, *keys.VRM_MOTION),
}


def group_keys(group: Any, axes: Array) -> dict[str, Any]:
    """Only those of its own motion, as the daemon refuses the others."""
    flat = {k: _value(group, k, axes) for k in _KEYS_BY_MOTION[group.motion] if has_own(group, k)}
    return flat if group.motion == "VRM" else flat | _limits(group)


def chain_keys(chain: Any, axes: Array) -> dict[str, Any]:
    """Those that it does not get from its group's keys."""
    group, motion = group_of(chain), value_of(chain, "motion")
    wanted = [key for key in _KEYS_BY_MOTION[motion] if has_own(chain, key)]
    if group and group.motion != motion:
        unwritten = set(_KEYS_BY_MOTION[motion]) - set(_KEYS_BY_MOTION[group.motion])
        wanted += [key for key in sorted(unwritten) if has_own(group, key)]
    flat = {key: _value(chain, key, axes) for key in wanted}
    if motion != "VRM":
        flat |= _limits(chain)
        if group and group.thickness != 1:
            radii = radii_along(chain)
            flat["radius"] = radii if radii[1:] else radii[0]
    elif not (group and has_own(group, "vrm.gravity_dir")):  # its default depends on the axes
        flat["vrm.gravity_dir"] = _value(chain, "vrm.gravity_dir", axes)
    for key, switch in (("enabled", is_enabled), ("mute", is_muted)):
        if key in flat:
            flat[key] = switch(chain)
    return flat


def _value(settings: Any, key: str, axes: Array) -> Any:
    if key in keys.VECTORS:
        vectors = np.reshape(values_along(settings, key), (-1, 3)).squeeze().tolist()
        return turned(axes, vectors) if key == "vrm.gravity_dir" else vectors
    owner = owner_of(settings, key)
    return values_along(owner, key) if key in owner.ramps else keys.read(owner, key)


def _limits(settings: Any) -> dict[str, Any]:
    flat: dict[str, Any] = {}
    group = group_of(settings)
    for key, unlimited in keys.OPTIONAL.items():
        is_inherited = group is not None and group.motion != "VRM" and getattr(group, f"use_{key}")
        if not value_of(settings, f"use_{key}"):
            if is_inherited:
                flat[key] = list(unlimited) if isinstance(unlimited, tuple) else unlimited
        elif has_own(settings, key) or not is_inherited:
            values = values_along(settings, key)
            flat[key] = values if values[1:] else values[0]
            if isinstance(unlimited, tuple):
                flat[key] = sorted(flat[key])
    return flat
