"""`sinew init` on real characters, and `sinew bake` on what it writes, unedited."""

import json
import subprocess

import numpy as np
import pytest
from character import Character
from intersection import winding

DETECTED = {
    "gltf/Fox.glb": ["b_Tail01_012"],
    "gltf/m2m-fox.glb": ["Ear_L", "Ear_R", "Tail_Base"],
    "gltf/m2m-horse.glb": ["ear_1_r", "ear_1_l", "tail_1"],
    "gltf/m2m-quadruped-cubicspline.glb": ["Tail_Base"],
    "gltf/m2m-sintel-sparse.glb": [],
    "gltf/KayKit-Mage.glb": ["Mage_Cape"],
}
TAILED = ["Fox.glb", "m2m-fox.glb", "m2m-horse.glb"]


@pytest.fixture
def init(sinew, assets, tmp_path):
    def run(name, *flags):
        document = tmp_path / "physics.json"
        command = [sinew, "init", assets / name, "-o", document, "--force", *flags]
        result = subprocess.run(command, capture_output=True, text=True)
        if "found no chains" in result.stderr:
            return {"chains": []}
        assert result.returncode == 0, result.stderr
        return json.loads(document.read_text())

    return run


@pytest.fixture
def bake(sinew, assets, tmp_path):
    def run(name, physics, *flags):
        document, output = tmp_path / "physics.json", tmp_path / "baked.glb"
        document.write_text(json.dumps(physics))
        command = [sinew, "bake", assets / name, "--physics", document, "-o", output, *flags]
        subprocess.run(command, check=True)
        return Character(output)

    return run


def frames_in_body(character, chain):
    """How many frames have part of the tail's core in the body, and how many frames there are.

    The core runs through the joints, from the second to the tip. The body is the skin that the tail
    does not move.
    """
    bones = [character.index[chain["start"]]]
    while "children" in character.nodes[bones[-1]]:
        bones.append(character.nodes[bones[-1]]["children"][0])
    (mesh,) = character.meshes()
    share = (mesh.weights * np.isin(mesh.bones, bones)).sum(axis=1)
    body = mesh.triangles[share[mesh.triangles].mean(axis=1) < 0.5]
    inside = []
    for clip in character.clips:
        for time in character.times(clip)[::3]:
            world = character.world(clip, time)
            skin = mesh.posed(world)
            farthest = np.linalg.norm(skin - world[bones[0], :3, 3], axis=1) * (share > 0.9)
            joints = np.vstack([world[bones[1:], :3, 3], skin[farthest.argmax()]])
            core = np.vstack([joints[:-1], (joints[1:] + joints[:-1]) / 2])
            inside.append(winding(core, skin[body]).max() > 0.5)
    return sum(inside), len(inside)


@pytest.mark.parametrize("name", DETECTED)
def test_detection_takes_tails_and_ears_and_no_limb(init, name):
    assert [chain["start"] for chain in init(name, "--detect")["chains"]] == DETECTED[name]


@pytest.mark.parametrize("name", TAILED)
def test_tails_stay_out_of_their_bodies(init, bake, name):
    physics = init(f"gltf/{name}")
    inside, frames = frames_in_body(bake(f"gltf/{name}", physics), physics["chains"][-1])
    assert inside == 0, f"of {frames}"


def test_it_is_the_capsules_that_keep_a_limp_tail_out(init, bake):
    name, flags = "gltf/m2m-horse.glb", ["--clip", "Rear"]
    physics = init(name)
    tail = physics["chains"][-1]
    tail.update(stiffness=0, keep_shape=0, cone_limit=180)
    baked = bake(name, physics, *flags)
    baked.clips = {"Rear": baked.clips["Rear"]}
    assert frames_in_body(baked, tail)[0] == 0
    tail["collide"] = False
    baked = bake(name, physics, *flags)
    baked.clips = {"Rear": baked.clips["Rear"]}
    assert frames_in_body(baked, tail)[0] > 0


def test_springs_come_as_they_are_or_converted(init, bake, assets):
    name = "vrm/Godette_vrm_v4.vrm"
    kept, converted = init(name), init(name, "--convert")
    assert [chain["motion"] for chain in kept["chains"]] == ["vrm"] * 8
    assert len(kept["colliders"]) == 4
    assert [c["start"] for c in converted["chains"]] == [c["start"] for c in kept["chains"]]
    assert {chain["motion"] for chain in converted["chains"]} == {"spring"}
    assert converted["colliders"][:4] == kept["colliders"]
    assert "head_Armature" in [collider.get("name") for collider in converted["colliders"]]
    for physics in (kept, converted):
        baked = bake(name, physics, "--anim", assets / "vrma/003_humidai.vrma")
        (tracks,) = baked.clips.values()
        assert np.ptp(tracks[baked.index["Ribbon"], "rotation"][1], axis=0).max() > 0.01


def test_an_mmd_body_is_told_alike_without_its_humanoid_map(init, assets, tmp_path):
    def met(physics):
        return {name: group.get("colliders") for name, group in physics["groups"].items()}

    character = Character(assets / "vrm/uka.vrm")
    character.json["extensions"] = {}
    assert met(init(character.save(tmp_path / "plain.glb"))) == met(init("vrm/uka.vrm"))
