"""Worlds, through a real daemon."""

import random

import numpy as np
import pytest
from bare_client import DT, Client, Scene, eventually, refuses

pytestmark = pytest.mark.threads

FLOOR = {"shape": "plane", "point": [0, -0.25, 0]}
BALL = {"shape": "sphere", "bone": "root", "center": [0, -0.3, 0], "radius": 0.15, "shared": True}


@pytest.fixture
def served(daemon):
    return daemon("--threads=3")


@pytest.fixture
def client(served):
    return Client(served)


def grid(side):
    """A mesh where FLOOR is, of 2 x side x side triangles."""
    line = np.linspace(-2, 2, side + 1)
    vertices = np.array([[x, -0.25, z] for x in line for z in line], "<f4")
    corners = np.array([row * (side + 1) + column for row in range(side) for column in range(side)])
    triangles = corners[:, None] + [0, 1, side + 1, 1, side + 2, side + 1]
    return {
        "shape": "mesh",
        "vertices": vertices.tobytes(),
        "triangles": triangles.astype("<u4").tobytes(),
    }


def make_world(client, *colliders, **extra):
    return client.call("world.create", colliders=colliders, **extra)["world"]


def requests(rigs, poses, gap=0.3, **extra):
    return [
        {"rig": rig, "pose": poses.tobytes(), "origin": [gap * place, 0, 0], **extra}
        for place, rig in enumerate(rigs)
    ]


def step(client, world, steps):
    return client.call("world.step", world=world, dt=DT, rigs=steps)["rigs"]


def lowest(client, rig):
    table = np.frombuffer(client.call("rig.inspect", rig=rig)["volumes"]["capsule"], "<f4")
    return table.reshape(-1, 12)[:, 4].min()


def used(client):
    return client.call("stats")["memory"]["used_bytes"]


def slanted(**chain):
    """Chains that stick out, so that they fall onto a floor and do not start through it."""
    scene = Scene(2, 4)
    for bone in scene.bones[1:]:
        bone["translation"] = [0.1, 0, 0] if bone["parent"] else bone["translation"]
    for each in scene.physics["chains"]:
        each.update(stiffness=0, damping=0.5, **chain)
    return scene


@pytest.mark.parametrize("floor", [FLOOR, grid(4)], ids=["plane", "mesh"])
@pytest.mark.parametrize(
    ("chain", "meets"),
    [({}, True), ({"colliders": []}, True), ({"world": False}, False), ({"collide": False}, False)],
)
def test_chains_meet_the_floor_unless_they_opt_out(client, floor, chain, meets):
    scene = slanted(**chain)
    rig = client.create(scene, world=make_world(client, floor))
    client.step(rig, scene.poses(120))
    assert (lowest(client, rig) > -0.25) == meets


def test_with_nothing_shared_each_result_is_that_of_rig_step(client):
    scene = slanted()
    world = make_world(client, FLOOR, wind={"strength": 4})
    together, alone = ([client.create(scene, world=world) for _ in range(5)] for _ in range(2))
    for poses in np.split(scene.poses(300), [1, 2]):
        expected = [
            client.call("rig.step", dt=DT, **each) for each in requests(alone, poses, measure=True)
        ]
        assert step(client, world, requests(together, poses, measure=True)) == expected
    assert step(client, world, []) == []


def test_shared_colliders_act_and_neither_order_nor_batches_nor_threads_show(daemon):
    def play(threads, order, cuts, ball=BALL):
        client, scene = Client(daemon(f"--threads={threads}")), Scene(colliders=[ball])
        world = make_world(client)
        rigs = [client.create(scene, world=world) for _ in range(4)]
        transforms = [b""] * 4
        for poses in np.split(scene.poses(40), cuts):
            steps = requests(rigs, poses, gap=0.38)
            for place, result in zip(
                order, step(client, world, [steps[i] for i in order]), strict=True
            ):
                transforms[place] += result["transforms"]
        return transforms

    expected = play(1, [0, 1, 2, 3], 1)
    assert play(3, [2, 0, 3, 1], 40) == expected
    assert play(1, [0, 1, 2, 3], 1, {**BALL, "shared": False}) != expected


def test_snapshots_carry_a_crowd_to_another_world(client):
    scene = Scene(colliders=[BALL])
    poses = scene.poses(40)
    worlds = [make_world(client, {**FLOOR, "point": [0, -0.41, 0]}) for _ in range(2)]
    first, second = ([client.create(scene, world=world) for _ in range(3)] for world in worlds)
    step(client, worlds[0], requests(first, poses[:20], gap=0.38))
    for source, target in zip(first, second, strict=True):
        client.call("rig.restore", rig=target, **client.call("rig.save", rig=source))
    expected = step(client, worlds[0], requests(first, poses[20:], gap=0.38))
    assert step(client, worlds[1], requests(second, poses[20:], gap=0.38)) == expected


def test_an_update_replaces_only_what_it_gives(client):
    scene, wind = slanted(), {"strength": 6, "direction": [0, 0, 1]}
    forces = [{"shape": "everywhere", "strength": 2}]

    def play(world):
        return client.step(client.create(scene, world=world), scene.poses(60))

    world = make_world(client, grid(4), forces=forces)
    client.call("world.update", world=world, wind=wind)
    expected = play(make_world(client, grid(4), wind=wind, forces=forces))
    assert play(world) == expected
    with refuses("invalid_params", "colliders[0].bone"):
        client.call("world.update", world=world, colliders=[BALL], wind={})
    assert play(world) == expected
    client.call("world.update", world=world, colliders=[], wind={}, forces=[])
    assert play(world) == client.play(scene, scene.poses(60)) != expected


def test_one_bad_step_refuses_all_by_name(client):
    scene = Scene()
    world, poses = make_world(client), scene.poses(2)
    rigs = [client.create(scene, world=world) for _ in range(3)]
    stranger, gone = client.create(scene), client.create(scene, world=world)
    client.call("rig.destroy", rig=gone)
    broken = poses.copy()
    broken[1, 2, 0] = np.inf
    before = [client.call("rig.save", rig=rig) for rig in rigs]
    for change, code, words in [
        ({"pose": broken.tobytes()}, "invalid_params", ["pose", "frame 1", "c0.1"]),
        ({"pose": poses[:1].tobytes()}, "invalid_params", ["pose", "1 frames"]),
        ({"pose": None}, "invalid_params", ["pose"]),
        ({"dt": DT}, "invalid_params", ["dt"]),
        ({"pins": [{"bone": "nose", "target": [0, 0, 0]}]}, "invalid_params", ["pins[0]", "nose"]),
        ({"rig": rigs[0]}, "invalid_params", ["rig", "twice"]),
        ({"rig": stranger}, "invalid_params", ["rig", "not in world"]),
        ({"rig": gone}, "not_found", ["rig"]),
    ]:
        steps = requests(rigs, poses)
        steps[2].update(change)
        with refuses(code, "rigs[2].", *words):
            step(client, world, steps)
    assert [client.call("rig.save", rig=rig) for rig in rigs] == before


def test_a_world_belongs_to_its_connection_and_outlives_its_rigs(served, client):
    world, other = make_world(client), Client(served)
    rig = client.create(Scene(), world=world)
    with refuses("not_found", f"no world {world}"):
        other.create(Scene(), world=world)
    with refuses("not_found", f"no world {world}"):
        other.call("world.destroy", world=world)
    with refuses("conflict", "still has 1 rig"):
        client.call("world.destroy", world=world)
    sent = [
        client.send("world.step", world=world, dt=DT, rigs=requests([rig], Scene().poses(500))),
        client.send("rig.destroy", rig=rig),
        client.send("world.destroy", world=world),
        client.send("world.update", world=world),
    ]
    replies = [client.receive() for _ in sent]
    assert [reply[1] for reply in replies] == sent
    assert [reply[2] and reply[2]["code"] for reply in replies] == [None, None, None, "not_found"]


def test_subscribers_hear_of_a_world_step(served, client):
    scene, viewer = Scene(), Client(served)
    world = make_world(client)
    rig = client.create(scene, world=world, name="hero")
    viewer.call("rig.subscribe", name="hero")
    (result,) = step(client, world, requests([rig], scene.poses(1)))
    assert viewer.notification()[1]["transforms"] == result["transforms"]


def test_geometry_is_stored_once_and_counts_against_the_budget(daemon):
    client, floor = Client(daemon("--max-memory", "32M")), grid(100)
    # The first rig also takes the threads' scratch memory.
    client.create(Scene())
    start = used(client)
    worlds = [make_world(client, floor)]
    one_floor = used(client) - start
    assert one_floor > len(floor["vertices"]) + len(floor["triangles"])
    for _ in range(10):
        client.create(Scene(), world=worlds[0])
    assert used(client) - start < 2 * one_floor
    before = used(client)
    with refuses("limit_exceeded"):
        for _ in range(100):
            worlds.append(make_world(client, floor))
    for world in worlds[1:]:
        client.call("world.destroy", world=world)
    assert abs(used(client) - before) < one_floor / 4


def test_a_reply_over_the_limit_is_refused(daemon):
    client, scene = Client(daemon("--max-message", "16K")), Scene()
    world = make_world(client)
    rigs = [client.create(scene, world=world, animated=[0]) for _ in range(3)]
    with refuses("limit_exceeded", "rigs", "at most 8 frames"):
        step(client, world, requests(rigs, scene.poses(9)[:, :1]))
    assert len(step(client, world, requests(rigs, scene.poses(8)[:, :1]))) == 3


@pytest.mark.parametrize("seed", range(6))
def test_any_requests_sent_ahead_leave_nothing_behind(served, client, seed):
    chance, scene, rogue = random.Random(seed), Scene(colliders=[BALL]), Client(served)
    world = make_world(rogue, FLOOR)
    rigs = [rogue.create(scene, world=world) for _ in range(4)]
    for _ in range(60):
        rig, poses = chance.choice([*rigs, rigs[-1] + 1]), scene.poses(chance.choice([1, 30]))
        method, params = chance.choice(
            [
                *[
                    (
                        "world.step",
                        {"world": world, "dt": DT, "rigs": requests(chance.sample(rigs, 2), poses)},
                    )
                ]
                * 3,
                ("rig.step", {"rig": rig, "dt": DT, "pose": poses.tobytes()}),
                ("rig.create", {"world": world, "bones": scene.bones, "physics": scene.physics}),
                ("rig.create", {"world": world, "bones": scene.bones, "physics": {"chains": 3}}),
                ("rig.update", {"rig": rig, "physics": scene.physics}),
                (chance.choice(["rig.destroy", "rig.kick", "rig.save"]), {"rig": rig}),
                (chance.choice(["world.destroy", "world.update"]), {"world": world}),
            ]
        )
        rogue.send(method, **params)
    for _ in range(12 * seed):
        error = rogue.receive()[2]
        assert error is None or error["code"] != "internal"
    rogue.socket.close()
    eventually(lambda: client.call("stats")["connections"] == 1)
    figures = client.call("stats")
    assert (figures["rigs"], figures["worlds"], figures["queue_depth"]) == (0, 0, 0)
