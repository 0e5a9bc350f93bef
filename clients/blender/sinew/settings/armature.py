"""The settings of one armature. They are on the object, where a library override can hold them."""

from typing import Any

import bpy
from bpy.props import BoolProperty, IntProperty, PointerProperty, StringProperty

from .. import edits
from ..baking import actions
from ..rig import selection
from .chain import SinewChain
from .collider import SinewCollider
from .fields import NOT_KEYABLE, OVERRIDABLE, flag, hidden, integer, items_of
from .link import SinewLink


def _chain_chosen(settings: Any, _context: object) -> None:
    if 0 <= settings.active_chain < len(settings.chains):
        selection.select_chain(settings.id_data, settings.chains[settings.active_chain])


def _freeze_switched(settings: Any, _context: object) -> None:
    if settings.freeze:
        actions.play_bake(settings.id_data)
    else:
        actions.play_source(settings.id_data)
    edits.changed(settings)


class SinewBake(bpy.types.PropertyGroup):
    """A baked action, and the animator's action of which it is a copy."""

    action: hidden(PointerProperty, type=bpy.types.Action)
    source: hidden(PointerProperty, type=bpy.types.Action)
    slot: hidden(StringProperty)
    bones: hidden(StringProperty)
    digest: hidden(StringProperty)  # of the curves that both share, to notice edits to either


class SinewArmature(bpy.types.PropertyGroup):
    version: hidden(IntProperty)

    enabled: flag("Enable", "Simulate this armature", True, options=NOT_KEYABLE)
    mute: flag("Mute", "Return the animation, and keep the motion to resume from", False)
    freeze: flag(
        "Freeze",
        "Stop simulating. The bake plays if there is one; otherwise bones stay where they are",
        False,
        options=NOT_KEYABLE,
        update=_freeze_switched,
    )
    self_collision: flag("Self Collision", "Chains push each other apart", False)
    show_shapes: BoolProperty(
        name="Show Shapes",
        description="Draw volumes, colliders, ties, contacts and dummies",
        default=True,
        options=NOT_KEYABLE,
        override=OVERRIDABLE,
    )

    chains: items_of(SinewChain)
    active_chain: integer(
        "Chain", "Click to select its bones", 0, options=NOT_KEYABLE, update=_chain_chosen
    )
    colliders: items_of(SinewCollider)
    active_collider: IntProperty(name="Collider", options=NOT_KEYABLE, override=OVERRIDABLE)
    links: items_of(SinewLink)
    active_link: IntProperty(name="Link", options=NOT_KEYABLE, override=OVERRIDABLE)

    bakes: items_of(SinewBake)
    places: hidden(StringProperty)  # see rig/renames.py
    held: hidden(StringProperty)  # see rig/channels.py
    stands_for: hidden(StringProperty)  # on a collision object: the name of its chain
