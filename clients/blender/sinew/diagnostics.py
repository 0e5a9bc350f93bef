"""What keeps an armature from moving as its settings say."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice

import bpy
import numpy as np

from .live import stage
from .rig.chains import Layout, layout_of
from .rig.document import DocumentWriter
from .rig.surroundings import all_targets, surroundings_of
from .rig.transforms import TO_GLTF
from .settings import version
from .settings.tuning import value_of, values_along

_EVEN_SCALE = 0.01
_MOVES_BONES_ABOVE = ("IK", "SPLINE_IK")


def problems(obj: bpy.types.Object, scene: bpy.types.Scene) -> list[str]:
    if refusal := version.refusal(scene, obj):
        return [refusal]
    layout = layout_of(obj)
    guests = surroundings_of(obj, scene).guests
    writer = DocumentWriter(obj, layout, all_targets(obj, scene), TO_GLTF, guests)
    writer.document(scene)
    return [
        *_from_the_daemon(obj, scene),
        *layout.problems,
        *writer.problems,
        *_constraints(obj, layout),
        *_drivers(obj, layout),
        *_uneven_scale(obj, layout),
        *_connected_bones(obj, layout),
    ]


def _from_the_daemon(obj: bpy.types.Object, scene: bpy.types.Scene) -> Iterator[str]:
    if player := stage.existing_player(obj, scene):
        if player.error:
            yield player.error
        if player.feed:
            yield from player.feed.mesh_problems
        if player.simulation.rig:
            yield from player.simulation.rig.warnings


def _constraints(obj: bpy.types.Object, layout: Layout) -> Iterator[str]:
    skeleton, simulated = layout.skeleton, layout.bones()
    for bone, pose_bone in enumerate(obj.pose.bones):
        for constraint in pose_bone.constraints:
            if constraint.mute or constraint.influence == 0:
                continue
            moved = [bone]
            if constraint.type in _MOVES_BONES_ABOVE:
                moved += skeleton.ancestors(bone)
                skipped = 0 if getattr(constraint, "use_tail", True) else 1
                moved = list(islice(moved[skipped:], constraint.chain_count or None))
            if overridden := [skeleton.names[each] for each in moved if each in simulated]:
                yield (
                    f'The constraint "{constraint.name}" on {pose_bone.name} overrides the '
                    f"simulation of {', '.join(overridden)}. Bake it to keys, or disable it"
                )


def _drivers(obj: bpy.types.Object, layout: Layout) -> Iterator[str]:
    drivers = obj.animation_data.drivers if obj.animation_data else ()
    driven = {
        owner
        for owner, _, channel in (d.data_path.rpartition(".") for d in drivers if not d.mute)
        if channel.startswith("rotation_")
    }
    for bone in sorted(layout.bones()) if driven else ():
        if (pose_bone := obj.pose.bones[bone]).path_from_id() in driven:
            yield f"A driver overrides the simulation of {pose_bone.name}"


def _uneven_scale(obj: bpy.types.Object, layout: Layout) -> Iterator[str]:
    above = layout.skeleton.with_ancestors(layout.bones())
    scales = [(obj.name, obj.matrix_world.to_scale())]
    scales += [(each.name, each.scale) for bone, each in enumerate(obj.pose.bones) if bone in above]
    for name, scale in scales:
        sizes = np.abs(scale)
        if sizes.max() - sizes.min() > _EVEN_SCALE * sizes.max():
            yield f"{name} has an uneven scale, which shears the chains below it"


def _connected_bones(obj: bpy.types.Object, layout: Layout) -> Iterator[str]:
    skeleton = layout.skeleton
    for chain in layout.chains:
        settings = obj.sinew.chains[chain.index]
        if value_of(settings, "motion") == "VRM":
            continue
        connected = [bone for bone in chain.bones if skeleton.connected[bone]]
        if value_of(settings, "head.simulate") and chain.bones[0] in connected:
            yield f"Chain {chain.name} cannot float: {skeleton.names[connected[0]]} is connected"
        inner = [skeleton.names[bone] for bone in connected if bone != chain.bones[0]]
        if inner and any(values_along(settings, "stretch")):
            yield f"Chain {chain.name} cannot stretch: {inner[0]} is connected"
