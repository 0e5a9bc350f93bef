"""Playback, scrubbing, edits and contact."""

import bpy
import numpy as np
import pytest
import scenes
from scenes import TAIL, degrees, play, pose, tailed

ops = bpy.ops.sinew


def animation_alone(obj, frames=range(1, 25)):
    bpy.context.scene.sinew.enabled = False
    poses = play(obj, frames)
    bpy.context.scene.sinew.enabled = True
    return poses


def rope(**options):
    obj = tailed(**options)
    chain = obj.sinew.chains[0]
    chain.stiffness = chain.keep_shape = 0
    chain.damping, chain.drag, chain.gravity_scale, chain.cone_limit = 0.3, 0.05, 1, 180
    return obj


def test_a_rope_hangs_along_gravity(scene):
    obj = rope(swaying=False)
    for mode, down in (("CUSTOM", (0, 0, -1)), ("SCENE", (1, 0, 0))):
        scene.sinew.gravity_mode, scene.gravity, scene.sinew.preroll = mode, (5, 0, 0), 10
        assert np.allclose(play(obj, [1])[0, :, :3, 1], down, atol=0.02)
    scene.sinew.gravity_mode = "NONE"
    assert degrees(play(obj, [1]), animation_alone(obj, [1])) < 0.01
    scene.sinew.wind_strength, scene.sinew.wind_turbulence = 10, 0
    scene.sinew.wind_direction = (0, 0, 1)
    assert np.allclose(play(obj, [1])[0, :, :3, 1], (0, 0, 1), atol=0.02)


def test_blender_shows_what_the_daemon_computed(scene, part, player):
    """Whatever the bones inherit, and where the overlay draws them."""
    obj = tailed(connected=False)
    obj.location, obj.rotation_euler = (3, 1, 0), (0.3, 0, 1)
    obj.data.bones[TAIL[2]].use_inherit_rotation = False
    obj.data.bones[TAIL[1]].use_local_location = False
    chain = obj.sinew.chains[0]
    chain.stretch, chain.head_simulate, chain.subdivision = 0.5, True, 1
    ops.ramp(key="radius")
    chain.ramps["radius"].points[1].value = 0.05
    shown = play(obj, range(1, 10))[-1]
    table = np.frombuffer(player(obj).inspection()["volumes"]["capsule"], "<f4").reshape(-1, 12)
    heads, ends = (table[:, [x, x + 2, x + 1]] * (1, -1, 1) for x in (0, 3))
    assert np.allclose(shown[:, :3, 3], heads, atol=1e-4)
    aims = (ends - heads) / np.linalg.norm(ends - heads, axis=1, keepdims=True)
    assert np.allclose(shown[:, :3, 1], aims, atol=1e-3)

    layout = part("rig.chains").layout_of(obj)
    volumes = part("rig.volumes").volumes_of(obj, layout, layout.chains[0])
    assert np.allclose(volumes.radii, table[:, 9], rtol=1e-3)
    obj.sinew.show_joints = True
    lines = part("ui.wireframes").lines_of(obj, scene)
    assert np.allclose(lines["active_volume"][:24:2].mean(axis=0), heads[0], atol=1e-4)
    assert np.allclose(lines["inter_bone"].mean(axis=0), (heads + ends).mean(axis=0) / 2, atol=1e-3)


def test_scrubbing_both_ways_needs_no_simulation(part, sign):
    obj = tailed()
    played = play(obj)
    stepped = part("daemon").client().stats()["frames"]
    order = [20, 3, 24, 1, 12, 11]
    assert np.array_equal(play(obj, order), played[np.subtract(order, 1)])
    assert (part("daemon").client().stats()["frames"], sign()) == (stepped, "")


def test_playing_on_after_a_detour_is_exact(sign):
    obj = tailed()
    straight = play(obj)
    ops.reset()
    play(obj, [*range(1, 11), 4, 20, 17, 10])
    assert np.array_equal(play(obj, range(11, 25)), straight[10:])
    assert sign() == ""


def test_thinned_snapshots_keep_playback_exact(part, monkeypatch, player):
    obj = tailed()
    straight = play(obj)
    size = len(player(obj).simulation.rig.save())
    monkeypatch.setattr(part("live.player"), "_SNAPSHOT_BYTES", 3 * size)
    ops.reset()
    play(obj, [*range(1, 15), 3, 7])
    assert np.array_equal(play(obj, range(8, 25)), straight[7:])
    assert sum(frame.snapshot is not None for frame in player(obj)._frames) <= 5


def test_few_frames_are_saved_and_each_can_be_inspected(part, player, monkeypatch):
    obj, saves, rig = tailed(), [], part("client").Rig
    monkeypatch.setattr(rig, "save", lambda self, save=rig.save: saves.append(1) or save(self))
    seen = []
    for frame in range(1, 25):
        play(obj, [frame])
        seen.append(player(obj).inspection()["particles"])
    for frame in (20, 7, 8, 12, 3, 17, 16):
        play(obj, [frame])
        assert player(obj).inspection()["particles"] == seen[frame - 1]
    assert len(saves) == 2


def test_a_slider_acts_at_once_without_a_reset(sign):
    obj = tailed()
    before = play(obj)
    play(obj, range(1, 11))
    obj.sinew.chains[0].stiffness += 0.01
    assert 0 < degrees(play(obj, [11, 12]), before[10:12]) < 1
    assert "approximate" in sign()
    obj.sinew.chains[0].stiffness = 1
    assert degrees(play(obj, range(13, 25)), before[12:]) > 5
    play(obj, [1])
    assert sign() == ""


def test_sliders_can_be_keyed(scene):
    obj = tailed()
    plain, animated = play(obj), animation_alone(obj)
    for frame, value in ((10, 1), (11, 0), (18, 0), (19, 1)):
        obj.sinew.chains[0].influence, scene.sinew.wind_strength = value, 20 * (frame == 19)
        obj.sinew.chains[0].keyframe_insert("influence", frame=frame)
        scene.sinew.keyframe_insert("wind_strength", frame=frame)
    keyed = play(obj)
    assert degrees(keyed[:10], plain[:10]) < 0.01
    assert degrees(keyed[10:18], animated[10:18]) < 0.01
    assert degrees(keyed[23], plain[23]) > 2
    assert np.array_equal(play(obj, [15, 5, 22]), keyed[[14, 4, 21]])


@pytest.mark.parametrize("blender_notices", [True, False])
def test_an_edited_key_invalidates_the_cache(blender_notices, sign):
    obj = tailed()
    before = play(obj)
    hips = obj.pose.bones["hips"]
    hips.location.x = 0.5
    hips.keyframe_insert("location", frame=14)
    if blender_notices:
        bpy.context.view_layer.update()
        assert "approximate" in sign()
    after = play(obj)
    assert (degrees(after, before) > 5, sign()) == (True, "")
    ops.reset()
    assert np.array_equal(play(obj), after)


def test_moving_the_rig_invalidates_the_cache_and_selecting_does_not(sign):
    obj = tailed()
    play(obj)
    obj.sinew.active_chain, obj.sinew.show_shapes = 0, False
    obj.update_tag()
    bpy.context.view_layer.update()
    assert sign() == ""
    obj.location.x = 1
    bpy.context.view_layer.update()
    assert "approximate" in sign()


@pytest.mark.parametrize("switch", ["enabled", "mute", "chain.enabled", "chain.mute"])
def test_switches_return_the_animation(switch):
    obj = tailed()
    animated = animation_alone(obj)
    assert degrees(play(obj, range(1, 10)), animated[:9]) > 5
    owner = obj.sinew.chains[0] if "." in switch else obj.sinew
    setattr(owner, switch.rpartition(".")[2], switch.endswith("mute"))
    assert np.array_equal(play(obj, range(10, 25)), animated[9:])


def test_freezing_holds_the_pose_and_reset_lets_go(player):
    obj = rope(swaying=False)
    rest, hanging = pose(obj), play(obj)[-1]
    obj.sinew.freeze = True
    assert np.array_equal(play(obj, [5])[0], hanging)
    ops.unfreeze()
    assert np.array_equal(pose(obj), rest)
    other = rope(name="Other", swaying=False)
    play(obj)
    ops.reset()
    assert (degrees(pose(other), rest), player(other), degrees(pose(obj), rest) > 5) == (
        0,
        None,
        True,
    )
    ops.reset(all=True)
    assert np.array_equal(pose(obj), rest)


def test_step_once_and_shake(scene):
    obj = rope(swaying=False)
    scene.sinew.preroll = 0
    falling = play(obj, [1, 2, 3])
    play(obj, [1])
    for expected in falling[1:]:
        ops.step_once()
        assert (scene.frame_current, degrees(pose(obj), expected) < 0.01) == (1, True)
    scene.sinew.gravity_mode = "NONE"
    still = play(obj, range(1, 6))
    play(obj, [1])
    ops.shake()
    assert degrees(play(obj, range(2, 6)), still[1:]) > 5
    scene.sinew.enabled = False
    with pytest.raises(RuntimeError, match="Nothing is being simulated"):
        ops.shake()


def test_several_armatures_and_view_layers(scene):
    first = tailed()
    alone = play(first)
    second = rope(name="Second")
    scene.view_layers.new("Other")
    ops.reset(all=True)
    assert np.array_equal(play(first), alone)
    assert degrees(play(second), alone) > 5


def test_posing_a_simulated_bone_is_kept(scene):
    obj = tailed()
    play(obj)
    obj.pose.bones[TAIL[1]].rotation_quaternion = (0.5, 0.5, 0.5, 0.5)
    obj.pose.bones[TAIL[2]].rotation_mode = "ZXY"
    play(obj)
    scene.sinew.enabled = False
    assert obj.pose.bones[TAIL[1]].rotation_quaternion[:] == (0.5, 0.5, 0.5, 0.5)
    assert obj.pose.bones[TAIL[2]].rotation_euler[:] == (0, 0, 0)


def test_colliders_stop_a_chain():
    obj = rope(swaying=False)
    ops.add_collider()
    floor = obj.sinew.colliders[0]
    floor.shape, floor.point = "PLANE", (0, 0, 0.8)
    play(obj)
    assert 0.81 < scenes.tip(obj)[2] < 0.84
    floor.shape, floor.center, floor.half_extents = "BOX", (0, 0, 0.7), (2, 0.1, 2)
    floor.rotation.x = np.pi / 2
    play(obj)
    assert 0.81 < scenes.tip(obj)[2] < 0.84


def test_a_mesh_stops_only_the_chain_that_names_it():
    bones = [scenes.HIPS, *scenes.ring("dyn_", [0, 180], flare=9, bones=4)]
    obj = scenes.armature(bones)
    ops.chains_from_prefix()
    for chain in obj.sinew.chains:
        chain.stiffness, chain.keep_shape, chain.cone_limit = 0, 0, 180
    floors = bpy.data.collections.new("Floors")
    floors.objects.link(scenes.sheet("Floor", (0, 0, 0.9)))
    obj.sinew.chains[0].collision_collection = floors
    play(obj, names=["hips"])
    assert scenes.tip(obj, "dyn_1.3")[2] < 0.7 < 0.9 < scenes.tip(obj, "dyn_0.3")[2]


def test_a_deforming_mesh_lifts_a_chain(sign):
    obj = rope(swaying=False)
    floor = obj.sinew.chains[0].collision_object = scenes.sheet("Floor", (0, 0, 0.8), cuts=3)
    floor.shape_key_add()
    raised = floor.shape_key_add()
    for point in raised.data:
        point.co.z = 0.95
    for frame, value in ((5, 0), (20, 1)):
        raised.value = value
        raised.keyframe_insert("value", frame=frame)
    straight = play(obj)
    assert 0.96 < scenes.tip(obj)[2] < 1.0
    ops.reset()
    play(obj, [*range(1, 13), 20, 12])
    assert np.array_equal(play(obj, range(13, 25)), straight[12:])
    floor.modifiers.new("Subdivide", "SUBSURF").subdivision_type = "SIMPLE"
    play(obj, [25, 26])
    assert scenes.tip(obj)[2] > 0.95
    bpy.data.objects.remove(floor)
    play(obj, range(27, 45))
    assert scenes.tip(obj)[2] < 0.8


def test_a_chain_does_not_collide_with_its_own_skin(scene):
    obj = tailed()
    free = play(obj)
    vertices = [(-1, 0.3, 1), (1, 0.3, 1), (0, 0.3, 0.5), (0, -1, 1), (1, -1, 1), (0, -1, 2)]
    body = scenes.mesh("Body", vertices, [(0, 1, 2), (3, 4, 5)])
    scenes.skin(body, obj, {TAIL[1]: range(3), "hips": range(3, 6)})
    obj.sinew.chains[0].collision_object = body
    assert degrees(play(obj), free) < 0.01


def constrain(obj):
    """Changes no pose, but takes away the short cuts."""
    obj.pose.bones[TAIL[3]].constraints.new("LIMIT_SCALE")


@pytest.mark.parametrize("connected", [False, True])
def test_a_self_contained_rig_stays_simulated_between_frames_and_moves_the_same(connected, player):
    direct, other = tailed(connected=connected), tailed("Other", connected=connected)
    for obj in (direct, other):
        obj.sinew.chains[0].stretch, bones = 0.5, obj.pose.bones
        bones[TAIL[0]].rotation_mode, bones[TAIL[1]].scale = "ZXY", (1.5,) * 3
        for frame, amount in ((1, 0), (20, 0.5)):
            bones[TAIL[0]].rotation_euler.x, bones[TAIL[2]].location.x = amount, amount / 10
            bones[TAIL[0]].keyframe_insert("rotation_euler", frame=frame)
            bones[TAIL[2]].keyframe_insert("location", frame=frame)
    held = []
    bpy.app.handlers.frame_change_pre.append(lambda *_: held.append(bool(direct.sinew.held)))
    try:
        quick = play(direct)
        assert (all(held[1:]), player(other).feed.setup.is_direct) == (True, True)
        constrain(other)
        bpy.context.view_layer.update()
        held.clear()
        assert np.allclose(play(other), quick, atol=1e-4)
        assert (any(held), np.array_equal(play(direct), quick)) == (False, True)
    finally:
        bpy.app.handlers.frame_change_pre.pop()


def test_a_skin_is_deformed_once_a_frame_unless_something_else_needs_it(scene):
    obj = tailed()
    body = scenes.sheet("Body", (0, 0.5, 1), 0.1)
    scenes.skin(body, obj, {TAIL[3]: range(4)})
    rest, first_pass = scenes.vertices_of(body), []

    def look(_scene, depsgraph):
        vertices = body.evaluated_get(depsgraph).data.vertices
        first_pass.append(np.allclose([vertex.co for vertex in vertices], rest))

    bpy.app.handlers.frame_change_post.insert(0, look)
    try:
        for is_needed in (False, True):
            if is_needed:
                scenes.sheet("Sticker", (0, 0, 0)).modifiers.new("Wrap", "SHRINKWRAP").target = body
                bpy.context.view_layer.update()
            last = play(obj, range(1, 8))[-1, -1]
            change = last @ np.linalg.inv(obj.data.bones[TAIL[3]].matrix_local)
            assert np.allclose(
                scenes.vertices_of(body), rest @ change[:3, :3].T + change[:3, 3], atol=1e-5
            )
            assert (first_pass[-1], body.modifiers[0].show_viewport) == (not is_needed, True)
    finally:
        bpy.app.handlers.frame_change_post.remove(look)


def test_a_skin_in_a_collection_that_chains_meet_is_deformed_for_them(player):
    obj = tailed()
    body = scenes.sheet("Body", (0, 0, 0.5), 0.1)
    scenes.skin(body, obj, {"hips": range(4)})
    obj.sinew.chains[0].collision_collection = bpy.data.collections.new("Bodies")
    obj.sinew.chains[0].collision_collection.objects.link(body)
    play(obj, range(1, 8))
    sent = player(obj).feed.setup.meshes["Body"]._vertices
    assert np.allclose(np.sort(sent[:, 0]), np.sort(scenes.vertices_of(body)[:, 0]), atol=1e-5)
    assert sent[:, 0].min() > 0
