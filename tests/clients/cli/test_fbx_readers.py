"""FBX files from Maya, 3ds Max, MotionBuilder and Blender, as Sinew, ufbx and Blender pose them."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from fbx_file import fbx_walker
from poses import as_matrices, assert_same_poses
from scene import TAIL

HERE = Path(__file__).parent

# Blender's importer draws straight lines between keys and reads one layer. It must still agree
# once Sinew has written these files' motion as plain keys.
PLAIN_KEYS_ONLY = ("anim_interpolation", "anim_layers", "max_transformed")
# It has one way to inherit scale, and turns a pre- or post-rotation in the node's own order.
BEYOND_BLENDER = ("game_sausage", "sausage_rrss", "post_rotate_order")


def assert_agrees(ours, path):
    theirs = json.loads(path.read_text())
    known = [i for i, columns in enumerate(theirs["rest"]) if columns]
    assert_same_poses(ours.rest[known], as_matrices([theirs["rest"][i] for i in known]))
    for frames, clip in zip(ours.clips.values(), theirs["clips"], strict=True):
        seen = as_matrices([[frame[i] for i in known] for frame in clip["frames"]])
        assert_same_poses(frames[:, known], seen)
    return theirs


def check_with_ufbx(ours, path, folder):
    (folder / "view.json").write_text(ours.text)
    command = [sys.executable, HERE / "read_with_ufbx.py", "view.json", path, "seen.json"]
    subprocess.run(command, cwd=folder, check=True, timeout=300)
    theirs = assert_agrees(ours, folder / "seen.json")
    for (name, times), clip in zip(ours.times.items(), theirs["clips"], strict=True):
        assert (name, [times[0], times[-1]]) == (clip["name"], pytest.approx(clip["span"]))
    skin = np.sort(np.reshape(theirs["skin"], (-1, 3)), axis=0)
    assert np.allclose(np.sort(ours.skin, axis=0), skin, atol=1e-5)


def check_with_blender(pairs, folder):
    words = []
    for i, (ours, path) in enumerate(pairs):
        (folder / f"{i}.json").write_text(ours.text)
        words += [f"{i}.json", path, f"{i}.seen.json"]
    script = ["--python-exit-code", "1", "--python", HERE / "read_with_blender.py"]
    subprocess.run(
        ["blender", "-b", *script, "--", *words],
        cwd=folder,
        env=os.environ | {"PATH": "/usr/bin:/bin:" + os.environ["PATH"]},
        check=True,
        timeout=600,
    )
    for i, (ours, _) in enumerate(pairs):
        assert_agrees(ours, folder / f"{i}.seen.json")


def written_back(play_asset, path, folder):
    subprocess.run([play_asset, path, folder / path.name], check=True, timeout=300)
    return folder / path.name


def baked_walkers(bake):
    tail = {"RotationOrder": 4, "PreRotation": [25, 0, 0]}
    fbx_walker([("walk", 0), ("run", 5)], tail).write(bake.folder / "in.fbx")
    for name, flags in {"whole.fbx": [], "part.fbx": ["--only-clips", "--clip", "run"]}.items():
        bake.run("bake", "in.fbx", "-o", name, "--chain", TAIL[0], *flags)
        yield bake.folder / name


def test_ufbx_plays_a_bake(bake, poses):
    for path in baked_walkers(bake):
        check_with_ufbx(poses(path), path, bake.folder)


def test_ufbx_agrees_on_real_files_and_on_what_is_written_back(assets, poses, play_asset, tmp_path):
    for path in sorted((assets / "fbx").glob("*.fbx")):
        print(path.name)
        ours = poses(path)
        check_with_ufbx(ours, path, tmp_path)
        check_with_ufbx(ours, written_back(play_asset, path, tmp_path), tmp_path)


@pytest.mark.blender
def test_blender_plays_a_bake(bake, poses):
    check_with_blender([(poses(path), path) for path in baked_walkers(bake)], bake.folder)


@pytest.mark.blender
def test_blender_agrees_on_real_files(assets, poses, play_asset, tmp_path):
    pairs = []
    for path in sorted((assets / "fbx").glob("*.fbx")):
        if any(part in path.name for part in BEYOND_BLENDER):
            continue
        pairs.append((poses(path), written_back(play_asset, path, tmp_path)))
        if not any(part in path.name for part in PLAIN_KEYS_ONLY):
            pairs.append((pairs[-1][0], path))
    check_with_blender(pairs, tmp_path)


@pytest.mark.blender
def test_blender_plays_a_captured_dance_on_a_real_character(bake, assets, poses):
    character = assets / "fbx/shapell_generic.fbx"
    bake.run("init", character, "-o", "physics.json")
    flags = ["--physics", "physics.json", "--anim", assets / "bvh/cmu-05_20.bvh", "--fps", 10]
    bake.run("bake", character, "-o", "out.fbx", *flags)
    check_with_blender([(poses("out.fbx"), "out.fbx")], bake.folder)
