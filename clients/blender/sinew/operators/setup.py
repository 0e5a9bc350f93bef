"""The operators of the Set-up panel."""

import bpy
from bpy.props import BoolProperty, EnumProperty, StringProperty

from ..errors import UserError
from ..rig import selection
from ..rig.chains import layout_of
from ..rig.skeleton import skeleton_of
from ..settings.scene import PREFIX_MODES, SELECTION_MODES
from ..setup import adding, finding, fitting, skirt
from .base import ArmatureOperator, ChainOperator, active_item, counted


def _add_chains(
    obj: bpy.types.Object,
    scene: bpy.types.Scene,
    bones: set[int],
    individual: bool,
    prefix: str = "",
) -> str:
    layout = layout_of(obj)
    free = bones - layout.bones()
    if not free:
        return "Those bones are already in chains"
    runs = finding.singles(free) if individual else finding.runs(layout.skeleton, free)
    adding.add_runs(obj, scene, runs, prefix)
    return f"Added {counted(len(runs), 'chain')}"


def _selected(obj: bpy.types.Object, with_active: bool = False) -> set[int]:
    if bones := selection.selected_bones(obj, with_active):
        return bones
    raise UserError("Select bones first, in Pose Mode")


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
            bones = finding.reaching(skeleton_of(obj), bones, active)
        return _add_chains(obj, scene, bones, self.mode == "INDIVIDUAL")


class SINEW_OT_detect_chains(ArmatureOperator):
    """Make chains of what looks like hair, tails, cloth or jiggle, by name and by shape"""

    bl_idname = "sinew.detect_chains"
    bl_label = "Detect Chains"

    single_bones: BoolProperty(name="Single Bones", description="Also chains of one bone")

    def edit(self, obj: bpy.types.Object, scene: bpy.types.Scene) -> str:
        runs = finding.likely(skeleton_of(obj), self.single_bones)
        if not runs:
            raise UserError("Nothing looks like a chain. Select bones and use From Selection")
        return _add_chains(obj, scene, {bone for run in runs for bone in run}, individual=False)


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
        selection.select_chain(obj, chain)
        return f"{chain.name} has {counted(len(bones), 'bone')}"


class SINEW_OT_prune(ArmatureOperator):
    """Remove or shorten the chains, colliders and links whose bones are gone"""

    bl_idname = "sinew.prune"
    bl_label = "Prune"

    def edit(self, obj: bpy.types.Object, _scene: bpy.types.Scene) -> str:
        return f"Pruned {counted(adding.prune(obj), 'item')}"


class SINEW_OT_copy_settings(ChainOperator):
    """Copy the active chain's settings to the other chains"""

    bl_idname = "sinew.copy_settings"
    bl_label = "Copy Settings to the Rest"

    only_selected: BoolProperty(name="Only Selected", description="Chains with a selected bone")

    def edit(self, obj: bpy.types.Object, _scene: bpy.types.Scene) -> str:
        source = active_item(obj, "chain")
        targets = list(obj.sinew.chains)
        if self.only_selected:
            selected = _selected(obj)
            chains = layout_of(obj).chains
            targets = [targets[each.index] for each in chains if selected.intersection(each.bones)]
        targets = [target for target in targets if target != source]
        for target in targets:
            adding.copy_settings(source, target)
        return f"Copied {source.name} to {counted(len(targets), 'chain')}"


class SINEW_OT_link_skirt(ChainOperator):
    """Tie the chains that have a selected bone into one cloth, in order round the body"""

    bl_idname = "sinew.link_skirt"
    bl_label = "Link as Skirt"

    def edit(self, obj: bpy.types.Object, _scene: bpy.types.Scene) -> str:
        layout, selected = layout_of(obj), _selected(obj)
        chains = [chain for chain in layout.chains if selected.intersection(chain.bones)]
        if len(chains) < 2:
            raise UserError("Select a bone in each of two or more chains")
        closed = skirt.link_as_skirt(obj, layout, chains)
        return f"Linked {len(chains)} chains as {'a closed skirt' if closed else 'an open cloth'}"


class SINEW_OT_add_colliders(ArmatureOperator):
    """Give each selected bone a capsule, fitted to the mesh that it deforms"""

    bl_idname = "sinew.add_colliders"
    bl_label = "Add Colliders to Bones"

    def edit(self, obj: bpy.types.Object, scene: bpy.types.Scene) -> str:
        names = skeleton_of(obj).names
        covered = {collider.bone for collider in obj.sinew.colliders}
        bones = [bone for bone in sorted(_selected(obj)) if names[bone] not in covered]
        if not bones:
            return "Those bones already have colliders"
        fitting.add_capsules(obj, scene, bones)
        return f"Added {counted(len(bones), 'collider')}"


CLASSES = (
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
