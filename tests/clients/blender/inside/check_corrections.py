"""A bake loses no work: fixes by hand, and the groups and frames that it was not asked for."""

import bpy
import numpy as np
import pytest
import scenes
from mathutils import Matrix
from scenes import SKIRT, TAIL, degrees, fix_by_hand, keys_of, play, tailed

ops = bpy.ops.sinew
TURN = np.array(Matrix.Rotation(np.radians(30), 4, "X"))


def listed(obj):
    bpy.context.view_layer.update()
    return [(each.bone, each.first, each.last) for each in obj.sinew.bakes[0].corrections]


def with_fix(poses, *frames):
    """Of the tail's last bone."""
    poses = poses.copy()
    for frame in frames:
        poses[frame - 1, -1] = poses[frame - 1, -1] @ TURN
    return poses


@pytest.mark.parametrize("mode", ["QUATERNION", "XYZ"])
def test_a_fix_lies_on_top_of_every_later_bake_and_can_be_muted_and_removed(mode, tmp_path):
    plain, obj = tailed("Plain"), tailed()
    obj.pose.bones[TAIL[3]].rotation_mode = mode
    ops.bake()
    for frame in (9, 10, 15):
        fix_by_hand(obj, TAIL[3], frame)
    assert listed(obj) == [(TAIL[3], 9, 10), (TAIL[3], 15, 15)]
    assert obj.sinew.bakes[0].corrections[0].degrees == pytest.approx(30, abs=0.01)
    ops.unfreeze()
    obj.sinew.chains[0].stiffness = plain.sinew.chains[0].stiffness = 0.9
    physics = play(plain)
    assert degrees(play(obj), with_fix(physics, 9, 10, 15)) < 0.01
    for _ in range(2):
        ops.bake()
        obj = scenes.save_and_reopen(tmp_path / "shot.blend")
        assert degrees(play(obj), with_fix(physics, 9, 10, 15)) < 0.01

    obj.sinew.bakes[0].corrections[0].mute = True
    assert degrees(play(obj), with_fix(physics, 15)) < 0.01
    ops.bake()
    obj.sinew.bakes[0].corrections[0].mute = False
    ops.show_correction(index=1)
    assert (bpy.context.scene.frame_current, scenes.selected(obj)) == (15, TAIL[3:])
    ops.remove_correction()
    assert degrees(play(obj), with_fix(physics, 9, 10)) < 0.01
    assert listed(obj) == [(TAIL[3], 9, 10)]


def test_a_fix_that_is_taken_back_leaves_nothing_and_one_follows_a_rename():
    obj = tailed()
    ops.bake()
    physics = play(obj)
    for frame, angle in ((5, 20), (5, -20), (7, 10), (7, 20)):
        fix_by_hand(obj, TAIL[3], frame, angle)
        listed(obj)
    obj.data.bones[TAIL[3]].name = "tip"
    ops.bake()
    assert listed(obj) == [("tip", 7, 7)]
    assert degrees(play(obj, names=[*TAIL[:3], "tip"]), with_fix(physics, 7)) < 0.01


def test_a_moved_bone_a_key_beyond_the_range_and_a_cycle_are_kept():
    obj = tailed(connected=False)
    ops.bake()
    bone = obj.pose.bones[TAIL[3]]
    for frame, x in ((4, 0), (5, 0.05), (6, 0)):
        bone.location.x = x
        bone.keyframe_insert("location", frame=frame)
    fix_by_hand(obj, TAIL[2], 30)
    for curve in scenes.curves(obj.animation_data.action):
        if TAIL[0] in curve.data_path:
            curve.modifiers.new("CYCLES")
    fixed = play(obj, range(1, 31))
    ops.bake()
    assert np.allclose(play(obj, range(1, 31)), fixed, atol=1e-5)
    assert listed(obj) == [(TAIL[3], 5, 5)]


def test_a_fix_outlives_its_chain_being_switched_off_and_its_action_being_deleted():
    obj = tailed()
    ops.bake()
    fix_by_hand(obj, TAIL[3], 9)
    fixed = play(obj)
    for obj.sinew.chains[0].enabled in (False, True):
        ops.bake()
    ops.unfreeze()
    bpy.data.actions.remove(obj.sinew.bakes[0].action)
    ops.bake()
    assert degrees(play(obj), fixed) < 0.01


def test_work_in_a_bake_that_was_left_without_unfreezing_is_set_aside():
    obj = tailed()
    ops.bake()
    obj.keyframe_insert("scale", frame=3)
    obj.animation_data.action = bpy.data.actions["RigAction"]
    ops.bake()
    assert ("scale", 0) in keys_of(bpy.data.actions["RigAction Sinew Old"])


@pytest.mark.parametrize(("name", "value"), [("interpolation", "CONSTANT"), ("easing", "EASE_IN")])
def test_a_new_way_between_the_keys_of_a_bake_is_work_too(name, value):
    obj = tailed()
    ops.bake()
    curves = scenes.curves(obj.animation_data.action)
    curve = next(each for each in curves if not any(bone in each.data_path for bone in TAIL))
    address = (curve.data_path, curve.array_index)
    setattr(curve.keyframe_points[0], name, value)
    ops.bake()
    curves = scenes.curves(obj.animation_data.action)
    (curve,) = (each for each in curves if (each.data_path, each.array_index) == address)
    assert getattr(curve.keyframe_points[0], name) == value


def test_a_key_beyond_the_range_is_set_aside_when_its_chain_is_switched_off():
    obj = tailed()
    ops.bake()
    fix_by_hand(obj, TAIL[2], 30)
    obj.sinew.chains[0].enabled = False
    ops.bake()
    curves = scenes.curves(bpy.data.actions["RigAction Sinew Old"])
    assert {each.keyframe_points[-1].co[0] for each in curves if TAIL[2] in each.data_path} == {30}


def test_only_some_groups():
    obj = scenes.dressed()
    ops.bake()
    skirt, tail = play(obj, names=SKIRT), play(obj)
    for group in obj.sinew.groups:
        group.stiffness = 0.9
    with pytest.raises(RuntimeError, match="No group or chain is called Cape"):
        ops.bake(groups="Tail, Cape")
    ops.bake(groups="Tail")
    assert degrees(play(obj, names=SKIRT), skirt) < 0.001 < 3 < degrees(play(obj), tail)


@pytest.mark.parametrize("by_preview_range", [False, True])
def test_only_some_frames_blend_into_the_others(by_preview_range, scene):
    obj = tailed()
    scene.frame_end, scene.sinew.blend_frames = 80, 4
    ops.bake()
    old = play(obj, range(1, 81))
    ops.unfreeze()
    obj.sinew.chains[0].keep_shape = obj.sinew.chains[0].stiffness = 0
    scene.use_preview_range = by_preview_range
    scene.frame_preview_start, scene.frame_preview_end = 30, 50
    new = play(obj, range(30 if by_preview_range else 1, 51))[-21:]
    ops.bake(**{} if by_preview_range else {"frame_start": 30, "frame_end": 50})
    now = play(obj, range(1, 81))
    assert max(degrees(now[:30], old[:30]), degrees(now[49:], old[49:])) < 0.001
    assert degrees(now[33:46], new[4:-4]) < 0.01
    halfway = degrees(now[31, 0], old[31, 0]) / degrees(new[2, 0], old[31, 0])
    assert (halfway, degrees(new, old[29:50]) > 20) == (pytest.approx(0.5, abs=0.01), True)
    assert (obj.sinew.bakes[0].first, obj.sinew.bakes[0].last) == (1, 80)


def test_some_frames_of_an_unbaked_clip_blend_into_the_animation(scene):
    obj = tailed()
    live, scene.sinew.enabled = play(obj), False
    animated = play(obj)
    with pytest.raises(RuntimeError, match="Choose frames from 1 to 24"):
        ops.bake(frame_start=20, frame_end=30)
    ops.bake(frame_start=6, frame_end=20)
    now = play(obj)
    assert max(degrees(now[:6], animated[:6]), degrees(now[19:], animated[19:])) < 0.001
    assert degrees(now[9:16], live[9:16]) < 0.01 < 5 < degrees(live[9:16], animated[9:16])
