"""What `sinew init` makes of an avatar's own springs."""

import json

import numpy as np
import pytest
from character import Character


def add_springs(character, stems, **joint):
    """VRM 1.0 springs on the sample's strands whose names have one of these stems."""
    springs = []
    for name, node in character.index.items():
        if "_1" not in name or not any(stem in name for stem in stems):
            continue
        nodes = [node]
        while "children" in character.nodes[nodes[-1]]:
            nodes += character.nodes[nodes[-1]]["children"]
        springs.append({"joints": [{"node": each, "hitRadius": 0.01, **joint} for each in nodes]})
    character.json["extensions"] = {"VRMC_springBone": {"specVersion": "1.0", "springs": springs}}
    character.json["extensionsUsed"] = ["VRMC_springBone"]


@pytest.fixture
def init(bake):
    def run(*flags, garment="thighs", stems=("pigtail", "hair", "skirt", "gown"), **joint):
        bake.run("sample", "--garment", garment, "-o", "sample.glb")
        character = Character(bake.folder / "sample.glb")
        add_springs(character, stems, **joint)
        character.save(bake.folder / "avatar.glb")
        bake.run("init", "avatar.glb", "-o", "init.json", "--force", *flags)
        return json.loads((bake.folder / "init.json").read_text())

    return run


def springs_of(physics):
    return {chain["start"] for chain in physics["chains"] if chain.get("motion") == "vrm"}


HAIR = {f"dyn_{stem}_1.{side}" for stem in ("pigtail", "hair") for side in "LR"}


@pytest.mark.parametrize(
    "joint",
    [
        {"stiffness": 0.75, "dragForce": 0.4},
        {"stiffness": 1, "dragForce": 0.4, "gravityPower": 0.2},
        {"stiffness": 0.5, "dragForce": 0.6, "gravityPower": 0.1},
    ],
)
def test_converted_hair_stays_nearer_its_springs_than_a_preset_does(bake, init, joint):
    def tips(physics):
        baked = bake("avatar.glb", "--clip", "walk", physics=physics)
        ends = [baked.index[f"{stem}_end.L"] for stem in ("pigtail", "hair")]
        return np.array([baked.world("walk", time)[ends, :3, 3] for time in baked.times("walk")])

    kept, converted = (init(flag, **joint) for flag in ("--keep-springs", "--convert"))
    assert springs_of(converted) == set()
    bones = [{key: chain[key] for key in ("start", "end")} for chain in kept["chains"]]
    preset = {"chains": [each | {"preset": "hair"} for each in bones]}
    original = tips(kept)
    apart, apart_by_preset = (
        np.linalg.norm(tips(physics) - original, axis=2).mean() for physics in (converted, preset)
    )
    assert apart < 0.025
    assert apart < 0.7 * apart_by_preset


@pytest.mark.parametrize("garment", ["thighs", "shins"])
@pytest.mark.parametrize("flags", [(), ("--convert-garments",)])
def test_the_skirt_alone_gets_a_link_and_legs(init, garment, flags):
    physics = init(*flags, garment=garment)
    assert springs_of(physics) == HAIR
    (link,) = physics["links"]
    assert link["closed"]
    assert {each["groups"][1] for each in physics["colliders"]} <= {"thighs", "shins", "feet"}


@pytest.mark.parametrize("has_ends", [True, False])
def test_vrm_0_springs_of_one_bone_reach_the_hem_and_no_farther(bake, has_ends):
    bake.run("sample", "--garment", "panels", "-o", "sample.glb")
    character = Character(bake.folder / "sample.glb")
    columns = [character.index[f"dyn_skirt_{column}_1"] for column in "abcd"]
    for column in columns * (not has_ends):
        character.nodes[0]["children"] += character.nodes[column].pop("children")
    group = {"bones": columns, "stiffiness": 0.5, "dragForce": 0.1}
    character.json["extensions"] = {"VRM": {"secondaryAnimation": {"boneGroups": [group]}}}
    character.save(bake.folder / "avatar.glb")
    bake.run("init", "avatar.glb")
    physics = json.loads((bake.folder / "avatar.sinew.json").read_text())
    assert [(each["group"], each["end"]) for each in physics["chains"]] == [
        ("skirt", each["start"]) for each in physics["chains"]
    ]
    (cut,) = bake("avatar.glb", "--clip", "run").report["clips"][0]["cuts"]
    assert cut["mean"] < 0.01


def test_a_skirt_that_the_springs_leave_out_is_found_and_nothing_else(init):
    physics = init(stems=("pigtail", "hair"))
    added = {chain["start"] for chain in physics["chains"]} - HAIR
    assert added == {f"dyn_skirt_{column}_1" for column in "abcdef"}
    assert len(init("--keep-springs", stems=("pigtail", "hair"))["chains"]) == len(HAIR)
