"""Links chains into one cloth."""

from __future__ import annotations

import bpy
import numpy as np

from ..rig.chains import Chain, Layout
from ..rig.transforms import Array, normalized
from ..rig.volumes import volumes_of
from ..settings import name_lists
from .adding import new_item, remove_item

_OPEN_GAP = 1.9  # times the usual gap
_MOST_DUMMIES = 10


def link_as_skirt(obj: bpy.types.Object, layout: Layout, chains: list[Chain]) -> bool:
    """Replaces any link among the same chains. Returns whether the new one is closed."""
    heads = layout.skeleton.rest[[chain.bones[0] for chain in chains], :3, 3]
    hems = np.array([_hem(layout, chain) for chain in chains])
    order, closed = _order_round(heads + hems, normalized((hems - heads).sum(axis=0)))
    names = [chains[index].name for index in order]

    links = obj.sinew.links
    for index in reversed(range(len(links))):
        if links[index].chains and set(name_lists.split(links[index].chains)) <= set(names):
            remove_item(obj, "link", index)
    link = new_item(links, "Skirt")
    link.chains, link.closed = name_lists.join(names), closed
    ring = hems[[*order, order[0]] if closed else order]
    widest = np.linalg.norm(np.diff(ring, axis=0), axis=1).max()
    radius = np.mean([volumes_of(obj, layout, chain).radii[-1] for chain in chains])
    link.subdivision = int(min(np.ceil(widest / max(2 * radius, 1e-9)) - 1, _MOST_DUMMIES))
    for settings in (obj.sinew.chains[chain.index] for chain in chains):
        settings.subdivision = settings.subdivision or 2
    obj.sinew.active_link = len(links) - 1
    return closed


def _hem(layout: Layout, chain: Chain) -> Array:
    last = chain.bones[-1]
    end: Array = layout.skeleton.rest[last, :3] @ (*layout.skeleton.tails[last], 1)
    return end


def _order_round(points: Array, down: Array) -> tuple[list[int], bool]:
    """The order of `points` round their middle, from the widest gap; and whether they close."""
    flat = points - points.mean(axis=0)
    flat -= np.outer(flat @ down, down)
    _, spread, axes = np.linalg.svd(flat)
    across, deep = flat @ axes[0], flat @ axes[1]
    if len(points) < 3 or spread[1] < 0.2 * spread[0]:  # a cape
        return np.argsort(across).tolist(), False
    order = np.argsort(np.arctan2(deep, across))
    gaps = np.linalg.norm(flat[order] - flat[np.roll(order, 1)], axis=1)
    closed = bool(gaps.max() < _OPEN_GAP * np.median(gaps))
    return np.roll(order, -gaps.argmax()).tolist(), closed
