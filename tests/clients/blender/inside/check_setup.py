"""The operators that make and edit chains, links and colliders."""

import bpy
import numpy as np
import pytest
import scenes
from scenes import HIPS, TAIL, select, spans, strand

ops = bpy.ops.sinew
DOWN = (0, 0, -0.1)


def two_strands():
    left = strand(["dyn_a", "dyn_b", "dyn_c"], "hips", (0, 0, 1), DOWN)
    return scenes.armature([HIPS, *left, *strand(["dyn_x", "dyn_y"], "hips", (0.1, 0, 0.9), DOWN)])


def test_the_first_chain_turns_the_master_switch_on(scene):
    obj = scenes.tailed(chains=False)
    assert not scene.sinew.enabled
    ops.chains_from_prefix()
    assert scene.sinew.enabled
    assert [(each.name, each.preset) for each in obj.sinew.chains] == [("tail", "TAIL")]
    scene.sinew.enabled = False
    ops.add_chain()
    assert not scene.sinew.enabled


def test_chains_from_a_prefix():
    obj = two_strands()
    ops.chains_from_prefix()
    ops.chains_from_prefix()
    assert spans(obj) == [("dyn_a", "dyn_c"), ("dyn_x", "dyn_y")]
    obj.sinew.chains.clear()
    ops.chains_from_prefix(prefix="dyn_", mode="INDIVIDUAL")
    assert spans(obj) == [(f"dyn_{letter}",) * 2 for letter in "abcxy"]
    with pytest.raises(RuntimeError, match='No bone of Rig begins with "phys"'):
        ops.chains_from_prefix(prefix="phys")


@pytest.mark.parametrize(
    ("mode", "chosen", "active", "expected"),
    [
        ("AUTO", [0, 1, 3], 0, [(0, 1), (3, 3)]),
        ("AUTO", [2], 2, [(2, 2)]),
        ("AUTO", [0, 1], 2, [(0, 2)]),
        ("ACTIVE", [0], 3, [(0, 3)]),
        ("ACTIVE", [3], 1, [(1, 3)]),
        ("ACTIVE", [], 1, [(1, 1)]),
        ("INDIVIDUAL", [0, 1], 2, [(0, 0), (1, 1), (2, 2)]),
    ],
)
def test_chains_from_the_selection(mode, chosen, active, expected):
    obj = scenes.tailed(chains=False)
    select(obj, *(TAIL[index] for index in chosen), active=TAIL[active])
    ops.chains_from_selection(mode=mode)
    assert spans(obj) == [(TAIL[start], TAIL[end]) for start, end in expected]


def test_a_selection_in_edit_mode_and_none_at_all():
    obj = scenes.tailed(chains=False)
    with pytest.raises(RuntimeError, match="Select bones"):
        ops.chains_from_selection()
    scenes.edit(obj)
    for bone in obj.data.edit_bones:
        bone.select = bone.select_head = bone.select_tail = bone.name in TAIL
    ops.chains_from_selection()
    assert spans(obj) == [(TAIL[0], TAIL[3])]


def test_detection():
    obj = scenes.armature(
        [
            HIPS,
            *strand(["thigh.L", "shin.L", "foot.L", "toe.L"], "hips", (0.1, 0, 1), DOWN),
            *strand(["ns:HairRoot"], "hips", (0, 0, 1.6), DOWN),
            *strand(["ns:HairA1", "ns:HairA2"], "ns:HairRoot", (0.1, 0, 1.5), DOWN),
            *strand(["髪1", "髪2", "髪_end"], "ns:HairRoot", (-0.1, 0, 1.5), DOWN),
            *strand(["Bone.1", "Bone.2", "Bone.3"], "hips", (0, 0.2, 1), DOWN),
            *strand(["tail_ik"], "hips", (0, 0.4, 1), DOWN),
            *strand(["belly"], "hips", (0, -0.2, 1), DOWN),
        ]
    )
    ops.detect_chains()
    found = {("Bone.1", "Bone.3"), ("ns:HairA1", "ns:HairA2"), ("髪1", "髪2")}
    assert found <= set(spans(obj))
    ops.detect_chains(single_bones=True)
    assert set(spans(obj)) - {("ns:HairRoot",) * 2} == {*found, ("belly", "belly")}
    assert obj.sinew.chains["belly"].preset == "JIGGLE"


def test_an_empty_chain_is_filled(problems):
    obj = scenes.tailed(chains=False)
    ops.add_chain()
    assert "no start bone" in problems(obj)
    chain = obj.sinew.chains[0]
    chain.start, chain.end = TAIL[2], TAIL[0]
    ops.fill_chain()
    assert (spans(obj), scenes.selected(obj)) == ([(TAIL[0], TAIL[2])], TAIL[:3])
    chain.start, chain.end = TAIL[1], ""
    ops.fill_chain()
    assert chain.end == TAIL[3]
    chain.start = chain.end = ""
    select(obj, TAIL[0], TAIL[1])
    ops.fill_chain()
    assert spans(obj) == [(TAIL[0], TAIL[1])]


def test_prune(problems):
    obj = two_strands()
    ops.chains_from_prefix()
    select(obj, "dyn_b", "dyn_x")
    ops.link_skirt()
    ops.add_colliders()
    ops.add_chain()
    scenes.delete_bones(obj, "dyn_c", "dyn_x", "dyn_y")
    assert "dyn_c is missing" in problems(obj)
    ops.prune()
    assert spans(obj) == [("dyn_a", "dyn_b")]
    assert (obj.sinew.colliders.keys(), len(obj.sinew.links), problems(obj)) == (["dyn_b"], 0, "")


def test_copy_settings_and_ramps():
    obj = two_strands()
    ops.chains_from_prefix()
    target, source = obj.sinew.chains
    target.friction = 1.5
    source.preset, source.shape, source.mute = "JELLY", "BOX", True
    source.stiffness, source.radius = 0.75, 0.2
    ops.ramp(key="radius", points=3)
    source.ramps["radius"].points[2].value = 0.5
    ops.copy_settings()
    assert (target.preset, target.stiffness, target.shape) == ("JELLY", 0.75, "BOX")
    assert (target.friction, target.mute, target.start) == (0.5, False, "dyn_a")
    assert [p.value for p in target.ramps["radius"].points] == pytest.approx([0.2, 0.2, 0.5])
    ops.ramp(key="radius", points=1)
    assert not source.ramps


@pytest.mark.parametrize(
    ("angles", "order", "closed"),
    [
        ([0, 180, 60, 240, 120, 300], [0, 2, 4, 1, 3, 5], True),
        ([30, 180, 80, 280, 130, 230, 330], [0, 2, 4, 1, 5, 3, 6], True),
        ([60, 180, 100, 260, 140, 220, 300], [0, 2, 4, 1, 5, 3, 6], False),
        ([90, 70, 110], [1, 0, 2], False),
    ],
)
def test_a_skirt_is_linked_in_order(angles, order, closed, player, problems):
    obj = scenes.armature([HIPS, *scenes.ring("dyn_skirt", angles)])
    ops.chains_from_prefix()
    select(obj, *(f"dyn_skirt{n}.1" for n in range(len(angles))))
    ops.link_skirt()
    ops.link_skirt()
    (link,) = obj.sinew.links
    found = [int(name[-1]) for name in link.chains.split(", ")]
    turns = [order[n:] + order[:n] for n in range(len(order) if closed else 1)]
    assert link.closed == closed
    assert found in turns or found[::-1] in turns
    bpy.context.scene.frame_set(1)
    assert link.surface or player(obj).simulation.rig.dummies["bridge"] > 0
    assert problems(obj) == ""


def test_a_skirt_of_many_columns_draws_no_warning(problems):
    obj = scenes.armature([HIPS, *scenes.ring("dyn_skirt", range(0, 360, 24), 0.5, length=0.05)])
    ops.chains_from_prefix()
    select(obj, *obj.pose.bones.keys()[1:])
    for has_mesh in (False, True):  # with which it takes bridges
        if has_mesh:
            obj.sinew.links.clear()
            obj.sinew.groups[0].collision_object = scenes.sheet("Floor", (0, 0, 0))
        ops.link_skirt()
        bpy.context.scene.frame_set(1)
        assert (len(obj.sinew.links), problems(obj)) == (1, "")


def test_a_link_follows_renamed_and_deleted_chains():
    obj = scenes.armature([HIPS, *scenes.ring("dyn_", [70, 90, 110])])
    ops.chains_from_prefix()
    select(obj, "dyn_0.0", "dyn_1.0", "dyn_2.0")
    ops.link_skirt()
    obj.sinew.chains[1].name = 'back, "middle"'
    obj.sinew.chains[2].name = obj.sinew.chains[0].name
    ops.remove(kind="CHAIN", index=0)
    assert obj.sinew.links[0].chains in (
        '"back, ""middle""", dyn_0.001',
        'dyn_0.001, "back, ""middle"""',
    )
    ops.remove(kind="CHAIN", index=0)
    assert not obj.sinew.links


def test_keys_stay_with_their_chain_when_another_is_deleted(scene):
    obj = two_strands()
    ops.chains_from_prefix()
    for chain, value in zip(obj.sinew.chains, (0.25, 0.75), strict=True):
        chain.damping = value
        chain.keyframe_insert("damping", frame=1)
    ops.remove(kind="CHAIN", index=0)
    obj.sinew.chains[0].damping = 0
    scene.frame_set(2)
    assert obj.sinew.chains[0].damping == 0.75


def test_a_row_selects_its_bones():
    obj = two_strands()
    ops.chains_from_prefix()
    obj.sinew.active_chain = 1
    assert (scenes.selected(obj), obj.data.bones.active.name) == (["dyn_x", "dyn_y"], "dyn_x")


def test_colliders_fit_the_skin():
    obj = scenes.armature([HIPS, ("thigh", "hips", (0.1, 0, 1), (0.1, 0, 0.5))])
    around = np.radians(range(0, 360, 30))
    tube = [(0.11 + 0.07 * np.cos(a), 0.07 * np.sin(a), z) for z in (1, 0.75, 0.5) for a in around]
    faces = [
        (r + n, r + (n + 1) % 12, r + 12 + (n + 1) % 12, r + 12 + n)
        for r in (0, 12)
        for n in range(12)
    ]
    scenes.skin(scenes.mesh("Leg", tube, faces), obj, {"thigh": range(len(tube))})
    select(obj, "thigh", active="hips")
    ops.add_colliders()
    select(obj, "hips", "thigh")
    ops.add_colliders()
    fitted, bare = obj.sinew.colliders
    ends = [obj.data.bones["thigh"].matrix_local @ end for end in (fitted.a, fitted.b)]
    assert (bare.bone, fitted.shape, fitted.radius) == (
        "hips",
        "CAPSULE",
        pytest.approx(0.07, 0.05),
    )
    assert np.allclose(np.array(ends)[:, :2], (0.11, 0), atol=0.003)
    assert np.allclose(sorted(end.z for end in ends), (0.5, 1), atol=0.07)

    select(obj, active="hips")
    ops.add_collider()
    assert (obj.sinew.colliders[2].name, obj.sinew.colliders[2].bone) == ("hips.001", "hips")
    ops.remove(kind="COLLIDER")
    assert obj.sinew.colliders.keys() == ["thigh", "hips"]


def test_units(scene, player):
    obj = scenes.tailed()
    for scale, length in ((0.01, 0.001), (1, 0.1)):
        ops.set_units(scale=scale)
        scene.frame_set(1)
        assert player(obj).simulation.rig.reference_length == pytest.approx(length)


def test_diagnostics_name_each_fault(scene, problems):
    obj = scenes.tailed()
    ops.diagnostics()
    assert problems(obj) == ""
    chain = obj.sinew.chains[0]
    chain.start, chain.stretch, chain.head_simulate, chain.subdivision = TAIL[1], 0.5, True, 2
    chain.center, chain.collision_object = "nobody", scenes.mesh("Dots", [(0, 0, 0)], [])
    scene.sinew.warn_inter_bone_dummies = 1
    obj.scale.x = 2
    obj.pose.bones[TAIL[2]].driver_add("rotation_quaternion", 1)
    ops.add_chain()
    obj.sinew.chains[1].start = TAIL[3]
    ops.diagnostics()
    for expected in (
        f"cannot float: {TAIL[1]} is connected",
        f"cannot stretch: {TAIL[2]} is connected",
        "the bone nobody is missing",
        "Cannot collide with Dots: it has no faces",
        "Rig has an uneven scale",
        f"A driver overrides the simulation of {TAIL[2]}",
        f"{TAIL[3]} is already in tail",
        "dummies",
    ):
        assert expected in problems(obj)
