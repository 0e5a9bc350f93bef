"""A client with no manners of its own, so that tests can send anything, and rigs to send."""

import json
import math
import re
import socket
import time
from pathlib import Path

import msgpack
import numpy as np
import pytest

PATIENCE = 60
DT = 1 / 60
EVERY_KEY = Path(__file__).parents[1] / "protocol" / "fixtures" / "every-key-v1.sinew.json"


class Refused(Exception):
    def __init__(self, error):
        super().__init__(f"{error['code']}: {error['message']}")


def request(number, method, **params):
    return msgpack.packb([0, number, method, [params]])


class Client:
    def __init__(self, where):
        """`where` is a daemon, or a port on loopback."""
        is_port = isinstance(where, int)
        self.socket = socket.socket(socket.AF_INET if is_port else socket.AF_UNIX)
        self.socket.connect(("127.0.0.1", where) if is_port else where.path)
        self.socket.settimeout(PATIENCE)
        self.unpacker = msgpack.Unpacker(max_buffer_size=1 << 28)
        self.last_id = 0
        self.notifications = []

    def __del__(self):
        self.socket.close()

    def pack(self, method, **params):
        self.last_id += 1
        return request(self.last_id, method, **params)

    def send(self, method, **params):
        self.socket.sendall(self.pack(method, **params))
        return self.last_id

    def receive(self):
        """The next message, or None once the daemon has closed the connection."""
        while (message := next(self.unpacker, None)) is None:
            try:
                data = self.socket.recv(1 << 20)
            except ConnectionError:
                return None
            if not data:
                return None
            self.unpacker.feed(data)
        return message

    def reply(self):
        while (message := self.receive())[0] == 2:
            self.notifications.append(message)
        if message[2] is not None:
            raise Refused(message[2])
        return message[3]

    def call(self, method, **params):
        self.send(method, **params)
        return self.reply()

    def notification(self):
        _, method, (params,) = self.notifications.pop(0) if self.notifications else self.receive()
        return method, params

    def create(self, scene, **extra):
        return self.call("rig.create", bones=scene.bones, physics=scene.physics, **extra)["rig"]

    def step(self, rig, poses, **extra):
        return self.call("rig.step", rig=rig, dt=DT, pose=poses.tobytes(), **extra)["transforms"]

    def play(self, scene, poses, **extra):
        rig = self.create(scene)
        transforms = self.step(rig, poses, **extra)
        self.call("rig.destroy", rig=rig)
        return transforms


class Scene:
    """Chains c0, c1, ... that hang in a ring from a root, with bones c0.0, c0.1, ..."""

    def __init__(self, chains=4, length=4, **physics):
        self.bones = [{"name": "root", "parent": -1, "translation": [0, 0, 0]}]
        for chain in range(chains):
            angle = 2 * math.pi * chain / chains
            for depth in range(length):
                ring = [0.2 * math.cos(angle), 0, 0.2 * math.sin(angle)]
                self.bones.append(
                    {
                        "name": f"c{chain}.{depth}",
                        "parent": len(self.bones) - 1 if depth else 0,
                        "translation": [0, -0.1, 0] if depth else ring,
                    }
                )
        for bone in self.bones:
            bone.update(rotation=[0, 0, 0, 1], scale=[1, 1, 1])
        self.physics = {"chains": [{"start": f"c{n}.0"} for n in range(chains)], **physics}

    def poses(self, frames):
        rest = [[*bone["translation"], *bone["rotation"], *bone["scale"]] for bone in self.bones]
        poses = np.tile(np.array(rest, "<f4"), (frames, 1, 1))
        poses[:, 0, 0] = 0.2 * np.sin(np.arange(frames) * 0.2)
        return poses


def every_key_scene():
    scene = Scene()
    scene.physics = json.loads(EVERY_KEY.read_text())
    return scene


def refuses(code, *words):
    return pytest.raises(Refused, match=".*".join(map(re.escape, (f"{code}: ", *words))))


def eventually(condition):
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)
    return result


def port_of(daemon, scheme):
    found = eventually(lambda: re.search(rf"listening on {scheme}:\S+:(\d+)", daemon.log))
    return int(found[1])


def send_until_held_back(client, message, most=100_000):
    """Sends whole copies until the daemon stops reading. Returns the count, and the unsent rest."""
    client.socket.settimeout(0.5)
    for count in range(1, most):
        rest = memoryview(message)
        while rest:
            try:
                rest = rest[client.socket.send(rest) :]
            except TimeoutError:
                client.socket.settimeout(PATIENCE)
                return count, bytes(rest)
    pytest.fail("the daemon never stopped reading")
