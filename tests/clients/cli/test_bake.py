"""What a bake writes: its tracks, their times, and all that it must leave alone."""

import json
import os

import numpy as np
import pytest
from character import Character
from scene import TAIL, X, Y, Z, degrees_between, figure, stride, turn, walker

CHAIN = ("--chain", TAIL[0], "--preset", "hair")
HAIR = {"start": TAIL[0], "preset": "hair"}


def keys(baked, bone=TAIL[-1], clip="walk", path="rotation"):
    return baked.clips[clip][baked.index[bone], path]


def baked_bones(baked, clip="walk"):
    return [baked.nodes[node]["name"] for node, _ in list(baked.clips[clip])[2:]]


def test_a_keyed_leg_stays_byte_for_byte(bake):
    scene = walker()
    scene.json["extensions"] = {"ACME_secret": {"list": [1, 2.5, None, "é/\\"]}}
    scene["leg"]["extras"] = {"id": 2**62 + 1}
    baked = bake(scene, *CHAIN)
    assert baked.binary.startswith(scene.binary)
    for key, value in scene.json.items():
        if key not in ("animations", "accessors", "bufferViews"):
            assert baked.json[key] == value
    for key in ("accessors", "bufferViews"):
        assert baked.json[key][:4] == scene.json[key]
    for key in ("channels", "samplers"):
        assert baked.json["animations"][0][key][:2] == scene.json["animations"][0][key]
    assert baked_bones(baked) == TAIL
    assert degrees_between(keys(baked, TAIL[0])[1], keys(baked, TAIL[0])[1][0]).max() > 3


def test_a_rope_settles_straight_down_before_the_first_frame(bake):
    scene = figure()
    scene.track("still", "leg", "rotation", [0, 1], turn(X, [0, 0]))
    rope = {"chains": [{"start": TAIL[0], "stiffness": 0, "damping": 0.5}]}
    joints = [scene.index[name] for name in TAIL]
    settled = bake(scene, "--preroll", 6, physics=rope).world("still")[joints, :3, 3]
    assert np.diff(settled, axis=0) == pytest.approx(np.tile([0, -0.1, 0], (2, 1)), abs=1e-3)
    fresh = bake(scene, "--preroll", 0, physics=rope)
    assert fresh.world("still") == pytest.approx(fresh.world(), abs=1e-5)


def test_a_shared_sampler_goes_on_serving_the_other_bone(bake):
    scene = walker()
    target = {"node": scene.index[TAIL[0]], "path": "rotation"}
    scene.json["animations"][0]["channels"].append({"sampler": 1, "target": target})
    baked, before = bake(scene, *CHAIN), Character(bake.folder / "in.glb")
    assert np.array_equal(keys(baked, "leg")[1], keys(before, "leg")[1])
    assert not np.array_equal(keys(baked, TAIL[0])[1], keys(before, "leg")[1])
    assert len(baked.json["animations"][0]["channels"]) == 5


def test_only_what_the_physics_moves_gets_a_track(bake):
    scene = walker()
    assert baked_bones(bake(scene, physics={"chains": [HAIR | {"enabled": False}]})) == []
    baked = bake(scene, physics={"chains": [HAIR | {"head": {"simulate": True}}]})
    assert np.ptp(keys(baked, TAIL[0], path="translation")[1], axis=0).max() > 0.005
    sampler = scene.track("walk", TAIL[0], "scale", [0, 1], [[1, 1, 1], [2, 2, 2]])
    baked = bake(scene, *CHAIN)
    assert baked.json["animations"][0]["samplers"][2] == sampler
    assert "translation" not in [path for _, path in baked.clips["walk"]]


@pytest.mark.parametrize(
    ("times", "flags", "expected", "fps"),
    [
        (np.arange(300) * 1001 / 30000, (), None, 30000 / 1001),
        (np.arange(1, 25) / 24 + 5, (), None, 24),
        (np.arange(13) / 12, (), None, 12),
        (np.array([0.25]), (), None, 30),
        (np.array([0, 7, 29]) / 25, (), np.arange(30) / 25, 25),
        (np.arange(31) / 30, ("--fps", 60), np.arange(61) / 60, 60),
        (np.array([0, 0.25]), ("--fps", 10), [0, 0.1, 0.2, 0.25], 10),
        (np.array([0, 1.001]), ("--fps", "30000/1001"), np.arange(31) * 1001 / 30000, 29.97003),
    ],
)
def test_keys_come_at_the_right_times(bake, times, flags, expected, fps):
    baked = bake(stride(figure(), times), *CHAIN, *flags)
    assert keys(baked)[0] == pytest.approx(times if expected is None else expected, abs=2e-6)
    assert baked.report["clips"][0]["fps"] == pytest.approx(fps, rel=1e-6)


def test_two_characters_with_the_same_names_each_bake_as_alone(bake):
    times = np.arange(31) / 30
    alone = [
        bake(stride(figure(place=(x, 0, 0)), times, period), *CHAIN)
        for x, period in ((0, 1), (2, 0.5))
    ]
    both = stride(figure(stride(figure(), times), (2, 0, 0)), times, 0.5)
    message = bake.refuses(both, *CHAIN)
    assert "ponytail.1#5 (under head#4), ponytail.1#13 (under head#12)" in message
    baked = bake(both, "--chain", "ponytail.1#5", "--chain", "ponytail.1#13", "--preset", "hair")
    for single, node in zip(alone, (7, 15), strict=True):
        together = baked.clips["walk"][node, "rotation"][1]
        assert degrees_between(together, keys(single)[1]).max() < 0.01


def test_a_clip_bakes_the_same_beside_others_and_on_any_daemon(bake, daemon):
    scene = figure()
    for number in range(40):
        stride(scene, np.arange(5 + number * 37 % 300) / 30, 0.5 + number / 40, f"[{number}]")
    everything = bake(scene, *CHAIN)
    first = (bake.folder / "out.glb").read_bytes()
    bake(scene, *CHAIN, "--server", daemon("--threads", 1, "--simd", "scalar").address)
    assert (bake.folder / "out.glb").read_bytes() == first
    some = bake(scene, *CHAIN, "--clip", "[39]", "--clip", "?2?]")
    assert [clip["name"] for clip in some.report["clips"]] == [
        f"[{number}]" for number in (*range(20, 30), 39)
    ]
    assert np.array_equal(keys(some, clip="[39]")[1], keys(everything, clip="[39]")[1])
    assert baked_bones(some, "[0]") == []


@pytest.mark.parametrize("name", ["rig:Hair.001", "a..b", "left pig tail", "髪_前", "a#1"])
def test_any_bone_name_works(bake, name):
    scene = walker()
    scene[TAIL[0]]["name"] = name
    assert baked_bones(bake(scene, "--chain", f"{name}..{TAIL[1]}")) == [name, TAIL[1]]
    assert baked_bones(bake(scene, "--chain", name)) == [name, *TAIL[1:]]


def test_wrong_names_get_the_nearest(bake):
    assert "did you mean ponytail.1?" in bake.refuses(walker(), "--chain", "Ponytial.1")
    assert "did you mean walk?" in bake.refuses(walker(), *CHAIN, "--clip", "wlak")
    assert "starts with dyn_" in bake.refuses(walker(), "--prefix", "dyn_")
    physics = {"chains": [HAIR], "colliders": [{"shape": "sphere", "bone": "hed", "radius": 1}]}
    assert "colliders[0].bone: no bone is named hed; did you mean head?" in bake.refuses(
        walker(), physics=physics
    )
    message = bake.refuses(walker(), physics={"chains": [HAIR | {"stifness": 1}]})
    assert "physics.json: " in message
    assert "did you mean stiffness?" in message


@pytest.mark.parametrize(
    ("flags", "chains"),
    [(["--prefix", "pony"], 1), (["--prefix", "pony", "--individual"], 3), (["--detect"], 1)],
)
def test_chains_by_prefix_and_detection(bake, flags, chains):
    baked = bake(walker(), *flags)
    assert (baked.report["chains"], baked_bones(baked)) == (chains, TAIL)


def test_a_document_beside_the_input_is_picked_up(bake):
    document = {"$schema": "x.json", "version": 1, "chains": [{"start": TAIL[1]}]}
    (bake.folder / "in.sinew.json").write_text(json.dumps(document))
    plain = bake(walker())
    assert "in.sinew.json" in plain.stdout
    assert baked_bones(plain) == TAIL[1:]
    assert not np.array_equal(keys(bake(walker(), "--preset", "antenna"))[1], keys(plain)[1])


def test_a_document_can_give_a_bone_its_tail(bake):
    rope = {"start": TAIL[2], "stiffness": 0, "damping": 0.5}
    scene = figure()
    scene.track("still", "leg", "rotation", [0], turn(X, [0]))
    baked = bake(scene, "--preroll", 6, physics={"chains": [rope], "tails": {TAIL[2]: [0.1, 0, 0]}})
    assert baked.world("still")[scene.index[TAIL[2]], :3, 0] == pytest.approx(-Y, abs=0.01)


SETTINGS = '{\n "version": 1,\n "chains": [{"start": "ponytail.2", "name": "é"}]\n}\n'


@pytest.mark.parametrize(
    "content",
    [
        SETTINGS.encode("utf-8-sig"),
        SETTINGS.replace("\n", "\r\n").encode(),
        SETTINGS.encode("utf-16"),
        SETTINGS.encode("utf-16-be"),
        ("// hair\n" + SETTINGS.replace("1,", "1, /* now */") + "// end").encode(),
        SETTINGS.replace('"}]', '",},],').encode(),
    ],
)
def test_settings_load_as_editors_save_them(bake, content):
    (bake.folder / "p.json").write_bytes(content)
    assert baked_bones(bake(walker(), "--physics", "p.json")) == TAIL[1:]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (SETTINGS.replace("1,", "1").encode(), "p.json: line 3, column 2"),
        (SETTINGS.encode("cp1252"), "save the file as UTF-8"),
        (SETTINGS.replace('"version"', "“version”").encode(), "line 2, column 2: a curly"),
        (SETTINGS.replace("ponytail.2", "é尾𠮷").encode("utf-16-be"), "é尾𠮷"),
        ('{"\ud842"'.encode("utf-16-le", "surrogatepass"), "broken UTF-16 at byte 4"),
        (SETTINGS[:-3].encode(), "ends too soon"),
        ((SETTINGS * 2).encode(), "line 5, column 1: more follows"),
        (b"", "ends too soon"),
        (b"[]", "an object"),
        (b'{"chains": [{"a": "}"}], /* { */ "chains": []}', "column 34: this key is given twice"),
        (b'{"a":' * 100, "nested too deeply"),
        (SETTINGS.replace("1,", "2,").encode(), "version 2 is newer"),
        (b'{"version": 1}', "no chains"),
    ],
)
def test_broken_settings_say_where(bake, content, message):
    (bake.folder / "p.json").write_bytes(content)
    assert message in bake.refuses(walker(), "--physics", "p.json")


@pytest.mark.parametrize("joint", [None, "root"])
def test_a_mesh_of_the_asset_holds_the_chain_up(bake, joint):
    scene = figure()
    shelf = np.array([[-1, 0, -1], [-1, 0, 1], [1, 0, 1], [1, 0, -1]]) + 1.3 * Y
    scene.mesh("shelf", None if joint else "root", shelf, [[0, 1, 2], [0, 2, 3]], joint)
    scene.track("rise", "root", "translation", [0, 1], [0 * Y, 0.5 * Y])
    rope = {"chains": [{"start": TAIL[0], "end": TAIL[1], "stiffness": 0}]}
    scene[TAIL[1]]["translation"] = scene[TAIL[2]]["translation"] = [0, 0, -0.1]

    def tip_height(*flags):
        return bake(scene, *flags, physics=rope).world("rise", 1)[scene.index[TAIL[2]], 1, 3]

    assert tip_height() < 1.78
    assert tip_height("--collide-with", "shelf") > 1.81
    assert "hips has no triangles" in bake.refuses(scene, *CHAIN, "--collide-with", "hips")


def test_the_report_finds_the_deepest_moment_and_the_gate_holds(bake):
    scene = walker()
    # A floor that rises over the chain's anchor in frame 20, where no bone can get out of it.
    scene.node("lift")
    scene.track("walk", "lift", "translation", [0, 20 / 30, 1], [1.0 * Y, 1.6 * Y, 1.0 * Y])
    floor = {"shape": "plane", "bone": "lift", "point": [0, 0, 0], "normal": [0, 1, 0]}
    physics = {"chains": [HAIR], "colliders": [floor]}
    deepest = bake(scene, physics=physics).report["clips"][0]["penetration"]
    assert deepest["depth"] > 0.5
    assert (deepest["bone"] in TAIL, deepest["frame"]) == (True, 20)
    assert bake(scene, "--max-penetration", deepest["depth"] + 0.01, physics=physics).report[
        "passed"
    ]
    gate = ("--max-penetration", 0.1, "--report", "report.json")
    assert "at frame 20" in bake.refuses(scene, *gate, physics=physics, code=5)
    assert not json.loads((bake.folder / "report.json").read_text())["passed"]


def test_the_report_tells_trembling_from_swinging(bake):
    assert bake(walker(), *CHAIN).report["clips"][0]["trembling"]["degrees"] < 0.1
    scene = walker()
    scene.track("walk", TAIL[1], "rotation", np.arange(31) / 30, turn(Z, 3 * (-1) ** np.arange(31)))
    baked = bake(scene, physics={"chains": [HAIR | {"influence": 0}]})
    trembling = baked.report["clips"][0]["trembling"]
    assert (trembling["bone"], trembling["degrees"]) == (TAIL[1], pytest.approx(3, abs=0.01))
    assert "trembles by 3.0 degrees" in baked.stderr


def test_the_report_counts_teleports(bake):
    scene = walker()
    scene.track("walk", "root", "translation", [0, 0.5, 1], [0 * X, 50 * X, 50 * X], "STEP")
    assert bake(scene, *CHAIN).report["clips"][0]["teleports"] == 1


@pytest.mark.parametrize("scale", [1, 100])
def test_thinned_keys_keep_every_joint_within_the_tolerance(bake, scale):
    scene = stride(figure(), np.arange(601) / 120)
    scene["root"]["scale"] = [scale] * 3
    scene.node("tip", TAIL[-1], translation=[0, -0.08, -0.06])
    flags = ("--chain", f"{TAIL[0]}..{TAIL[-1]}")
    full = bake(scene, *flags)
    thin = bake(scene, *flags, "--simplify", 0.002 * scale)
    errors = [
        np.linalg.norm((full.world("walk", t) - thin.world("walk", t))[:, :3, 3], axis=1).max()
        for t in keys(full)[0][::3]
    ]
    assert 0.0002 * scale < max(errors) <= 0.002 * scale
    assert thin.report["clips"][0]["keys"] < full.report["clips"][0]["keys"] / 3


def test_clips_of_another_file_are_matched_by_name(bake):
    clips = walker()
    clips.node("wing", "hips")
    clips.track("walk", "wing", "rotation", [0, 1], turn(X, [0, 9]))
    clips.write(bake.folder / "clips.glb")
    direct = bake(walker(), *CHAIN)
    bare = figure()
    bare.json["nodes"].append({"name": "prop"})
    assert "add clips with --anim" in bake.refuses(bare, *CHAIN)
    baked = bake(bare, *CHAIN, "--anim", "clips.glb", "--anim", "clips.glb")
    assert "such as wing" in baked.stderr
    for clip in ("walk", "walk.2"):
        assert np.array_equal(keys(baked, clip=clip)[1], keys(direct)[1])


def test_a_file_name_in_another_encoding_spoils_no_json(bake):
    clips, name = walker(), os.fsdecode("踊り.glb".encode("shift-jis"))
    del clips.json["animations"][0]["name"]
    clips.write(bake.folder / name)
    assert list(bake(figure(), *CHAIN, "--anim", name, "--quiet").clips) == ["clip"]
    bake.run("bake", name, "-o", "out.glb", *CHAIN, "--report", "report.json")
    assert json.loads((bake.folder / "report.json").read_bytes())["input"].endswith("??.glb")


def test_link_ties_the_chains_that_flags_found(bake):
    scene = walker()
    for number, angle in enumerate(np.arange(6) * np.pi / 3):
        out = np.sin(angle) * X + np.cos(angle) * Z
        scene.node(f"petal{number}", "hips", translation=0.15 * out)
        scene.chain([f"petal{number}.mid", f"petal{number}.hem"], f"petal{number}", -0.1 * Y)
    hems = [scene.index[f"petal{number}.hem"] for number in range(6)]
    scene.track("walk", "petal0", "rotation", [0, 0.5], turn(X, [0, -90]))

    def widest_gap(*flags):
        places = bake(scene, "--prefix", "petal", "--preset", "tail", *flags).world("walk", 1)[
            hems, :3, 3
        ]
        return np.linalg.norm(places - np.roll(places, 1, axis=0), axis=1).max()

    assert widest_gap("--link", "petal") < 0.9 * widest_gap()


def test_the_sample_bakes_with_no_flags(bake):
    bake.run("sample", "-o", "sample.glb")
    baked = bake("sample.glb", "--preview", "sample.html")
    assert {clip["name"] for clip in baked.report["clips"]} == set(baked.clips)
    assert all(clip["keys"] > 0 for clip in baked.report["clips"])
    assert (bake.folder / "sample.html").read_text().lower().startswith("<!doctype html>")


def test_a_name_that_looks_like_an_index_means_one_clip(bake):
    scene = stride(walker(), np.arange(31) / 30, clip="#0")
    for wanted in ("#0", "#1"):
        clips = bake(scene, "--chain", TAIL[0], "--clip", wanted).report["clips"]
        assert [clip["name"] for clip in clips] == ["#0"]


def test_a_key_is_given_once_however_it_is_spelled(bake):
    (bake.folder / "p.json").write_text('{"chains": [{"start": "head",\n"st\\u0061rt": "leg"}]}')
    message = bake.refuses(walker(), "--physics", "p.json")
    assert "line 2, column 1: this key is given twice" in message


def test_a_seated_start_lifts_the_skirt_though_the_thigh_carries_a_chain(bake):
    def lap(start):
        scene = figure()
        scene.chain(["strap.1", "strap.2"], "leg", [0.1, -0.05, 0])
        scene.node("skirt.1", "hips", translation=[0.06, -0.28, 0.12])
        scene.chain(["skirt.2", "skirt.3", "skirt.4"], "skirt.1", [0, -0.1, 0])
        scene.track("sit", "leg", "rotation", [0, 1, 4], turn(X, [start, -90, -90]))
        thigh = {
            "shape": "capsule",
            "bone": "leg",
            "a": [0.01, 0, 0],
            "b": [0.01, -0.6, 0],
            "radius": 0.08,
        }
        chains = [{"start": name, "preset": "cloth"} for name in ("skirt.1", "strap.1")]
        baked = bake(scene, physics={"chains": chains, "colliders": [thigh]})
        return [baked.world("sit", time)[baked.index["skirt.4"], :3, 3] for time in (0, 4)]

    seated, sat_down = lap(-90)[0], lap(0)[1]
    assert min(seated[1], sat_down[1]) > 0.6  # the height of the thigh's axis
    assert np.linalg.norm(seated - sat_down) < 0.05
