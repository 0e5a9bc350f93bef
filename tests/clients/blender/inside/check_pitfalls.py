"""The faults that users of other bone add-ons report."""

import sys
from pathlib import Path

import bpy
import numpy as np
import pytest
import scenes
from scenes import TAIL, degrees, play, pose, tailed

ops = bpy.ops.sinew


def test_an_unkeyed_chain_does_not_drift_in_10000_frames(scene):
    obj = tailed(swaying=False)
    obj.pose.bones[TAIL[1]].rotation_quaternion = (0.8, 0, 0, 0.6)
    obj.sinew.chains[0].keep_shape = 0
    animated, settled = pose(obj), play(obj, range(1, 201))[-1]
    for frame in range(201, 10_001):
        scene.frame_set(frame)
    assert degrees(pose(obj), settled) < 0.01 < 5 < degrees(settled, animated)
    scene.sinew.enabled = False
    assert np.array_equal(pose(obj), animated)


def test_a_constraint_on_a_chain_is_named(problems):
    obj = tailed()
    obj.sinew.chains[0].end = TAIL[2]
    obj.pose.bones[TAIL[0]].constraints.new("COPY_ROTATION").name = "Follow"
    reach = obj.pose.bones[TAIL[3]].constraints.new("IK")
    reach.chain_count = 2
    assert f'"Follow" on {TAIL[0]}' in problems(obj)
    assert f'"IK" on {TAIL[3]} overrides the simulation of {TAIL[2]}.' in problems(obj)
    reach.chain_count = 1
    assert '"IK"' not in problems(obj)


def test_a_constraint_above_a_chain_equals_its_keys():
    keyed, follower = tailed(), tailed("Follower", swaying=False)
    constraint = follower.pose.bones["hips"].constraints.new("COPY_TRANSFORMS")
    constraint.target, constraint.subtarget = keyed, "hips"
    assert degrees(play(follower), play(keyed)) < 0.01


@pytest.mark.parametrize("frames", [[1, 2, 4, 7, 9], [24, 18, 12, 9]])
def test_dropped_frames_are_exact_or_say_so(frames, sign):
    obj = tailed()
    ops.bake()
    baked = play(obj)
    ops.unfreeze()
    for frame in frames:
        assert degrees(play(obj, [frame]), baked[frame - 1]) < 0.01 or "approximate" in sign()
    assert "approximate" in sign()
    ops.catch_up()
    assert (bpy.context.scene.frame_current, sign()) == (9, "")
    assert degrees(pose(obj), baked[8]) < 0.01


def test_subframes_leave_the_motion_alone():
    obj = tailed()
    whole = play(obj)
    ops.reset()
    assert np.array_equal(play(obj, np.arange(1, 24.1, 0.25))[::4], whole)


def test_a_render_with_motion_blur_in_a_fresh_process(tmp_path):
    obj = tailed()
    obj.keyframe_insert("location", frame=1)
    obj.location.y = 1
    obj.keyframe_insert("location", frame=24)
    obj.pose.bones[TAIL[1]].keyframe_insert("rotation_quaternion", frame=1)
    play(obj)
    times = [9, 8.75, 9.25, 10, 9.75, 10.25]
    viewport = play(obj, times)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"))
    done = scenes.run_in_a_fresh_process(Path(__file__).with_name("render_shot.py"), tmp_path)
    assert done.returncode == 0, done.stdout
    assert np.allclose(np.load(tmp_path / "poses.npy"), viewport, atol=1e-5)
    assert degrees(viewport[0], viewport[1]) > 0.5


def test_a_rig_at_1_and_its_copy_at_a_hundredth_move_alike():
    usual, small, tiny = tailed(), tailed("Small"), tailed("Tiny", size=0.01)
    small.scale = (0.01,) * 3
    assert degrees(play(small), play(usual)) < 0.1
    assert degrees(play(tiny), play(usual)) < 0.1


def test_a_rig_scaled_and_turned_as_from_fbx():
    usual, imported = tailed(), tailed("Imported", size=100)
    bpy.ops.object.mode_set(mode="OBJECT")
    imported.rotation_euler.x = -np.pi / 2
    bpy.ops.object.transform_apply(location=False, rotation=True, scale=False)
    imported.rotation_euler.x, imported.scale = np.pi / 2, (0.01,) * 3
    poses = play(imported)
    assert degrees(poses, play(usual)) < 0.1
    assert np.allclose(poses[..., 3], play(usual)[..., 3], atol=1e-3)


def test_a_mirrored_rig_moves_as_a_mirror_image():
    usual, mirrored = tailed(), tailed("Mirrored")
    mirrored.scale.x = -1
    assert np.allclose(play(mirrored), np.diag([-1, 1, 1, 1]) @ play(usual), atol=1e-3)


@pytest.mark.parametrize("mode", ["XYZ", "ZXY", "AXIS_ANGLE"])
def test_rotation_modes(mode):
    usual, other = tailed(), tailed("Other")
    for obj in (usual, other):
        obj.pose.bones[TAIL[1]].rotation_quaternion = (0.8, 0.36, 0, 0.48)
    for name in TAIL:
        other.pose.bones[name].rotation_mode = mode
    expected = play(usual)
    assert degrees(play(other), expected) < 0.01
    ops.bake()
    assert degrees(play(other), expected) < 0.01


def test_a_linked_rig_with_an_override(tmp_path):
    obj = tailed()
    expected = play(obj)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "library.blend"))
    bpy.ops.wm.read_homefile(use_empty=True)
    with bpy.data.libraries.load(str(tmp_path / "library.blend"), link=True) as (_, linked):
        linked.objects = ["Rig"]
    scene = bpy.context.scene
    scene.collection.objects.link(linked.objects[0])
    obj = linked.objects[0].override_create(remap_local_usages=True)
    bpy.context.view_layer.objects.active = obj
    scene.sinew.enabled, scene.frame_end = True, 24
    assert degrees(play(obj), expected) < 0.01

    obj.sinew.chains[0].stiffness = 0.5
    ops.add_collider()
    stiffer = play(obj)
    ops.bake()
    scenes.save_and_reopen(tmp_path / "shot.blend")
    obj = bpy.data.objects["Rig", None]
    assert (obj.sinew.chains[0].stiffness, len(obj.sinew.colliders)) == (0.5, 1)
    assert degrees(play(obj), stiffer) < 0.01
    ops.unfreeze()
    assert degrees(play(obj), stiffer) < 0.01


def test_undo():
    obj = tailed()
    before = play(obj)
    play(obj, [9])
    bpy.ops.ed.undo_push(message="Start")
    bpy.ops.ed.undo_push(message="Played")
    obj.sinew.chains[0].stiffness = 1
    play(obj)
    bpy.ops.ed.undo_push(message="Stiffness")
    bpy.ops.ed.undo()
    assert np.array_equal(play(bpy.data.objects["Rig"]), before)


def test_renamed_bones_and_objects(problems):
    obj = tailed()
    scenes.select(obj, "hips")
    ops.add_colliders()
    before = play(obj)
    names = ["しっぽ, 1", *TAIL[1:3], 'tip "end"']
    for old, new in zip([*TAIL, "hips"], [*names, "pelvis"], strict=True):
        obj.data.bones[old].name = new
    obj.name = "Hero"
    assert np.array_equal(play(obj, names=names), before)
    assert (scenes.spans(obj), obj.sinew.colliders[0].bone) == ([(names[0], names[3])], "pelvis")
    assert problems(obj) == ""
    ops.bake()
    assert degrees(play(obj, names=names), before) < 0.01


def test_a_deleted_bone(scene, player, problems):
    obj = tailed()
    play(obj, range(1, 10))
    scenes.delete_bones(obj, TAIL[3])
    play(obj, range(10, 25), TAIL[:3])
    assert (len(player(obj).shown.bones), f"{TAIL[3]} is missing" in problems(obj)) == (3, True)
    scenes.delete_bones(obj, *TAIL[:3])
    play(obj, names=["hips"])
    assert not player(obj).error


def test_a_reloaded_or_duplicated_rig_starts_from_the_animators_pose(tmp_path):
    obj = tailed()
    before = play(obj)
    copy = obj.copy()
    bpy.context.scene.collection.objects.link(copy)
    assert np.array_equal(play(copy), before)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"))
    assert np.array_equal(pose(obj), before[-1])
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "shot.blend"))
    obj = bpy.data.objects["Rig"]
    assert obj.pose.bones[TAIL[0]].rotation_quaternion[:] == (1, 0, 0, 0)
    assert np.array_equal(play(obj), before)


def test_a_second_bake_replaces_the_first(tmp_path):
    obj = tailed()
    obj.pose.bones[TAIL[1]].keyframe_insert("rotation_quaternion", frame=1)
    own = scenes.keys_of(obj.animation_data.action)
    ops.bake()
    first = play(obj)
    ops.bake()
    assert np.array_equal(play(obj), first)
    obj.sinew.chains[0].stiffness = 0.8
    ops.bake()
    obj = scenes.save_and_reopen(tmp_path / "shot.blend")
    assert degrees(play(obj), first) > 5
    assert bpy.data.actions.keys() == ["RigAction", "RigAction Sinew"]
    ops.unfreeze()
    assert scenes.keys_of(obj.animation_data.action) == own


def test_bones_are_read_and_written_in_bulk(scene):
    """A frame of 200 bones runs as many lines of Python as one of 10, and no scene update."""
    counts = []
    for bones in (5, 100):
        obj = scenes.armature([scenes.HIPS, *scenes.ring("dyn_", [0, 90], bones=bones)])
        scenes.sway(obj)
        ops.chains_from_prefix()
        play(obj, [1, 2, 3], ["hips"])
        lines, updates = [], []

        def trace(frame, _event, _argument, lines=lines):
            if "client" not in frame.f_code.co_filename:
                lines.append(1)
                return trace
            return None

        bpy.app.handlers.depsgraph_update_post.append(lambda *_, seen=updates: seen.append(1))
        sys.settrace(trace)
        scene.frame_set(4)
        sys.settrace(None)
        bpy.app.handlers.depsgraph_update_post.pop()
        counts.append((len(lines), len(updates)))
        obj.sinew.chains.clear()
        bpy.ops.object.mode_set(mode="OBJECT")
        bpy.data.objects.remove(obj)
    assert counts[0] == counts[1] == (counts[0][0], 0)
