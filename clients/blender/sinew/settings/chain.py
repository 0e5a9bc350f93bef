"""A chain of bones, and a group of chains."""

from typing import Any

import bpy
from bpy.props import BoolProperty, StringProperty

from .. import edits
from . import name_lists
from .fields import NOT_KEYABLE, OVERRIDABLE, choice, hidden, number, renamed, text, vector
from .tuning import Tuning


def _chain_renamed(chain: Any, _context: object) -> None:
    settings = chain.id_data.sinew
    with edits.together():
        if former := renamed(chain, settings.chains, "Chain"):
            for link in settings.links:
                link.chains = name_lists.replaced(link.chains, former, chain.name)


def _group_renamed(group: Any, _context: object) -> None:
    settings = group.id_data.sinew
    with edits.together():
        if former := renamed(group, settings.groups, "Group"):
            for chain in settings.chains:
                if chain.group == former:
                    chain.group = group.name


class SinewChain(Tuning, bpy.types.PropertyGroup):
    name: text("Name", "What links call this chain", update=_chain_renamed)
    former_name: hidden(StringProperty)
    group: text("Group", "The chain takes this group's settings, but for those of its own")
    start: text("Start", "The first simulated bone. Its head follows the animation")
    end: text("End", "The last simulated bone. Empty: every bone below the start")
    skip: text("Skip", "Bones in between that only ride along, separated by commas")
    known_bones: hidden(StringProperty)  # lets the chain outlive its start or end
    tip_mode: choice(
        "Tip",
        "Where the last bone ends",
        {
            "BONE": ("Bone's Tail", "At its own tail"),
            "AUTO": ("Automatic", "At its first child, or else straight on by Tip Length"),
            "CUSTOM": ("Custom", "At a point of your choice"),
        },
        options=NOT_KEYABLE,
    )
    tip: vector(
        "Point", "In the last bone's space", (0, 0.1, 0), subtype="TRANSLATION", options=NOT_KEYABLE
    )


class SinewGroup(Tuning, bpy.types.PropertyGroup):
    name: text("Name", "Such as Hair, Skirt or Tail", update=_group_renamed)
    former_name: hidden(StringProperty)
    thickness: number("Thickness", "Multiplies each chain's radius", 1, min=0, max=100, soft_max=3)
    is_open: BoolProperty(name="Show Chains", options=NOT_KEYABLE, override=OVERRIDABLE)
