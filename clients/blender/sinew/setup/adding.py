"""Adds, copies and prunes the items in an armature's lists."""

from __future__ import annotations

from typing import Any

import bpy

from .. import edits
from ..rig import keyed
from ..rig.chains import bones_of, layout_of
from ..rig.skeleton import skeleton_of
from ..settings import name_lists
from ..settings.chain import set_ramp
from . import names
from .finding import Run

_IDENTITY = {
    *("rna_type", "name", "former_name", "start", "end", "skip", "known_bones", "ramps"),
    *("enabled", "mute", "preset"),
}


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


def add_runs(obj: bpy.types.Object, scene: bpy.types.Scene, runs: list[Run], prefix: str) -> None:
    bone_names = skeleton_of(obj).names
    with edits.together():
        for run in runs:
            start = bone_names[run[0]]
            name = names.without_number(start) if run[1:] else start
            short = name.rpartition(":")[2].removeprefix(prefix)
            chain = new_chain(obj, scene, short if short[:1].isalpha() else name)
            chain.start, chain.end = start, bone_names[run[-1]]
            chain.preset = names.preset(start)


def copy_settings(source: Any, target: Any) -> None:
    """All but the name, the bones and the switches."""
    target.preset = source.preset
    for name in set(source.bl_rna.properties.keys()) - _IDENTITY:
        if source.is_property_set(name):
            setattr(target, name, getattr(source, name))
        else:
            target.property_unset(name)
    target.ramps.clear()
    for ramp in source.ramps:
        set_ramp(target, ramp.name, [point.value for point in ramp.points])


def remove_item(obj: bpy.types.Object, kind: str, index: int) -> None:
    """`kind` is chain, collider or link."""
    settings = obj.sinew
    items = getattr(settings, f"{kind}s")
    items.remove(index)
    _renumber_curves(obj, f"sinew.{kind}s", index)
    active = getattr(settings, f"active_{kind}")
    settings[f"active_{kind}"] = max(0, min(active - (index < active), len(items) - 1))
    if kind == "chain":
        _drop_missing_chains_from_links(obj)
    edits.changed(obj)


def _renumber_curves(obj: bpy.types.Object, path: str, removed: int) -> None:
    """Keys name an item by its position, and would pass to its neighbour."""
    for curves in keyed.curve_collections(obj):
        for curve in list(curves):
            head, _, rest = curve.data_path.partition("[")
            number, _, tail = rest.partition("]")
            if head != path or not number.isdecimal() or int(number) < removed:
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
