"""The report's `cuts` and their gate, against another way to intersect the meshes."""

import json

import numpy as np
import pytest
from intersection import cut_length

KICK = ("--clip", "kick")


@pytest.fixture
def stiff(bake):
    """The sample's document, with a skirt that does not give way to the legs."""
    bake.run("sample", "-o", "sample.glb")
    physics = json.loads((bake.folder / "sample.sinew.json").read_text())
    for chain in physics["chains"]:
        chain["collide"] = False
    return physics


def measured(baked, frame):
    skirt, legs = baked.mesh("Skirt"), baked.mesh("Legs")
    world = baked.world("kick", frame / 30)
    return cut_length(skirt.posed(world)[skirt.triangles], legs.posed(world)[legs.triangles])


def test_the_report_names_the_garment_the_bone_and_the_frame(bake, stiff):
    baked = bake("sample.glb", *KICK, physics=stiff)
    skirt, *others = sorted(baked.report["clips"][0]["cuts"], key=lambda cut: -cut["length"])
    assert (skirt["garment"], skirt["bone"]) == ("skirt", "thigh.R")
    assert [cut["garment"] for cut in others] == ["cloth"]
    assert skirt["length"] == pytest.approx(measured(baked, skirt["frame"]), rel=0.01)
    assert skirt["length"] >= max(measured(baked, frame) for frame in (0, 12, 20, 33, 60)) * 0.99
    assert 20 < skirt["frames_showing"] < 35
    assert skirt["mean"] == pytest.approx(skirt["length"] * skirt["frames_showing"] / 91, rel=0.5)
    assert (
        f"thigh.R cuts skirt along {skirt['length']:.3f} m at frame {skirt['frame']}"
        in baked.stdout
    )


def test_a_skirt_that_gives_way_passes_the_gate(bake, stiff):
    baked = bake("sample.glb", *KICK, "--max-cut", "0.05")
    (skirt,) = (cut for cut in baked.report["clips"][0]["cuts"] if cut["garment"] == "skirt")
    assert (skirt["length"], skirt["bone"], skirt["frame"]) == (0, None, None)


def test_the_gate_keeps_the_output_back_and_writes_the_report(bake, stiff):
    message = bake.refuses("sample.glb", *KICK, "--max-cut", "0.05", physics=stiff, code=5)
    assert "kick: thigh.R cuts skirt along" in message
    flags = (*KICK, "--max-cut", "0.05", "--report", "report.json")
    bake.run(*bake.arguments("sample.glb", flags, stiff, "out.glb"), code=5)
    assert json.loads((bake.folder / "report.json").read_text())["passed"] is False


def test_the_penetration_gate_does_not_see_cuts(bake, stiff):
    assert bake("sample.glb", *KICK, "--max-penetration", "0.01", physics=stiff).report["passed"]


def test_a_gate_without_a_garment_says_so(bake, stiff):
    baked = bake("sample.glb", *KICK, "--max-cut", "0", "--chain", "dyn_tail_1")
    assert baked.report["clips"][0]["cuts"] == []
    assert "--max-cut checks nothing" in baked.stderr


def test_two_crossed_triangles_give_the_length_of_their_overlap():
    flat = np.array([[[0, 0, 0], [0.02, 0, 0], [0, 0.02, 0]]])
    upright = np.array([[[-0.1, 0.01, -0.01], [0.1, 0.01, -0.01], [0, 0.01, 0.1]]])
    assert cut_length(flat, upright) == pytest.approx(0.01)
