"""Named rigs and their viewers. Two reactors, so that owner and viewer are on different threads."""

import pytest
from bare_client import Client, Scene, eventually, refuses

pytestmark = pytest.mark.threads


@pytest.fixture(params=[1, 2])
def running(daemon, request):
    return daemon("--io-threads", request.param)


def test_a_viewer_gets_each_frame_then_the_change_then_the_end(running):
    owner, viewer, scene = Client(running), Client(running), Scene()
    rig, poses = owner.create(scene, name="髪", animated=[0]), scene.poses(5)[:, :1]
    learned = viewer.call("rig.subscribe", name="髪")
    assert learned == viewer.call("rig.subscribe", name="髪")
    assert [bone["name"] for bone in learned["bones"]] == [bone["name"] for bone in scene.bones]
    assert (learned["animated"], learned["outputs"]) == ([0], list(range(1, 17)))
    transforms = owner.step(rig, poses, origin=[[0, 0, n / 100] for n in range(5)])
    for n in range(5):
        frame = {
            "name": "髪",
            "frame": n + 1,
            "pose": poses[n].tobytes(),
            "origin": [0, 0, n / 100],
        }
        frame["transforms"] = transforms[640 * n : 640 * (n + 1)]
        assert viewer.notification() == ("rig.frame", frame)
    assert viewer.call("rig.list")["rigs"] == [
        {"name": "髪", "bone_count": 17, "output_count": 16, "frame": 5, "subscribers": 1}
    ]
    owner.call("rig.update", rig=rig, physics={**scene.physics, "wind": {"strength": 3}})
    owner.call("rig.update", rig=rig, physics={"chains": [{"start": "c1.0"}]})
    last = owner.step(rig, poses[:1])
    owner.call("rig.destroy", rig=rig)
    assert viewer.notification() == ("rig.changed", {"name": "髪", "outputs": [5, 6, 7, 8]})
    _, frame = viewer.notification()
    assert (frame["transforms"], frame["origin"]) == (last, [0, 0, 0.04])
    assert viewer.notification() == ("rig.closed", {"name": "髪"})
    assert viewer.call("stats")["subscriptions"] == 0


def test_a_name_has_one_owner_and_is_free_when_its_rig_ends(running):
    owner, rival, scene = Client(running), Client(running), Scene()
    with refuses("invalid_params"):
        owner.call("rig.create", bones=scene.bones, physics={"chains": [{}]}, name="hero")
    rig = owner.create(scene, name="hero")
    with refuses("conflict", "hero"):
        rival.create(scene, name="hero")
    with refuses("not_found"):
        rival.call("rig.destroy", rig=rig)
    with refuses("not_found", "villain"):
        rival.call("rig.subscribe", name="villain")
    owner.send("rig.destroy", rig=rig)
    owner.send("rig.create", bones=scene.bones, physics=scene.physics, name="hero")
    assert (owner.reply(), owner.reply()["rig"] > rig) == ({}, True)
    owner.socket.close()
    eventually(lambda: rival.call("rig.list")["rigs"] == [])
    assert rival.create(scene, name="hero")


def test_nothing_comes_after_unsubscribing(running):
    owner, viewer, scene = Client(running), Client(running), Scene()
    rig = owner.create(scene, name="hero")
    assert viewer.call("rig.subscribe", name="hero")["animated"] == list(range(17))
    viewer.call("rig.unsubscribe", name="hero")
    owner.step(rig, scene.poses(3))
    owner.call("rig.destroy", rig=rig)
    viewer.call("stats")
    assert viewer.notifications == []


def test_a_stalled_viewer_skips_to_the_newest_frame(running):
    owner, viewer, scene = Client(running), Client(running), Scene(20, solver={"substeps": 1})
    rig, poses = owner.create(scene, name="hero"), scene.poses(50)
    viewer.call("rig.subscribe", name="hero")
    for _ in range(40):
        newest = owner.step(rig, poses)[-80 * 40 :]
    owner.call("rig.destroy", rig=rig)
    assert owner.call("stats")["memory"]["used_bytes"] < 4 << 20
    frames = [params for _, params in iter(viewer.notification, ("rig.closed", {"name": "hero"}))]
    numbers = [frame["frame"] for frame in frames]
    assert numbers == sorted(set(numbers))
    assert len(numbers) < 500
    assert (numbers[-1], frames[-1]["transforms"]) == (2000, newest)
    assert owner.call("stats")["frames_dropped"] == 2000 - len(numbers)
