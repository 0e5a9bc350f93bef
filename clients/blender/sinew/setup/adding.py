"""Adds, copies and prunes the items in an armature's lists."""

from __future__ import annotations

from typing import Any

import bpy

from .. import edits
from ..rig import keyed
from ..rig.chains import bones_of, layout_of
from ..rig.skeleton import skeleton_of
from ..settings import keys, name_lists, tuning

# What fits one chain to its own bones.
_FITTED = ("follow", "tip_length")


def new_item(items: Any, name: str) -> Any:
    name = name_lists.unused(name, items.keys())
    item = items.add()
    item.name = name
    return item


def new_chain(obj: bpy.types.Object, scene: bpy.types.Scene, name: str) -> Any:
    if not any(other.sinew.chains for other in scene.objects if other.type == "ARMATURE"):
        scene.sinew.enabled = True
    chain = new_item(obj.sinew.chains, name)
    obj.sinew["active_chain"] = len(obj.sinew.chains) - 1  # by key, to leave the selection alone
    return chain


def copy_settings(source: Any, target: Any) -> None:
    """All but the name, the bones and the switches."""
    target.group = source.group
    if not tuning.has_own(source, "preset"):
        target.preset = "NONE"
    for key in keys.INHERITED:
        if key in _FITTED:
            continue
        if tuning.has_own(source, key):
            tuning.store(target, key, tuning.stored(source, key))
        else:
            tuning.unset(target, key)


def group_chains(obj: bpy.types.Object, chains: list[Any], name: str) -> Any:
    """Makes a group of these, with the settings on which they agree. No motion changes."""
    keyed_paths = set(keyed.paths(obj))
    group = new_item(obj.sinew.groups, name)
    for chain in chains:
        _leave_group(chain)
    shared = {}
    for key in keys.INHERITED:
        first, *others = (tuning.stored(chain, key) for chain in chains)
        is_keyed = any(
            path.startswith((f"{where}.{keys.attribute(key)}", f"{where}.ramps"))
            for where in (chain.path_from_id() for chain in chains)
            for path in keyed_paths
        )
        is_given = any(tuning.has_own(chain, key) for chain in chains)
        if is_given and not is_keyed and all(other == first for other in others):
            shared[key] = first
    for key, value in shared.items():
        tuning.store(group, key, value)
    for chain in chains:
        chain.group = group.name
        for key in shared:
            tuning.unset(chain, key)
    drop_empty_groups(obj)
    edits.changed(obj)
    return obj.sinew.groups[-1]


def join_group(chain: Any, group: Any) -> None:
    """For a chain that has none. It keeps the values in which it differs, so no motion changes."""
    own = {key: tuning.stored(chain, key) for key in keys.INHERITED}
    chain.group = group.name
    for key, value in own.items():
        if value == tuning.stored(group, key):
            tuning.unset(chain, key)
        else:
            tuning.store(chain, key, value)


def _leave_group(chain: Any) -> None:
    """It keeps what it took from the group."""
    if group := tuning.group_of(chain):
        values = {key: tuning.stored(tuning.owner_of(chain, key), key) for key in keys.INHERITED}
        given = [key for key in values if any(tuning.has_own(each, key) for each in (chain, group))]
        radii = tuning.radii_along(chain)
        if group.thickness != 1:
            values["radius"], given = radii if radii[1:] else radii[0], [*given, "radius"]
        chain.enabled, chain.mute = tuning.is_enabled(chain), tuning.is_muted(chain)
        chain.group = ""
        for key in given:
            tuning.store(chain, key, values[key])


def drop_empty_groups(obj: bpy.types.Object) -> None:
    groups, used = obj.sinew.groups, {chain.group for chain in obj.sinew.chains}
    for index in reversed(range(len(groups))):
        if groups[index].name not in used:
            groups.remove(index)
            renumber_curves(obj, "sinew.groups", index)


def remove_all(obj: bpy.types.Object) -> None:
    for kind in ("link", "pin", "force", "collider", "chain"):
        for index in reversed(range(len(getattr(obj.sinew, f"{kind}s")))):
            remove_item(obj, kind, index)
    drop_empty_groups(obj)
    obj.sinew.own_length = 0


def remove_item(obj: bpy.types.Object, kind: str, index: int) -> None:
    """`kind` is chain, collider, link, pin or force."""
    settings = obj.sinew
    items = getattr(settings, f"{kind}s")
    name, group = items[index].name, getattr(items[index], "group", "")
    items.remove(index)
    renumber_curves(obj, f"sinew.{kind}s", index)
    active = getattr(settings, f"active_{kind}")
    settings[f"active_{kind}"] = max(0, min(active - (index < active), len(items) - 1))
    if kind == "chain":
        _drop_missing_chains_from_links(obj)
        if group in settings.groups and not tuning.chains_in(settings.groups[group]):
            renumber_curves(obj, "sinew.groups", settings.groups.find(group))
            settings.groups.remove(settings.groups.find(group))
    if kind == "collider":
        _drop_collider_from_lists(obj, name)
    edits.changed(obj)


def _drop_collider_from_lists(obj: bpy.types.Object, name: str) -> None:
    """Unless it is a list's last, as an empty list would stand for all."""
    for tuned in (*obj.sinew.groups, *obj.sinew.chains):
        names = name_lists.split(tuned.colliders)
        if name in names and (left := [each for each in names if each != name]):
            tuned.colliders = name_lists.join(left)


def renumber_curves(obj: bpy.types.Object, path: str, removed: int) -> None:
    """Keys name an item by its position, and would pass to its neighbour."""
    for curves in keyed.curve_collections(obj):
        for curve in list(curves):
            number, _, tail = curve.data_path.removeprefix(f"{path}[").partition("]")
            if not number.isdecimal() or int(number) < removed:
                continue
            if int(number) == removed:
                curves.remove(curve)
            else:
                curve.data_path = f"{path}[{int(number) - 1}]{tail}"


def _drop_missing_chains_from_links(obj: bpy.types.Object) -> None:
    links, present = obj.sinew.links, set(obj.sinew.chains.keys())
    for index in reversed(range(len(links))):
        kept = [name for name in name_lists.split(links[index].chains) if name in present]
        links[index].chains = name_lists.join(kept)
        if len(kept) < 2 and not links[index].bones:
            remove_item(obj, "link", index)


def prune(obj: bpy.types.Object) -> int:
    """Removes or shortens whatever has lost its bones. Returns how many items that was."""
    settings, skeleton = obj.sinew, skeleton_of(obj)
    count = len(settings.chains) + len(settings.colliders) + len(settings.links)
    usable = {chain.index for chain in layout_of(obj).chains}
    shortened = 0
    for index in reversed(range(len(settings.chains))):
        chain = settings.chains[index]
        bones, problem = bones_of(skeleton, chain)
        if index not in usable:
            remove_item(obj, "chain", index)
        elif problem:
            chain.start = skeleton.names[bones[0]]
            chain.end = chain.end and skeleton.names[bones[-1]]
            shortened += 1
    for index in reversed(range(len(settings.colliders))):
        each = settings.colliders[index]
        if not each.object if each.shape == "MESH" else each.bone not in {"", *skeleton.names}:
            remove_item(obj, "collider", index)
    for index in reversed(range(len(settings.links))):
        if not skeleton.index.keys() >= set(name_lists.split(settings.links[index].bones)):
            remove_item(obj, "link", index)
    _drop_missing_chains_from_links(obj)
    return shortened + count - len(settings.chains) - len(settings.colliders) - len(settings.links)
