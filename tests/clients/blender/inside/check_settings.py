"""Holds the add-on's properties to the daemon's table, and its files to their version."""

from pathlib import Path

import bpy
import numpy as np
import pytest
import scenes

# Keys whose property has another form. check_files.py takes them there and back.
RESHAPED = {
    "rig": {"gravity.mode"},
    "chain": {"preset"},
    "collider": {"rotation", "vertices", "triangles", "joints", "weights", "node"},
    "link": set(),
}
# Keys of the document that the add-on does not offer.
ABSENT = {"group", "follow", "max_distance", "backstop", "max_speed", "max_turn", "priority"}
ABSENT |= {"turn_damping"}
ABSENT |= {"vrm.limit_angle", "vrm.limit_pitch", "vrm.limit_yaw", "vrm.limit_rotation"}
Y_UP = {"gravity.vector", "wind.direction", "vrm.gravity_dir", "normal"}
TYPES = {"bool": "BOOLEAN", "integer": "INT", "choice": "ENUM"} | dict.fromkeys(
    ("name", "names", "name_pairs"), "STRING"
)


@pytest.fixture
def described(part):
    return part("daemon").client().describe()


def property_for(part, setting):
    groups = part("settings.registry")
    owners = {
        "rig": [groups.SinewArmature, groups.SinewScene],
        "chain": [groups.SinewChain],
        "collider": [groups.SinewCollider],
        "link": [groups.SinewLink],
    }[setting["section"]]
    name = setting["key"].replace(".", "_")
    return next(o.bl_rna.properties[name] for o in owners if name in o.bl_rna.properties)


def faults(setting, rna):
    if rna.type != TYPES.get(setting["type"], "FLOAT"):
        yield "type"
    elif rna.type == "ENUM":
        if sorted(item.identifier.lower() for item in rna.enum_items) != sorted(setting["choices"]):
            yield "choices"
    elif rna.type in ("INT", "FLOAT"):
        widest = 2**31 - 1 if rna.type == "INT" else 1e9
        for key, ours, beyond in (("min", rna.hard_min, -widest), ("max", rna.hard_max, widest)):
            theirs = np.clip(setting.get(key, beyond), -widest, widest)
            if np.clip(ours, -widest, widest) != pytest.approx(theirs):
                yield key
    if setting.get("default") not in (None, "auto", []):
        ours = list(rna.default_array) if getattr(rna, "is_array", False) else rna.default
        if setting["key"] in Y_UP:
            ours = [ours[0], ours[2], -ours[1]]
        if (ours.lower() if rna.type == "ENUM" else ours) != pytest.approx(setting["default"]):
            yield "default"


def test_every_setting_has_its_property(part, described):
    wrong = [
        f"{setting['section']} {setting['key']}: {fault}"
        for setting in described["settings"]
        if setting["key"] not in RESHAPED[setting["section"]] | ABSENT
        for fault in faults(setting, property_for(part, setting))
    ]
    assert wrong == []


def test_the_lists_of_keys(part, described):
    keys = part("settings.keys")
    chain = {each["key"]: each for each in described["settings"] if each["section"] == "chain"}
    chain = {key: each for key, each in chain.items() if key not in ABSENT}
    assert set(keys.RAMPED) == {key for key, each in chain.items() if each.get("curve")}
    assert all("applies" not in chain[key] for key in keys.ANY_CHAIN)
    assert all(chain[key]["applies"] == ["chain", "spring"] for key in keys.OWN_MOTION)
    assert all(chain[key]["applies"] == ["vrm"] for key in keys.VRM_MOTION)
    by_hand = {
        "name",
        "start",
        "end",
        "skip",
        "preset",
        "center",
        "colliders",
        "limit_x",
        "limit_z",
    }
    assert chain.keys() == {*keys.CHAIN, *by_hand}


def test_presets_set_the_sliders(part, described):
    keys = part("settings.keys")
    chain = scenes.tailed().sinew.chains[0]
    items = chain.bl_rna.properties["preset"].enum_items.keys()
    assert items == ["NONE", *(preset["name"].upper() for preset in described["presets"])]
    defaults = {
        s["key"]: s.get("default") for s in described["settings"] if s["section"] == "chain"
    }
    for preset in described["presets"]:
        chain.stiffness = 0.99
        chain.preset = preset["name"].upper()
        assert set(preset["values"]) <= set(keys.PRESET)
        for key in keys.PRESET:
            assert keys.read(chain, key) == pytest.approx(preset["values"].get(key, defaults[key]))


def test_a_file_of_version_1_opens(problems):
    bpy.ops.wm.open_mainfile(filepath=str(Path(__file__).with_name("version_1.blend")))
    obj, shared = bpy.data.objects["Rig"], bpy.context.scene.sinew
    chain, collider, link = obj.sinew.chains[1], obj.sinew.colliders[0], obj.sinew.links[0]
    assert (obj.sinew.version, shared.version, shared.gravity_mode) == (1, 1, "SCENE")
    assert (chain.preset, chain.shape, chain.stiffness) == ("CLOTH", "BOX", 0.25)
    assert [point.value for point in chain.ramps["radius"].points] == [0.125, 0.25]
    assert (collider.shape, collider.bone, link.closed) == ("CAPSULE", "hips", True)
    assert obj.sinew.freeze
    bpy.ops.sinew.unfreeze()
    assert obj.animation_data.action.name == "RigAction"
    assert not any(bone.matrix_basis.to_quaternion().angle for bone in obj.pose.bones[1:])
    poses = scenes.play(obj, names=[chain.end])
    assert scenes.degrees(poses[0], poses[10]) > 5
    assert problems(obj) == ""


def test_newer_settings_are_refused_and_kept(tmp_path, problems):
    obj = scenes.tailed(swaying=False)
    rest = scenes.pose(obj)
    obj.sinew.version = 2
    obj = scenes.save_and_reopen(tmp_path / "newer.blend")
    assert "version 2" in problems(obj)
    assert scenes.degrees(scenes.play(obj, [1, 2]), rest) == 0
    for operator in (bpy.ops.sinew.bake, bpy.ops.sinew.prune):
        with pytest.raises(RuntimeError, match="Install a newer"):
            operator()
    assert (obj.sinew.version, len(obj.sinew.chains)) == (2, 1)


def test_disabling_the_addon_gives_the_pose_back_and_keeps_the_settings(addon):
    obj = scenes.tailed(swaying=False)
    rest = scenes.pose(obj)
    assert scenes.degrees(scenes.play(obj), rest) > 1
    addon.unregister()
    try:
        assert scenes.degrees(scenes.play(obj, [3]), rest) == 0
    finally:
        addon.register()
    assert scenes.spans(obj) == [(scenes.TAIL[0], scenes.TAIL[3])]
