"""--anim between skeletons: every joint must land where the dance puts it."""

import json
import re

import numpy as np
import pytest
from bodies import (
    NAMINGS,
    SKELETON,
    TIMES,
    angles_of,
    body,
    bvh,
    dance,
    dance_places,
    names_in,
    rotation,
)
from character import Character
from fbx_file import Fbx
from scene import TAIL, X, Y, Z, figure, stride, turn, walker

CHAIN = ("--chain", TAIL[0], "--preroll", 0)


def places(baked, names, clip="dance"):
    nodes = [baked.index[name] for name in names]
    return np.array([baked.world(clip, time)[nodes, :3, 3] for time in TIMES])


def assert_dances(bake, target, naming, source, *flags, size=1.0):
    baked = bake(target, *CHAIN, "--anim", source, *flags)
    seen = places(baked, names_in(naming).values())
    assert seen == pytest.approx(dance_places() * size, abs=2e-4 * size)
    return baked


def roles_shown(bake, *arguments):
    section = bake.run("inspect", *arguments).stdout.split("Humanoid roles")[1].split("\n\n")[0]
    return dict(re.findall(r"^  (\w+)  +(.+)$", section, re.MULTILINE))


def declare(scene, naming, extension):
    bones = {role: {"node": scene.index[name]} for role, name in names_in(naming).items()}
    scene.json["extensions"] = {extension: {"humanoid": {"humanBones": bones}}}
    return scene


@pytest.mark.parametrize("naming", NAMINGS)
def test_inspect_shows_the_roles_of_usual_rigs(bake, naming):
    expected = names_in(naming)
    if naming == "nameless":
        del expected["leftToes"], expected["rightToes"]
    assert roles_shown(bake, body(naming, arms_down=40).write(bake.folder / "a.glb")) == expected


@pytest.mark.parametrize(
    ("source", "target"),
    [("mixamo", "unreal"), ("unreal", "vroid"), ("cmu", "rigify"), ("mmd", "unity")],
)
@pytest.mark.parametrize(("source_arms", "target_arms"), [(0, 45), (50, 0)])
def test_other_names_axes_size_and_rest_pose(bake, source, target, source_arms, target_arms):
    body(source, source_arms, size=100, seed=1, dances=True).write(bake.folder / "clip.glb")
    character = body(target, target_arms, size=0.7, seed=2)
    assert assert_dances(bake, character, target, "clip.glb", size=0.7).stderr == ""


@pytest.mark.parametrize("seed", [None, 1, 2])
def test_the_same_names_in_another_rest_pose(bake, seed):
    body("unity", 0, seed=1, dances=True).write(bake.folder / "clip.glb")
    assert_dances(bake, body("unity", 45, seed=seed), "unity", "clip.glb")


def test_a_body_that_rests_in_mid_motion_is_measured_in_its_bind_pose(bake):
    def posed(naming, seed, **options):
        scene = body(naming, seed=seed, rests_at=0.3, **options)
        bound = Character(body(naming, 30, seed=seed).write(bake.folder / "bound.glb")).world()
        binds = scene.accessor(np.linalg.inv(bound).transpose(0, 2, 1).reshape(-1, 16))
        scene.add("skins", {"joints": list(range(len(bound))), "inverseBindMatrices": binds})
        return scene

    source = posed("mixamo", 1, dances=True)
    source.write(bake.folder / "clip.glb")
    assert assert_dances(bake, posed("unreal", 2), "unreal", "clip.glb").stderr == ""
    del source.json["skins"]
    source.write(bake.folder / "clip.glb")
    assert "rests in mid-motion" in bake(body("unreal"), *CHAIN, "--anim", "clip.glb").stderr


@pytest.mark.parametrize("has_bind_pose", [True, False])
def test_an_fbx_clip_that_rests_on_a_frame_of_its_take(bake, has_bind_pose):
    """Without a bind pose, its rotations are zero in the T-pose. With one, they are not."""
    file, names = Fbx(), names_in("mixamo")
    axes = rotation(X, 90 * has_bind_pose)
    _, listed = file.add("Pose", "", "Pose", "BindPose")
    file.take("dance", 0, TIMES[-1])
    for role, (parent, offset) in SKELETON.items():
        own, above = (axes if each and "Leg" in each else np.eye(3) for each in (role, parent))
        keys = [angles_of(above.T @ dance(time)[0][role] @ own, "ZYX")[::-1] for time in TIMES]
        file.node(names[role], names.get(parent), T=above.T @ offset * 100, R=keys[9])
        file.keys(names[role], "Lcl Rotation", TIMES, keys)
        if has_bind_pose:
            entry, bound = listed.add("PoseNode"), np.eye(4)
            bound[:3, :3] = own
            entry.add("Node", file.ids[names[role]])
            entry.add("Matrix", bound.T.ravel())
    file.keys(names["hips"], "Lcl Translation", TIMES, [dance(time)[1] * 100 for time in TIMES])
    assert_dances(bake, body("unreal", 45, seed=1), "unreal", file.write(bake.folder / "a.fbx"))


def test_a_guess_from_the_shape_draws_a_warning(bake):
    body("nameless", seed=1, dances=True).write(bake.folder / "clip.glb")
    assert (
        "guessed from its shape" in assert_dances(bake, body("unity"), "unity", "clip.glb").stderr
    )


def test_a_vrma_plays_on_a_plain_gltf_humanoid(bake):
    source = declare(body("nameless", seed=1, dances=True), "nameless", "VRMC_vrm_animation")
    source.write(bake.folder / "dance.vrma")
    assert_dances(bake, body("mixamo", 45, seed=2), "mixamo", "dance.vrma")


def test_root_motion_above_the_hips_of_a_vrma_is_kept(bake):
    source = declare(body("unity", dances=True), "unity", "VRMC_vrm_animation")
    source.track("dance", "armature", "translation", TIMES, np.outer(TIMES, [3, 0, 1]))
    source.track("dance", "armature", "rotation", TIMES, turn(Y, 90 * TIMES))
    clip = Character(source.write(bake.folder / "dance.vrma"))
    avatar = declare(body("vroid", size=2, seed=1), "vroid", "VRMC_vrm")
    seen = places(bake(avatar, *CHAIN, "--anim", "dance.vrma"), names_in("vroid").values())
    assert seen == pytest.approx(2 * places(clip, names_in("unity").values()), abs=1e-3)


def test_a_bone_map_corrects_the_guess(bake):
    names = names_in("unity")
    source = body("unity", dances=True)
    left, right = (
        [names[side + part] for part in ("UpperArm", "LowerArm", "Hand")]
        for side in ("left", "right")
    )
    for one, other in zip(left, right, strict=True):
        source[one]["name"], source[other]["name"] = other, one
    source.write(bake.folder / "clip.glb")
    assert "left and right" in bake.refuses(body("unreal"), *CHAIN, "--anim", "clip.glb")
    swapped = {role: source[name]["name"] for role, name in names.items() if name in left + right}
    (bake.folder / "map.json").write_text(json.dumps({"version": 1, "clip": swapped}))
    assert_dances(bake, body("unreal"), "unreal", "clip.glb", "--bone-map", "map.json")
    assert roles_shown(bake, "clip.glb", "--bone-map", "map.json") == names | swapped


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ({"clip": {"leftHnd": "Head"}}, "did you mean leftHand"),
        ({"character": {"head": "Hed"}}, "character: head: no bone is named Hed"),
        ({"clip": {"leftHand": None}}, "no leftHand was found in the clip"),
        ({"hips": "Hips"}, "a bone map reads"),
        ({"version": 2}, "version 2"),
    ],
)
def test_a_wrong_bone_map_is_named(bake, content, message):
    body("unity", dances=True).write(bake.folder / "clip.glb")
    (bake.folder / "map.json").write_text(json.dumps(content))
    flags = ["--anim", "clip.glb", "--bone-map", "map.json"]
    assert message in bake.refuses(body("unreal"), *CHAIN, *flags)


def test_a_body_with_its_sides_swapped_draws_a_warning(bake):
    source = body("unreal", dances=True)
    for node in source.json["nodes"]:
        node["name"] = re.sub(
            "_[lr]$", lambda side: {"_l": "_r", "_r": "_l"}[side[0]], node["name"]
        )
    source.write(bake.folder / "clip.glb")
    assert "may be swapped" in bake(body("unity"), *CHAIN, "--anim", "clip.glb").stderr


def test_a_humanoid_does_not_drive_an_animal(bake):
    body("unity", dances=True).write(bake.folder / "clip.glb")
    animal = body("unreal")
    animal["spine_01"]["rotation"] = turn(X, 90).tolist()
    assert "no humanoid that rests standing" in bake.refuses(animal, *CHAIN, "--anim", "clip.glb")


def test_namespaces_are_ignored(bake):
    source = walker()
    for node in source.json["nodes"]:
        node["name"] = "hero:" + node["name"]
    source.write(bake.folder / "clip.glb")
    matched, own = bake(figure(), *CHAIN, "--anim", "clip.glb"), bake(walker(), *CHAIN)
    assert np.array_equal(matched.world("walk", 0.5), own.world("walk", 0.5))


def test_a_creature_with_other_bone_axes_is_retargeted_by_names(bake):
    clip = Character(walker().write(bake.folder / "clip.glb"))
    turned = figure()
    turned["leg"]["rotation"] = turn(Z, 90).tolist()
    turned["foot"]["translation"] = [-0.4, -0.05, 0]
    baked = bake(turned, *CHAIN, "--anim", "clip.glb")
    assert places(baked, ["foot"], "walk") == pytest.approx(
        places(clip, ["foot"], "walk"), abs=1e-5
    )


def with_face(scene, morphs):
    primitive = scene.mesh("face", "head", np.eye(3), [[0, 1, 2]])
    primitive["targets"] = [{"POSITION": scene.accessor(np.eye(3), bounds=True)}] * morphs
    return scene


def test_morph_weights_come_along_or_draw_a_warning(bake):
    source = with_face(stride(figure(), TIMES), 2)
    source.track("walk", "face", "weights", [0, 0.5], [0, 1, 0.5, 0.25])
    source.write(bake.folder / "clip.glb")
    kept = bake(with_face(figure(), 2), *CHAIN, "--anim", "clip.glb")
    assert kept.clips["walk"][kept.index["face"], "weights"][1].ravel().tolist() == [
        0,
        1,
        0.5,
        0.25,
    ]
    assert kept.stderr == ""
    assert "morph weights" in bake(with_face(figure(), 3), *CHAIN, "--anim", "clip.glb").stderr


def write_bvh(bake, content):
    (bake.folder / "dance.bvh").write_bytes(
        content if isinstance(content, bytes) else content.encode()
    )
    return "dance.bvh"


@pytest.mark.parametrize(
    "options",
    [{"order": order} for order in ("XYZ", "XZY", "YXZ", "YZX", "ZXY", "ZYX")]
    + [{"unit": 1.0}, {"unit": 39.37}, {"z_up": True}, {"all_positions": True}, {"naming": "cmu"}],
    ids=str,
)
def test_a_bvh_in_any_order_unit_and_axes(bake, options):
    assert_dances(bake, body("unreal", 45, seed=1), "unreal", write_bvh(bake, bvh(**options)))


SAVED_AS = {
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "utf-16": lambda text: text.encode("utf-16"),
    "bom": lambda text: text.encode("utf-8-sig"),
    "spaced": lambda text: "\n" + text.replace(" ", " \t ").replace("\n", " \n\n"),
    "tight": lambda text: re.sub(r"\s*\{", "{", text).replace(": ", ":").strip(),
    "lower case": str.lower,
    "decimal commas": lambda text: text.replace(".", ","),
}


@pytest.mark.parametrize("way", SAVED_AS)
def test_a_bvh_as_programs_and_people_save_it(bake, way):
    assert_dances(bake, body("unreal"), "unreal", write_bvh(bake, SAVED_AS[way](bvh())))


def test_a_calibration_pose_is_not_played(bake):
    head, rows = bvh().split("Frame Time: .0333333\n")
    first, rest = rows.split("\n", 1)
    pose = " ".join(["0", "100"] + ["0"] * (len(first.split()) - 2))
    held = rest.split("\n", 1)[0]
    rest = f"{held}\n" * (len(TIMES) - 1)
    source = write_bvh(bake, f"{head}Frame Time: .0333333\n{pose}\n{rest}")
    baked = bake(body("unity"), *CHAIN, "--anim", source)
    assert "calibration pose" in baked.stderr
    assert places(baked, names_in("unity").values())[0] == pytest.approx(
        dance_places()[1], abs=1e-3
    )


def test_a_broken_bvh_is_refused_with_its_line(bake):
    text = bvh()
    last = text.count("\n")
    broken = {
        "line 5: a channel such as Xrotation is due, not Wposition": text.replace(
            "Xpos", "Wpos", 1
        ),
        f"line {last}: a number is due, not nan, in frame 16": re.sub(r"\S+\n$", "nan\n", text),
        f"line {last}: more follows": text.replace("Frames: 16", "Frames: 15"),
        "a count of 1 to 1000000 frames": text.replace("Frames: 16", "Frames: 1e9"),
    }
    for message, content in broken.items():
        assert message in bake.refuses(body("unity"), *CHAIN, "--anim", write_bvh(bake, content))
    for size in range(10, len(text) - 20, 997):
        source = write_bvh(bake, text[:size])
        assert re.search(
            r"dance.bvh: line \d+", bake.refuses(body("unity"), *CHAIN, "--anim", source)
        )
    assert "holds no character" in bake.refuses(write_bvh(bake, text), *CHAIN)


def test_a_real_horse_is_no_humanoid(bake, assets):
    assert roles_shown(bake, assets / "gltf/m2m-horse.glb") == {}


@pytest.mark.parametrize(
    "name",
    [
        "fbx/shapell_generic.fbx",
        "vrm/uka.vrm",
        "vrm/Godette_vrm_v4.vrm",
        "gltf/m2m-sintel-sparse.glb",
    ],
)
@pytest.mark.lengthy
def test_real_limbs_point_as_the_captured_ones(bake, assets, poses, name):
    clip, output = assets / "bvh/cmu-05_20.bvh", "out" + name[-4:]
    theirs, ours = roles_shown(bake, clip), roles_shown(bake, assets / name)
    (bake.folder / "p.json").write_text(
        json.dumps({"chains": [{"start": ours["head"]}], "tails": {ours["head"]: [0, 0.1, 0]}})
    )
    bake.run(
        "bake",
        assets / name,
        "-o",
        output,
        "--physics",
        "p.json",
        "--anim",
        clip,
        "--fps",
        30,
        "--only-clips",
    )
    source, target = poses(clip), poses(output)
    facing = [-1, 1, -1] if "Godette" in name else 1

    def direction(frames):
        span = frames[:, 1, :3, 3] - frames[:, 0, :3, 3]
        return span / np.linalg.norm(span, axis=1, keepdims=True)

    for role, (parent, _) in SKELETON.items():
        if role.endswith(("LowerLeg", "Foot", "LowerArm", "Hand")):
            wanted = direction(source.of("#0", [theirs[parent], theirs[role]])[:-4:4])
            seen = direction(target.of("cmu-05_20", [ours[parent], ours[role]]))
            cosines = np.sum(wanted * seen[: len(wanted)] * facing, axis=1)
            angles = np.degrees(np.arccos(cosines.clip(-1, 1)))
            # A VRM keeps the slant of its own T-pose.
            assert (np.ptp(angles) if name.endswith(".vrm") else angles.max()) < 0.1, role
