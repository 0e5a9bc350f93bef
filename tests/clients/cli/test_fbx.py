"""Binary FBX: read by the format's formulas, and written with only the baked curves changed."""

import json
import re
import struct

import numpy as np
import pytest
from fbx_file import CUBIC, STEPPED, TCB, TICKS, Fbx, curves_of, euler, fbx_walker, parse
from poses import assert_same_poses
from scene import TAIL, walker

CHAIN = ("--chain", TAIL[0])
METRES = np.diag([0.01, 0.01, 0.01, 1])
PIVOTS = ["RotationOffset", "RotationPivot", "ScalingOffset", "ScalingPivot"]


def bake_fbx(bake, file, *flags):
    file.write(bake.folder / "in.fbx")
    return bake.run("bake", "in.fbx", "-o", "out.fbx", *flags)


def refusal(bake, content, *flags):
    (bake.folder / "in.fbx").write_bytes(content)
    message = bake.run("bake", "in.fbx", "-o", "out.fbx", *CHAIN, *flags, code=3).stderr
    assert [path.name for path in bake.folder.iterdir()] == ["in.fbx"]
    return message


@pytest.mark.parametrize("order", range(6))
def test_pivots_and_rotation_orders(tmp_path, poses, order):
    file, random = Fbx(), np.random.default_rng(order)
    keys = {}
    for name, parent in (("a", None), ("b", "a")):
        fixed = {key: random.normal(size=3) * 9 for key in PIVOTS}
        fixed |= {key: random.normal(size=3) * 90 for key in ("PreRotation", "PostRotation")}
        file.node(name, parent, T=[3, 20, 1], S=[1.5] * 3, RotationOrder=order, **fixed)
        keys[name] = random.normal(size=(2, 3)) * 120
    file.take("turn", 0, 1)
    for name, angles in keys.items():
        file.keys(name, "Lcl Rotation", [0, 1], angles)
    seen = poses(file.write(tmp_path / "a.fbx")).of("turn", "b")[:, 0]
    for frame, share in enumerate(np.arange(31) / 30):
        a, b = (file.local(name, R=[1 - share, share] @ keys[name]) for name in "ab")
        assert seen[frame] == pytest.approx(METRES @ a @ b, abs=1e-5)


@pytest.mark.parametrize("mode", [0, 1, 2])
def test_the_three_ways_to_inherit_scale(tmp_path, poses, mode):
    file = Fbx()
    file.node("a", S=[2, 3, 4], R=[10, 20, 30])
    file.node("b", "a", T=[1, 2, 3], R=[50, 0, 40], S=[1, 2, 1], InheritType=mode)
    file.node("c", "b", T=[5, 6, 7], InheritType=mode)
    turn_a, turn_b = euler([10, 20, 30])[:3, :3], euler([50, 0, 40])[:3, :3]
    size_a, size_b = np.diag([2, 3, 4]), np.diag([1, 2, 1])
    axes_b = turn_a @ [turn_b @ size_a, size_a @ turn_b, turn_b][mode] @ size_b
    place = turn_a @ size_a @ [1, 2, 3] + axes_b @ [5, 6, 7]
    assert poses(file.write(tmp_path / "a.fbx")).rest[2, :3, 3] == pytest.approx(place / 100, 1e-5)


def test_stepped_and_cubic_keys_and_layers(tmp_path, poses):
    file, times = Fbx(), np.arange(31) / 30
    for name in ("step", "cubic", "added", "replaced", "muted"):
        file.node(name)
    file.take("a", 0, 1)
    file.keys("step", "Lcl Translation", [0, 0.5], [[0] * 3, [100] * 3], STEPPED)
    file.keys("cubic", "Lcl Translation", [0, 1], [[0] * 3, [100] * 3], CUBIC, slopes=(0, 300))
    layers = {"added": {"Weight": 50.0}, "replaced": {"BlendMode": 1}, "muted": {"Mute": 1}}
    for name in layers:
        file.keys(name, "Lcl Translation", [0, 1], [[0] * 3, [100] * 3])
    for name, properties in layers.items():
        file.add_layer(**properties)
        file.keys(name, "Lcl Translation", [0], [[40] * 3])
    expected = [times >= 0.5, times**3, times + 0.2, times * 0 + 0.4, times]
    seen = poses(file.write(tmp_path / "a.fbx")).clips["a"][:, :, 0, 3]
    assert seen == pytest.approx(np.transpose(expected), abs=1e-6)


def test_units_and_axes_become_metres_with_y_up(tmp_path, poses):
    file = Fbx(UpAxis=2, FrontAxis=1, FrontAxisSign=-1, UnitScaleFactor=2.54)
    file.node("a", T=[100, 200, 300])
    file.quad("skin", [[0, 0, 100], [0, 0, 0], [1, 0, 0], [1, 1, 0]], "a")
    seen = poses(file.write(tmp_path / "a.fbx"))
    assert seen.rest[0, :3, 3] == pytest.approx([2.54, 7.62, -5.08])
    assert seen.skin[0] == pytest.approx([0, 2.54, 0], abs=1e-6)


@pytest.mark.parametrize("version", [7100, 7400, 7500, 7700])
def test_an_fbx_bakes_as_the_same_character_in_gltf(bake, poses, version):
    bake_fbx(bake, fbx_walker([("walk", 2)], version=version), *CHAIN)
    bake(walker(), *CHAIN)
    ours, theirs = poses("out.fbx"), poses("out.glb")
    assert ours.times["walk"] == pytest.approx(2 + np.arange(31) / 30)
    assert_same_poses(ours.of("walk", TAIL), theirs.of("walk", TAIL), degrees=0.05, share=1e-3)
    assert np.ptp(ours.of("walk", TAIL)[:, 2, 0, 3]) > 0.05


def test_everything_but_the_baked_curves_survives(bake):
    file = fbx_walker([("walk", 0), ("run", 5)])
    file.root.add("Studio", "notes", np.arange(99.0))
    bake_fbx(bake, file, *CHAIN, "--clip", "run")
    before, after = parse(bake.folder / "in.fbx"), parse(bake.folder / "out.fbx")
    for name in ("FBXHeaderExtension", "GlobalSettings", "Studio"):
        assert after[name].content() == before[name].content()
    for name in ("Objects", "Connections"):
        old, new = ([each.content() for each in root[name].children] for root in (before, after))
        kept = [a == b for a, b in zip(old, new, strict=False)]
        # A baked bone's Model gains the property that its curves drive.
        assert kept.count(False) == (len(TAIL) if name == "Objects" else 0)
    ((curve, *_),) = curves_of(after, TAIL[0], "Lcl Rotation")
    assert curve["KeyTime"].values[0].tolist() == [TICKS * (150 + i) // 30 for i in range(31)]


@pytest.mark.parametrize("order", range(6))
def test_written_angles_never_flip(bake, poses, order):
    """The chain follows a keyed bone that tumbles twice, through the gimbal lock of any order."""
    tail = {"RotationOrder": order, "PreRotation": [10, 0, 20], "RotationPivot": [1, 2, 0]}
    file = fbx_walker(tail=tail)
    file.keys(TAIL[0], "Lcl Rotation", [0, 1], [[0, 0, 0], [400, 720, -380]])
    physics = {"version": 1, "chains": [{"start": TAIL[0], "influence": 0.001}]}
    (bake.folder / "in.sinew.json").write_text(json.dumps(physics))
    bake_fbx(bake, file, "--fps", 240)
    (curves,) = curves_of(parse(bake.folder / "out.fbx"), TAIL[0], "Lcl Rotation")
    angles = np.array([curve["KeyValueFloat"].values[0] for curve in curves])
    assert np.abs(np.diff(angles)).max() < 120
    assert np.ptp(angles, axis=1).max() > 360
    baked, keyed = poses("out.fbx").of("walk", TAIL)[::8], poses("in.fbx").of("walk", TAIL)
    assert_same_poses(baked, keyed, degrees=1, share=2e-3)


def test_a_baked_bone_leaves_the_other_layers(bake, poses):
    flat, layered = fbx_walker(), fbx_walker()
    flat.keys(TAIL[0], "Lcl Rotation", [0], [[20, 0, 0]])
    layered.add_layer(Weight=50.0)
    layered.keys(TAIL[0], "Lcl Rotation", [0], [[40, 0, 0]])
    results = []
    for file in (flat, layered):
        bake_fbx(bake, file, *CHAIN)
        results.append(poses("out.fbx").of("walk", TAIL))
    assert_same_poses(*results)


def test_thinned_angles_keep_the_tolerance(bake, poses):
    bake_fbx(bake, fbx_walker(), *CHAIN, "--fps", 120)
    full, size = poses("out.fbx").of("walk", TAIL)[::4], (bake.folder / "out.fbx").stat().st_size
    bake_fbx(bake, fbx_walker(), *CHAIN, "--fps", 120, "--simplify", 0.002)
    thinned = poses("out.fbx").of("walk", TAIL)
    assert (bake.folder / "out.fbx").stat().st_size < size
    step = (len(thinned) - 1) // 30
    assert np.linalg.norm((full - thinned[::step])[..., 3], axis=-1).max() < 0.0021


def test_a_skinned_mesh_is_a_collider_and_shows_in_the_preview(bake, poses):
    def height(*flags):
        bake_fbx(bake, fbx_walker(), *CHAIN, "--preset", "hair", *flags)
        hips, tip = poses("out.fbx").of("walk", ["hips", TAIL[2]])[0]
        return (np.linalg.inv(hips) @ tip)[1, 3]

    assert height() < 30
    assert height("--collide-with", "shelf", "--preview", "page.html") > 31
    assert re.search(r'"surfaces": ?\[ ?\{ ?"positions"', (bake.folder / "page.html").read_text())


def test_vertices_without_weights_draw_one_warning(bake):
    file = fbx_walker()
    flags = [*CHAIN, "--collide-with", "shelf", "--preview", "page.html"]
    assert "no weights" not in bake_fbx(bake, file, *flags).stderr
    cluster = file.objects.all("Deformer")[-1]
    cluster["Weights"].values = [np.array([1.0, 1, 1, 0])]
    warning = "shelf has no weights on 1 of its vertices"
    assert bake_fbx(bake, file, *flags).stderr.count(warning) == 1
    assert warning in bake.run("init", "in.fbx", "--prefix", TAIL[0]).stderr


def test_only_clips_keeps_the_skeleton_and_the_baked_take(bake, poses):
    file = fbx_walker([("walk", 0), ("run", 5)])
    flags = [*CHAIN, "--clip", "run", "--collide-with", "shelf"]
    bake_fbx(bake, file, *flags)
    whole = poses("out.fbx")
    for flag, meshes in (("--only-clips", 0), ("--drop-other-clips", 1)):
        bake_fbx(bake, file, *flags, flag)
        part, root = poses("out.fbx"), parse(bake.folder / "out.fbx")
        assert (list(part.clips), part.index) == (["run"], whole.index)
        assert np.array_equal(part.clips["run"], whole.clips["run"])
        assert len(root["Objects"].all("Geometry")) == meshes
        ids = {0} | {each.values[0] for each in root["Objects"].children}
        assert all(set(link.values[1:3]) <= ids for link in root["Connections"].children)


def test_takes_of_other_files_are_added_under_their_names(bake, poses):
    fbx_walker([("mixamo.com", 0)]).write(bake.folder / "jog.fbx")
    walker().write(bake.folder / "walk.glb")
    bake_fbx(bake, fbx_walker([]), *CHAIN, "--anim", "jog.fbx", "--anim", "walk.glb")
    seen = poses("out.fbx")
    assert list(seen.clips) == ["jog", "walk"]
    assert_same_poses(seen.of("jog", TAIL), seen.of("walk", TAIL), degrees=0.05, share=1e-3)


def test_what_is_not_evaluated_is_named(bake):
    tension, pivot, constrained = fbx_walker(), fbx_walker(), fbx_walker()
    tension.keys("head", "Lcl Rotation", [0, 1], np.eye(3)[:2], TCB)
    assert re.search("Lcl Rotation of head: .* TCB", refusal(bake, tension.encode()))
    pivot.keys("head", "RotationPivot", [0, 1], np.eye(3)[:2])
    assert "RotationPivot of head" in refusal(bake, pivot.encode())
    assert "FBX 6.1" in refusal(bake, fbx_walker(version=6100).encode())
    assert "Export it again" in refusal(bake, b"; FBX 7.4.0 project file\n")
    constrained.add("Constraint", "aim", "Constraint", "Aim")
    assert "constraints are kept but not evaluated" in bake_fbx(bake, constrained, *CHAIN).stderr


def test_the_output_has_the_format_of_the_input(bake):
    fbx_walker().write(bake.folder / "in.fbx")
    assert "the output is a .fbx" in bake.refuses("in.fbx", *CHAIN, code=2)
    walker().write(bake.folder / "in.glb")
    assert "input is glTF" in bake.run("bake", "in.glb", "-o", "a.fbx", *CHAIN, code=2).stderr


def test_a_cut_or_damaged_file_is_refused_with_the_place(bake):
    whole = fbx_walker().encode()
    for size in [*range(12, len(whole), 211), len(whole) - 1]:
        assert re.search(r"cut short.*byte \d+|byte \d+.*cut short", refusal(bake, whole[:size]))
    keys = whole.index(b"KeyValueFloat") + len("KeyValueFloat")
    for offset, word in ((-17, 1), (1, 1 << 30), (15, 0)):
        at = keys + offset - (4 if offset < 0 else 0)
        damaged = whole[:at] + struct.pack("<I", word) + whole[at + 4 :]
        assert re.search(r"at byte \d+ is damaged", refusal(bake, damaged))


@pytest.mark.parametrize(("packs", "offset"), [(True, 1), (True, 5), (True, 900), (False, 1)])
def test_damage_in_an_array_that_is_only_copied_is_refused(bake, packs, offset):
    file = fbx_walker()
    file.objects["Geometry"].add("Normals", np.random.default_rng(0).normal(size=6000))
    content = bytearray(file.encode(packs))
    content[content.index(b"Normals") + len("Normals") + offset] ^= 2
    assert re.search(r"Normals at byte \d+ is damaged", refusal(bake, content))


def test_a_small_file_cannot_ask_for_much(bake):
    bomb = fbx_walker()
    bomb.objects["AnimationCurve"]["KeyTime"].values = [np.zeros(1 << 25, "<i8")]
    assert "memory budget" in refusal(bake, bomb.encode())
    endless = fbx_walker([])
    endless.take("long", 0, 1e6)
    assert "limit of 1000000 frames" in refusal(bake, endless.encode())
