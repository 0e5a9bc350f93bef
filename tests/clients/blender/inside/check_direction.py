"""Pins, force fields, props, and armatures that touch."""

import json

import bpy
import numpy as np
import pytest
import scenes
from scenes import TAIL, degrees, play, select, tip

ops = bpy.ops.sinew
HAND = ("hand", "hips", (0.2, 0.2, 0.9), (0.2, 0.2, 0.8))


def rope(name="Rig", step=(0, 0.1, 0)):
    obj = scenes.armature([scenes.HIPS, HAND, *scenes.strand(TAIL, "hips", (0, 0, 1), step)], name)
    ops.chains_from_prefix()
    chain = obj.sinew.chains[0]
    chain.stiffness, chain.keep_shape, chain.damping, chain.cone_limit = 0, 0, 0.4, 180
    return obj


def test_a_pin_to_a_bone_has_a_keyable_strength(scene):
    obj = rope()
    select(obj, TAIL[3], "hand")
    ops.add_pin()
    for frame, obj.sinew.pins[0].strength in ((10, 1), (12, 0)):
        obj.sinew.pins[0].keyframe_insert("strength", frame=frame)
    play(obj, range(1, 11))
    assert np.allclose(tip(obj), (0.2, 0.2, 0.85), atol=0.005)
    play(obj, range(11, 100))
    assert np.allclose(tip(obj), (0, 0, 0.6), atol=0.03)


def test_a_pin_to_a_moving_object_plays_bakes_loops_and_exports(scene, sign, problems, tmp_path):
    obj = rope()
    select(obj, *TAIL)
    ops.add_pin()
    empty = obj.sinew.pins[0].object
    assert np.allclose(empty.location, (0, 0.4, 1))
    for frame, empty.location in ((1, (0, 0.3, 1)), (12, (0.2, 0.2, 1.1)), (24, (0, 0.3, 1))):
        empty.keyframe_insert("location", frame=frame)
    play(obj, range(1, 13))
    assert np.allclose(tip(obj), (0.2, 0.2, 1.1), atol=0.005)
    empty.delta_location.z = -0.1
    bpy.context.view_layer.update()
    assert "approximate" in sign()
    ops.export_settings(filepath=str(tmp_path / "rig.json"))
    (pin,) = json.loads((tmp_path / "rig.json").read_text())["chains"][0]["pins"]
    assert pin["offset"] == pytest.approx([0.2, 1, -0.2])
    scene.sinew.loop = True
    ops.bake()
    play(obj, [12])
    assert np.allclose(tip(obj), (0.2, 0.2, 1), atol=0.005)
    ops.unfreeze()
    play(obj, [1])
    bpy.data.objects.remove(empty)
    play(obj, range(2, 5))
    assert problems(obj) == ""


def test_a_pin_to_another_armatures_bone():
    other = scenes.armature([("paw", None, (-0.2, 0.2, 1), (-0.2, 0.2, 1.1))], "Other")
    obj = rope()
    select(obj, TAIL[3])
    ops.add_pin()
    obj.sinew.pins[0].object, obj.sinew.pins[0].target = other, "paw"
    play(obj)
    assert np.allclose(tip(obj), (-0.2, 0.2, 1), atol=0.005)


def field(kind, location=(0, 0, 0), rotation=(0, 0, 0), strength=9.81):
    bpy.ops.object.mode_set(mode="OBJECT")
    active = bpy.context.object
    bpy.ops.object.effector_add(type=kind, location=location, rotation=rotation)
    made, bpy.context.view_layer.objects.active = bpy.context.object, active
    made.field.strength, made.field.falloff_power = strength, 0
    return made


@pytest.mark.parametrize(
    ("kind", "location", "rotation", "way"),
    [
        ("WIND", (0, 0, 0), (0, np.pi / 2, 0), (1, 0)),
        ("FORCE", (0, 100, 1), (0, 0, 0), (0, -1)),
        ("VORTEX", (-100, 0, 1), (0, 0, 0), (0, 1)),
    ],
)
def test_a_field_as_strong_as_gravity_holds_a_rope_at_45_degrees(
    kind, location, rotation, way, scene
):
    obj = rope(step=(0, 0, -0.1))
    scene.sinew.preroll = 8
    play(obj, [1])
    made = field(kind, location, rotation)
    leaning = np.array([*way, -1]) / 2**0.5
    assert np.allclose(play(obj, [1])[0, :, :3, 1], leaning, atol=0.02)
    made.field.use_max_distance, made.field.distance_max = True, 0.1
    assert np.allclose(play(obj, [1])[0, :, :3, 1], (0, 0, -1), atol=0.02)
    made.field.use_max_distance, scene.sinew.use_fields = False, False
    assert np.allclose(play(obj, [1])[0, :, :3, 1], (0, 0, -1), atol=0.02)


def test_turbulence_is_keyable_and_a_field_fades_with_distance(scene, sign, player):
    obj = rope(step=(0, 0, -0.1))
    still = play(obj)
    gusts = field("TURBULENCE", (3, 0, 1))
    for frame, gusts.field.strength in ((10, 0), (11, 30)):
        gusts.field.keyframe_insert("strength", frame=frame)
    stirred = play(obj)
    assert degrees(stirred[:10], still[:10]) < 0.01 < 3 < degrees(stirred, still)
    assert (np.array_equal(play(obj, [15, 5]), stirred[[14, 4]]), sign()) == (True, "")
    gusts.field.falloff_power = 1
    play(obj)
    assert player(obj).simulation.rig.get()["forces"][0]["strength"] == pytest.approx(30 / 4)


def test_a_zone_of_the_armatures_own(scene):
    obj = rope(step=(0, 0, -0.1))
    ops.add_force()
    zone, scene.sinew.preroll = obj.sinew.forces[0], 8
    zone.kind, zone.shape, zone.direction, zone.strength = (
        "DIRECTIONAL",
        "EVERYWHERE",
        (0, 1, 0),
        9.81,
    )
    assert np.allclose(play(obj, [1])[0, :, :3, 1], (0, 0.707, -0.707), atol=0.02)


def test_armatures_touch_by_one_switch(scene):
    other = scenes.armature([("paw", None, (-0.5, 0, 0.7), (-0.5, 0, 0.8))], "Other")
    select(other, active="paw")
    ops.add_collider()
    ball = other.sinew.colliders[0]
    ball.center, ball.radius = (0, 0, 0), 0.15
    for frame, other.location.x in ((1, 0), (20, 0.45)):
        other.keyframe_insert("location", frame=frame)
    obj = rope(step=(0, 0, -0.1))

    def is_pushed():
        play(obj)
        return bool(tip(obj)[0] > 0.1)

    assert not is_pushed()
    scene.sinew.touch = True
    assert is_pushed()
    obj.sinew.chains[0].world = False
    assert not is_pushed()
    obj.sinew.chains[0].world, scene.sinew.touch, ball.shared = True, False, True
    assert is_pushed()
    ball.radius = 0.01
    assert not is_pushed()
    ball.radius = 0.15
    ops.bake()
    assert is_pushed()


def test_two_skirts_that_start_inside_each_others_bodies_still_part(scene):
    first, second = scenes.dressed("First"), scenes.dressed("Second")
    select(second, active="hips")
    ops.add_collider()
    second.sinew.colliders[0].center, second.sinew.colliders[0].radius = (0, -0.2, 0), 0.13
    second.location.x = 0.25
    alone = play(first, names=scenes.SKIRT[:3])
    scene.sinew.touch = True
    assert degrees(play(first, [1], scenes.SKIRT[:3]), alone[0]) > 5


def test_a_prop(scene):
    obj = rope()
    table = scenes.sheet("Table", (0, 0, 0.8))
    play(obj)
    assert tip(obj)[2] < 0.7
    table.sinew.is_prop = True
    play(obj)
    assert 0.8 < tip(obj)[2] < 0.85
    table.sinew.is_prop = False
    play(obj)
    assert tip(obj)[2] < 0.7
