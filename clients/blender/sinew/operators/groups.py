"""The operators that choose, make and tune groups."""

from typing import ClassVar

import bpy
import numpy as np
from bpy.props import BoolProperty, IntProperty, StringProperty

from .. import edits
from ..errors import UserError
from ..rig import keyed, selection
from ..settings import keys, tuning
from ..setup import adding, asking, meeting
from .base import ChainOperator, active_item, counted, group_or_chain

_INTERNAL = {"HIDDEN", "SKIP_SAVE"}


class _OfGroupOrChain:
    group: StringProperty(name="Group", description="Empty: the active chain", options=_INTERNAL)


class SINEW_OT_select_group(_OfGroupOrChain, ChainOperator):
    """Tune this group, and select its bones"""

    bl_idname = "sinew.select_group"
    bl_label = "Select Group"
    bl_options: ClassVar[set[str]] = {"UNDO"}

    def edit(self, obj: bpy.types.Object, _scene: bpy.types.Scene) -> None:
        name = self.group or active_item(obj, "chain").group
        if not (name and (chains := tuning.chains_in(group_or_chain(obj, name)))):
            raise UserError("That group has no chains")
        obj.sinew["active_chain"] = obj.sinew.chains.find(chains[0].name)
        obj.sinew.scope = "GROUP"
        selection.select_chains(obj, chains)


class SINEW_OT_make_groups(ChainOperator):
    """Make one group of the selected chains, or group those that have none by their presets. \
No motion changes"""

    bl_idname = "sinew.make_groups"
    bl_label = "Group Chains"

    of_selected: BoolProperty(name="Of the Selected Chains", options={"SKIP_SAVE"})
    name: StringProperty(name="Name", description="Empty: after the preset", options={"SKIP_SAVE"})

    def edit(self, obj: bpy.types.Object, _scene: bpy.types.Scene) -> str:
        if self.of_selected:
            sets = [selection.chains_with(obj, selection.selected_bones(obj))]
        else:
            loose = [chain for chain in obj.sinew.chains if not tuning.group_of(chain)]
            presets = dict.fromkeys(chain.preset for chain in loose)
            sets = [[chain for chain in loose if chain.preset == preset] for preset in presets]
        if not any(sets):
            raise UserError("Select bones of chains" if self.of_selected else "All have groups")
        for chains in sets:
            preset = tuning.value_of(chains[0], "preset")
            name = self.name or ("Group" if preset == "NONE" else asking.label_of(preset))
            adding.group_chains(obj, chains, name)
        obj.sinew["active_chain"] = obj.sinew.chains.find(sets[0][0].name)
        obj.sinew.scope = "GROUP"
        return f"Made {counted(len(sets), 'group')}"


class SINEW_OT_override(_OfGroupOrChain, ChainOperator):
    """Give the chain a value of its own, or have it take the group's again"""

    bl_idname = "sinew.override"
    bl_label = "Own Value"

    key: StringProperty(name="Setting", options=_INTERNAL)

    @classmethod
    def description(cls, _context: bpy.types.Context, properties: bpy.types.bpy_struct) -> str:
        if properties.group:
            return "Some chains have values of their own. Have them all take the group's"
        return str(cls.__doc__)

    def edit(self, obj: bpy.types.Object, _scene: bpy.types.Scene) -> None:
        tuned = group_or_chain(obj, self.group)
        if self.key not in keys.INHERITED or not (self.group or tuning.group_of(tuned)):
            raise UserError(f"{self.key} is not taken from a group")
        if not self.group and not tuning.has_own(tuned, self.key):
            tuning.store(tuned, self.key, tuning.stored(tuning.group_of(tuned), self.key))
        else:
            for chain in tuning.chains_in(tuned) if self.group else [tuned]:
                tuning.unset(chain, self.key)
                keyed.remove_curves(obj, chain.path_from_id(keys.attribute(self.key)))
        edits.changed(obj)


class SINEW_OT_ramp(_OfGroupOrChain, ChainOperator):
    """Let this setting vary from the first bone to the last, or make it one value again"""

    bl_idname = "sinew.ramp"
    bl_label = "Vary along the Chain"

    key: StringProperty(name="Setting", options={"HIDDEN"})
    points: IntProperty(name="Points", description="1 is a single value", default=2, min=1, max=64)

    def edit(self, obj: bpy.types.Object, _scene: bpy.types.Scene) -> None:
        if self.key not in keys.RAMPED or self.key in keys.VECTORS:
            raise UserError(f"{self.key} cannot vary along a chain")
        tuned = group_or_chain(obj, self.group)
        values = tuning.values_along(tuned, self.key)
        if self.points == 1:
            keys.write(tuned, self.key, values[0])
            tuning.drop_ramp(tuned, self.key)
        else:
            places = np.linspace(0, len(values) - 1, self.points)
            tuning.set_ramp(tuned, self.key, np.interp(places, range(len(values)), values).tolist())
            tuned.ramps[self.key].is_open = True
        edits.changed(obj)


class SINEW_OT_follow(_OfGroupOrChain, ChainOperator):
    """Add a bone that swings the chain's animated pose, or remove one"""

    bl_idname = "sinew.follow"
    bl_label = "Follow a Bone"

    remove: IntProperty(name="Index", description="-1: add one", default=-1, options=_INTERNAL)

    def edit(self, obj: bpy.types.Object, _scene: bpy.types.Scene) -> None:
        tuned = group_or_chain(obj, self.group)
        if self.remove >= len(tuned.follow):
            raise UserError(f"It follows no bone {self.remove}")
        if self.remove < 0:
            tuned.follow.add()
        else:
            adding.renumber_curves(obj, tuned.path_from_id("follow"), self.remove)
            tuned.follow.remove(self.remove)
        edits.changed(obj)


class SINEW_OT_meet(_OfGroupOrChain, ChainOperator):
    """Meet this collider or set of colliders, or pass through it"""

    bl_idname = "sinew.meet"
    bl_label = "Collide With"

    name: StringProperty(name="Collider", description="Or a set. Empty: all", options=_INTERNAL)
    meets: BoolProperty(name="Meet It", default=True, options=_INTERNAL)

    def edit(self, obj: bpy.types.Object, _scene: bpy.types.Scene) -> None:
        colliders = obj.sinew.colliders
        names = {each.name for each in colliders if self.name in ("", *meeting.names_of(each))}
        if not names:
            raise UserError(f"No collider or set is called {self.name}")
        meeting.choose(group_or_chain(obj, self.group), names, self.meets)


CLASSES = (
    SINEW_OT_select_group,
    SINEW_OT_make_groups,
    SINEW_OT_override,
    SINEW_OT_ramp,
    SINEW_OT_follow,
    SINEW_OT_meet,
)
