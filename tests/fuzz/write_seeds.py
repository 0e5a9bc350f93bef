"""Writes sessions for the fuzzers to start from, and a dictionary: write_seeds.py FOLDER"""

import re
import sys
from pathlib import Path

import msgpack
import numpy as np

TESTS = Path(__file__).resolve().parent.parent
sys.path.append(str(TESTS / "server"))

from bare_client import DT, Scene, every_key_scene  # noqa: E402
from test_daemon_setup import skirted  # noqa: E402

HANDSHAKE = (
    b"GET / HTTP/1.1\r\nHost: localhost:1\r\nOrigin: http://localhost:1\r\nUpgrade: websocket\r\n"
    b"Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\nSec-WebSocket-Version: 13\r\n\r\n"
)


def call(method, **params):
    # A float32 is changed within its range more often than a float64.
    return msgpack.packb([0, 1, method, [params]], use_single_float=True)


def life(scene, *between, **extra):
    create = call("rig.create", bones=scene.bones, physics=scene.physics, **extra)
    poses = scene.poses(2)[:, extra.get("animated", slice(None))]
    step = call("rig.step", rig=1, dt=DT, pose=poses.tobytes())
    return b"".join([create, step, *between, step if between else b""])


def frame(first_byte, payload):
    return bytes([first_byte, 0x80 | len(payload), 0, 0, 0, 0]) + payload


def gameplay(full):
    held = Scene(
        2, 2, colliders=[{"shape": "sphere", "bone": "root", "radius": 0.3, "shared": True}]
    )
    held.physics["chains"][0]["pins"] = [{"bone": "c0.1", "target": "root", "offset": [0.2, 0, 0]}]
    held.physics["forces"] = [{"shape": "sphere", "kind": "vortex", "radius": 1, "strength": 3}]
    pose = held.poses(2).tobytes()
    controls = {
        "pins": [{"bone": "c1.1", "target": [0, 0, 0.1]}],
        "detail": 0.5,
        "teleport": "keep",
    }
    hit = call("rig.kick", rig=1, chains=["c0.0"], point=[0, 0, 0], radius=1)
    yield life(held, call("rig.step", rig=1, dt=DT, pose=pose, **controls), hit)
    scenery = [{"shape": "plane"}, full.physics["colliders"][5]]
    world = call("world.create", colliders=scenery, wind={"strength": 2})
    steps = [{"rig": 2, "pose": pose, "origin": [0.3, 0, 0]}, {"rig": 1, "pose": pose, **controls}]
    step = call("world.step", world=1, dt=DT, rigs=steps)
    update = call("world.update", world=1, forces=held.physics["forces"])
    end = [call("world.destroy", world=1), *(call("rig.destroy", rig=rig) for rig in (1, 2))]
    crowd = world + life(held, world=1) + life(held, step, update, step, world=1)
    yield crowd
    yield crowd + b"".join([*end, end[0], step])


def sessions():
    full, small = every_key_scene(), Scene(1, 2)
    yield from gameplay(full)
    yield life(full, animated=[0])
    for collider in full.physics["colliders"]:
        yield life(Scene(1, 3, colliders=[collider]))
    for chain in full.physics["chains"]:
        scene = Scene(1, 4)
        renamed = {**chain, "start": "c0.0", "end": "c0.3", "skip": ["c0.1"], "colliders": None}
        scene.physics["chains"] = [renamed]
        yield life(scene, call("rig.inspect", rig=1), call("rig.get", rig=1), animated=[0, 2])
    linked = Scene(3, 2, links=[{"chains": ["c0.0", "c1.0", "c2.0"], "subdivision": 2}])
    yield life(linked, call("rig.update", rig=1, physics=small.physics), animated=[0])
    sheet = Scene(1, 2, colliders=[full.physics["colliders"][5]])
    moved = {"meshes": {"sheet": np.zeros(9, "<f4").tobytes()}, "origin": [[1, 2, 3]]}
    pose = sheet.poses(1).tobytes()
    yield life(sheet, call("rig.step", rig=1, dt=DT, pose=pose, measure=True, **moved))
    yield life(small, call("rig.kick", rig=1, velocity=[1, 0, 0]), call("rig.reset", rig=1))
    yield life(small, call("rig.save", rig=1), call("rig.restore", rig=1, state=b"0" * 40))
    watch = [call(f"rig.{verb}", name="n") for verb in ("subscribe", "unsubscribe", "subscribe")]
    yield life(small, call("rig.list"), *watch, call("rig.destroy", rig=1), name="n")
    yield call("setup", **skirted(4), options={"springs": "convert"})
    figure = skirted(4)
    pose = np.tile(np.array([0, 0, 0, 0, 0, 0, 1, 1, 1, 1], "<f4"), len(figure["bones"]))
    chains = [{"start": bone["name"]} for bone in figure["bones"][-1:]]
    yield call("clip.cuts", **figure, physics={"version": 1, "chains": chains}, pose=pose.tobytes())
    hello = call("hello", protocol=1, token="t")
    yield hello + call("describe") + call("stats") + msgpack.packb([2, "stats", []])
    frames = [
        frame(0x02, hello[:5]),
        frame(0x89, b"ping"),
        frame(0x80, hello[5:]),
        frame(0x88, b""),
    ]
    yield HANDSHAKE + b"".join(frames)


def assets():
    sys.path.insert(0, str(TESTS / "clients" / "cli"))
    from bodies import bvh
    from fbx_file import CUBIC, STEPPED, fbx_walker

    for version, packs in ((7400, False), (7700, False), (7500, True)):
        tail = {"InheritType": 2, "S": [1, 2, 3], "RotationPivot": [1, 0, 0], "RotationOrder": 3}
        file = fbx_walker(tail=tail, version=version)
        file.add_layer(Weight=50.0, BlendMode=0)
        file.keys("hips", "Lcl Rotation", [0, 1], [[0, 0, 0], [9, 8, 7]], CUBIC, (1, 2))
        file.keys("head", "Lcl Scaling", [0, 1], [[1, 1, 1], [1, 2, 3]], STEPPED)
        yield "fbx", file.encode(packs)
    for naming in ("cmu", "mmd", "nameless"):
        lines = bvh(naming).replace("Frames: 16", "Frames: 4").splitlines()[:-12]
        yield "bvh", re.sub(r"(\.\d\d)\d+", r"\1", "\n".join(lines)).encode()


def main():
    folder = Path(sys.argv[1])
    for number, (target, content) in enumerate(assets()):
        (folder / target).mkdir(parents=True, exist_ok=True)
        (folder / target / f"seed-{number}").write_bytes(content)
    for target in ("requests", "scanner"):
        (folder / target).mkdir(parents=True, exist_ok=True)
        for number, session in enumerate(sessions()):
            (folder / target / f"seed-{number}").write_bytes(session)
    schema = (TESTS.parent / "docs" / "sinew.schema.json").read_text()
    words = sorted(set(re.findall(r'"([a-z_]+)"', schema)) | {"detail", "point", "rigs"})
    lines = [f'"\\x{0xA0 + len(word):02x}{word}"\n' for word in words]
    (folder / "requests.dict").write_text("".join(lines))


if __name__ == "__main__":
    main()
