"""Holds the add-on's properties to the daemon's table, and its files to their version."""

import json
from pathlib import Path

import bpy
import numpy as np
import pytest
import scenes

WORKED = Path(__file__).with_name("version_1_worked")

# Keys whose property has another form. check_files.py takes them there and back.
RESHAPED = {
    "rig": {"gravity.mode"},
    "chain": {"preset", "pins"},
    "collider": {"rotation", "vertices", "triangles", "joints", "weights", "node"},
    "link": set(),
    "force": {"rotation"},
}
Y_UP = {"gravity.vector", "wind.direction", "vrm.gravity_dir", "normal", "direction"}
TYPES = {
    "bool": "BOOLEAN",
    "integer": "INT",
    "choice": "ENUM",
    "maps": "COLLECTION",
} | dict.fromkeys(("name", "names", "name_pairs"), "STRING")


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
        "force": [groups.SinewForce],
        "follow": [groups.SinewFollow],
        "pins": [groups.SinewPin],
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
    settings = described["settings"]
    settings += [item | {"section": s["key"]} for s in settings for item in s.get("items", ())]
    wrong = [
        f"{setting['section']} {setting['key']}: {fault}"
        for setting in settings
        if setting["key"] not in RESHAPED.get(setting["section"], ())
        for fault in faults(setting, property_for(part, setting))
    ]
    assert wrong == []


def test_the_lists_of_keys(part, described):
    keys = part("settings.keys")
    chain = {each["key"]: each for each in described["settings"] if each["section"] == "chain"}
    assert set(keys.RAMPED) == {key for key, each in chain.items() if each.get("curve")}
    assert all("applies" not in chain[key] for key in keys.ANY_CHAIN)
    own_motion = {*keys.OWN_MOTION, *keys.OPTIONAL} - {"turn_damping"}
    assert all(chain[key]["applies"] == ["chain", "spring"] for key in own_motion)
    assert all(chain[key]["applies"] == ["vrm"] for key in keys.VRM_MOTION)
    own = {key for key, each in chain.items() if each.get("own")}
    assert own == {"name", "start", "end", "skip", "group", "pins"}
    assert chain.keys() - own <= {"enabled", "mute", *keys.INHERITED}
    by_hand = {"preset", "center", "colliders", "follow"}
    assert chain.keys() - own == {*keys.CHAIN, *keys.OPTIONAL, *by_hand}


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
    assert (obj.sinew.version, shared.version, shared.gravity_mode) == (2, 2, "SCENE")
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


def open_worked_file():
    """Version 1 baked this shot, and exported its settings. Then a key was fixed by hand."""
    bpy.ops.wm.open_mainfile(filepath=str(WORKED.with_suffix(".blend")))
    return bpy.data.objects["Rig"]


def test_version_1_keeps_every_setting_and_ignores_its_fields(tmp_path):
    open_worked_file()
    bpy.ops.sinew.export_settings(filepath=str(tmp_path / "now.json"))
    now, then = (tmp_path / "now.json", WORKED.with_suffix(".sinew.json"))
    now, then = (json.loads(path.read_text()) for path in (now, then))
    assert [link.pop("surface") for link in now["links"]] == [False]
    assert now == then
    assert bpy.data.objects["Wind"].field.strength == 500


def test_a_bake_of_version_1_plays_takes_corrections_and_is_never_lost(part, tmp_path):
    obj, ops = open_worked_file(), bpy.ops.sinew
    assert not part("baking.actions").is_stale(obj.sinew.bakes[0])
    keys = scenes.keys_of(obj.animation_data.action)
    scenes.play(obj, [6])
    assert obj.pose.bones[scenes.TAIL[1]].rotation_quaternion[:] == pytest.approx((0.8, 0.6, 0, 0))
    ops.export_clips(filepath=str(tmp_path / "old.fbx"))
    assert scenes.fbx_takes(tmp_path / "old.fbx") == ["RigAction"]
    scenes.fix_by_hand(obj, scenes.TAIL[0], 9)
    ops.bake()
    (correction,) = obj.sinew.bakes[0].corrections
    assert (correction.bone, correction.first, correction.last) == (scenes.TAIL[0], 9, 9)
    path = f'pose.bones["{scenes.TAIL[1]}"].rotation_quaternion', 1
    assert scenes.keys_of(bpy.data.actions["RigAction Sinew Old"])[path] == keys[path]
    ops.bake()
    assert bpy.data.actions.keys() == ["RigAction", "RigAction Sinew", "RigAction Sinew Old"]


def test_an_armature_appended_from_version_1_is_migrated(scene):
    with bpy.data.libraries.load(str(WORKED.with_suffix(".blend"))) as (_, appended):
        appended.objects = ["Rig"]
    (obj,) = appended.objects
    scene.collection.objects.link(obj)
    bpy.context.view_layer.update()
    obj.sinew.colliders[0].name = "pelvis"
    assert (obj.sinew.version, obj.sinew.chains["tail"].colliders) == (2, "pelvis")


def test_newer_settings_are_refused_and_kept(tmp_path, problems):
    obj = scenes.tailed(swaying=False)
    rest = scenes.pose(obj)
    obj.sinew.version = 3
    obj = scenes.save_and_reopen(tmp_path / "newer.blend")
    assert "version 3" in problems(obj)
    assert scenes.degrees(scenes.play(obj, [1, 2]), rest) == 0
    for operator in (bpy.ops.sinew.bake, bpy.ops.sinew.prune):
        with pytest.raises(RuntimeError, match="Install a newer"):
            operator()
    assert (obj.sinew.version, len(obj.sinew.chains)) == (3, 1)


def test_disabling_the_addon_gives_the_pose_back_and_keeps_the_settings(addon):
    obj = scenes.tailed(swaying=False)
    rest, obj.sinew.chains[0].keep_shape = scenes.pose(obj), 0
    assert scenes.degrees(scenes.play(obj), rest) > 1
    addon.unregister()
    try:
        assert scenes.degrees(scenes.play(obj, [3]), rest) == 0
    finally:
        addon.register()
    assert scenes.spans(obj) == [(scenes.TAIL[0], scenes.TAIL[3])]
