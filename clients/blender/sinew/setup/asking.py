"""Asks the daemon's `setup` for chains, links and colliders, and adds them to the settings."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Any

import bpy
import numpy as np

from .. import daemon, edits
from ..client.skeleton import encode_bone
from ..rig import meshes
from ..rig.chains import layout_of
from ..rig.document import Document, DocumentWriter
from ..rig.skeleton import Tails
from ..rig.skin import skin_of
from ..rig.transforms import FROM_GLTF, TO_GLTF
from ..settings import keys, name_lists, tuning
from .adding import new_chain, remove_item
from .taking import DocumentReader

NOTHING = {"chains": False, "links": False, "colliders": False, "springs": "keep"}

_NUMBERING = re.compile(r"[._ -]?\d+(?=([._ -][LRlr])?$)")


@dataclass(frozen=True)
class Added:
    chains: list[str]
    links: list[Document]
    colliders: int
    notes: list[str]


def set_up(
    obj: bpy.types.Object, scene: bpy.types.Scene, options: dict[str, Any], prefix: str = ""
) -> Added:
    """`options` are the daemon's. `prefix` is left out of the new chains' names."""
    layout, skin = layout_of(obj), skin_of(obj, scene)
    skeleton = layout.skeleton
    # An importer makes up the tails. Where the skin or a child can tell the end, they stay out.
    free = set(range(len(skeleton.names))) - layout.bones() if skin.meshes else set()
    untold: Tails = {bone: None for bone in free if bone in skin.bones or skeleton.children[bone]}
    bones = skeleton.wire_bones(TO_GLTF @ np.array(obj.matrix_world), layout.tails | untold)
    given = DocumentWriter(obj, layout, meshes.targets(obj)).document(scene)
    for collider in given["colliders"]:
        collider.pop("node", None)
    params = {"bones": [encode_bone(bone) for bone in bones], "physics": given}
    call = daemon.client().call
    # As the daemon spells the given document, to tell what it has changed.
    before = call("setup", **params, options=NOTHING)["physics"]
    looked_at = {"bones": list(range(len(skeleton.names)))}
    result = call("setup", **params, skins=skin.meshes, options=looked_at | options)

    after, reader = result["physics"], DocumentReader(obj, scene, FROM_GLTF)
    colliders = after.get("colliders", [])[len(given["colliders"]) :]
    with edits.together():
        for collider in colliders:
            reader.add_collider(collider)
        for name, group in after.get("groups", {}).items():
            if name not in given["groups"]:
                reader.add_group(name, label_of(name), group)
        added = []
        for chain in _revise_chains(obj, reader, before, after):
            settings = new_chain(obj, scene, _name_for(chain, prefix))
            reader.read_chain(settings, chain)
            reader.read_tip(settings, result["tails"], skeleton.index[chain["end"]] in untold)
            added.append(settings.name)
        links = _revise_links(obj, reader, before, after)
        for key, value in after.get("warn", {}).items():
            keys.write(scene.sinew, f"warn.{key}", value)
        # Only a whole set-up is about a whole figure, whose size can stand for its bones'.
        length = after.get("reference_length")
        if options.get("colliders", True) and length != before.get("reference_length"):
            obj.sinew.own_length = length / abs(obj.matrix_world.median_scale)
        edits.changed(obj)
    return Added(added, links, len(colliders), result["notes"])


def label_of(name: str) -> str:
    return name.replace("_", " ").title()


def _name_for(chain: Document, prefix: str) -> str:
    """A chain from `tail.001` is `tail`, and one from `ear_01.L` is `ear.L`."""
    name: str = chain["start"]
    if chain["end"] != name:
        name = _NUMBERING.sub("", name) or name
    short = name.rpartition(":")[2].removeprefix(prefix)
    return short if short[:1].isalpha() else name


def _revise_chains(
    obj: bpy.types.Object, reader: DocumentReader, before: Document, after: Document
) -> list[Document]:
    """Changes or removes those that were given, and returns the new ones."""
    chains = after.get("chains", [])
    given = {chain["name"]: dict(keys.flattened(chain)) for chain in before.get("chains", ())}
    kept = {chain["name"]: chain for chain in chains if chain.get("name") in given}
    for chain in reversed(layout_of(obj).chains):
        if chain.name not in kept:
            remove_item(obj, "chain", chain.index)
            continue
        old, new = given[chain.name], dict(keys.flattened(kept[chain.name]))
        settings = obj.sinew.chains[chain.index]
        for key in (old.keys() - new.keys()) & {*keys.INHERITED}:
            tuning.unset(settings, key)
        reader.read_tuning(settings, {k: v for k, v in new.items() if old.get(k) != v})
    return [chain for chain in chains if chain.get("name") not in given]


def _revise_links(
    obj: bpy.types.Object, reader: DocumentReader, before: Document, after: Document
) -> list[Document]:
    old, new = before.get("links", []), after.get("links", [])
    dropped = [set(link.get("chains", ())) for link in old if link not in new]
    links = obj.sinew.links
    for index in reversed(range(len(links))):
        if not links[index].bones and set(name_lists.split(links[index].chains)) in dropped:
            remove_item(obj, "link", index)
    added = [link for link in new if link not in old]
    for link in added:
        reader.add_link(link)
        first = obj.sinew.chains[name_lists.split(links[-1].chains)[0]]
        links[-1].name = name_lists.unused(first.group or "Skirt", links.keys())
        obj.sinew.active_link = len(links) - 1
    return added
