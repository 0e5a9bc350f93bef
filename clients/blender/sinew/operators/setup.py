"""The operators that make chains, links and colliders. The daemon's `setup` chooses them."""

import math
from typing import Any

import bpy
from bpy.props import BoolProperty, EnumProperty, StringProperty

from .. import daemon
from ..errors import UserError
from ..rig import selection
from ..rig.chains import layout_of
from ..rig.skeleton import skeleton_of
from ..settings import tuning
from ..settings.scene import PREFIX_MODES, SELECTION_MODES
from ..setup import adding, asking, meeting
from .base import ArmatureOperator, ChainOperator, active_item, armature_of, counted

_FACTORY_RANGE = (1, 250)


def _add_chains(
    obj: bpy.types.Object,
    scene: bpy.types.Scene,
    bones: set[int],
    individual: bool,
    prefix: str = "",
) -> str:
    if not (free := bones - layout_of(obj).bones()):
        return "Those bones are already in chains"
    options = asking.NOTHING | {"chain_bones": sorted(free), "individual": individual}
    return f"Added {counted(len(asking.set_up(obj, scene, options, prefix).chains), 'chain')}"


def _selected(obj: bpy.types.Object, with_active: bool = False) -> set[int]:
    if bones := selection.selected_bones(obj, with_active):
        return bones
    raise UserError("Select bones first, in Pose Mode")


class SINEW_OT_set_up(ArmatureOperator):
    """Find this character's hair, tails and garments, and give it links and colliders. \
What it has already stays"""

    bl_idname = "sinew.set_up"
    bl_label = "Set Up"

    replace: BoolProperty(
        name="Start Afresh", description="Remove the present settings first", options={"SKIP_SAVE"}
    )
    single_bones: BoolProperty(name="Single Bones", description="Also chains of one bone")

    def invoke(self, context: bpy.types.Context, _event: bpy.types.Event) -> set[str]:
        """A scene that still has Blender's own range gets that of the imported clip."""
        scene, data = context.scene, armature_of(context).animation_data
        done = self.execute(context)
        is_untouched = (scene.frame_start, scene.frame_end) == _FACTORY_RANGE
        if "FINISHED" in done and is_untouched and data and data.action:
            first, last = data.action.frame_range
            if last - first > 1 and first >= 0:
                scene.frame_start, scene.frame_end = round(first), math.ceil(round(last, 2))
                scene.frame_set(scene.frame_start)
        return done

    def edit(self, obj: bpy.types.Object, scene: bpy.types.Scene) -> str:
        if self.replace:
            daemon.client()  # without one, nothing is removed
            adding.remove_all(obj)
        settings = obj.sinew
        # An author who left hair without springs meant that. A skirt without them cuts the legs.
        has_springs = any(tuning.value_of(each, "motion") == "VRM" for each in settings.chains)
        options = {"single_bones": self.single_bones, "only_garments": has_springs}
        added = asking.set_up(obj, scene, options, prefix="dyn_")
        if not settings.chains:
            raise UserError("Nothing looks like a chain. Select bones and use From Selection")
        for name in added.chains:
            if (chain := settings.chains[name]).group:
                continue
            label = asking.label_of(chain.preset)
            if label in settings.groups and not settings.groups[label].follow:
                adding.join_group(chain, settings.groups[label])
            else:
                adding.group_chains(obj, [chain], label)
        for note in added.notes:
            self.report({"INFO"}, note)
        groups = [tuning.chains_in(group) for group in settings.groups]
        if added.chains and groups:
            largest = max(groups, key=_prominence)
            settings["active_chain"] = settings.chains.find(largest[0].name)
            settings.scope, scene.sinew.enabled = "GROUP", True
        counts = zip(
            (len(added.chains), len(added.links), added.colliders),
            ("chain", "link", "collider"),
            strict=True,
        )
        return f"Added {', '.join(counted(*each) for each in counts)}"


def _prominence(chains: list[Any]) -> tuple[bool, int]:
    """A garment needs a look most."""
    return any(chain.follow for chain in chains), len(chains)


class SINEW_OT_chains_from_prefix(ArmatureOperator):
    """Make chains of the bones whose names begin with the prefix"""

    bl_idname = "sinew.chains_from_prefix"
    bl_label = "Chains from Prefix"

    prefix: StringProperty(name="Prefix", default="dyn_")
    mode: EnumProperty(name="Chains", items=PREFIX_MODES)

    def edit(self, obj: bpy.types.Object, scene: bpy.types.Scene) -> str:
        if not self.prefix:
            raise UserError("Give a prefix, such as dyn_")
        bones = {
            bone
            for bone, name in enumerate(skeleton_of(obj).names)
            if name.startswith(self.prefix) or name.rpartition(":")[2].startswith(self.prefix)
        }
        if not bones:
            raise UserError(f'No bone of {obj.name} begins with "{self.prefix}"')
        return _add_chains(obj, scene, bones, self.mode == "INDIVIDUAL", self.prefix)


class SINEW_OT_chains_from_selection(ArmatureOperator):
    """Make chains of the selected bones and the active one"""

    bl_idname = "sinew.chains_from_selection"
    bl_label = "Chains from Selection"

    mode: EnumProperty(name="Chains", items=SELECTION_MODES)

    def edit(self, obj: bpy.types.Object, scene: bpy.types.Scene) -> str:
        bones = _selected(obj, with_active=True)
        if self.mode == "ACTIVE" and (active := selection.active_bone(obj)) is not None:
            path = skeleton_of(obj).path
            bones = bones.union(*(path(bone, active) or path(active, bone) for bone in bones))
        return _add_chains(obj, scene, bones, self.mode == "INDIVIDUAL")


class SINEW_OT_detect_chains(ArmatureOperator):
    """Make chains of what looks like hair, tails, cloth or jiggle, by name and by shape"""

    bl_idname = "sinew.detect_chains"
    bl_label = "Detect Chains"

    single_bones: BoolProperty(name="Single Bones", description="Also chains of one bone")

    def edit(self, obj: bpy.types.Object, scene: bpy.types.Scene) -> str:
        had_chains = bool(obj.sinew.chains)
        options = asking.NOTHING | {"chains": True, "single_bones": self.single_bones}
        added = asking.set_up(obj, scene, options).chains
        if not (added or had_chains):
            raise UserError("Nothing looks like a chain. Select bones and use From Selection")
        return f"Added {counted(len(added), 'chain')}"


class SINEW_OT_add_chain(ArmatureOperator):
    """Add an empty chain, whose start and end you choose"""

    bl_idname = "sinew.add_chain"
    bl_label = "Add Empty Chain"

    def edit(self, obj: bpy.types.Object, scene: bpy.types.Scene) -> None:
        adding.new_chain(obj, scene, "Chain")


class SINEW_OT_fill_chain(ChainOperator):
    """Give the active chain all bones from its start to its end. \
Without a start it takes the selected bones; without an end it runs to the tip"""

    bl_idname = "sinew.fill_chain"
    bl_label = "Fill from Start and End"

    def edit(self, obj: bpy.types.Object, _scene: bpy.types.Scene) -> str:
        chain, skeleton = active_item(obj, "chain"), skeleton_of(obj)
        names = [name for name in (chain.start, chain.end) if name]
        if missing := [name for name in names if name not in skeleton.index]:
            raise UserError(f"There is no bone {missing[0]}")
        given = [skeleton.index[name] for name in names] or list(_selected(obj))
        given.sort(key=lambda bone: len(list(skeleton.ancestors(bone))))
        bones = skeleton.path(given[0], given[-1])
        if not set(given) <= set(bones):
            raise UserError("The start and the end must lie on one line of parents")
        while len(given) == 1 and len(skeleton.children[bones[-1]]) == 1:
            bones += skeleton.children[bones[-1]]
        chain.start, chain.end = skeleton.names[bones[0]], skeleton.names[bones[-1]]
        selection.select_chains(obj, [chain])
        return f"{chain.name} has {counted(len(bones), 'bone')}"


class SINEW_OT_prune(ArmatureOperator):
    """Remove or shorten the chains, colliders and links whose bones are gone"""

    bl_idname = "sinew.prune"
    bl_label = "Prune"

    def edit(self, obj: bpy.types.Object, _scene: bpy.types.Scene) -> str:
        return f"Pruned {counted(adding.prune(obj), 'item')}"


class SINEW_OT_copy_settings(ChainOperator):
    """Copy the active chain's settings to the other selected chains. \
If none is selected: to the rest of its group, or without a group, to all"""

    bl_idname = "sinew.copy_settings"
    bl_label = "Copy Settings to the Rest"

    only_selected: BoolProperty(
        name="Only Selected", description="Chains with a selected bone", options={"SKIP_SAVE"}
    )

    def edit(self, obj: bpy.types.Object, _scene: bpy.types.Scene) -> str:
        source, bones = active_item(obj, "chain"), selection.selected_bones(obj)
        others = [chain for chain in obj.sinew.chains if chain != source]
        selected = [chain for chain in selection.chains_with(obj, bones) if chain != source]
        if not self.properties.is_property_set("only_selected"):
            targets = selected or [each for each in others if source.group in ("", each.group)]
        elif self.only_selected:
            _selected(obj)
            targets = selected
        else:
            targets = others
        for target in targets:
            adding.copy_settings(source, target)
        adding.drop_empty_groups(obj)
        return f"Copied {source.name} to {counted(len(targets), 'chain')}"


class SINEW_OT_link_skirt(ChainOperator):
    """Tie the chains that have a selected bone into one cloth, in order round the body"""

    bl_idname = "sinew.link_skirt"
    bl_label = "Link as Skirt"

    def edit(self, obj: bpy.types.Object, scene: bpy.types.Scene) -> str:
        bones = _selected(obj) & layout_of(obj).bones()
        if (count := len(selection.chains_with(obj, bones))) < 2:
            raise UserError("Select a bone in each of two or more chains")
        links = asking.set_up(obj, scene, asking.NOTHING | {"link_bones": [sorted(bones)]}).links
        if not links:
            return "Those chains are already linked"
        is_closed = any(link.get("closed") for link in links)
        return f"Linked {count} chains as {'a closed skirt' if is_closed else 'an open cloth'}"


class SINEW_OT_add_colliders(ArmatureOperator):
    """Give each selected bone a capsule, fitted to the mesh that it deforms"""

    bl_idname = "sinew.add_colliders"
    bl_label = "Add Colliders to Bones"

    def edit(self, obj: bpy.types.Object, scene: bpy.types.Scene) -> str:
        names, colliders = skeleton_of(obj).names, obj.sinew.colliders
        covered = {collider.bone for collider in colliders}
        bones = [bone for bone in sorted(_selected(obj)) if names[bone] not in covered]
        if not bones:
            return "Those bones already have colliders"
        count = asking.set_up(obj, scene, asking.NOTHING | {"collider_bones": bones}).colliders
        for collider in colliders[len(colliders) - count :]:
            meeting.meet_new_collider(collider)
        obj.sinew.active_collider = max(len(colliders) - 1, 0)
        return f"Added {counted(count, 'collider')}"


CLASSES = (
    SINEW_OT_set_up,
    SINEW_OT_chains_from_prefix,
    SINEW_OT_chains_from_selection,
    SINEW_OT_detect_chains,
    SINEW_OT_add_chain,
    SINEW_OT_fill_chain,
    SINEW_OT_prune,
    SINEW_OT_copy_settings,
    SINEW_OT_link_skirt,
    SINEW_OT_add_colliders,
)
