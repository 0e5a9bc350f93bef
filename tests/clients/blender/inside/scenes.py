"""Rigs to check with, and ways to measure them."""

import json
import math
import subprocess
import sys

import bpy
import numpy as np
from mathutils import Quaternion

TAIL = [f"dyn_tail.{n}" for n in range(4)]
SKIRT = [f"dyn_skirt{column}.{row}" for column in range(6) for row in range(3)]


def armature(bones, name="Rig", connected=True):
    """`bones` has (name, parent, head, tail) for each. Leaves the object active, in Pose Mode."""
    if bpy.context.mode != "OBJECT":
        bpy.ops.object.mode_set(mode="OBJECT")
    obj = bpy.data.objects.new(name, bpy.data.armatures.new(name))
    bpy.context.scene.collection.objects.link(obj)
    bpy.ops.object.select_all(action="DESELECT")
    edit(obj)
    for bone_name, parent, head, tail in bones:
        bone = obj.data.edit_bones.new(bone_name)
        bone.head, bone.tail = head, tail
        if parent:
            bone.parent = obj.data.edit_bones[parent]
            bone.use_connect = connected and (bone.parent.tail - bone.head).length < 1e-6
    bpy.ops.object.mode_set(mode="POSE")
    select(obj)
    return obj


def edit(obj):
    bpy.context.view_layer.objects.active = obj
    obj.select_set(True)
    bpy.ops.object.mode_set(mode="EDIT")


def delete_bones(obj, *names):
    edit(obj)
    for name in names:
        obj.data.edit_bones.remove(obj.data.edit_bones[name])
    bpy.ops.object.mode_set(mode="POSE")


def strand(names, parent, start, step, curl=(0, 0, 0)):
    head = np.array(start, float)
    for index, name in enumerate(names):
        tail = head + step + np.multiply(curl, index)
        yield name, parent, tuple(head), tuple(tail)
        parent, head = name, tail


def ring(prefix, angles, radius=0.15, height=1.0, bones=3, length=0.1, flare=0.2):
    for number, angle in enumerate(np.radians(angles)):
        outward = np.array([math.cos(angle), math.sin(angle), 0])
        step = (flare * outward - (0, 0, 1)) * length / math.hypot(flare, 1)
        names = [f"{prefix}{number}.{n}" for n in range(bones)]
        yield from strand(names, "hips", radius * outward + (0, 0, height), step)


HIPS = ("hips", None, (0, 0, 1), (0, 0, 1.2))


def sway(obj, size=1.0):
    hips = obj.pose.bones["hips"]
    hips.rotation_mode = "XYZ"
    for frame, side in ((1, 0), (7, 1), (14, -1), (24, 0)):
        hips.location.x, hips.rotation_euler.y = 0.2 * side * size, 0.4 * side
        hips.keyframe_insert("location", frame=frame)
        hips.keyframe_insert("rotation_euler", frame=frame)


def tailed(name="Rig", size=1.0, connected=True, swaying=True, chains=True):
    """Hips with a curled tail of four uneven bones."""
    bones = [HIPS, *strand(TAIL, "hips", (0, 0.1, 1), (0, 0.1, 0), curl=(0.01, 0, -0.02))]
    bones = [(n, p, np.multiply(a, size), np.multiply(b, size)) for n, p, a, b in bones]
    obj = armature(bones, name, connected)
    if swaying:
        sway(obj, size)
    if chains:
        bpy.ops.sinew.chains_from_prefix()
    return obj


def select(obj, *names, active=None):
    obj.data.bones.active = obj.data.bones[active] if active else None
    for bone in obj.pose.bones:
        (bone if hasattr(bone, "select") else bone.bone).select = bone.name in names


def selected(obj):
    return [b.name for b in obj.pose.bones if (b if hasattr(b, "select") else b.bone).select]


def spans(obj):
    return sorted((chain.start, chain.end) for chain in obj.sinew.chains)


def mesh(name, vertices, faces):
    obj = bpy.data.objects.new(name, bpy.data.meshes.new(name))
    obj.data.from_pydata(vertices, [], faces)
    bpy.context.scene.collection.objects.link(obj)
    return obj


def sheet(name, center, half=2.0, cuts=1):
    steps = np.linspace(-half, half, cuts + 1)
    corners = [row * (cuts + 1) + column for row in range(cuts) for column in range(cuts)]
    return mesh(
        name,
        [np.add(center, (x, y, 0)) for y in steps for x in steps],
        [(at, at + 1, at + cuts + 2, at + cuts + 1) for at in corners],
    )


def skin(target, obj, groups):
    target.parent = obj
    target.modifiers.new("Armature", "ARMATURE").object = obj
    for bone, vertices in groups.items():
        target.vertex_groups.new(name=bone).add(list(vertices), 1, "REPLACE")


def vertices_of(obj):
    evaluated = obj.evaluated_get(bpy.context.evaluated_depsgraph_get())
    return np.array([evaluated.matrix_world @ vertex.co for vertex in evaluated.data.vertices])


def pose(obj, names=TAIL, depsgraph=None):
    """World matrices, as Blender draws them."""
    evaluated = obj.evaluated_get(depsgraph or bpy.context.evaluated_depsgraph_get())
    return np.array([evaluated.matrix_world @ evaluated.pose.bones[name].matrix for name in names])


def tip(obj, name=TAIL[-1]):
    return (pose(obj, [name])[0] @ (0, obj.data.bones[name].length, 0, 1))[:3]


def play(obj, frames=range(1, 25), names=TAIL):
    poses = []
    for frame in frames:
        bpy.context.scene.frame_set(int(frame), subframe=frame % 1)
        poses.append(pose(obj, names))
    return np.array(poses)


def degrees(a, b):
    """The widest angle between matching matrices."""
    a, b = (m[..., :3, :3] / np.linalg.norm(m[..., :3, :3], axis=-2, keepdims=True) for m in (a, b))
    return float(np.degrees(2 * np.arcsin(np.linalg.norm(a - b, axis=(-1, -2)).max() / 8**0.5)))


def curves(action):
    if hasattr(action, "fcurves"):
        return list(action.fcurves)
    return [curve for bag in action.layers[0].strips[0].channelbags for curve in bag.fcurves]


def keys_of(action):
    return {
        (curve.data_path, curve.array_index): [key.co[:] for key in curve.keyframe_points]
        for curve in curves(action)
    }


def fix_by_hand(obj, name, frame, degrees=30):
    """Turns the bone about its own X, and keys it."""
    bpy.context.scene.frame_set(frame)
    bone = obj.pose.bones[name]
    turn = bone.matrix_basis.to_quaternion() @ Quaternion((1, 0, 0), math.radians(degrees))
    bone.rotation_quaternion, bone.rotation_euler = turn, turn.to_euler("XYZ", bone.rotation_euler)
    channel = "rotation_quaternion" if bone.rotation_mode == "QUATERNION" else "rotation_euler"
    bone.keyframe_insert(channel, frame=frame)


def fbx_takes(path):
    from io_scene_fbx import parse_fbx

    parts = parse_fbx.parse(str(path))[0].elems
    items = [item for part in parts if part.id == b"Objects" for item in part.elems]
    return [i.props[1].partition(b"\0")[0].decode() for i in items if i.id == b"AnimationStack"]


def gltf_json(path):
    data = path.read_bytes()
    return json.loads(data[20 : 20 + int.from_bytes(data[12:16], "little")])


def sample_character(build, folder, garment, heuristic="BLENDER"):
    """The command's sample, imported, with its walk. Returns the armature."""
    path = folder / f"{garment}.glb"
    command = [build / "clients/cli/sinew", "sample", "--garment", garment, "-o", path]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL, timeout=120)
    scene = bpy.context.scene
    scene.render.fps = 30
    bpy.ops.import_scene.gltf(filepath=str(path), bone_heuristic=heuristic)
    (obj,) = (each for each in scene.objects if each.type == "ARMATURE")
    bpy.context.view_layer.objects.active = obj
    choose_clip(obj, "walk")
    return obj


def choose_clip(obj, name):
    scene, data = bpy.context.scene, obj.animation_data
    data.action = next(each for each in bpy.data.actions if each.name.startswith(name))
    if getattr(data, "action_suitable_slots", None):
        data.action_slot = data.action_suitable_slots[0]
    scene.frame_start, scene.frame_end = map(round, data.action.frame_range)


def dressed(name="Rig"):
    """Swaying hips with a hand, six columns of a skirt and two tails, in two groups."""
    hand = ("hand", "hips", (0.3, 0, 0.9), (0.3, 0, 0.85))
    other = strand([f"dyn_tail_b.{n}" for n in range(3)], "hips", (0.05, 0.1, 1.1), (0, 0.1, 0))
    tail = strand(TAIL, "hips", (0, 0.1, 1), (0, 0.1, 0), curl=(0.01, 0, -0.02))
    obj = armature([HIPS, hand, *ring("dyn_skirt", range(0, 360, 60)), *tail, *other], name)
    sway(obj)
    bpy.ops.sinew.chains_from_prefix()
    return obj


def save_and_reopen(path):
    bpy.ops.wm.save_as_mainfile(filepath=str(path))
    bpy.ops.wm.open_mainfile(filepath=str(path))
    return bpy.data.objects["Rig"]


def run_in_a_fresh_process(script, *words):
    blender = [bpy.app.binary_path, "-b", "--python-exit-code", "1", "--python"]
    command = [*(blender if bpy.app.binary_path else [sys.executable]), script, "--", *words]
    output = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    done = subprocess.run(command, timeout=300, **output)
    assert "Traceback" not in done.stdout, done.stdout
    return done


def every_state():
    """Builds a skirt, and yields in each state that shows other controls or shapes."""
    scene, ops = bpy.context.scene, bpy.ops.sinew
    obj = armature([HIPS, *ring("dyn_skirt", range(0, 360, 60))])
    sway(obj)
    yield
    ops.chains_from_prefix()
    select(obj, *obj.pose.bones.keys()[1:])
    ops.link_skirt()
    select(obj, "hips")
    ops.add_colliders()
    chain, collider = obj.sinew.chains[-1], obj.sinew.colliders[0]
    collider.a, collider.radius, collider.use_radius_b = (0, -0.2, 0), 0.16, True
    obj.sinew.show_joints = obj.sinew.show_handles = True
    obj.sinew.groups[0].subdivision, obj.sinew.links[0].subdivision = 1, 1
    obj.sinew.links[0].surface = False
    for frame in (1, 2, 9):
        scene.frame_set(frame)
    yield
    obj.sinew.scope, obj.sinew.groups[0].is_open = "CHAIN", True
    chain.use_limit_x = chain.use_limit_z = chain.cloth = chain.head_simulate = True
    chain.use_max_speed = chain.use_max_turn = chain.use_max_distance = chain.use_backstop = True
    chain.skip, chain.cloth_profile, chain.tip_mode = "dyn_skirt5.1", "CUSTOM", "AUTO"
    scene.sinew.reference_mode, scene.sinew.gravity_mode = "MANUAL", "SCENE"
    scene.sinew.use_part, obj.sinew.chains[0].group, obj.sinew.chains[1].group = True, "", ""
    ops.ramp(key="stiffness", points=3)
    ops.follow()
    select(obj, "dyn_skirt0.2", "hips")
    ops.add_pin()
    ops.add_force()
    scene.collection.objects.link(gust := bpy.data.objects.new("Gust", None))
    with bpy.context.temp_override(object=gust, active_object=gust):
        bpy.ops.object.forcefield_toggle()
    obj.sinew.active_chain, zone = len(obj.sinew.chains) - 1, obj.sinew.forces[0]
    for shape in ("SPHERE", "CYLINDER", "BOX", "PLANE", "MESH"):
        collider.shape = shape
        chain.shape = shape if shape not in ("PLANE", "MESH") else "CAPSULE"
        zone.shape = shape if shape in ("SPHERE", "BOX") else "CAPSULE"
        zone.kind = "TURBULENCE" if shape == "BOX" else "VORTEX"
        yield
    obj.sinew.links[0].bones = "dyn_skirt0.1, dyn_skirt1.1"
    chain.motion, chain.tip_mode = "VRM", "CUSTOM"
    yield
    ops.bake()
    fix_by_hand(obj, "dyn_skirt0.0", 5)
    obj.sinew.scope = "GROUP"
    bpy.context.view_layer.update()
    yield
    bpy.ops.object.mode_set(mode="OBJECT")
    bpy.context.view_layer.objects.active = sheet("Prop", (0, 0, 0))
    yield
