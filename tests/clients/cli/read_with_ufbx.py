"""read_with_ufbx.py VIEW FBX OUT: what ufbx makes of the nodes and times that a view names."""

import gc
import json
import os
import sys
from pathlib import Path

import ufbx

# The binding crashes once an object of a scene is freed, so all are kept until the process ends.
gc.disable()
kept = []


def keep(value):
    kept.append(value)
    return value


def matrices(scene, names):
    nodes = keep({node.name: node for node in keep(list(keep(scene).nodes))})
    return [[list(column) for column in nodes[name].node_to_world] for name in names]


def skin(nodes):
    meshes = [keep(node.mesh) for node in nodes]
    skinned = [mesh for mesh in meshes if mesh and len(keep(mesh.skin_deformers))]
    return [list(point) for mesh in skinned for point in keep(keep(mesh.skinned_position).values)]


view = json.loads(Path(sys.argv[1]).read_text())
names = view["names"]
axes = ufbx.axes_right_handed_y_up
scene = ufbx.load_file(
    sys.argv[2], target_axes=axes, target_unit_meters=1.0, evaluate_skinning=True
)
nodes = list(scene.nodes)
stacks = list(scene.anim_stacks)
seen = {
    "rest": matrices(scene, names),
    "skin": skin(nodes),
    "clips": [
        {
            "name": stack.name,
            "span": [stack.time_begin, stack.time_end],
            "frames": [
                matrices(ufbx.evaluate_scene(scene, keep(stack.anim), time), names)
                for time in clip["times"]
            ],
        }
        for clip, stack in zip(view["clips"], stacks, strict=True)
    ],
}
Path(sys.argv[3]).write_text(json.dumps(seen))
os._exit(0)
