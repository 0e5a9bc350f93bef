"""The `setup` method, on a figure whose right answers are known."""

import numpy as np
import pytest
from bare_client import Client, refuses

PLACES = {
    "pelvis": (None, [0, 1, 0]),
    "left": ("pelvis", [0.1, 0.95, 0]),
    "left knee": ("left", [0.1, 0.5, 0]),
    "right": ("pelvis", [-0.1, 0.95, 0]),
    "right knee": ("right", [-0.1, 0.5, 0]),
}
HUMANOID = {
    "hips": "pelvis",
    "leftUpperLeg": "left",
    "leftLowerLeg": "left knee",
    "rightUpperLeg": 3,
    "rightLowerLeg": 4,
}


def skirted(columns=8, turn=None):
    """Nameless columns of two bones round legs that have no mesh."""
    turn = np.eye(3) if turn is None else np.array(turn)
    places, grid = dict(PLACES), []
    for column, angle in enumerate(np.arange(columns) * 2 * np.pi / columns):
        out = np.array([np.sin(angle), 0, np.cos(angle)])
        grid += list(np.linspace(0.2 * out + [0, 1.05, 0], 0.3 * out + [0, 0.65, 0], 3))
        places[f"{column}.0"] = ("pelvis", grid[-3])
        places[f"{column}.1"] = (f"{column}.0", grid[-2])
    names = list(places)
    bones = [
        {
            "name": name,
            "parent": names.index(parent) if parent else -1,
            "translation": (turn @ np.subtract(at, places[parent][1] if parent else 0)).tolist(),
        }
        for name, (parent, at) in places.items()
    ]
    ids = np.arange(3 * columns).reshape(columns, 3)
    a, b, c, d = ids[:, :-1], ids[:, 1:], np.roll(ids, 1, 0)[:, 1:], np.roll(ids, 1, 0)[:, :-1]
    skin = {
        "vertices": (np.array(grid) @ turn.T).astype("<f4").tobytes(),
        "triangles": np.stack([a, b, c, a, c, d], -1).ravel().tolist(),
        "joints": [names.index(f"{i}.{row}") for i in range(columns) for row in (0, 1, 1)],
        "weights": [1] * len(grid),
    }
    return {"bones": bones, "skins": [skin], "humanoid": HUMANOID}


@pytest.fixture
def client(daemon):
    return Client(daemon())


def test_the_document_makes_a_rig(client):
    figure = skirted()
    result = client.call("setup", **figure)
    physics = result["physics"]
    assert {chain["group"] for chain in physics["chains"]} == {"skirt"}
    (link,) = physics["links"]
    assert link["closed"] and link["surface"] and len(link["chains"]) == 8
    assert {collider["bone"] for collider in physics["colliders"]} == {"left", "right"}
    assert result["notes"][0].startswith("skirt: 8 chains, 16 bones")
    made = client.call("rig.create", bones=figure["bones"], physics=physics)
    assert (len(made["outputs"]), made["warnings"]) == (16, [])


def test_each_column_follows_the_thigh_behind_it(client):
    chains = client.call("setup", **skirted())["physics"]["chains"]
    followed = [{each["bone"] for each in chain.get("follow", [])} for chain in chains]
    assert followed[0] == followed[4] == {"left", "right"}
    assert (followed[1], followed[7]) == ({"left"}, {"right"})


def test_another_up_axis_gives_the_same_garment(client):
    plain = client.call("setup", **skirted())["physics"]
    z_up = skirted(turn=[[1, 0, 0], [0, 0, -1], [0, 1, 0]])
    turned = client.call("setup", **z_up, up=[0, 0, 1])["physics"]
    assert turned["gravity"] == {"vector": [0, 0, -9.81]}
    assert (turned["groups"], turned["links"]) == (plain["groups"], plain["links"])


def test_a_second_set_up_adds_nothing(client):
    physics = client.call("setup", **skirted())["physics"]
    assert client.call("setup", **skirted(), physics=physics)["physics"] == physics


def test_the_users_choices_are_made_one_by_one(client):
    def add(physics, **options):
        options |= {"chains": False, "links": False, "colliders": False}
        return client.call("setup", **skirted(), physics=physics, options=options)["physics"]

    mine = {"chains": [{"start": "0.0", "preset": "tail", "drag": 0.5}]}
    physics = add(mine, chain_bones=["1.0", "1.1", "2.0", "2.1"])
    assert physics["chains"][0] == mine["chains"][0]
    assert [chain["start"] for chain in physics["chains"]] == ["0.0", "1.0", "2.0"]
    assert physics["links"] == physics["colliders"] == []
    physics = add(add(physics, link_bones=[["0.0", "1.1"]]), link_bones=[["0.0", "2.0", "1.0"]])
    assert [link["chains"] for link in physics["links"]] == [["0.0", "1.0", "2.0"]]
    assert {each["bone"] for each in add(physics, collider_bones=["left"])["colliders"]} == {"left"}


def test_level_strands_are_no_thighs(client):
    bones = [{"name": "hips", "parent": -1, "translation": [0, 1, 0]}]
    for side in (1, -1):
        for row in range(4):
            parent = len(bones) - 1 if row else 0
            bones.append(
                {"name": f"{side}.{row}", "parent": parent, "translation": [side / 10, 0, 0]}
            )
    options = {"chain_bones": list(range(1, len(bones)))}
    physics = client.call("setup", bones=bones, options=options)["physics"]
    assert len(physics["chains"]) == 2
    assert "reference_length" not in physics


def test_nothing_to_simulate_is_said_in_a_note(client):
    result = client.call("setup", bones=skirted()["bones"][:5], humanoid=HUMANOID)
    assert result["physics"]["chains"] == []
    assert "no bones hang free" in result["notes"][-1]


def scrambled(seed):
    """The figure with more bones, of any size and name, some of them flat or in one place."""
    random, figure = np.random.default_rng(seed), skirted(int(seed % 11) + 3)
    stems = ["Bone", "hair", "skirt", "tail", "cape", "arm", "袖", "end"]
    bones = figure["bones"]
    for extra in range(random.integers(30)):
        parent = int(random.choice([len(bones) - 1, random.integers(-1, len(bones))]))
        offset = random.normal(size=3) * random.choice([0, 0.01, 0.1, 0.1])
        name = f"{random.choice(stems)}.{extra}"
        bones.append({"name": name, "parent": parent, "translation": offset.tolist()})
    for bone in random.choice(bones, random.integers(3)):
        bone["scale"] = random.choice([0, -1, 1e-3, 1, 100], 3).tolist()
    (skin,) = figure["skins"]
    for vertex in random.integers(len(skin["joints"]), size=random.integers(12)):
        skin["joints"][vertex] = int(random.integers(len(bones)))
    return {key: value for key, value in figure.items() if key == "bones" or random.random() < 0.7}


def test_any_figure_gets_a_document_that_makes_a_rig(client):
    for seed in range(150):
        figure = scrambled(seed)
        result = client.call("setup", **figure, options={"single_bones": seed % 2 == 0})
        assert result["notes"], seed
        bones = [
            bone | {"tail": tail} if (tail := result["tails"].get(bone["name"])) else bone
            for bone in figure["bones"]
        ]
        made = client.call("rig.create", bones=bones, physics=result["physics"])
        client.call("rig.destroy", rig=made["rig"])


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"up": [0, 0, 0]}, "up"),
        ({"humanoid": {"hip": "pelvis"}}, "humanoid.hip"),
        ({"humanoid": {"hips": "pelvs"}}, "did you mean 'pelvis'"),
        ({"humanoid": {"hips": 99}}, "humanoid.hips"),
        ({"options": {"chain": True}}, "did you mean chains"),
        ({"options": {"preset": "fur"}}, "fur"),
        ({"options": {"link_bones": [["0.0"]]}}, "a link needs two chains"),
        ({"physics": {"chains": [{"start": "0.0"}, {"start": "0.1"}]}}, "already in a chain"),
        ({"skins": [skirted()["skins"][0] | {"triangles": [0, 1, 99]}]}, "skins[0].triangles[2]"),
        ({"skins": [skirted()["skins"][0] | {"joints": [99] * 24}]}, "skins[0].joints[0]"),
        ({"skins": [skirted()["skins"][0] | {"weights": [1]}]}, "equally many"),
    ],
)
def test_mistakes_are_named(client, change, words):
    with refuses("invalid_params", words):
        client.call("setup", **skirted() | change)


def with_a_blade(figure):
    """A second skin: one upright triangle on the left thigh, which points forwards."""
    vertices = [0.1, 0.8, 0, 0.1, 0.7, 0, 0.1, 0.75, 0.1]
    blade = {"vertices": vertices, "triangles": [0, 1, 2], "joints": [1, 0] * 3}
    return figure | {"skins": [*figure["skins"], blade | {"weights": [1, 0] * 3}]}


def test_cuts_are_as_long_as_the_line_where_triangles_cross(client):
    figure = with_a_blade(skirted())
    physics = client.call("setup", **figure)["physics"]
    rest = [[*bone["translation"], 0, 0, 0, 1, 1, 1, 1] for bone in figure["bones"]]
    poses = np.array([rest] * 2, "<f4")
    poses[1, 1, [0, 2]] = 0.001, 0.225  # half of the blade is then through the front column
    result = client.call("clip.cuts", **figure, physics=physics, pose=poses.tobytes())
    clear, cut = np.frombuffer(result["cuts"], "<f4").reshape(2, 5)
    assert (result["garments"], clear[:2].tolist(), cut[1]) == (["skirt"], [0, -1], 1)
    # The column leans by 1 in 4, and crosses the blade's edges at these heights from its middle.
    assert cut[0] == pytest.approx((0.025 / 1.125 + 0.025 / 0.875) * np.hypot(1, 0.25), rel=0.02)
    assert cut[2:] == pytest.approx([0, 0.753, 0.274], abs=0.002)


@pytest.mark.parametrize(
    ("change", "message"),
    [({"pose": b"1234"}, "pose"), ({"skins": []}, "no vertices"), ({"physics": None}, "physics")],
)
def test_bad_params_of_cuts_are_refused(client, change, message):
    figure = skirted()
    pose = np.tile(np.array([0, 0, 0, 0, 0, 0, 1, 1, 1, 1], "<f4"), len(figure["bones"]))
    params = figure | {"physics": {"chains": []}, "pose": pose.tobytes()} | change
    with refuses("invalid_params", message):
        client.call("clip.cuts", **params)


@pytest.mark.parametrize(("columns", "rises"), [(4, True), (8, False)])
def test_the_side_of_a_coarse_skirt_follows_a_thigh_that_goes_forward(client, columns, rises):
    figure = skirted(columns)
    physics = client.call("setup", **figure)["physics"]
    physics["groups"]["skirt"] |= {"collide": False, "gravity_scale": 0}
    physics["links"][0]["stiffness"] = 0
    made = client.call("rig.create", bones=figure["bones"], physics=physics)
    pose = np.array(
        [[*bone["translation"], 0, 0, 0, 1, 1, 1, 1] for bone in figure["bones"]], "<f4"
    )
    pose[1, 3:7] = [-0.5, 0, 0, 0.75**0.5]  # 60 degrees forward
    reply = client.call("rig.step", rig=made["rig"], dt=1 / 30, pose=pose.tobytes() * 90)
    last = np.frombuffer(reply["transforms"], "<f4").reshape(90, -1, 10)[-1]
    degrees = np.degrees(2 * np.arcsin(np.linalg.norm(last[columns // 2, 3:6])))
    assert degrees > 25 if rises else degrees < 1
