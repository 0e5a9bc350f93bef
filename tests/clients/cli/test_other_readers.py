"""Bakes as other programs see them: the Khronos validator, three-vrm and Blender."""

import json
import os
import subprocess
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
import pytest
from scene import degrees_between

HERE = Path(__file__).parent
CLIPS = ["001_motion_pose", "003_humidai", "004_hello_1", "idle_loop"]
CHARACTERS = {
    "gltf/Fox.glb": "--chain b_Tail01_012 --preset tail --collide-with fox",
    "gltf/Fox-embedded.gltf": "--detect --loop",
    "gltf/Fox/Fox.gltf": "--detect --simplify 0.1",
    "gltf/m2m-fox.glb": "--chain Tail_Base",
    "gltf/m2m-horse.glb": "--chain tail_1",
    "gltf/m2m-quadruped-cubicspline.glb": "--chain Tail_Base",
    "gltf/KayKit-Mage.glb": "--chain Mage_Cape",
    "gltf/rigged_simple.gltf": "--chain Bone",
    "gltf/interpolation_test/interpolation_test.gltf": "--physics cube.json",
    "vrm/Godette_vrm_v4.vrm": "--drop-springs --anim {}/vrma/003_humidai.vrma",
}


def node(script, *arguments):
    done = subprocess.run(["node", HERE / script, *arguments], capture_output=True, timeout=300)
    assert done.returncode == 0, done.stderr.decode()
    return json.loads(done.stdout.splitlines()[-1])


def assert_no_new_errors(bake, source, flags):
    outputs = [bake.folder / "out.glb", bake.folder / "elsewhere" / "out.gltf"]
    for output in outputs:
        bake.run("bake", source, "-o", output, *flags)
    before, *after = map(Counter, node("validate_gltf.mjs", source, *outputs))
    assert [errors - before for errors in after] == [Counter()] * 2


@pytest.mark.browser
def test_the_baked_sample_is_valid(bake):
    bake.run("sample", "-o", "sample.glb")
    assert_no_new_errors(bake, bake.folder / "sample.glb", ["--simplify", "0.001"])


@pytest.mark.browser
@pytest.mark.parametrize("name", CHARACTERS)
def test_a_bake_adds_no_validator_error(bake, assets, name):
    cube = {"version": 1, "chains": [{"start": "Cube.001"}], "tails": {"Cube.001": [1, 0, 0]}}
    (bake.folder / "cube.json").write_text(json.dumps(cube))
    flags = [word.format(assets) for word in CHARACTERS[name].split()]
    assert_no_new_errors(bake, assets / name, flags)


def test_files_that_cannot_bake_say_why(bake, assets):
    assert "no animation" in bake.refuses(assets / "gltf/m2m-sintel-sparse.glb", "--detect")
    cubes = assets / "gltf/interpolation_test/interpolation_test.gltf"
    assert '"tails"' in bake.refuses(cubes, "--chain", "Cube.001")


@pytest.mark.browser
@pytest.mark.parametrize("clip", CLIPS)
def test_godette_moves_as_in_three_vrm(bake, assets, clip):
    """With -s, this prints the table in docs/vrm.md."""
    avatar, animation = assets / "vrm/Godette_vrm_v4.vrm", assets / "vrma" / f"{clip}.vrma"
    baked = bake(avatar, "--anim", animation, "--fps", 60, "--preroll", 0)
    humanoid = baked.json["extensions"]["VRM"]["humanoid"]["humanBones"]
    role = {bone["node"]: bone["bone"] for bone in humanoid}
    played = node("play_three_vrm.mjs", bake.folder / "out.glb", animation)
    stock, same_body = np.array(played["stock"]), np.array(played["sameBody"])
    gaps = defaultdict(list)
    for (bone, path), (times, keys) in baked.clips[clip].items():
        frames = np.round(times * 60).astype(int)
        common = (np.abs(times * 60 - frames) < 1e-3) & (frames < len(stock))
        keys, frames = keys[common], frames[common]
        if path == "translation":
            gaps["hips, mm"].extend(1000 * np.linalg.norm(keys - stock[frames, bone, :3], axis=1))
        elif bone in role:
            on_chest = role[bone] in ("neck", "leftShoulder", "rightShoulder")
            part = "neck and shoulders" if on_chest else "other bones"
            gaps[part].extend(degrees_between(keys, stock[frames, bone, 3:]))
        else:
            gaps["springs"].extend(degrees_between(keys, stock[frames, bone, 3:]))
            gaps["springs, same body"].extend(degrees_between(keys, same_body[frames, bone, 3:]))
    print(clip, {part: f"{np.mean(gap):.2g} / {max(gap):.3g}" for part, gap in gaps.items()})
    assert max(gaps["hips, mm"]) < 0.1
    assert max(gaps["other bones"]) < 0.01
    assert max(gaps["springs, same body"]) < 0.01


BLENDER_SCRIPT = """
import json, sys, bpy, numpy
numpy.bool = bool  # for the importer of Blender 3.4
bpy.ops.wm.read_factory_settings(use_empty=True)
bpy.context.scene.render.fps = 30
bpy.ops.import_scene.gltf(filepath="out.glb")
rig = next(each for each in bpy.data.objects if each.type == "ARMATURE")
frames = []
for frame in range(20):
    bpy.context.scene.frame_set(frame)
    frames.append({bone.name: list(rig.matrix_world @ bone.head) for bone in rig.pose.bones})
json.dump(frames, open("heads.json", "w"))
"""


@pytest.mark.blender
def test_blender_plays_the_baked_sample(bake):
    bake.run("sample", "-o", "sample.glb")
    baked = bake("sample.glb")
    subprocess.run(
        ["blender", "-b", "--python-exit-code", "1", "--python-expr", BLENDER_SCRIPT],
        cwd=bake.folder,
        env=os.environ | {"PATH": "/usr/bin:/bin:" + os.environ["PATH"]},
        check=True,
        timeout=300,
    )
    for frame, heads in enumerate(json.loads((bake.folder / "heads.json").read_text())):
        world = baked.world(next(iter(baked.clips)), frame / 30)
        for name, (x, y, z) in heads.items():
            assert world[baked.index[name], :3, 3] == pytest.approx([x, z, -y], abs=1e-3)
