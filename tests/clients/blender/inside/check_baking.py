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
