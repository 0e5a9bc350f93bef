"""clip.lead_in and clip.loop."""

import numpy as np
import pytest
from bare_client import Client, Scene, refuses

DT = 1 / 30


@pytest.fixture
def client(daemon):
    return Client(daemon())


def frames_in(data, width):
    return np.frombuffer(data, "<f4").reshape(-1, width, 10)


def about_x(degrees):
    return [np.sin(np.radians(degrees) / 2), 0, 0, np.cos(np.radians(degrees) / 2)]


def test_a_thigh_with_a_column_sits_down_while_the_hips_stand(client):
    parents = {"hips": -1, "thigh": 0, "on_thigh": 1, "on_hips": 0}
    bones = [{"name": n, "parent": p, "translation": [0, -0.1, 0]} for n, p in parents.items()]
    seated = np.tile(np.array([0, -0.1, 0, 0, 0, 0, 1, 1, 1, 1], "<f4"), (4, 1))
    seated[0, 3:7], seated[1, 3:7] = about_x(20), about_x(90)
    clip = {"bones": bones, "outputs": [2, 3], "pose": seated.tobytes(), "dt": DT}
    reply = client.call("clip.lead_in", **clip, seconds=2)
    poses = frames_in(reply["pose"], 4)
    assert (len(poses), reply["hold"]) == (30, 30)
    assert (poses[:, 0] == seated[0]).all()
    share = np.arange(30) / 30
    wanted = [about_x(90 * t * t * (3 - 2 * t)) for t in share]
    assert poses[:, 1, 3:7] == pytest.approx(np.array(wanted), abs=1e-6)


def walk(scene, frames):
    poses = np.tile(scene.poses(1)[0], (frames, 1, 1))
    times = np.arange(frames) * DT
    poses[:, 0, :3] = np.outer(times, [0, 0, 1.5])
    poses[:, 0, 3:7] = [about_x(20 * np.sin(2 * np.pi * time)) for time in times]
    return poses


@pytest.mark.parametrize(("frames", "end"), [(31, "repeated"), (30, "open")])
def test_a_loop_equals_the_last_of_many_cycles(client, frames, end):
    scene = Scene()
    for chain in scene.physics["chains"]:
        chain.update(motion="spring", stiffness=0.3, damping=0.3)

    def step(rig, pose):
        return client.call("rig.step", rig=rig["rig"], dt=DT, pose=pose)["transforms"]

    rig, endless = (
        client.call("rig.create", bones=scene.bones, physics=scene.physics) for _ in range(2)
    )
    width = len(rig["outputs"])
    settled = frames_in(step(endless, walk(scene, 391).tobytes()), width)[360:]
    pose = walk(scene, frames).tobytes()
    clip = {"bones": scene.bones, "outputs": rig["outputs"], "pose": pose, "dt": DT}
    reply = client.call("clip.loop", **clip)
    assert (reply["end"], reply["carriers"], reply["period"]) == (end, [0], pytest.approx(1))
    while "pose" in reply:
        lap = step(rig, reply["pose"])
        reply = client.call("clip.loop", **clip, transforms=lap, state=reply["state"])
    assert reply["seam_degrees"] < 0.001
    assert frames_in(reply["transforms"], width) == pytest.approx(settled[:frames], abs=5e-4)


def test_bad_clips_are_refused_by_name(client):
    scene = Scene()
    poses = walk(scene, 31)
    clip = {"bones": scene.bones, "outputs": [1, 2], "pose": poses.tobytes(), "dt": DT}
    state = client.call("clip.loop", **clip)["state"]
    circle = [scene.bones[0] | {"parent": 1}, *scene.bones[1:]]
    for change, words in [
        ({"bones": circle}, "circle"),
        ({"outputs": [1, 1]}, "outputs[1]"),
        ({"outputs": [99]}, "outputs[0]"),
        ({"pose": poses[:1].tobytes()}, "two frames"),
        ({"pose": (poses * np.float32("nan")).tobytes()}, "finite"),
        ({"dt": 0}, "dt"),
        ({"end": "opne"}, "open"),
        ({"state": state[:-1], "transforms": b""}, "state"),
        ({"state": state, "transforms": b"short"}, "transforms"),
    ]:
        with refuses("invalid_params", words):
            client.call("clip.loop", **clip | change)
    with refuses("limit_exceeded", "the limit is"):
        client.call("clip.lead_in", **clip, seconds=30000)
