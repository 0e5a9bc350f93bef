"""VRM springs and .vrma clips, against their specifications."""

import json

import numpy as np
import pytest
from character import Character, matrix
from scene import TAIL, Scene, X, Y, Z, degrees_between, figure, stride, turn, walker
from vrm_reference import Joint, simulate

FRAMES = 121
DOWN = -Y


def avatar():
    scene = stride(figure(), np.arange(FRAMES) / 60)
    scene.node("decoy", TAIL[2], translation=[0.1, 0, 0])
    scene.chain(["spacer", "end"], TAIL[2], [0, -0.04, -0.03])
    return scene


def assert_follows_reference(bake, scene, joints):
    baked = bake(scene, "--preroll", 0, output="out.vrm")
    expected, contacts = simulate(Character(bake.folder / "in.glb"), "walk", joints, FRAMES)
    assert contacts > 10
    for frame in range(FRAMES):
        world = baked.world("walk", frame / 60)
        for joint in joints:
            error = (world[joint.node] - expected[frame, joint.node]) @ [*joint.tail, 1]
            assert np.linalg.norm(error) < 0.01 * np.linalg.norm(joint.tail), (frame, joint.node)


def add_modern_springs(scene, collider, center=None):
    settings = [
        {"stiffness": 0.6, "dragForce": 0.3, "gravityPower": 0.4, "hitRadius": 0.02},
        {"stiffness": 0.3, "gravityPower": 0.2, "gravityDir": [0, 0, 1], "hitRadius": 0.03},
        {},
    ]
    nodes = [scene.index[name] for name in (TAIL[0], TAIL[2], "end")]
    joints = [{"node": node} | each for node, each in zip(nodes, settings, strict=True)]
    spring = {"joints": joints, "colliderGroups": [0, 1]}
    scene.json["extensions"] = {
        "VRMC_springBone": {
            "specVersion": "1.0",
            "colliders": [{"node": scene.index["hips"]} | collider],
            "colliderGroups": [{"colliders": []}, {"colliders": [0]}],
            "springs": [spring | ({} if center is None else {"center": center})],
        }
    }
    return nodes


def modern_joints(first, second, touch, center=None):
    return [
        Joint(first, np.array([0, -0.16, -0.12]), 0.6, 0.3, 0.4 * DOWN, 0.02, touch, center),
        Joint(second, np.array([0, -0.08, -0.06]), 0.3, 0.5, 0.2 * Z, 0.03, touch, center),
    ]


@pytest.mark.parametrize(
    ("kind", "shape", "center"),
    [
        ("sphere", {"offset": [0, 0.2, -0.02], "radius": 0.11}, None),
        ("capsule", {"offset": [-0.2, 0.2, -0.05], "tail": [0.2, 0.2, -0.05], "radius": 0.08}, 1),
        ("plane", {"offset": [0, 0, -0.13], "normal": [0, 0, -1]}, None),
        ("sphere", {"offset": [0, 0.3, -0.3], "radius": 0.21, "inside": True}, None),
    ],
)
def test_vrm_1_springs_move_as_specified(bake, kind, shape, center):
    collider = {"shape": {kind: shape}}
    if kind == "plane" or "inside" in shape:
        stand_in = {"shape": {"sphere": {"offset": [99, 0, 0], "radius": 0}}}
        collider = stand_in | {"extensions": {"VRMC_springBone_extended_collider": collider}}
    scene = avatar()
    first, second, _ = add_modern_springs(scene, collider, center)
    touch = [(scene.index["hips"], kind, shape)]
    assert_follows_reference(bake, scene, modern_joints(first, second, touch, center))


def test_a_radius_is_in_the_world_whatever_its_node_s_scale(bake):
    scene, ball = avatar(), {"offset": [0, 0.8, -0.08], "radius": 0.11}
    holder = scene.node("holder", "hips", scale=[0.25] * 3)
    first, second, _ = add_modern_springs(scene, {"node": holder, "shape": {"sphere": ball}})
    touch = [(holder, "sphere", ball)]
    assert_follows_reference(bake, scene, modern_joints(first, second, touch))


BALL = {"offset": [0, 0.2, -0.02], "radius": 0.11}


def springs_of(scene):
    return scene.json["extensions"]["VRMC_springBone"]


@pytest.mark.parametrize("weight", [1, 0.5])
@pytest.mark.parametrize(
    ("kind", "fields"),
    [
        ("rotation", {}),
        ("roll", {"rollAxis": "X"}),
        ("roll", {"rollAxis": "Y"}),
        ("aim", {"aimAxis": "NegativeY"}),
    ],
)
def test_a_constraint_moves_the_spring_and_the_collider_that_it_carries(bake, kind, fields, weight):
    """The leg swings about X, and the helper lies straight above the foot."""

    def with_helper():
        scene = avatar()
        scene.node("helper", "hips", translation=[0.1, -0.4, 0])
        scene.chain(["a", "b", "c"], "helper", [0, 0, 0.1])
        ball = {"sphere": {"offset": [0.02, -0.12, 0.25], "radius": 0.08}}
        add_modern_springs(scene, {"node": scene.index["helper"], "shape": ball})
        joints = [{"node": scene.index[name], "gravityPower": 1} for name in "abc"]
        springs_of(scene)["springs"][0]["joints"] = joints
        return scene

    constrained, keyed, times = with_helper(), with_helper(), np.arange(FRAMES) / 60
    source = constrained.index["foot" if kind == "aim" else "leg"]
    constraint = {kind: fields | {"source": source, "weight": weight}}
    constrained["helper"]["extensions"] = {"VRMC_node_constraint": {"constraint": constraint}}
    swing = 30 * weight * np.sin(2 * np.pi * times) * (fields.get("rollAxis") != "Y")
    keyed.track("walk", "helper", "rotation", times, turn(X, swing))
    ours, theirs = bake(constrained), bake(keyed)
    for name in "ab":
        keys = (each.clips["walk"][each.index[name], "rotation"][1] for each in (ours, theirs))
        assert degrees_between(*keys).max() < 0.05


def test_constraints_that_cannot_be_followed_are_named(bake):
    scene = avatar()
    add_modern_springs(scene, {"shape": {"sphere": BALL}})

    def follow(name, source):
        constraint = {"rotation": {"source": scene.index[source]}}
        scene[name]["extensions"] = {"VRMC_node_constraint": {"constraint": constraint}}

    follow("foot", TAIL[0])
    assert "not its simulation" in bake(scene).stderr
    follow("foot", "leg")
    follow("leg", "foot")
    assert "depends on itself" in bake.refuses(scene)


LIMITS = [
    {"cone": {"angle": 0.2}},
    {"hinge": {"angle": 0.3, "rotation": turn(Y, 60).tolist()}},
    {"spherical": {"pitch": 0.3, "yaw": 0.1, "rotation": turn(Y, 20).tolist()}},
]


def limited_avatar(limit):
    scene = avatar()
    first, second, _ = add_modern_springs(scene, {"shape": {"sphere": BALL}})
    joint = springs_of(scene)["springs"][0]["joints"][1]
    joint["extensions"] = {"VRMC_springBone_limit": {"specVersion": "1.0", "limit": limit}}
    joints = modern_joints(first, second, [(scene.index["hips"], "sphere", BALL)])
    joints[1].limit = limit
    return scene, joints


@pytest.mark.parametrize(
    ("limit", "expected"),
    [
        (LIMITS[0], {"angle": [180, np.degrees(0.2)]}),
        (
            LIMITS[1],
            {"pitch": [180, np.degrees(0.3)], "yaw": [90, 0], "rotation": [[0, 0, 0], [0, 60, 0]]},
        ),
        (LIMITS[2], {"pitch": [180, np.degrees(0.3)], "yaw": [90, np.degrees(0.1)]}),
        ({"spherical": {"phi": 9, "theta": 0.1}}, {"yaw": [90, np.degrees(0.1)]}),
    ],
)
def test_limits_are_written_out_as_settings(bake, limit, expected):
    limited_avatar(limit)[0].write(bake.folder / "a.vrm")
    bake.run("init", "a.vrm", "--keep-springs")
    (chain,) = json.loads((bake.folder / "a.sinew.json").read_text())["chains"]
    for key, value in expected.items():
        assert np.array(chain["vrm"][f"limit_{key}"]) == pytest.approx(np.array(value), abs=1e-2)


def add_old_springs(scene):
    group = {
        "bones": [scene.index[TAIL[0]], scene.index[TAIL[1]]],
        "stiffiness": 0.7,
        "dragForce": 0.4,
        "gravityPower": 0.5,
        "gravityDir": {"x": 0, "y": -0.8, "z": -0.6},
        "hitRadius": 0.02,
        "center": -1,
        "colliderGroups": [0],
    }
    ball = {"offset": {"x": 0.01, "y": 0.2, "z": 0.03}, "radius": 0.08}
    colliders = [{"node": scene.index["hips"], "colliders": [ball]}]
    springs = {"boneGroups": [group], "colliderGroups": colliders}
    scene.json["extensions"] = {"VRM": {"secondaryAnimation": springs}}


def test_vrm_0_springs_fork_get_tips_and_mirror_z(bake):
    scene = avatar()
    add_old_springs(scene)
    touch = [(scene.index["hips"], "sphere", {"offset": [0.01, 0.2, -0.03], "radius": 0.08})]
    along = np.array([0, -0.8, -0.6])
    tails = {TAIL[0]: 0.1 * along, TAIL[1]: 0.1 * along, TAIL[2]: 0.1 * X, "decoy": 0.07 * X}
    tails |= {"spacer": 0.05 * along, "end": 0.07 * along}
    gravity = 0.5 * np.array([0, -0.8, 0.6])
    joints = [
        Joint(scene.index[name], tail, 0.7, 0.4, gravity, 0.02, touch)
        for name, tail in tails.items()
    ]
    assert_follows_reference(bake, scene, joints)


def test_springs_collide_with_a_mesh_of_the_avatar(bake):
    scene = avatar()
    add_modern_springs(scene, {"shape": {"sphere": {"radius": 0.01}}})
    shelf = np.array([[-1, 0, -1], [-1, 0, 1], [1, 0, 1], [1, 0, -1]]) + 0.235 * Y
    scene.mesh("shelf", "hips", shelf, [[0, 1, 2], [0, 2, 3]])

    def height(*flags):
        world = bake(scene, *flags).world("walk", 0)
        return (np.linalg.inv(world[scene.index["hips"]]) @ world[scene.index[TAIL[2]]])[1, 3]

    assert height() < 0.245
    assert height("--collide-with", "shelf") > 0.25


def test_the_springs_of_baked_bones_can_be_dropped(bake):
    modern, old = avatar(), avatar()
    add_modern_springs(modern, {"shape": {"sphere": {"radius": 0.1}}})
    add_old_springs(old)
    for scene in (modern, old):
        assert bake(scene).json["extensions"] == scene.json["extensions"]
        other_bones = bake(scene, "--chain", "leg", "--drop-springs")
        assert other_bones.json["extensions"] == scene.json["extensions"]
    assert "springs" not in bake(modern, "--drop-springs").json["extensions"]["VRMC_springBone"]
    left = bake(old, "--drop-springs").json["extensions"]["VRM"]["secondaryAnimation"]
    assert left["boneGroups"] == []


BONES = ["hips", "spine", "chest", "upperChest", "leftThumbMetacarpal"]


def humanoid(bones, height, seed, scale=1.0):
    """Each bone rests in a rotation of its own, under a turned and scaled parent."""
    scene, random = Scene(), np.random.default_rng(seed)
    scene.node("armature", rotation=turn(X, 90), scale=[scale] * 3)
    for parent, name in zip(["armature", *bones], bones, strict=False):
        rotation = random.normal(size=4)
        place = -Z * height / scale if name == "hips" else random.normal(size=3) * 0.1 / scale
        scene.node(name, parent, translation=place, rotation=rotation / np.linalg.norm(rotation))
    return scene, {name: {"node": scene.index[name]} for name in bones}


def rotation_from_rest(character, clip, time, bone):
    now, rest = (
        character.world(each, time)[character.index[bone], :3, :3] for each in (clip, None)
    )
    return now @ np.linalg.inv(rest)


@pytest.mark.parametrize("version", [0, 1])
def test_a_vrma_turns_each_bone_as_in_its_own_world(bake, version):
    source, bones = humanoid(BONES, 0.9, seed=1, scale=0.01)
    source.json["extensions"] = {"VRMC_vrm_animation": {"humanoid": {"humanBones": bones}}}
    times, random = np.arange(4) / 30, np.random.default_rng(2)
    for name in BONES:
        keys = random.normal(size=(4, 4))
        source.track("a", name, "rotation", times, keys / np.linalg.norm(keys, axis=1)[:, None])
    source.track("a", "hips", "translation", times, random.normal(size=(4, 3)) * 50)
    clip = Character(source.write(bake.folder / "dance.vrma"))

    kept = [name for name in BONES if name != "upperChest"]
    target, bones = humanoid(kept, 1.35, seed=3)
    target.chain(TAIL, "chest", [0, 0, 0.1])
    old_names = {"leftThumbMetacarpal": "leftThumbProximal"}
    old_bones = [{"bone": old_names.get(name, name)} | bone for name, bone in bones.items()]
    target.json["extensions"] = [
        {"VRM": {"humanoid": {"humanBones": old_bones}}},
        {"VRMC_vrm": {"humanoid": {"humanBones": bones}}},
    ][version]
    baked = bake(target, "--anim", "dance.vrma", "--chain", TAIL[0])

    facing = matrix([0, 0, 0], turn(Y, 0 if version else 180), [1, 1, 1])[:3, :3]
    for time in times:
        for bone in kept:
            expected = facing @ rotation_from_rest(clip, "a", time, bone) @ facing.T
            assert rotation_from_rest(baked, "dance", time, bone) == pytest.approx(
                expected, abs=1e-4
            )
        hips = facing @ clip.world("a", time)[clip.index["hips"], :3, 3] * 1.5
        assert baked.world("dance", time)[baked.index["hips"], :3, 3] == pytest.approx(
            hips, abs=1e-4
        )
    assert "--bone-map" in bake.refuses(walker(), "--anim", "dance.vrma", "--detect")


@pytest.mark.parametrize("limit", LIMITS)
def test_a_limit_is_obeyed(bake, limit):
    assert_follows_reference(bake, *limited_avatar(limit))


def test_a_spring_may_be_its_own_center(bake):
    scene = avatar()
    first, second, _ = add_modern_springs(scene, {"shape": {"sphere": BALL}}, scene.index[TAIL[0]])
    baked = bake(scene)
    tips = [baked.world("walk", frame / 60)[second, :3, 3] for frame in range(FRAMES)]
    assert np.isfinite(tips).all()
    assert np.ptp(baked.clips["walk"][first, "rotation"][1], axis=0).max() > 0.01


def test_colliders_push_in_the_order_of_the_spring(bake):
    scene, other = avatar(), {"offset": [0.06, 0.25, -0.2], "radius": 0.1}
    first, second, _ = add_modern_springs(scene, {"shape": {"sphere": BALL}})
    hips, springs = scene.index["hips"], springs_of(scene)
    springs["colliders"].append({"node": hips, "shape": {"sphere": other}})
    springs["colliderGroups"] = [{"colliders": [0]}, {"colliders": [1]}]
    springs["springs"][0]["colliderGroups"] = [1, 0]
    touch = [(hips, "sphere", other), (hips, "sphere", BALL)]
    assert_follows_reference(bake, scene, modern_joints(first, second, touch))


def test_a_collider_on_the_spring_s_own_bone(bake):
    scene, ball = avatar(), {"offset": [0.01, -0.28, -0.15], "radius": 0.05}
    own = scene.index[TAIL[0]]
    first, second, _ = add_modern_springs(scene, {"node": own, "shape": {"sphere": ball}})
    assert_follows_reference(bake, scene, modern_joints(first, second, [(own, "sphere", ball)]))
