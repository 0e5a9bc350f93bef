"""Baked keys: what they hold, where they play, and what a bake must not lose."""

from pathlib import Path

import bpy
import numpy as np
import pytest
import scenes
from scenes import TAIL, degrees, keys_of, play, tailed

ops = bpy.ops.sinew


def only_armature():
    (obj,) = (obj for obj in bpy.data.objects if obj.type == "ARMATURE")
    return obj


def imported_from_fbx(path):
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.import_scene.fbx(filepath=str(path), anim_offset=0)
    return only_armature()


def test_the_bake_equals_playback_and_plays_without_the_addon(addon, scene):
    obj = tailed(connected=False)
    obj.sinew.chains[0].head_simulate, scene.sinew.wind_strength = True, 8
    own = keys_of(obj.animation_data.action)
    live = play(obj)
    scene.frame_set(7)
    ops.bake()
    assert (obj.sinew.freeze, scene.frame_current) == (True, 7)
    baked = keys_of(obj.animation_data.action)
    assert {path: baked[path] for path in own} == own
    new = [curve for curve in scenes.curves(obj.animation_data.action) if "dyn_" in curve.data_path]
    assert {key.interpolation for curve in new for key in curve.keyframe_points} == {"LINEAR"}
    addon.unregister()
    try:
        assert np.allclose(play(obj), live, atol=1e-5)
    finally:
        addon.register()


def test_the_preview_range_and_no_freezing(scene):
    obj = tailed()
    scene.use_preview_range, scene.sinew.freeze_after = True, False
    scene.frame_preview_start, scene.frame_preview_end = 5, 12
    ops.bake()
    assert (obj.sinew.freeze, obj.animation_data.action.name) == (False, "RigAction")
    live = play(obj, range(5, 13))
    obj.sinew.freeze = True
    keys = keys_of(obj.animation_data.action)[f'pose.bones["{TAIL[0]}"].rotation_quaternion', 0]
    assert [frame for frame, _ in keys] == list(range(5, 13))
    assert degrees(play(obj, range(5, 13)), live) < 0.01


def test_all_armatures_one_in_the_nla_and_one_without_animation():
    stacked, still = tailed(), tailed("Still", swaying=False)
    data = stacked.animation_data
    data.nla_tracks.new().strips.new("Sway", 1, data.action)
    data.action = None
    live = [play(obj) for obj in (stacked, still)]
    assert degrees(live[0], live[1]) > 5
    ops.bake(all=True)
    assert max(degrees(play(obj), live[n]) for n, obj in enumerate((stacked, still))) < 0.01
    ops.unfreeze(all=True)
    assert (data.action, still.animation_data.action) == (None, None)
    assert np.array_equal(play(still), live[1])


def test_work_done_in_the_baked_action_is_kept():
    obj = tailed()
    for frame, turn in ((1, (1, 0, 0, 0)), (9, (0.8, 0.6, 0, 0))):
        obj.pose.bones[TAIL[1]].rotation_quaternion = turn
        obj.pose.bones[TAIL[1]].keyframe_insert("rotation_quaternion", frame=frame)
    own = keys_of(obj.animation_data.action)
    ops.bake()
    obj.location.z = 2
    obj.keyframe_insert("location", frame=3)
    ops.bake()
    assert ("location", 2) in keys_of(obj.animation_data.action)
    ops.unfreeze()
    moved = {("location", axis): [(3, value)] for axis, value in enumerate((0, 0, 2))}
    assert keys_of(obj.animation_data.action) == own | moved
    assert keys_of(bpy.data.actions["RigAction"]) == own


def test_each_action_keeps_its_own_bake():
    obj = tailed()
    ops.bake()
    ops.unfreeze()
    obj.animation_data.action = obj.animation_data.action.copy()
    obj.animation_data.action.name = "Run"
    ops.bake()
    assert bpy.data.actions.keys() == ["RigAction", "RigAction Sinew", "Run", "Run Sinew"]


def test_a_failed_bake_keeps_the_earlier_one(preferences, tmp_path):
    obj = tailed()
    ops.bake()
    baked = play(obj)
    preferences.sinewd = str(tmp_path / "absent")
    with pytest.raises(RuntimeError, match="Cannot bake Rig at frame 1: Cannot start"):
        ops.bake()
    assert obj.sinew.freeze
    assert np.array_equal(play(obj), baked)


@pytest.mark.parametrize("travel", [0, 1.5])
@pytest.mark.parametrize("last", [12, 13])
def test_a_loop_equals_the_endless_cycle(scene, last, travel):
    """With and without root motion, and with and without the first frame again at the end."""
    obj = tailed(swaying=False)
    hips = obj.pose.bones["hips"]
    hips.rotation_mode = "XYZ"
    for frame in range(1, 135):
        phase = (frame - 1) / 12
        hips.rotation_euler.y, hips.location.z = 0.5 * np.sin(2 * np.pi * phase), travel * phase
        hips.keyframe_insert("rotation_euler", frame=frame)
        hips.keyframe_insert("location", frame=frame)
    endless = play(obj, range(1, 134))[120:]
    assert degrees(play(obj, [1]), endless[0]) > 3
    scene.frame_end, scene.sinew.loop = last, True
    ops.bake()
    assert degrees(play(obj, range(1, last + 1)), endless[:last]) < 0.2


def test_a_bake_survives_fbx(tmp_path):
    obj = tailed()
    ops.bake()
    baked = play(obj)
    bpy.ops.export_scene.fbx(
        filepath=str(tmp_path / "shot.fbx"),
        add_leaf_bones=False,
        bake_anim_use_all_actions=False,
        bake_anim_use_nla_strips=False,
        bake_anim_simplify_factor=0,
    )
    assert degrees(play(imported_from_fbx(tmp_path / "shot.fbx")), baked) < 0.05


@pytest.fixture
def headless(addon):
    script = Path(addon.__file__).with_name("bake_file.py")
    return lambda *words: scenes.run_in_a_fresh_process(script, *words)


def test_the_headless_command_on_a_blend_file(headless, tmp_path):
    live = play(tailed())
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"))
    done = headless(tmp_path / "shot.blend", "-o", tmp_path / "baked.blend")
    assert done.returncode == 0, done.stdout
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "baked.blend"))
    assert only_armature().sinew.freeze
    assert degrees(play(only_armature()), live) < 0.01


def test_the_headless_command_on_an_fbx_file(headless, scene, tmp_path):
    obj = tailed()
    live = play(obj)
    ops.export_settings(filepath=str(tmp_path / "rig.sinew.json"))
    scene.sinew.enabled = False
    source, baked = tmp_path / "walk.fbx", tmp_path / "baked.fbx"
    bpy.ops.export_scene.fbx(
        filepath=str(source), add_leaf_bones=False, bake_anim_simplify_factor=0
    )
    done = headless(source, "-o", baked)
    assert (done.returncode, "give --physics" in done.stdout, baked.exists()) == (1, True, False)
    done = headless(source, "-o", baked, "--physics", tmp_path / "rig.sinew.json")
    assert done.returncode == 0, done.stdout
    obj = imported_from_fbx(baked)
    first = int(obj.animation_data.action.frame_range[0])
    assert degrees(play(obj, range(first, first + 24), TAIL[:3]), live[:, :3]) < 2


def shaped(obj):
    """A skinned mesh with one shape key, which is returned."""
    face = scenes.sheet("Face", (0, 0, 1), 0.1)
    scenes.skin(face, obj, {"hips": range(4)})
    face.shape_key_add(name="Basis")
    smile = face.shape_key_add(name="Smile")
    smile.data[0].co.z, smile.value = 2, 0
    return smile


def test_every_slot_is_kept():
    if bpy.app.version < (4, 4):
        pytest.skip("this Blender has no slots")
    obj = tailed()
    smile, source = shaped(obj), obj.animation_data.action
    data = smile.id_data.animation_data_create()
    data.action, data.action_slot = source, source.slots.new("KEY", "Face")
    smile.keyframe_insert("value", frame=3)
    own = keys_of(source)
    ops.bake()
    baked = obj.animation_data.action
    assert baked.slots.keys() == source.slots.keys()
    assert ('key_blocks["Smile"].value', 0) in own
    assert own.items() <= keys_of(baked).items()


CLIPS = {"Walk": (12, 0.25), "Run|Fast": (8, 0.5), "Idle": (20, None)}  # frames, and the smile


def three_baked_clips():
    """Returns the armature, and each clip's poses."""
    obj, scene = tailed(swaying=False), bpy.context.scene
    smile, hips, poses = shaped(obj), obj.pose.bones["hips"], {}
    for number, (name, (frames, value)) in enumerate(CLIPS.items()):
        for owner in (obj, smile.id_data):
            owner.animation_data_create().action = None
        for frame, x in ((1, 0), (frames, 0.2 * (number - 1.5))):
            hips.location.x, smile.value = x, value or 0
            hips.keyframe_insert("location", frame=frame)
            if value:
                smile.keyframe_insert("value", frame=frame)
        obj.animation_data.action.name, scene.frame_end = name, frames
        ops.bake()
        poses[name] = play(obj, range(1, frames + 1))
    return obj, poses


def check_fbx_takes(path, poses, degrees_allowed):
    assert scenes.fbx_takes(path) == list(CLIPS)
    obj = imported_from_fbx(path)
    (keys,) = bpy.data.shape_keys
    for name, (frames, value) in CLIPS.items():
        keys.key_blocks["Smile"].value = 0
        for owner in (obj, keys):
            data = owner.animation_data_create()
            data.action = bpy.data.actions.get(f"{owner.name}|{name}")
            if getattr(data, "action_suitable_slots", None):
                data.action_slot = data.action_suitable_slots[0]
        assert obj.animation_data.action.frame_range[:] == pytest.approx((0, frames - 1))
        played = play(obj, range(frames), TAIL[:3])
        assert degrees(played, poses[name][:, :3]) < degrees_allowed
        assert np.allclose(played[:, 0, :, 3], poses[name][:, 0, :, 3], atol=1e-4)
        assert keys.key_blocks["Smile"].value == pytest.approx(value or 0)


def test_three_clips_leave_as_three_takes_each_with_its_shape_keys(tmp_path, scene):
    obj, poses = three_baked_clips()
    data = obj.animation_data
    data.nla_tracks.new().strips.new("Walk", 1, bpy.data.actions["Walk"]).name = "Walk"
    data.nla_tracks[0].mute = True
    before = (data.action, bpy.context.mode, scene.sinew.enabled, data.nla_tracks.keys())
    for name in ("hero.fbx", "hero.glb"):
        ops.export_clips(filepath=str(tmp_path / name))
        assert (
            data.action,
            bpy.context.mode,
            scene.sinew.enabled,
            data.nla_tracks.keys(),
        ) == before
    assert data.nla_tracks[0].strips.keys() == ["Walk"]
    clips = {clip["name"]: clip for clip in scenes.gltf_json(tmp_path / "hero.glb")["animations"]}
    paths = {n: {c["target"]["path"] for c in clip["channels"]} for n, clip in clips.items()}
    assert {name: "weights" in each for name, each in paths.items()} == {
        name: bool(value) for name, (_, value) in CLIPS.items()
    }
    assert sorted(path.name for path in tmp_path.iterdir()) == ["hero.fbx", "hero.glb"]
    check_fbx_takes(tmp_path / "hero.fbx", poses, 0.05)


def test_an_export_that_cannot_be_made(tmp_path):
    tailed()
    with pytest.raises(RuntimeError, match="Bake Rig first"):
        ops.export_clips(filepath=str(tmp_path / "hero.fbx"))
    ops.bake()
    for name, message in (("hero.obj", "must end in"), ("absent/hero.fbx", "Cannot write")):
        with pytest.raises(RuntimeError, match=message):
            ops.export_clips(filepath=str(tmp_path / name))
    assert (only_armature().animation_data.action.name, bpy.context.mode) == (
        "RigAction Sinew",
        "POSE",
    )


def test_the_headless_command_keeps_each_takes_name_and_blend_shapes(headless, tmp_path):
    obj, poses = three_baked_clips()
    ops.export_settings(filepath=str(tmp_path / "rig.sinew.json"))
    for bake in list(obj.sinew.bakes):
        for curve in scenes.curves(bake.action):
            curve.mute = "dyn_" in curve.data_path
    ops.reset()
    for name in TAIL:
        obj.pose.bones[name].rotation_quaternion = (1, 0, 0, 0)
    ops.export_clips(filepath=str(tmp_path / "plain.fbx"))
    words = ["-o", tmp_path / "baked.fbx", "--physics", tmp_path / "rig.sinew.json"]
    done = headless(tmp_path / "plain.fbx", *words)
    assert done.returncode == 0, done.stdout
    check_fbx_takes(tmp_path / "baked.fbx", poses, 0.5)


@pytest.mark.parametrize("mode", ["QUATERNION", "XYZ"])
def test_key_reduction_moves_no_tip_farther_than_its_tolerance(mode, scene):
    obj = tailed(connected=False)
    obj.scale, obj.sinew.chains[0].head_simulate, scene.frame_end = (2, 2, 2), True, 60
    obj.sinew.chains[0].damping = 0.5  # so that it comes to rest when the sway ends
    for name in TAIL:
        obj.pose.bones[name].rotation_mode = mode
    counts, tips = [], []
    for scene.sinew.key_tolerance in (0, 0.01):
        ops.bake()
        counts.append(sum(map(len, keys_of(obj.animation_data.action).values())))
        tips.append(play(obj, range(1, 61))[:, -1] @ (0, obj.data.bones[TAIL[-1]].length, 0, 1))
    assert 0 < np.linalg.norm(tips[0] - tips[1], axis=1).max() <= 0.01
    assert counts[1] < 0.6 * counts[0]
    ops.bake()
    assert not obj.sinew.bakes[0].corrections
