"""Limits, back-pressure and the memory budget."""

import itertools
import threading

import msgpack
import pytest
from bare_client import (
    DT,
    Client,
    Refused,
    Scene,
    eventually,
    refuses,
    request,
    send_until_held_back,
)


@pytest.mark.parametrize(
    "stream",
    [
        b"GET / HTTP/1.1\r\n\r\n",
        b"\x94\x00\x01\xa5hello\x91\xc6\x00\x20\x00\x00",
        b"\x94\x00\x01\xa5hello" + b"\x91" * 16,
        msgpack.packb([1, 1, None, {}]),
        msgpack.packb([7, 1, "hello", []]),
        msgpack.packb([0, "one", "hello", []]),
        msgpack.packb([0, 1, 5, []]),
    ],
)
def test_bad_bytes_end_that_connection_alone(daemon, stream):
    running = daemon("--max-message", "1M")
    bystander, culprit = Client(running), Client(running)
    culprit.socket.sendall(stream)
    assert culprit.receive() is None
    assert bystander.call("hello", protocol=1)
    assert "warning" in running.log


def test_each_limit_refuses_and_the_connection_goes_on(daemon):
    client = Client(daemon("--max-bones", 17, "--max-triangles", 1, "--max-message", "64K"))
    with refuses("limit_exceeded", "bones", "17"):
        client.create(Scene(5))
    mesh = {"shape": "mesh", "vertices": [0, 0, 0, 1, 0, 0, 0, 0, 1], "triangles": [0, 1, 2] * 2}
    with refuses("limit_exceeded", "triangles"):
        client.create(Scene(colliders=[mesh]))
    scene = Scene()
    rig, poses = client.create(scene, animated=[0]), scene.poses(103)[:, :1]
    with refuses("limit_exceeded", "at most 102 frames"):
        client.step(rig, poses)
    assert len(client.step(rig, poses[:102])) == 102 * 16 * 40


def test_a_full_daemon_refuses_and_goes_on(daemon):
    running, scene = daemon("--max-memory", "4M"), Scene(20, 8)
    client, poses = Client(running), scene.poses(5)
    expected = client.play(scene, poses)
    rigs = []
    with refuses("limit_exceeded"):
        for _ in range(10_000):
            rigs.append(client.create(scene))
    assert len(rigs) > 10
    assert client.step(rigs[0], poses) == expected
    with refuses("limit_exceeded", "budget"):
        client.step(rigs[1], scene.poses(2000))
    assert client.step(rigs[1], poses) == expected
    client.call("rig.update", rig=rigs[2], physics=scene.physics)
    assert Client(running).call("stats")["memory"]["peak_bytes"] < 4.1 * 2**20
    for rig in rigs[:5]:
        client.call("rig.destroy", rig=rig)
    assert client.play(scene, poses) == expected


def test_the_solvers_scratch_is_counted_and_given_back(daemon):
    client, scene = Client(daemon("--max-memory", "64M", "--threads", 4)), Scene()
    poses, rig = scene.poses(20), client.create(scene)
    played, lengths = [], (100, 200, 400, 800, 1600, 3200, 6400, 12800)
    for pose, length in zip(poses, lengths, strict=False):
        played.append(client.step(rig, pose))
        try:
            rope = client.create(Scene(1, length))
        except Refused as refusal:
            assert str(refusal).startswith("limit_exceeded")
            continue
        assert length < lengths[-1]
        client.call("rig.destroy", rig=rope)
    assert b"".join(played) + client.step(rig, poses[len(lengths) :]) == client.play(scene, poses)
    memory = client.call("stats")["memory"]
    assert memory["used_bytes"] < 4 << 20 < 16 << 20 < memory["peak_bytes"] <= 64 << 20


def test_memory_goes_back_to_the_system(daemon, sanitized):
    if sanitized:
        pytest.skip("a sanitizer keeps freed memory")
    client, scene = Client(daemon()), Scene(solver={"substeps": 1}, enabled=False)
    client.play(scene, scene.poses(40_000))
    memory = client.call("stats")["memory"]
    assert memory["peak_bytes"] > 48 << 20
    eventually(lambda: client.call("stats")["memory"]["resident_bytes"] < 16 << 20)


def test_a_message_of_many_values_is_counted_before_it_is_unpacked(daemon):
    client = Client(daemon("--max-memory", "16M"))
    with refuses("limit_exceeded", "budget"):
        client.call("hello", protocol=1, ballast=[0] * 2_000_000)
    assert client.call("hello", protocol=1, ballast=[0] * 100_000)


def test_a_declared_length_reserves_little(daemon):
    running = daemon("--max-memory", "128M")
    boasters = [Client(running) for _ in range(20)]
    for boaster in boasters:
        boaster.socket.sendall(b"\x94\x00\x01\xa5hello\x91\xc6\x03\x00\x00\x00" + bytes(300_000))
    assert Client(running).call("stats")["memory"]["used_bytes"] < 32 << 20


def test_an_owner_that_does_not_read_is_held_back_and_loses_nothing(daemon):
    running, scene = daemon("--max-backlog", "256K"), Scene(solver={"substeps": 1})
    owner, bystander, pose = Client(running), Client(running), scene.poses(8)[:, :1]
    step = request(1, "rig.step", rig=owner.create(scene, animated=[0]), dt=DT, pose=pose.tobytes())
    count, rest = send_until_held_back(owner, step)
    assert bystander.call("stats")["memory"]["peak_bytes"] < 4 << 20
    finisher = threading.Thread(target=owner.socket.sendall, args=(rest,))
    finisher.start()
    assert [owner.reply()["frame"] for _ in range(count)] == list(range(8, 8 * count + 1, 8))
    finisher.join()


def test_a_client_that_vanishes_leaves_nothing_behind(daemon):
    running, scene = daemon(), Scene(16, 8, solver={"substeps": 64})
    watcher, pose = Client(running), scene.poses(10_000)[:, :1].tobytes()
    watcher.play(scene, scene.poses(1))
    eventually(lambda: watcher.call("stats")["connections"] == 1)
    before = watcher.call("stats")["memory"]["used_bytes"]
    client = Client(running)
    rig = client.create(scene, name="hero", animated=[0])
    client.send("rig.step", rig=rig, dt=0.5, pose=pose)
    client.send("rig.save", rig=rig)
    client.send("rig.create", bones=scene.bones, physics=scene.physics)
    client.socket.sendall(client.pack("rig.step", rig=rig, dt=DT, pose=pose)[:-5])
    client.socket.close()
    eventually(lambda: watcher.call("stats")["connections"] == 1)
    after = watcher.call("stats")
    assert (after["rigs"], after["memory"]["used_bytes"]) == (0, before)
    assert after["frames"] < 10_000


@pytest.mark.threads
def test_many_clients_on_several_reactors_get_the_bytes_of_a_quiet_run(daemon):
    running = daemon("--threads", 3, "--io-threads", 3)
    scene = Scene(24, 5, colliders=[{"shape": "sphere", "center": [0, -0.3, 0], "radius": 0.17}])
    poses = scene.poses(40)
    expected = Client(running).play(scene, poses)
    results, is_over = [], threading.Event()

    def own(number):
        for lap in range(3):
            client = Client(running)
            rig = client.create(scene, name=f"rig {number} {lap}")
            for pose in poses[:10]:
                client.send("rig.step", rig=rig, dt=DT, pose=pose.tobytes())
            played = b"".join(client.reply()["transforms"] for _ in range(10))
            client.call("rig.inspect", rig=rig)
            client.call("rig.restore", rig=rig, state=client.call("rig.save", rig=rig)["state"])
            client.call("rig.update", rig=rig, physics=client.call("rig.get", rig=rig)["physics"])
            results.append(played + client.step(rig, poses[10:]))
            client.send("rig.step", rig=rig, dt=DT, pose=poses.tobytes())
            client.socket.close()

    def watch():
        for turn in itertools.takewhile(lambda _: not is_over.wait(0.005), itertools.count()):
            viewer = Client(running)
            for listed in viewer.call("rig.list")["rigs"]:
                try:
                    viewer.call("rig.subscribe", name=listed["name"])
                    if turn % 2:
                        viewer.call("rig.unsubscribe", name=listed["name"])
                except Refused as refusal:
                    assert str(refusal).startswith("not_found")
            viewer.call("stats")

    owners = [threading.Thread(target=own, args=(number,)) for number in range(6)]
    viewers = [threading.Thread(target=watch) for _ in range(2)]
    for thread in owners + viewers:
        thread.start()
    for thread in owners:
        thread.join()
    is_over.set()
    for thread in viewers:
        thread.join()
    assert results == [expected] * 18
