"""In Blender, with -- VIEW FBX OUT ...: its poses of the nodes that each view names."""

import json
import sys
from pathlib import Path

import bpy
from mathutils import Matrix

Y_UP = Matrix([[1, 0, 0, 0], [0, 0, 1, 0], [0, -1, 0, 0], [0, 0, 0, 1]])


def matrices(names):
    """None for what Blender turns or moves by design: cameras, lights and skinned meshes."""
    plain = [each for each in bpy.data.objects if each.type not in ("CAMERA", "LIGHT")]
    world = {each.name: each.matrix_world for each in plain if not each.modifiers}
    for rig in bpy.data.objects:
        if rig.type == "ARMATURE":
            world |= {bone.name: rig.matrix_world @ bone.matrix for bone in rig.pose.bones}
    columns = {name: [list(axis)[:3] for axis in (Y_UP @ world[name]).col] for name in world}
    return [columns.get(name) for name in names]


def play(clip, names):
    scene = bpy.context.scene
    for each in bpy.data.objects:
        start = f"{each.name}|{clip['name']}"
        actions = [action for action in bpy.data.actions if action.name.startswith(start)]
        each.animation_data_create().action = actions[0] if actions else None
    frames = []
    for time in clip["times"]:
        frame = round(time * scene.render.fps / scene.render.fps_base, 3)
        scene.frame_set(int(frame // 1), subframe=frame % 1)
        frames.append(matrices(names))
    return {"frames": frames}


words = sys.argv[sys.argv.index("--") + 1 :]
for view_path, path, out in zip(words[::3], words[1::3], words[2::3], strict=True):
    view = json.loads(Path(view_path).read_text())
    bpy.ops.wm.read_factory_settings(use_empty=True)
    bpy.ops.import_scene.fbx(filepath=path, use_anim=False)
    seen = {"rest": matrices(view["names"])}
    bpy.ops.wm.read_factory_settings(use_empty=True)
    bpy.ops.import_scene.fbx(filepath=path, anim_offset=0)
    seen["clips"] = [play(clip, view["names"]) for clip in view["clips"]]
    Path(out).write_text(json.dumps(seen))
