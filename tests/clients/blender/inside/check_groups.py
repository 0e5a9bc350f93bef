"""Groups, the choice of their colliders, colliders' handles, and what the overlay draws."""

import bpy
import numpy as np
import pytest
import scenes
from scenes import SKIRT, TAIL, degrees, dressed, play, select

ops = bpy.ops.sinew


def test_one_slider_or_curve_tunes_a_group_and_a_chain_can_differ(scene):
    obj = dressed()
    assert sorted(obj.sinew.groups.keys()) == ["Skirt", "Tail"]
    skirt, tail = play(obj, names=SKIRT), play(obj)
    scene.sinew.enabled = False
    animated, scene.sinew.enabled = play(obj, names=SKIRT), True
    group = obj.sinew.groups["Skirt"]
    for frame, group.influence in ((10, 1), (11, 0)):
        group.keyframe_insert("influence", frame=frame)
    keyed = play(obj, names=SKIRT)
    assert degrees(keyed[:10], skirt[:10]) < 0.01 < 1 < degrees(skirt[10:], animated[10:])
    assert max(degrees(keyed[10:], animated[10:]), degrees(play(obj), tail)) < 0.01

    obj.sinew.active_chain = obj.sinew.chains.find("skirt0")
    play(obj, [1])
    ops.override(key="influence")
    own = play(obj, names=SKIRT)
    assert max(degrees(own[:, :3], skirt[:, :3]), degrees(own[:, 3:], keyed[:, 3:])) < 0.01
    ops.override(group="Skirt", key="influence")
    group.name = "Kilt"
    assert degrees(play(obj, names=SKIRT), keyed) < 0.01
    ops.remove(kind="GROUP", index=obj.sinew.groups.find("Tail"))
    assert (obj.sinew.groups.keys(), len(obj.sinew.chains)) == (["Kilt"], 6)
    assert degrees(play(obj, names=SKIRT), keyed) < 0.01


def test_a_groups_switches_thickness_and_limits_reach_its_chains(player):
    obj = dressed()
    group, chain = obj.sinew.groups["Tail"], obj.sinew.chains["tail"]
    group.use_max_speed, group.max_speed, group.mute, group.thickness = True, 5, True, 2
    chain.mute, chain.use_max_speed, chain.radius = False, False, 0.25
    play(obj, [1])
    sent = {each["name"]: each for each in player(obj).simulation.rig.get()["chains"]}
    assert [sent["tail"][key] for key in ("mute", "max_speed", "radius")] == [True, 1e6, 0.5]
    assert sent["tail_b"]["max_speed"] == 5


def test_one_slider_scales_values_that_vary_along_a_group(player):
    obj = dressed()
    obj.sinew.groups["Tail"].damping = 0.5
    ops.ramp(group="Tail", key="damping")
    ramp = obj.sinew.groups["Tail"].ramps["damping"]
    ramp.points[1].value = 0.125
    for frame, ramp.scale in ((1, 1), (5, 3)):
        ramp.keyframe_insert("scale", frame=frame)
    play(obj, range(1, 6))
    sent = {each["name"]: each for each in player(obj).simulation.rig.get()["chains"]}
    assert sent["tail_b"]["damping"] == [1, 0.375]


@pytest.mark.parametrize("of_group", ["CHAIN", "SPRING", "VRM"])
@pytest.mark.parametrize("of_chain", ["CHAIN", "SPRING", "VRM"])
def test_a_chain_may_have_another_motion_than_its_group(of_group, of_chain, player, problems):
    obj = dressed()
    group, chain = obj.sinew.groups["Tail"], obj.sinew.chains["tail"]
    group.vrm_drag, group.turn_damping, group.use_max_turn, group.max_turn = 0.25, 0.75, True, 8
    group.motion, chain.motion = of_group, of_chain
    play(obj, [1])
    assert problems(obj) == ""
    (sent,) = (
        each for each in player(obj).simulation.rig.get()["chains"] if each["name"] == "tail"
    )
    assert sent["vrm"]["drag"] == 0.25 if of_chain == "VRM" else sent["max_turn"] == 8
    assert sent.get("turn_damping") == (0.75 if of_chain == "CHAIN" else None)


def test_grouping_changes_no_motion():
    obj = dressed()
    obj.sinew.chains["tail"].damping, obj.sinew.groups["Skirt"].preset = 0.7, "JELLY"
    obj.sinew.groups["Skirt"].thickness = 2
    before = play(obj, names=SKIRT + TAIL)
    select(obj, TAIL[0], SKIRT[0])
    ops.make_groups(of_selected=True, name="Mixed")
    assert [chain.name for chain in obj.sinew.chains if chain.group == "Mixed"] == [
        "skirt0",
        "tail",
    ]
    assert degrees(play(obj, names=SKIRT + TAIL), before) < 0.001


def test_chains_without_groups_are_grouped_by_preset():
    obj = scenes.armature([scenes.HIPS, *scenes.ring("lock", [0, 90, 180])])
    scenes.sway(obj)
    for number, preset in enumerate(("HAIR", "HAIR", "JELLY")):
        ops.add_chain()
        obj.sinew.chains[-1].start, obj.sinew.chains[-1].preset = f"lock{number}.0", preset
    names = ["lock0.2", "lock1.2", "lock2.2"]
    before = play(obj, names=names)
    ops.make_groups()
    assert (obj.sinew.groups.keys(), degrees(play(obj, names=names), before)) == (
        ["Hair", "Jelly"],
        0,
    )
    obj.sinew.groups["Hair"].stiffness = 1
    after = play(obj, names=names)
    assert [degrees(after[:, n], before[:, n]) > 1 for n in range(3)] == [True, True, False]


def test_a_bone_chooses_its_chain_and_a_group_its_bones():
    obj = dressed()
    ops.select_group(group="Skirt")
    assert (scenes.selected(obj), obj.sinew.scope) == (SKIRT, "GROUP")
    select(obj, TAIL[2], active=TAIL[2])
    bpy.context.view_layer.update()
    chain = obj.sinew.chains[obj.sinew.active_chain]
    assert (chain.name, chain.group, scenes.selected(obj)) == ("tail", "Tail", [TAIL[2]])


@pytest.mark.parametrize(("selected", "changed"), [(SKIRT[:9], 3), (SKIRT[:3], 6)])
def test_copy_settings_takes_the_selection_or_else_the_group(selected, changed):
    obj = dressed()
    obj.sinew.active_chain = obj.sinew.chains.find("skirt0")
    obj.sinew.chains["skirt0"].bounce = 0.75
    select(obj, *selected)
    ops.copy_settings()
    found = [chain.name for chain in obj.sinew.chains if chain.bounce == 0.75]
    assert found == [f"skirt{n}" for n in range(changed)]


def test_colliders_are_chosen_from_a_list(player):
    obj = dressed()
    for name, sets in (("left", "legs"), ("right", "legs"), ("bag", "")):
        collider = obj.sinew.colliders.add()
        collider.name, collider.groups = name, sets
    group, own = obj.sinew.groups["Skirt"], obj.sinew.chains["skirt1"]
    own.colliders = "left, bag"

    def met():
        play(obj, [1])
        sent = {each["name"]: each for each in player(obj).simulation.rig.get()["chains"]}
        return [
            sent[n]["collide"] and sent[n].get("colliders", "all") for n in ("skirt0", "skirt1")
        ]

    ops.meet(group="Skirt", name="bag", meets=False)
    assert (met(), group.colliders) == ([["legs"], ["left"]], "legs")
    ops.meet(group="Skirt", name="left", meets=False)
    obj.sinew.colliders["right"].name = "thigh"
    assert met() == [["thigh"], False]
    ops.add_collider()
    assert met()[0] == ["thigh", obj.sinew.colliders[-1].name]
    ops.meet(group="Skirt")
    assert met() == ["all", "all"]


def legs():
    sides = [
        (f"leg.{s}", "hips", (x, 0, 1), (2 * x, 0.1, 0.5)) for s, x in (("L", 0.1), ("R", -0.1))
    ]
    obj = scenes.armature([scenes.HIPS, *sides])
    scenes.edit(obj)
    obj.data.edit_bones["leg.R"].roll = 1  # mirroring must not count on the bones' axes
    bpy.ops.object.mode_set(mode="POSE")
    select(obj, active="leg.L")
    ops.add_collider()
    return obj


@pytest.mark.parametrize("shape", ["SPHERE", "CAPSULE", "CYLINDER", "BOX", "PLANE"])
def test_handles_follow_the_pointer_and_the_other_side_mirrors_them(shape, part):
    obj = legs()
    obj.location, obj.scale = (0, 1, 2), (2, 2, 2)
    left = obj.sinew.colliders[0]
    left.shape, left.use_radius_b, left.rotation = shape, True, (0.3, 0.2, 0.1)
    bpy.context.view_layer.update()
    ops.mirror_colliders()
    left, right = obj.sinew.colliders
    assert (right.name, right.bone) == ("leg.R", "leg.R")
    view = np.array([0.0, 1, 0])
    places = lambda: part("rig.handles").in_the_world(left, view)  # noqa: E731
    for name in places():
        now = places()
        away = now[name] - now["B" if name == "RADIUS_B" else "A" if "A" in now else "MOVE"]
        wanted = now[name] + (away / 2 if name not in ("MOVE", "A", "NORMAL") else (0.1, 0.2, 0.05))
        ops.drag_handle(index=0, handle=name, location=wanted)
        reached = places()[name]
        if name == "NORMAL":
            reached, wanted = (
                (p - now["MOVE"]) / np.linalg.norm(p - now["MOVE"]) for p in (reached, wanted)
            )
        assert np.allclose(reached, wanted, atol=1e-4), name
    sides = [part("rig.handles").in_the_world(each, view) for each in (left, right)]
    for name in sides[0].keys() - {"RADIUS", "RADIUS_B", "X"}:
        assert np.allclose(sides[1][name], sides[0][name] * (-1, 1, 1), atol=1e-4)
    assert (right.radius, right.radius_b) == (left.radius, left.radius_b)


def test_a_whole_side_and_a_collider_beside_the_middle_are_mirrored():
    obj = legs()
    ops.add_collider()
    ops.mirror_colliders(whole_side=True)
    ops.mirror_colliders(whole_side=True)
    assert [each.bone for each in obj.sinew.colliders] == ["leg.L"] * 2 + ["leg.R"] * 2
    select(obj, active="hips")
    ops.add_collider()
    obj.sinew.colliders["hips"].center.x = 0.25
    ops.mirror_colliders()
    assert [(c.name, c.center.x) for c in obj.sinew.colliders[4:]] == [
        ("hips.L", 0.25),
        ("hips.R", -0.25),
    ]


def test_the_overlay_draws_the_active_group_and_each_switch_hides_its_marks(part, scene):
    obj = dressed()
    select(obj, *SKIRT, active="hips")
    ops.link_skirt()
    ops.add_collider()
    obj.sinew.colliders[0].radius, obj.sinew.colliders[0].center = 0.2, (0.5, 0, 0.8)
    obj.sinew.colliders[0].bone = ""
    select(obj, TAIL[3], "hand")
    ops.add_pin()
    ops.select_group(group="Skirt")
    obj.sinew.show_joints, obj.sinew.show_handles = True, False
    marks = lambda: part("ui.wireframes").lines_of(obj, scene)  # noqa: E731
    played = (play(obj, [frame], SKIRT)[0] for frame in range(1, 25))
    poses = next(each for each in played if "contact" in marks())
    assert (len(marks()["cloth"]), len(marks()["bone"])) == (6 * 3 * 2 * 3, 2 * len(SKIRT))
    gaps = np.linalg.norm(marks()["cloth"][:, None] - poses[:, :3, 3], axis=2)
    assert gaps.min(axis=0).max() < 1e-5
    for switch, kind in (
        *(("cloth", "cloth"), ("volumes", "volume"), ("bones", "bone"), ("pins", "pin")),
        *(("colliders", "collider"), ("contacts", "contact"), ("joints", "real")),
    ):
        assert kind in marks()
        setattr(obj.sinew, f"show_{switch}", False)
        assert kind not in marks()
    obj.sinew.show_bones = obj.sinew.show_all_groups = True
    assert len(marks()["bone"]) == 2 * (len(SKIRT) + 7)


@pytest.mark.parametrize("tip", ["BONE", "AUTO", "CUSTOM"])
def test_a_chain_that_skips_is_drawn_as_it_is_simulated(tip, part, scene, player):
    obj = scenes.tailed()
    chain = obj.sinew.chains[0]
    chain.skip, chain.tip_mode, chain.tip, chain.tip_length = TAIL[1], tip, (0.05, 0.2, 0), 1.5
    ops.ramp(key="radius")
    chain.ramps["radius"].points[1].value = 0.05
    play(obj, range(1, 10))
    table = np.frombuffer(player(obj).inspection()["volumes"]["capsule"], "<f4").reshape(-1, 12)
    ends = table[:, :6].reshape(-1, 3)[:, [0, 2, 1]] * (1, -1, 1)
    assert np.allclose(part("ui.wireframes").lines_of(obj, scene)["active_bone"], ends, atol=1e-4)
    layout = part("rig.chains").layout_of(obj)
    volumes = part("rig.volumes").volumes_of(obj, layout, layout.chains[0])
    assert np.allclose(volumes.radii, table[:, 9], rtol=1e-3)
