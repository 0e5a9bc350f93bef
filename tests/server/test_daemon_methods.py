"""Each method, through a real daemon."""

import copy
import json

import jsonschema
import msgpack
import numpy as np
import pytest
from bare_client import DT, EVERY_KEY, Client, Scene, every_key_scene, refuses
from pynvim.msgpack_rpc import socket_session


@pytest.fixture
def client(daemon):
    return Client(daemon())


def test_hello_gives_the_limits_in_force(daemon):
    client = Client(daemon("--threads=3", "--simd", "scalar", "--max-message", "2M"))
    hello = client.call("hello", protocol=1, from_the_future=True)
    assert (hello["protocol"], hello["threads"], hello["simd"]) == (1, 3, "scalar")
    assert hello["limits"]["message_bytes"] == 2 << 20
    assert hello["server"] == f"sinewd {hello['version']}"
    with refuses("invalid_params", "protocol: 2"):
        client.call("hello", protocol=2)


def keys_of(document):
    sections = [("rig", document)] + [
        (name, item)
        for name in ("chain", "collider", "link", "force")
        for item in document.get(f"{name}s", [])
    ]
    for section, item in sections:
        for key, value in item.items():
            inner = [f"{key}.{name}" for name in value] if isinstance(value, dict) else [key]
            yield from ((section, name) for name in inner)


def test_describe_the_schema_and_the_manual_agree(client, root):
    described = client.call("describe")
    document = json.loads(EVERY_KEY.read_text())
    settings = {(setting["section"], setting["key"]) for setting in described["settings"]}
    later = json.loads(EVERY_KEY.with_name("later-keys.sinew.json").read_text())
    assert settings - {*keys_of(document), *keys_of(later)} == {("collider", "node")}
    schema = json.loads((root / "docs" / "sinew.schema.json").read_text())
    jsonschema.validate(document, schema)
    jsonschema.validate(later, schema)
    manual = (root / "docs" / "protocol.md").read_text()
    assert all(f"`{method['name']}`" in manual for method in described["methods"])
    assert all(f'"{key}"' in manual for key in client.call("stats"))


@pytest.mark.parametrize(
    "change",
    [
        {"chains": [{"start": "c0.0", "stifness": 1}]},
        {"chains": [{"start": "c0.0", "damping": [0, 7]}]},
        {"chains": [{"start": "c0.0", "motion": "vrm", "head": {"simulate": True}}]},
        {"chains": [{"start": "c0.0", "vrm": {"drag": 1}}]},
        {"colliders": [{"shape": "sphere"}]},
        {"colliders": [{"shape": "plane", "radius": 1}]},
        {"solver": {"substeps": 1.5}},
        {"version": 2},
    ],
)
def test_the_schema_refuses_what_the_daemon_does(client, root, change):
    scene = Scene()
    scene.physics.update(change)
    with refuses("invalid_params"):
        client.create(scene)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(
            scene.physics, json.loads((root / "docs/sinew.schema.json").read_text())
        )


def test_get_gives_a_document_that_moves_the_same(client):
    scene = every_key_scene()
    poses = scene.poses(30)
    expected = client.play(scene, poses)
    rig = client.create(scene)
    for collider in scene.physics["colliders"][-2:]:
        for key in ("vertices", "triangles", "joints", "weights"):
            collider.pop(key, None)
    client.call("rig.update", rig=rig, physics=scene.physics)
    scene.physics = client.call("rig.get", rig=rig)["physics"]
    cloth = next(p for p in client.call("describe")["presets"] if p["name"] == "cloth")
    assert cloth["values"].items() <= scene.physics["chains"][1].items()
    assert scene.physics["chains"][2]["radius"] == 0.2
    assert client.play(scene, poses) == expected
    client.call("rig.update", rig=rig, physics=scene.physics)
    assert client.step(rig, poses) == expected


def test_a_refused_update_changes_nothing(client):
    scene = Scene()
    poses, rig = scene.poses(20), client.create(scene)
    first = client.step(rig, poses[:10])
    before = client.call("rig.get", rig=rig)
    with refuses("invalid_params", "nowhere"):
        client.call("rig.update", rig=rig, physics={"chains": [{"start": "nowhere"}]})
    assert client.call("rig.get", rig=rig) == before
    assert first + client.step(rig, poses[10:]) == client.play(scene, poses)


def test_requests_on_one_rig_are_answered_in_order(client):
    scene = Scene()
    poses, rig = scene.poses(3000), client.create(scene)
    fewer = {"chains": scene.physics["chains"][:1]}
    step = ("rig.step", {"dt": DT, "pose": poses[:1].tobytes()})
    script = [
        (("rig.step", {"dt": DT, "pose": poses.tobytes()}), None),
        (("rig.step", {"dt": -1, "pose": b""}), "invalid_params"),
        (("rig.kick", {"speed": 1}), "invalid_params"),
        (step, None),
        (("rig.save", {}), None),
        (("rig.update", {"physics": fewer}), None),
        (step, None),
        (("rig.reset", {}), None),
        (step, None),
        (("rig.destroy", {}), None),
        (step, "not_found"),
    ]
    packed = [client.pack(method, rig=rig, **params) for (method, params), _ in script]
    client.socket.sendall(b"".join(packed))
    replies = [client.receive() for _ in script]
    assert [reply[1] for reply in replies] == sorted(reply[1] for reply in replies)
    assert [reply[2] and reply[2]["code"] for reply in replies] == [code for _, code in script]
    assert [replies[n][3]["frame"] for n in (0, 3, 6, 8)] == [3000, 3001, 3002, 1]
    assert [len(replies[n][3]["transforms"]) for n in (3, 6)] == [16 * 40, 4 * 40]
    with refuses("not_found", str(rig)):
        client.call("rig.reset", rig=rig)


@pytest.mark.parametrize("frames", [5, 2000])
def test_a_bad_last_frame_refuses_the_whole_batch(client, frames):
    scene = Scene()
    poses, rig = scene.poses(frames), client.create(scene)
    poisoned = poses.copy()
    poisoned[-1, 3, 0] = np.inf
    with refuses("invalid_params", "c0.2"):
        client.step(rig, poisoned)
    assert client.step(rig, poses) == client.play(scene, poses)


def test_a_live_frame_passes_a_long_batch(client):
    heavy, light = Scene(16, 8, solver={"substeps": 64}), Scene()
    bake, live = client.create(heavy, animated=[0]), client.create(light)
    client.send("rig.step", rig=bake, dt=0.5, pose=heavy.poses(10_000)[:, :1].tobytes())
    for pose in light.poses(5):
        assert len(client.step(live, pose)) == 16 * 40
    client.socket.close()


def test_animated_bones_alone_give_the_same_bytes(client):
    scene = Scene()
    poses = scene.poses(20)
    assert client.step(client.create(scene, animated=[0]), poses[:, :1]) == client.play(
        scene, poses
    )
    with refuses("invalid_params", "animated"):
        client.create(scene, animated=[])


def test_origin_may_come_in_any_form(client):
    scene = Scene()
    poses = scene.poses(10)
    origins = np.array([[1e6, 0, 0.02 * frame**2] for frame in range(10)])
    rig = client.create(scene)
    singly = b"".join(client.step(rig, poses[n], origin=origins[n].tolist()) for n in range(10))
    assert singly != client.play(scene, poses)
    for form in (origins.tolist(), origins.ravel().tolist(), origins.tobytes()):
        assert client.play(scene, poses, origin=form) == singly
    for bad in (origins[:3].tolist(), [0, "1", 2], [0, float("nan"), 0], 5):
        with refuses("invalid_params", "origin"):
            client.step(rig, poses, origin=bad)


def test_vertices_may_come_in_any_form(client):
    corners = [[-2, -0.5, -2], [0, -0.5, 2], [2, -0.5, -2]]
    floors = np.array([np.add(corners, [0, 0.02 * n, 0]).ravel() for n in range(10)], "<f4")
    floor = {"shape": "mesh", "name": "floor", "vertices": floors[0].tobytes()}
    scene = Scene(colliders=[{**floor, "triangles": [0, 1, 2]}])
    poses, rig = scene.poses(10), client.create(scene)
    singly = b"".join(
        client.step(rig, poses[n], meshes={"floor": floors[n].tolist()}) for n in range(10)
    )
    assert singly != client.play(scene, poses)
    for form in (floors.tobytes(), floors.tolist(), [floor.tobytes() for floor in floors]):
        assert client.play(scene, poses, meshes={"floor": form}) == singly
    with refuses("invalid_params", "meshes.floor", "3 vertices"):
        client.step(rig, poses, meshes={"floor": floors[:2].tobytes()})
    with refuses("invalid_params", "meshes.wall"):
        client.step(rig, poses, meshes={"wall": floors.tobytes()})


def test_a_step_reports_teleports_and_penetration(client):
    scene = Scene(1, colliders=[{"shape": "plane", "point": [0, -0.6, 0]}])
    poses, rig = scene.poses(6), client.create(scene)
    poses[3:, 0, 1] = -50
    result = client.call("rig.step", rig=rig, dt=DT, pose=poses.tobytes(), measure=True)
    assert (result["frame"], result["teleports"]) == (6, 1)
    assert result["penetration"][0] == {"depth": 0, "bone": -1}
    assert result["penetration"][5]["depth"] > 1
    assert result["penetration"][5]["bone"] in range(1, 5)


def test_a_kick_moves_a_rig_at_rest(client):
    scene = Scene()
    still = np.repeat(scene.poses(1), 5, axis=0)
    rig = client.create(scene)
    client.step(rig, still)
    client.call("rig.kick", rig=rig, velocity=[0, 0, 2])
    turned = np.frombuffer(client.step(rig, still), "<f4").reshape(5, -1, 10)
    assert turned[-1, 0, 3] < -0.02
    with refuses("invalid_params", "velocity"):
        client.call("rig.kick", rig=rig, velocity=[1, 2])


def table(data, columns):
    return np.frombuffer(data, "<f4").reshape(-1, columns)


def test_inspect_gives_tables_that_match_the_rig(client):
    scene = every_key_scene()
    created = client.call("rig.create", bones=scene.bones, physics=scene.physics)
    client.step(created["rig"], scene.poses(20), origin=[0, 0, 0.01])
    seen = client.call("rig.inspect", rig=created["rig"])
    assert (seen["frame"], seen["origin"]) == (20, [0, 0, 0.01])
    for kind, count in created["dummies"].items():
        assert len(table(seen["particles"][kind], 6)) == count
    boxes = table(seen["volumes"]["box"], 12)
    assert sorted(boxes[:, 11]) == [1, 2, 3, 4]
    assert boxes[:, 9] == pytest.approx(0.015)
    assert len(table(seen["ties"], 6)) >= 12
    assert np.linalg.norm(table(seen["contacts"], 9)[:, 3:6], axis=1) == pytest.approx(1, abs=1e-3)
    assert [c["shape"] for c in seen["colliders"]] == [
        c["shape"] for c in scene.physics["colliders"]
    ]
    assert [chain["name"] for chain in seen["chains"]] == ["a", "b", "c", "c3.0"]


def test_inspect_needs_no_step_before_it(client):
    scene = every_key_scene()
    rig, twin = client.create(scene), client.create(scene)
    at_rest = client.call("rig.inspect", rig=rig)["particles"]
    client.step(rig, scene.poses(400))
    moved = client.call("rig.inspect", rig=rig)["particles"]
    assert moved != at_rest
    client.call("rig.update", rig=rig, physics=scene.physics)
    assert client.call("rig.inspect", rig=rig)["particles"] == moved
    client.call("rig.restore", rig=twin, state=client.call("rig.save", rig=rig)["state"])
    assert client.call("rig.inspect", rig=twin)["particles"] == moved


def test_a_snapshot_rewinds_and_a_damaged_one_changes_nothing(client):
    scene = every_key_scene()
    poses, rig = scene.poses(40), client.create(scene)
    client.step(rig, poses[:20])
    state = client.call("rig.save", rig=rig)["state"]
    expected = client.step(rig, poses[20:])
    assert client.call("rig.restore", rig=rig, state=state) == {"frame": 20}
    flipped = bytearray(state)
    flipped[len(state) // 2] ^= 1
    foreign = client.call("rig.save", rig=client.create(Scene(2)))["state"]
    for bad in (bytes(flipped), state[:-1], b"", foreign, 7):
        with refuses("invalid_params"):
            client.call("rig.restore", rig=rig, state=bad)
    assert client.step(rig, poses[20:]) == expected


def test_bad_params_are_named(client):
    scene = Scene()
    with refuses("unknown_method", "rig.stepp", "did you mean rig.step?"):
        client.call("rig.stepp")
    with refuses("invalid_params", "physics: missing"):
        client.call("rig.create", bones=scene.bones)
    with refuses("invalid_params", "meassure", "did you mean measure?"):
        client.step(client.create(scene), scene.poses(1), meassure=True)
    with refuses("invalid_params", 'rig: "hero"'):
        client.call("rig.reset", rig="hero")
    bones = copy.deepcopy(scene.bones)
    bones[2]["rotation"] = [0, 0, 1]
    with refuses("invalid_params", "bones[2].rotation", "c0.1"):
        client.call("rig.create", bones=bones, physics={})
    client.socket.sendall(client.pack("rig.subscribe", name="ab").replace(b"ab", b"\xff\xfe"))
    with refuses("invalid_params", "UTF-8"):
        client.reply()
    client.socket.sendall(msgpack.packb([0, 9, "stats", [1, 2]]))
    with refuses("invalid_params", "params"):
        client.reply()


def test_any_number_serves_and_a_notification_gets_no_reply(client):
    scene = Scene(solver={"substeps": 8.0})
    rig = client.create(scene)
    client.step(float(rig), scene.poses(3))
    client.socket.sendall(msgpack.packb([2, "rig.reset", [{"rig": rig}]]))
    client.socket.sendall(msgpack.packb([2, "no.such", []]))
    assert client.call("rig.step", rig=rig, dt=1, pose=scene.poses(1).tobytes())["frame"] == 1


def test_stats_count_the_work(client):
    scene = Scene()
    rig = client.create(scene)
    client.step(rig, scene.poses(100))
    for pose in scene.poses(7):
        client.step(rig, pose)
    stats = client.call("stats")
    assert (stats["rigs"], stats["frames"], stats["requests"], stats["queue_depth"]) == (
        1,
        107,
        9,
        0,
    )
    latency = stats["latency_ms"]
    assert latency["samples"] == 7
    assert 0 < latency["p50"] <= latency["p99"] == latency["max"]
    assert all(seconds > 0 for seconds in stats["cpu_seconds"].values())


def test_a_stock_library_drives_a_rig(daemon):
    running, scene = daemon(), Scene()
    poses = scene.poses(10)
    session = socket_session(running.path)
    rig = session.request("rig.create", {"bones": scene.bones, "physics": scene.physics})["rig"]
    steps = [
        session.request("rig.step", {"rig": rig, "dt": DT, "pose": pose.tobytes()})
        for pose in poses
    ]
    session.close()
    assert b"".join(step["transforms"] for step in steps) == Client(running).play(scene, poses)
