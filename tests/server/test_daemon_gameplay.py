"""Pins, detail, teleport marks, local kicks and forces, through a real daemon."""

import numpy as np
import pytest
from bare_client import DT, Client, Scene, refuses


@pytest.fixture
def client(daemon):
    return Client(daemon())


def still(scene, frames):
    return np.repeat(scene.poses(1), frames, axis=0)


def ends(client, rig):
    """The far end of each bone, by its index."""
    table = np.frombuffer(client.call("rig.inspect", rig=rig)["volumes"]["capsule"], "<f4")
    return {int(row[11]): row[3:6] for row in table.reshape(-1, 12)}


@pytest.mark.parametrize("bone", ["c0.2", 3])
def test_a_pin_holds_until_it_is_let_go(client, bone):
    scene = Scene(1, 4)
    rig = client.create(scene)
    target = [0.35, -0.1, 0.1]
    client.step(rig, still(scene, 1), pins=[{"bone": bone, "target": target}])
    client.step(rig, still(scene, 120))
    np.testing.assert_allclose(ends(client, rig)[3], target, atol=0.002)
    client.step(rig, still(scene, 900), pins=[])
    np.testing.assert_allclose(ends(client, rig)[3], [0.2, -0.3, 0], atol=0.002)


def test_a_stored_pin_follows_its_bone(client):
    scene = Scene(1, 4)
    scene.physics["chains"][0]["pins"] = [
        {"bone": "c0.2", "target": "root", "offset": [0.1, -0.2, 0]}
    ]
    rig, poses = client.create(scene), still(scene, 120)
    poses[:, 0, 2] = 1
    client.step(rig, poses)
    np.testing.assert_allclose(ends(client, rig)[3], [0.1, -0.2, 1], atol=0.002)


def test_detail_0_lasts_and_gives_the_animation(client):
    scene = Scene()
    rig, poses = client.create(scene), scene.poses(120)
    plain = poses[60:, 1:].tobytes()
    client.step(rig, poses[:60], detail=0)
    assert client.step(rig, poses[60:]) == plain
    assert client.step(rig, poses[60:], detail=1) != plain


@pytest.mark.parametrize("mark", ["keep", "reset"])
def test_a_marked_jump_whips_nothing(client, mark):
    scene = Scene()
    poses = still(scene, 5)

    def jump(**extra):
        rig = client.create(scene)
        client.step(rig, poses)
        result = client.call(
            "rig.step", rig=rig, dt=DT, pose=poses.tobytes(), origin=[0.3, 0, 0], **extra
        )
        turns = np.frombuffer(result["transforms"], "<f4").reshape(-1, 10)[:, 3:6]
        return result["teleports"], np.abs(turns).max()

    assert jump(teleport=mark) == (1, pytest.approx(0, abs=1e-4))
    assert jump()[1] > 0.1


@pytest.mark.parametrize(
    ("part", "moved"),
    [
        ({}, [0, 1, 2, 3]),
        ({"chains": ["c1.0", "back"]}, [1, 2]),
        ({"point": [0.2, -0.2, 0], "radius": 0.15}, [0]),
        ({"chains": []}, []),
    ],
)
def test_a_kick_hits_only_its_part(client, part, moved):
    scene = Scene(groups={"back": {}})
    scene.physics["chains"][2]["group"] = "back"
    rig = client.create(scene)
    client.step(rig, still(scene, 1))
    client.call("rig.kick", rig=rig, velocity=[1, 0, 0], **part)
    turns = np.frombuffer(client.step(rig, still(scene, 1)), "<f4").reshape(4, 4, 10)[..., 3:6]
    assert [chain for chain in range(4) if np.abs(turns[chain]).max() > 1e-3] == moved


def test_a_force_as_strong_as_gravity_holds_a_rope_at_45_degrees(client):
    zone = {"shape": "box", "center": [1, 0, 0], "half_extents": [1, 1, 1]}
    scene = Scene(2, 2, forces=[{**zone, "direction": [0, 0, 1], "strength": 9.81}])
    for chain in scene.physics["chains"]:
        chain.update(stiffness=0, damping=0.5)
    rig = client.create(scene)
    client.step(rig, still(scene, 600))
    found = ends(client, rig)
    np.testing.assert_allclose(found[1], [0.2, -0.0707, 0.0707], atol=0.001)
    np.testing.assert_allclose(found[3], [-0.2, -0.1, 0], atol=0.001)


PIN = {"bone": "c0.1", "target": [0, 0, 0]}


@pytest.mark.parametrize(
    ("method", "params", "words"),
    [
        ("rig.step", {"pins": [PIN, {**PIN, "bone": "c0.11"}]}, ["pins[1].bone", "c0.11"]),
        ("rig.step", {"pins": [{**PIN, "bone": "root"}]}, ["pins[0].bone", "root"]),
        ("rig.step", {"pins": [{**PIN, "bone": 99}]}, ["pins[0].bone", "99"]),
        ("rig.step", {"pins": [{**PIN, "target": [0, np.nan, 0]}]}, ["pins[0].target"]),
        ("rig.step", {"pins": [{"bone": "c0.1"}]}, ["pins[0].target", "missing"]),
        ("rig.step", {"pins": [{**PIN, "strenght": 1}]}, ["pins[0].strenght", "strength"]),
        ("rig.step", {"pins": [{**PIN, "strength": 2}]}, ["pins[0].strength"]),
        ("rig.step", {"pins": PIN}, ["pins"]),
        ("rig.step", {"pins": [PIN], "detail": -1}, ["detail"]),
        ("rig.step", {"detail": 0, "teleport": True}, ["teleport", "keep"]),
        ("rig.kick", {"chains": ["c0.0", "nose"]}, ["nose"]),
        ("rig.kick", {"chains": "c0.0"}, ["chains"]),
        ("rig.kick", {"point": [0, 0, 0]}, ["radius"]),
        ("rig.kick", {"radius": 1}, ["point"]),
        ("rig.kick", {"point": [0, 0, 0], "radius": 0}, ["radius"]),
    ],
)
def test_bad_input_is_refused_by_name_and_changes_nothing(client, method, params, words):
    scene = Scene()
    rig = client.create(scene)
    client.step(rig, scene.poses(5))
    before = client.call("rig.save", rig=rig)
    frame = {"dt": DT, "pose": scene.poses(1).tobytes()} if method == "rig.step" else {}
    with refuses("invalid_params", *words):
        client.call(method, rig=rig, **frame, **params)
    assert client.call("rig.save", rig=rig) == before
