"""Chains as collision objects for Blender's cloth and hair."""

import bpy
import numpy as np
import pytest
import scenes
from scenes import play, tailed

ops = bpy.ops.sinew


def stand_ins():
    return [obj for obj in bpy.data.objects if obj.sinew.stands_for]


@pytest.mark.parametrize("shape", ["CAPSULE", "CYLINDER", "BOX"])
def test_the_object_follows_the_simulated_bones_live_and_baked(shape):
    obj = tailed()
    obj.location.x = 2
    obj.sinew.chains[0].shape, obj.sinew.chains[0].cloth = shape, True
    (stand_in,) = stand_ins()
    assert stand_in.hide_render
    assert "COLLISION" in [modifier.type for modifier in stand_in.modifiers]
    for _ in ("live", "baked"):
        heads = play(obj, range(1, 10))[-1, :, :3, 3]
        middles = (heads + np.vstack([heads[1:], scenes.tip(obj)])) / 2
        centers = scenes.vertices_of(stand_in).reshape(4, -1, 3).mean(axis=1)
        assert np.allclose(centers, middles, atol=1e-4)
        ops.bake()
    face = stand_in.data.polygons[0]
    corners = np.array([vertex.co for vertex in stand_in.data.vertices]).reshape(4, -1, 3)[0]
    assert np.dot(face.normal, np.subtract(face.center, corners.mean(axis=0))) > 0


@pytest.mark.parametrize("off", ["cloth", "chain", "armature", "master", "removed", "deleted"])
def test_the_objects_go_away(off, scene):
    obj = tailed()
    chain = obj.sinew.chains[0]
    chain.collision_object = floor = scenes.sheet("Floor", (0, 0, 0))
    chain.cloth = chain.cloth_targets = True
    assert (len(stand_ins()), [modifier.type for modifier in floor.modifiers]) == (1, ["COLLISION"])
    if off == "cloth":
        chain.cloth = False
    elif off == "removed":
        ops.remove(kind="CHAIN")
    elif off == "deleted":
        bpy.ops.object.mode_set(mode="OBJECT")
        bpy.data.objects.remove(obj)
        bpy.context.view_layer.update()
    else:
        {"chain": chain, "armature": obj.sinew, "master": scene.sinew}[off].enabled = False
    assert (stand_ins(), bpy.data.meshes.keys(), len(floor.modifiers)) == ([], ["Floor"], 0)


def test_profiles_and_a_targets_own_modifier():
    chain = tailed().sinew.chains[0]
    chain.collision_object = floor = scenes.sheet("Floor", (0, 0, 0))
    floor.modifiers.new("Mine", "COLLISION")
    chain.cloth = chain.cloth_targets = True
    surface = stand_ins()[0].collision
    cloth = (surface.thickness_outer, surface.cloth_friction)
    chain.cloth_profile = "HAIR"
    assert np.less((surface.thickness_outer, surface.cloth_friction), cloth).all()
    chain.cloth_profile, chain.cloth_friction = "CUSTOM", 33
    assert surface.cloth_friction == 33
    chain.cloth = False
    assert floor.modifiers.keys() == ["Mine"]


@pytest.mark.parametrize("baked", [False, True])
def test_a_cloth_falls_on_a_simulated_chain_and_rests(baked, scene):
    """The chain is modelled upright. Only the simulation lays it under the cloth."""
    names = [f"dyn_{n}" for n in range(3)]
    obj = scenes.armature([scenes.HIPS, *scenes.strand(names, "hips", (0, 0, 1), (0, 0.02, 0.3))])
    ops.chains_from_prefix()
    chain = obj.sinew.chains[0]
    chain.stiffness, chain.damping, chain.radius, chain.shape = 0, 0.5, 0.3, "BOX"
    chain.keep_shape, chain.cone_limit, chain.motion = 0, 180, "CHAIN"
    scene.sinew.gravity_vector, scene.sinew.preroll, scene.frame_end = (0, 20, 0), 6, 50
    chain.cloth = True
    if baked:
        ops.bake()
    cloth = scenes.sheet("Cloth", (0, 0.55, 1.25), half=0.2, cuts=8)
    cloth.modifiers.new("Cloth", "CLOTH").settings.mass = 0.05
    heights = []
    for frame in range(1, 51):
        scene.frame_set(frame)
        heights.append(scenes.vertices_of(cloth)[40, 2])
    assert 1.09 < heights[-1] < 1.2
    assert np.ptp(heights[-25:]) < 0.02
