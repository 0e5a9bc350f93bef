"""A skirted, skinned character, from its import to a looped export."""

import json
import re
import subprocess

import bpy
import numpy as np
import pytest
import scenes
from scenes import degrees, play

ops = bpy.ops.sinew


def command(build, folder, *words):
    program = build / "clients/cli/sinew"
    subprocess.run([program, *words], cwd=folder, check=True, timeout=120, capture_output=True)


def in_full(part, obj, document):
    """With every default, and without the names that only label things."""
    document = {key: value for key, value in document.items() if key != "$schema"}
    tails = document.pop("tails", {})
    bones = part("rig.skeleton").skeleton_of(obj).wire_bones(np.eye(4))
    with part("daemon").client().create_rig(bones, document) as rig:
        full = rig.get()
    starts = {chain.pop("name", chain["start"]): chain["start"] for chain in full["chains"]}
    parts = {}
    for chain in full["chains"]:
        parts.setdefault(chain.pop("group", chain["start"]), set()).add(chain["start"])
    for link in full["links"]:
        link["chains"] = sorted(starts[name] for name in link["chains"])
    for collider in full["colliders"]:
        del collider["name"]
    return full | {
        "tails": tails,
        "groups": sorted(map(sorted, parts.values())),
        "chains": {chain["start"]: chain for chain in full["chains"]},
        "links": sorted(full["links"], key=lambda link: link["chains"]),
        "colliders": sorted(full["colliders"], key=lambda collider: collider["bone"]),
    }


def allowance(path):
    """Blender rounds the rest pose anew, and the descent that fits capsules magnifies that.

    The command differs from itself by as much when its vertices change in their last bit.
    """
    is_fitted = re.fullmatch(r"\.colliders\[\d+\]\.(a|b|radius).*|\.chains\..*\.radius.*", path)
    return 0.021 if is_fitted else 1e-6


def differences(a, b, path=""):
    if isinstance(a, dict) and isinstance(b, dict):
        for key in a.keys() | b.keys():
            yield from differences(a.get(key), b.get(key), f"{path}.{key}")
    elif isinstance(a, list) and isinstance(b, list) and len(a) == len(b):
        for index, pair in enumerate(zip(a, b, strict=True)):
            yield from differences(*pair, f"{path}[{index}]")
    elif a != (pytest.approx(b, abs=allowance(path)) if isinstance(b, float) else b):
        yield f"{path}: {a} and {b}"


@pytest.mark.parametrize("garment", ["short", "coat"])
def test_the_command_and_the_addon_give_one_document(garment, part, build, tmp_path):
    obj = scenes.sample_character(build, tmp_path, garment)
    ops.set_up()
    ops.export_settings(filepath=str(tmp_path / "addon.json"))
    command(build, tmp_path, "init", f"{garment}.glb", "--detect", "-o", "command.json")
    ours, theirs = (
        in_full(part, obj, json.loads((tmp_path / f"{name}.json").read_text()))
        for name in ("addon", "command")
    )
    assert len(ours["chains"]) > 6 and ours["links"] and ours["colliders"]
    assert list(differences(ours, theirs)) == []


def test_from_import_to_a_looped_export(build, scene, problems, tmp_path):
    obj = scenes.sample_character(build, tmp_path, "pleated", "TEMPERANCE")
    ops.set_up()
    settings = obj.sinew
    assert {"Skirt", "Tail"} <= set(settings.groups.keys())
    assert all(chain.group for chain in settings.chains)
    assert settings.chains[settings.active_chain].group == "Skirt"
    counts = [len(settings.chains), len(settings.links), len(settings.colliders)]
    ops.set_up()
    assert [len(settings.chains), len(settings.links), len(settings.colliders)] == counts

    hem = [chain.end for chain in settings.chains if chain.group == "Skirt"]
    frames = range(scene.frame_start, scene.frame_end + 1)
    scene.sinew.loop, scene.sinew.key_tolerance = True, 0.002
    ops.bake()
    baked = play(obj, frames, hem)
    assert degrees(baked[0], baked[-1]) < 0.05 < 10 < degrees(baked, baked[0])
    assert problems(obj) == ""
    name = settings.bakes[0].source.name
    keys = scenes.keys_of(obj.animation_data.action)
    reduced = sum(len(keys[f'pose.bones["{bone}"].rotation_quaternion', 0]) for bone in hem)
    assert reduced < len(hem) * len(frames)
    for suffix in ("fbx", "glb"):
        ops.export_clips(filepath=str(tmp_path / f"out.{suffix}"))
    assert scenes.fbx_takes(tmp_path / "out.fbx") == [name]
    gltf = scenes.gltf_json(tmp_path / "out.glb")
    (clip,) = gltf["animations"]
    written = [
        gltf["accessors"][clip["samplers"][channel["sampler"]]["input"]]["count"]
        for channel in clip["channels"]
        if channel["target"]["path"] == "rotation"
        if gltf["nodes"][channel["target"]["node"]]["name"] in hem
    ]
    assert (clip["name"], sum(written)) == (name, reduced)

    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.context.scene.render.fps = 30
    bpy.ops.import_scene.gltf(filepath=str(tmp_path / "out.glb"), bone_heuristic="BLENDER")
    (obj,) = (each for each in bpy.data.objects if each.type == "ARMATURE")
    assert np.abs(play(obj, range(len(frames)), hem) - baked)[..., 3].max() < 0.002


def test_cuts_are_those_of_the_commands_report(build, scene, part, tmp_path):
    obj = scenes.sample_character(build, tmp_path, "short")
    ops.set_up()
    scenes.choose_clip(obj, "kick")
    ops.bake(find_cuts=True)
    survey_of = part("baking.cuts").survey_of
    fitted = sum(cut.length for cut in survey_of(obj).cuts)
    obj.sinew.groups["Skirt"].influence = 0
    ops.bake(find_cuts=True)
    worst = survey_of(obj).worst()
    assert sum(cut.length for cut in survey_of(obj).cuts) > 5 * fitted
    ops.go_to_worst_cut()
    marks = part("ui.wireframes").lines_of(obj, scene)
    assert scene.frame_current == worst.frame
    rings = marks["cut"].reshape(-1, 144, 3).mean(axis=1)
    assert np.abs(rings - worst.point).max(axis=1).min() < 1e-4

    ops.export_settings(filepath=str(tmp_path / "rig.json"))
    words = ["--physics", "rig.json", "--clip", "kick", "--report", "report.json", "-o", "out.glb"]
    command(build, tmp_path, "bake", "short.glb", *words)
    cuts = json.loads((tmp_path / "report.json").read_text())["clips"][0]["cuts"]
    (reported,) = (each for each in cuts if each["garment"] == "Skirt")
    assert (worst.garment, worst.frame, worst.bone) == (
        "Skirt",
        reported["frame"],
        reported["bone"],
    )
    assert len(survey_of(obj).cut_frames("Skirt")) == reported["frames_showing"]
    assert worst.length == pytest.approx(reported["length"], rel=0.01)


def test_half_a_body_under_a_mirror_modifier_counts_as_whole(part, scene):
    sides = [(f"leg.{s}", "hips", (x, 0, 1), (x, 0, 0.5)) for s, x in (("L", 0.1), ("R", -0.1))]
    obj = scenes.armature([scenes.HIPS, *sides])
    half = scenes.sheet("Body", (0.1, 0, 0.7), 0.05)
    half.modifiers.new("Mirror", "MIRROR")
    scenes.skin(half, obj, {"leg.L": range(4), "leg.R": []})
    obj.pose.bones["hips"].location.x = 5
    skin = part("rig.skin").skin_of(obj, scene)
    vertices = np.frombuffer(skin.meshes[0]["vertices"], "<f4").reshape(-1, 3)
    assert (skin.bones, obj.data.pose_position) == ({1, 2}, "POSE")
    assert np.allclose(vertices.mean(axis=0), (0, 0.7, 0), atol=1e-6)
