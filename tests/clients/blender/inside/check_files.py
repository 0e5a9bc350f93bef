"""The physics document, to and from the farm."""

import json
import subprocess

import bpy
import numpy as np
import pytest
import scenes
from scenes import TAIL, degrees, play, tailed

ops = bpy.ops.sinew

DOWN = {"gravity_dir": [0, -1, 0]}
EVERYTHING = {
    "version": 1,
    "solver": {"substeps": 5, "iterations": 2, "time_scale": 0.5},
    "reference_length": 0.25,
    "gravity": {"mode": "scene", "vector": [1, -2, 3]},
    "wind": {"strength": 3, "direction": [0, 1, 2], "turbulence": 0.5, "noise_scale": 2, "seed": 7},
    "teleport": {"distance": 9, "angle": 99, "mode": "reset"},
    "self_collision": True,
    "warn": {"inter_bone_dummies": 5, "bridge_dummies": 6},
    "colliders": [
        {"name": "s", "shape": "sphere", "center": [1, 2, 3], "radius": 9, "inside": True},
        {"name": "c", "shape": "capsule", "bone": "hips", "a": [1, 2, 3], "b": [3, 2, 1]}
        | {
            "radius": 0.5,
            "radius_b": 0.25,
            "groups": ["body", "a, b"],
            "priority": -2,
            "shared": True,
        },
        {"name": "y", "shape": "cylinder", "a": [1, 2, 3], "b": [3, 2, 1], "radius": 1},
        {"name": "b", "shape": "box", "half_extents": [1, 2, 3], "rotation": [0, 0.6, 0, 0.8]},
        {"name": "p", "shape": "plane", "point": [0, -1, 2], "normal": [0, 0.6, 0.8]},
    ],
    "forces": [
        {"name": "f", "shape": "box", "half_extents": [1, 2, 3], "rotation": [0, 0.6, 0, 0.8]}
        | {"strength": 4, "direction": [0, 0.6, 0.8], "falloff": 0.5, "center": [1, 2, 3]},
        {"name": "g", "shape": "capsule", "kind": "vortex", "bone": "hips", "b": [0, 1, 2]}
        | {"radius": 2, "strength": -1},
        {"name": "h", "shape": "everywhere", "kind": "turbulence", "noise_scale": 3},
    ],
    "groups": {
        "soft": {"preset": "hair", "damping": 0.75, "max_speed": 9, "backstop": [0.5, 0.25]}
        | {"colliders": ["body"], "follow": [{"bone": "hips", "weight": 0.5}], "layer": 2}
    },
    "chains": [
        {"name": "four", "start": "dyn_3.0", "group": "soft", "max_turn": 90, "world": False}
        | {"pins": [{"bone": "dyn_3.2", "offset": [1, 2, 3]}], "turn_damping": 0.5},
        {"name": "five", "start": "dyn_4.0", "group": "soft", "preset": "tail", "max_speed": 5}
        | {"pins": [{"bone": "dyn_4.1", "target": "hips", "offset": [1, 2, 3], "strength": 0.5}]}
        | {"max_distance": 2, "colliders": ["s"], "follow": [{"bone": "hips"}]},
        {"name": "six", "start": "dyn_5.0", "motion": "vrm"}
        | {"vrm": {"limit_angle": [30, 60], "limit_yaw": 0, "limit_rotation": [0, 90, 0]} | DOWN},
        {"name": "one", "start": "dyn_0.0", "preset": "jelly", "stiffness": [0.5, 0.25, 0.125]}
        | {"limit_x": [-5, 10], "head": {"simulate": True, "max_offset": 1}, "shape": "box"},
        {"name": "two", "start": "dyn_1.0", "end": "dyn_1.2", "skip": ["dyn_1.1"], "mute": True}
        | {"center": "hips", "colliders": ["a, b", "s"], "subdivision": [1, 3], "densify": True},
        {"name": "three", "start": "dyn_2.0", "motion": "vrm"}
        | {"vrm": {"drag": [0.5, 1], "gravity_dir": [[0, -1, 0], [0, 0, 1]], "hit_radius": 0.5}},
    ],
    "links": [
        {
            "chains": ["one", "two"],
            "subdivision": 2,
            "surface": True,
            "exclude": [["dyn_0.0", "dyn_1.0"]],
        },
        {"bones": ["dyn_0.2", "dyn_1.2"], "stiffness": 0.5, "compression": 0.25, "feedback": 2},
    ],
}


def rounded(value):
    if isinstance(value, dict):
        return {key: rounded(inner) for key, inner in value.items()}
    if isinstance(value, list):
        return [rounded(inner) for inner in value]
    return round(value, 5) if isinstance(value, float) else value


@pytest.mark.parametrize("axes", ["GLTF", "BLENDER"])
def test_every_setting_survives_import_and_export(axes, part, tmp_path):
    obj = scenes.armature([scenes.HIPS, *scenes.ring("dyn_", range(0, 180, 30))])
    (tmp_path / "in.json").write_text(json.dumps(EVERYTHING))
    ops.import_settings(filepath=str(tmp_path / "in.json"), axes=axes)
    assert bpy.context.scene.gravity[:] == {"GLTF": (1, -3, -2), "BLENDER": (1, -2, 3)}[axes]
    ops.export_settings(filepath=str(tmp_path / "out"), axes=axes)
    exported = json.loads((tmp_path / "out.sinew.json").read_text())
    del exported["tails"]
    bones = part("rig.skeleton").skeleton_of(obj).wire_bones(np.eye(4))
    create = part("daemon").client().create_rig
    assert rounded(create(bones, exported).get()) == rounded(create(bones, EVERYTHING).get())


def test_mesh_colliders_by_node_and_by_geometry(tmp_path):
    obj = tailed()
    floor = scenes.sheet("Floor", (0, 0, 0))
    triangle = {"shape": "mesh", "vertices": [0, 1, 0, 1, 1, 0, 0, 1, 2], "triangles": [0, 1, 2]}
    colliders = [{"shape": "mesh", "node": "Floor"}, triangle, triangle | {"bone": "hips"}]
    document = {"version": 1, "chains": [{"start": TAIL[0]}], "colliders": colliders}
    (tmp_path / "in.json").write_text(json.dumps(document))
    ops.import_settings(filepath=str(tmp_path / "in.json"))
    named, loose, carried = (collider.object for collider in obj.sinew.colliders)
    assert named == floor
    assert np.allclose(scenes.vertices_of(loose)[2], (0, -2, 1))
    expected = scenes.pose(obj, ["hips"])[0, :3] @ (0, 1, 2, 1)
    assert np.allclose(scenes.vertices_of(carried)[2], expected, atol=1e-5)
    ops.export_settings(filepath=str(tmp_path / "out.json"))
    assert json.loads((tmp_path / "out.json").read_text())["colliders"][0]["node"] == "Floor"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_as_an_editor_saves_it(encoding, tmp_path):
    obj = tailed()
    text = (
        '// tail\r\n{"version": 1, /* , */ "chains": [{"name": "//,]", "start": "dyn_tail.1",},]}'
    )
    (tmp_path / "in.json").write_bytes(text.encode(encoding))
    ops.import_settings(filepath=str(tmp_path / "in.json"))
    assert [(chain.name, chain.start) for chain in obj.sinew.chains] == [("//,]", TAIL[1])]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"version": 1,\n "chains": [}', "line 2, column 13"),
        ('{"version": 2, "chains": []}', "version"),
        ('{"version": 1, "chains": [{"start": "dyn_tail.0", "stifness": 1}]}', "did you mean"),
        ('{"version": 1, "chains": [{"start": "nobody"}]}', "nobody"),
        ('{"version": 1, "colliders": [{"shape": "mesh", "node": "Ghost"}]}', "Ghost"),
        ('{"version": 1, "version": 1}', "given twice"),
        ('{"version": 1, "chains": [], "tails": {"hips": [1, 2]}}', "tails: expected"),
        ("[]", "not a physics document"),
    ],
)
def test_a_refused_file_changes_nothing(text, message, tmp_path):
    obj = tailed()
    (tmp_path / "in.json").write_text(text)
    with pytest.raises(RuntimeError, match=message):
        ops.import_settings(filepath=str(tmp_path / "in.json"))
    assert scenes.spans(obj) == [(TAIL[0], TAIL[3])]


def test_a_path_that_cannot_be_used(tmp_path):
    tailed()
    for operator, verb in ((ops.export_settings, "write"), (ops.import_settings, "read")):
        with pytest.raises(RuntimeError, match=f"Cannot {verb} .*No such file"):
            operator(filepath=str(tmp_path / "absent" / "rig.json"))


def export_gltf(path):
    bpy.ops.export_scene.gltf(filepath=str(path), export_force_sampling=True)


def play_gltf(path, bones=TAIL):
    """The bones' poses, from the clip's first key."""
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.import_scene.gltf(filepath=str(path), bone_heuristic="BLENDER")
    (obj,) = (obj for obj in bpy.data.objects if obj.type == "ARMATURE")
    first = round(obj.animation_data.action.frame_range[0])
    return play(obj, range(first, first + 24), bones)


def test_the_command_line_agrees_with_the_live_link(scene, build, tmp_path):
    """With several chains, whose bones the export puts in another order."""
    tail = scenes.strand(TAIL, "hips", (0, 0.1, 1), (0, 0.1, 0), curl=(0.01, 0, -0.02))
    obj = scenes.armature(
        [scenes.HIPS, *scenes.ring("dyn_z", [200]), *tail, *scenes.ring("dyn_a", [0])]
    )
    scenes.sway(obj)
    ops.chains_from_prefix()
    obj.location, obj.rotation_euler.z = (1, 2, 0), 0.7
    scenes.skin(scenes.sheet("Body", (0, 0, 1), 0.1), obj, {"hips": range(4)})
    scene.sinew.gravity_vector, scene.sinew.wind_direction = (1, 2, -9), (0.3, -1, 0.5)
    scene.sinew.wind_strength = 8
    obj.sinew.chains["tail"].use_limit_x, obj.sinew.chains["tail"].limit_x = True, (-5, 20)
    live = play(obj)
    ops.export_settings(filepath=str(tmp_path / "rig.sinew.json"))
    scene.sinew.enabled = False
    assert degrees(play(obj), live) > 10
    export_gltf(tmp_path / "plain.glb")
    command = [build / "clients/cli/sinew", "bake", "plain.glb", "--physics", "rig.sinew.json"]
    subprocess.run([*command, "-o", "farm.glb"], cwd=tmp_path, check=True, timeout=120)
    assert degrees(play_gltf(tmp_path / "farm.glb"), live) < 1


@pytest.mark.parametrize(("last", "travel"), [(25, 0), (24, 1.5)])
def test_a_looped_skirt_agrees_with_the_command_line(scene, build, tmp_path, last, travel):
    leg = ("leg", "hips", (0.04, 0, 1), (0.04, 0, 0.5))
    obj = scenes.armature([scenes.HIPS, leg, *scenes.ring("dyn_", range(0, 360, 45))])
    hips, thigh = obj.pose.bones["hips"], obj.pose.bones["leg"]
    hips.rotation_mode = thigh.rotation_mode = "XYZ"
    for frame in range(1, last + 1):
        phase = 2 * np.pi * (frame - 1) / 24
        hips.location.z, hips.rotation_euler.y = travel * (frame - 1) / 24, 0.3 * np.sin(phase)
        thigh.rotation_euler.x = 0.6 * np.cos(phase)
        for bone, channel in (
            (hips, "location"),
            (hips, "rotation_euler"),
            (thigh, "rotation_euler"),
        ):
            bone.keyframe_insert(channel, frame=frame)
    columns = [f"c{n}" for n in range(8)]
    capsule = {"shape": "capsule", "bone": "leg", "a": [0, 0, 0], "b": [0, 0.5, 0], "radius": 0.06}
    chain = {"motion": "spring", "stiffness": 0.3, "damping": 0.4, "radius": 0.01, "friction": 0}
    document = {
        "colliders": [{"name": "leg", **capsule}],
        "chains": [{"name": name, "start": f"dyn_{name[1]}.0", **chain} for name in columns],
        "links": [{"chains": columns, "closed": True}],
    }
    (tmp_path / "given.sinew.json").write_text(json.dumps(document))
    ops.import_settings(filepath=str(tmp_path / "given.sinew.json"))
    scenes.skin(scenes.sheet("Body", (0, 0, 1), 0.1), obj, {"hips": range(4)})
    scene.frame_end, scene.sinew.loop, scene.sinew.enabled = last, True, False
    ops.export_settings(filepath=str(tmp_path / "rig.sinew.json"))
    export_gltf(tmp_path / "plain.glb")
    skirt = [bone.name for bone in obj.pose.bones if bone.name.startswith("dyn_")]
    plain = play(obj, range(1, last + 1), skirt)
    ops.bake()
    baked = play(obj, range(1, last + 1), skirt)
    assert degrees(baked, plain) > 10
    command = [build / "clients/cli/sinew", "bake", "plain.glb", "--physics", "rig.sinew.json"]
    subprocess.run([*command, "--loop", "-o", "farm.glb"], cwd=tmp_path, check=True, timeout=120)
    assert degrees(play_gltf(tmp_path / "farm.glb", skirt), baked[:24]) < 0.05


def test_a_bake_survives_gltf(tmp_path):
    obj = tailed()
    scenes.skin(scenes.sheet("Body", (0, 0, 1), 0.1), obj, {"hips": range(4)})
    ops.bake()
    baked = play(obj)
    bpy.data.actions.remove(bpy.data.actions["RigAction"])
    export_gltf(tmp_path / "baked.glb")
    assert degrees(play_gltf(tmp_path / "baked.glb"), baked) < 0.1


def avatar(path):
    """A VRM 0.x file with one spring, whose last node is no joint, on a head that is turned."""
    turned = {"rotation": [0, 0.6, 0, 0.8], "translation": [0, 0.5, 0]}
    nodes = [
        {"name": "hips", "translation": [0, 1, 0], "children": [1]},
        {"name": "head", "children": [2], **turned},
        {"name": "lock1", "translation": [0.2, 0, 0], "children": [3]},
        {"name": "lock2", "translation": [0, -0.1, 0.05], "children": [4]},
        {"name": "lock_end", "translation": [0, -0.1, 0]},
    ]
    group = {"bones": [2], "stiffiness": 0.5, "dragForce": 0.3, "gravityPower": 0.25}
    group |= {"gravityDir": {"x": 1, "y": 0, "z": 0}, "hitRadius": 0.02, "colliderGroups": [0]}
    ball = {"node": 1, "colliders": [{"offset": {"x": 0.1, "y": 0, "z": 0}, "radius": 0.125}]}
    springs = {"secondaryAnimation": {"boneGroups": [group], "colliderGroups": [ball]}}
    gltf = {"asset": {"version": "2.0"}, "nodes": nodes, "scenes": [{"nodes": [0]}]}
    path.write_text(json.dumps(gltf | {"extensions": {"VRM": springs}, "extensionsUsed": ["VRM"]}))


def test_vrm_springs_fit_an_avatar_that_was_turned_scaled_and_given_other_axes(tmp_path, problems):
    def placed(x, y, z):  # Z up, facing the other way, at twice the size
        return (-2 * x, 2 * z, 2 * y)

    avatar(tmp_path / "-hero.vrm")
    locks = [placed(0.056, 1.5, -0.192), placed(0.104, 1.4, -0.178), placed(0.104, 1.3, -0.178)]
    bones = [("hips", None, placed(0, 1, 0)), ("head", "hips", placed(0, 1.5, 0))]
    bones += [("lock1", "head", locks[0]), ("lock2", "lock1", locks[1])]
    obj = scenes.armature([(n, p, head, np.add(head, (0.1, 0.2, 0))) for n, p, head in bones])
    ops.import_springs(filepath=str(tmp_path / "-hero.vrm"))
    (chain,), (group,), (ball,) = obj.sinew.chains, obj.sinew.groups, obj.sinew.colliders
    assert (chain.start, chain.end, group.motion) == ("lock1", "lock2", "VRM")
    values = (group.vrm_stiffness, group.vrm_drag, group.vrm_gravity_power, *group.vrm_gravity_dir)
    assert values == pytest.approx((1, 0.3, 0.5, -1, 0, 0), abs=1e-3)
    assert np.allclose(obj.data.bones["lock2"].matrix_local @ chain.tip, locks[2], atol=1e-3)
    center = obj.data.bones["head"].matrix_local @ ball.center
    assert np.allclose([*center, ball.radius], [*placed(0.028, 1.5, -0.096), 0.25], atol=1e-3)
    rest = scenes.pose(obj, ["lock1"])
    played = play(obj, names=["lock1"])
    assert problems(obj) == ""
    assert degrees(played, rest) > 5
    ops.import_springs(filepath=str(tmp_path / "-hero.vrm"), springs="CONVERT")
    assert [group.motion for group in obj.sinew.groups] == ["SPRING"]
    scenes.sway(obj)
    converted, obj.sinew.mute = play(obj, names=["lock1"]), True
    assert problems(obj) == ""
    assert degrees(converted, play(obj, names=["lock1"])) > 5


def test_springs_from_the_wrong_file_change_nothing(tmp_path):
    obj = tailed()
    avatar(tmp_path / "other.vrm")
    (tmp_path / "plain.gltf").write_text('{"asset": {"version": "2.0"}}')
    (tmp_path / "text.vrm").write_text("hello")
    for name, message in (
        ("other.vrm", "does not have its bones"),
        ("plain.gltf", "no VRM springs"),
        ("text.vrm", "not a .vrm"),
        ("absent.vrm", "Cannot read"),
    ):
        with pytest.raises(RuntimeError, match=message):
            ops.import_springs(filepath=str(tmp_path / name))
    assert scenes.spans(obj) == [(TAIL[0], TAIL[3])]
