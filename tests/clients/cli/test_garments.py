"""`sinew init` on each garment of the sample, with no edit before `sinew bake`.

The bones lose their names, so that only the skin and the skeleton can tell what they are.
"""

import json
import re
import subprocess
from types import SimpleNamespace

import numpy as np
import pytest
from character import Character

# The kind of each piece of cloth, from the inside out, with its columns and whether it is closed.
GARMENTS = {
    "pleated": [("skirt", 10, True)],
    "short": [("skirt", 14, True)],
    "panels": [("skirt", 4, True)],
    "gown": [("skirt", 12, True)],
    "coat": [("coat", 7, False)],
    "cape": [("cape", 5, False)],
    "layered": [("skirt", 8, True), ("skirt", 8, True)],
    "thighs": [("skirt", 6, True)],
    "shins": [("skirt", 8, True)],
}
COLUMN = re.compile(r"dyn_(\w*skirt|gown|coat|cape)_([a-n])_\d")


def strip_names(character):
    for index, node in enumerate(character.nodes):
        if "mesh" not in node:
            node["name"] = f"Bone.{index:03}"


def add_still_clip(character):
    walk = character.json["animations"][0]
    times = walk["samplers"][0]["input"]
    count = character.json["accessors"][times]["count"]
    view = {"buffer": 0, "byteOffset": len(character.binary), "byteLength": 12 * count}
    character.binary += bytes(view["byteLength"])
    character.json["buffers"][0]["byteLength"] = len(character.binary)
    accessor = {"componentType": 5126, "type": "VEC3", "count": count}
    character.json["accessors"].append(
        accessor | {"bufferView": len(character.json["bufferViews"])}
    )
    character.json["bufferViews"].append(view)
    character.json["animations"].append(
        {
            "name": "still",
            "samplers": [{"input": times, "output": len(character.json["accessors"]) - 1}],
            "channels": [{"sampler": 0, "target": {"node": 0, "path": "translation"}}],
        }
    )


@pytest.fixture(scope="module", params=GARMENTS)
def worn(request, sinew, tmp_path_factory):
    folder = tmp_path_factory.mktemp(request.param)

    def run(*arguments):
        subprocess.run([sinew, *arguments], cwd=folder, check=True)

    run("sample", "--garment", request.param, "-o", "named.glb")
    character = Character(folder / "named.glb")
    names = {f"Bone.{index:03}": name for name, index in character.index.items()}
    strip_names(character)
    add_still_clip(character)
    character.save(folder / "in.glb")
    run("init", "in.glb")
    physics = json.loads((folder / "in.sinew.json").read_text())
    run("bake", "in.glb", "-o", "out.glb", "--report", "report.json")
    report = json.loads((folder / "report.json").read_text())
    (folder / "off.json").write_text(json.dumps(physics | {"enabled": False}))
    run("bake", "in.glb", "--physics", "off.json", "-o", "off.glb", "--report", "off.report.json")
    bare = json.loads((folder / "off.report.json").read_text())
    return SimpleNamespace(
        name=request.param,
        names=names,
        physics=physics,
        bare={clip["name"]: clip for clip in bare["clips"]},
        source=Character(folder / "in.glb"),
        baked=Character(folder / "out.glb"),
        warnings=report["warnings"],
        clips={clip["name"]: clip for clip in report["clips"]},
    )


def settings_of(physics, start):
    (chain,) = (chain for chain in physics["chains"] if chain["start"] == start)
    return physics["groups"].get(chain.get("group"), {}) | chain


def test_every_loose_bone_is_simulated_and_no_other(worn):
    simulated = set()
    for chain in worn.physics["chains"]:
        simulated |= set(
            range(worn.baked.index[chain["start"]], worn.baked.index[chain["end"]] + 1)
        )
    names = {worn.names[f"Bone.{index:03}"] for index in simulated}
    assert names == {name for name in worn.names.values() if name.startswith("dyn_")}
    assert worn.warnings == []


def test_each_cloth_is_one_group_and_one_link_in_order(worn):
    links = [link for link in worn.physics["links"] if link.get("surface")]
    assert len(links) == len(GARMENTS[worn.name])
    for layer, (link, (kind, count, closed)) in enumerate(
        zip(links, GARMENTS[worn.name], strict=True)
    ):
        settings = [settings_of(worn.physics, start) for start in link["chains"]]
        assert len({each["group"] for each in settings}) == 1
        assert (settings[0]["preset"], len(settings), link.get("closed", False)) == (
            kind,
            count,
            closed,
        )
        assert len(links) == 1 or settings[0]["layer"] == layer + 1
        columns = [ord(COLUMN.match(worn.names[start])[2]) for start in link["chains"]]
        assert set(np.diff(columns) % count) in ({1}, {count - 1})


def test_no_skirt_meets_an_arm(worn):
    for link in worn.physics["links"]:
        met = settings_of(worn.physics, link["chains"][0])["colliders"]
        assert met
        assert worn.name == "cape" or set(met) <= {"thighs", "shins", "feet"}


def test_the_thighs_capsules_are_as_wide_as_the_thighs(worn):
    """Also where their mesh is missing, or the top of a gown is weighted to them."""
    thighs = [each for each in worn.physics["colliders"] if "thighs" in each["groups"]]
    assert {worn.names[each["bone"]] for each in thighs} == {"thigh.L", "thigh.R"}
    assert all(0.045 < max(each["radius"], each["radius_b"]) < 0.085 for each in thighs)


def departures(worn, clip):
    """Of the cloth from its animation, by frame and vertex."""
    cloth = worn.baked.mesh("Skirt")
    cloth.positions, cloth.bones, cloth.weights = (
        each[::7] for each in (cloth.positions, cloth.bones, cloth.weights)
    )
    return np.array(
        [
            cloth.posed(worn.baked.world(clip, time)) - cloth.posed(worn.source.world(clip, time))
            for time in worn.baked.times(clip)
        ]
    )


def test_everything_rests_as_it_was_modelled(worn):
    end = worn.baked.times("still")[-1]
    assert np.abs(worn.baked.world("still", end) - worn.baked.world())[:, :3, 3].max() < 0.003


@pytest.mark.parametrize("clip", ["walk", "run", "spin", "kick"])
def test_the_legs_stay_inside(worn, clip):
    cut, bare = (sum(each["mean"] for each in of[clip]["cuts"]) for of in (worn.clips, worn.bare))
    # No chain moves the top of a gown that hangs from the shins, so its cuts stay.
    assert cut < 0.005 + bare * (1 if worn.name == "shins" else 0.05)


@pytest.mark.parametrize("clip", ["walk", "run"])
def test_the_cloth_swings_and_neither_trembles_nor_rides_up(worn, clip):
    moves = departures(worn, clip)
    length = np.ptp(worn.baked.mesh("Skirt").positions[:, 1])
    assert np.linalg.norm(moves, axis=2).mean() > 0.004
    assert moves[..., 1].mean(axis=1).max() < 0.2 * length
    bends = np.diff(moves, 2, axis=0)
    reverses = (bends[1:] * bends[:-1]).sum(axis=2) < 0
    sizes = np.lib.stride_tricks.sliding_window_view(np.linalg.norm(bends, axis=2), 4, axis=0)
    zigzags = sizes.min(axis=2) / 4 * (reverses[2:] & reverses[1:-1] & reverses[:-2])
    assert zigzags.max() < 0.004


@pytest.mark.parametrize("worn", ["pleated", "short", "gown"], indirect=True)
def test_a_skirt_flares_in_a_spin(worn):
    cloth = worn.baked.mesh("Skirt")
    hem = cloth.positions[:, 1] < cloth.positions[:, 1].min() + 1e-4
    radii = [
        np.linalg.norm(cloth.posed(worn.baked.world("spin", time))[hem][:, ::2], axis=1).mean()
        for time in (0, 1.1)
    ]
    assert radii[1] > 1.05 * radii[0]
