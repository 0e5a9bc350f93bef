"""The settings of one armature, or prop. They are on the object, which can have an override."""

from typing import Any

import bpy
from bpy.props import EnumProperty, IntProperty, StringProperty

from .. import edits
from ..baking import actions, corrections
from ..rig import selection
from .bake import SinewBake
from .chain import SinewChain, SinewGroup
from .collider import SinewCollider
from .direction import SinewForce, SinewPin
from .fields import NOT_KEYABLE, OVERRIDABLE, SIZE, flag, hidden, integer, items_of, number, switch
from .link import SinewLink


def _chain_chosen(settings: Any, _context: object) -> None:
    if 0 <= settings.active_chain < len(settings.chains):
        settings.scope = "CHAIN"
        selection.select_chains(settings.id_data, [settings.chains[settings.active_chain]])


def _active(name: str) -> Any:
    return IntProperty(name=name, options=NOT_KEYABLE, override=OVERRIDABLE)


def _freeze_switched(settings: Any, _context: object) -> None:
    corrections.collect_all(settings.id_data)
    if settings.freeze:
        actions.play_bake(settings.id_data)
    else:
        actions.play_source(settings.id_data)
    edits.changed(settings)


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
    own_length: number(
        "Own Length",
        "The automatic reference length, in the armature's space. 0 takes the median bone",
        0,
        options=NOT_KEYABLE,
        **SIZE,
    )
    is_prop: flag("Chains Touch It", "All chains meet this mesh", False, options=NOT_KEYABLE)

    show_shapes: switch("Show Shapes", "Draw the marks below in the viewport", True)
    show_all_groups: switch("All Groups", "Draw every group, not only the active one", False)
    show_bones: switch("Bones", "A line along each chain", True)
    show_volumes: switch("Volumes", "How thick each bone is, unless it is drawn as cloth", True)
    show_cloth: switch("Cloth", "The surface between linked chains", True)
    show_colliders: switch("Colliders", "Those that the chains meet", True)
    show_contacts: switch("Contacts", "Where chains touch colliders", True)
    show_joints: switch("Joints", "Joints, and the dummies between them", False)
    show_pins: switch("Pins", "Pins, and zones of force", True)
    show_cuts: switch("Cuts", "Where the body cuts a garment, also in the timeline", True)
    show_handles: switch("Handles", "Move and size colliders in the viewport", False)
    mirror_handles: switch("Mirror", "A handle shapes the other side's collider too", True)

    groups: items_of(SinewGroup)
    chains: items_of(SinewChain)
    active_chain: integer(
        "Chain", "Click to select its bones", 0, options=NOT_KEYABLE, update=_chain_chosen
    )
    scope: EnumProperty(
        name="Tune",
        items=(
            ("GROUP", "Group", "The sliders tune the active chain's whole group"),
            ("CHAIN", "Chain", "The sliders tune the active chain alone"),
        ),
        options=NOT_KEYABLE,
        override=OVERRIDABLE,
    )
    colliders: items_of(SinewCollider)
    active_collider: _active("Collider")
    links: items_of(SinewLink)
    active_link: _active("Link")
    pins: items_of(SinewPin)
    active_pin: _active("Pin")
    forces: items_of(SinewForce)
    active_force: _active("Zone")

    bakes: items_of(SinewBake)
    places: hidden(StringProperty)  # see rig/renames.py
    held: hidden(StringProperty)  # see rig/channels.py
    stands_for: hidden(StringProperty)  # on a collision object: the name of its chain
