"""The Python client against a real daemon."""

import os
import signal
import socket

import numpy as np
import pytest
import sinew_client
from sinew_client import Bone, SinewError, SinewTimeoutError

DT = 1 / 60
BONES = [Bone("root")] + [
    Bone(f"尾.{n}", n, translation=(0.1, 0, 0), tail=(0.1, 0, 0)) for n in range(3)
]
PHYSICS = {"version": 1, "chains": [{"start": "尾.0"}]}


@pytest.fixture
def client(sinewd):
    with sinew_client.connect(sinewd=sinewd, timeout=60) as connected:
        yield connected


def sway(rig, frames=20):
    poses = np.tile(rig.rest_pose(), (frames, 1, 1))
    poses[:, 0, 2] = 0.2 * np.sin(np.arange(frames) * 0.2)
    return poses


def code_of(call, *arguments, **keywords):
    with pytest.raises(SinewError) as caught:
        call(*arguments, **keywords)
    return caught.value.code


def test_a_private_daemon_is_found_and_ends_with_its_client(sinewd, monkeypatch):
    monkeypatch.setenv("SINEWD", str(sinewd))
    with sinew_client.connect(flags=["--threads", "1"]) as client:
        assert client.hello["threads"] == 1
        assert client.describe()["settings"]
        assert client.stats()["connections"] == 1
    with pytest.raises(ProcessLookupError):
        os.kill(client.pid, 0)
    assert code_of(client.stats) == "io"


def test_a_batch_equals_its_frames(client):
    whole, single = (client.create_rig(BONES, PHYSICS) for _ in range(2))
    poses = sway(whole)
    batch = whole.step(poses, DT)
    assert (whole.outputs, batch.transforms.shape) == ([1, 2, 3], (20, 3, 10))
    assert whole.reference_length == pytest.approx(0.1)
    assert np.array_equal(batch.transforms, [single.step(pose, DT).transforms for pose in poses])
    assert batch.transforms[-1, 0, 5] < -0.1  # gravity has turned it about -Z


def test_a_pose_may_hold_only_the_animated_bones(client):
    full = client.create_rig(BONES, PHYSICS)
    thin = client.create_rig([vars(bone) for bone in BONES], PHYSICS, animated=np.array([0]))
    assert thin.rest_pose().shape == (1, 10)
    assert np.allclose(thin.step(sway(thin), DT).transforms, full.step(sway(full), DT).transforms)


def test_a_snapshot_goes_on_in_another_daemon(client, daemon):
    rig = client.create_rig(BONES, PHYSICS)
    poses = sway(rig)
    start = rig.step(poses[:10], DT).transforms
    with sinew_client.connect(daemon().address) as other:
        copy = other.create_rig(BONES, PHYSICS)
        copy.restore(rig.save())
        assert np.array_equal(*(each.step(poses[10:], DT).transforms for each in (rig, copy)))
    rig.reset()
    assert np.array_equal(rig.step(poses[:10], DT).transforms, start)


def test_update_get_kick_inspect_and_destroy(client):
    with client.create_rig(BONES, {**PHYSICS, "gravity": {"mode": "zero"}}) as rig:
        still = rig.step(rig.rest_pose(), DT).transforms
        rig.kick(np.array([0, 1, 0]))
        assert not np.allclose(rig.step(rig.rest_pose(), DT).transforms, still, atol=1e-3)
        rig.update({"version": 1, "chains": [{"start": "尾.1", "stiffness": np.float32(0.5)}]})
        assert rig.outputs == [2, 3]
        assert rig.get()["chains"][0]["stiffness"] == 0.5
        assert np.frombuffer(rig.inspect()["volumes"]["capsule"], "<f4")[11::12].tolist() == [2, 3]
    assert code_of(rig.reset) == "not_found"


def test_meshes_and_origins_as_arrays(client):
    floor = np.array([[-9, 0, -9], [0, 0, 9], [9, 0, -9]], float)
    mesh = {"shape": "mesh", "name": "floor", "vertices": floor, "triangles": np.arange(3)}
    rig = client.create_rig(BONES, {**PHYSICS, "colliders": [mesh]})
    poses = np.tile(rig.rest_pose(), (90, 1, 1))
    resting = rig.step(poses, DT, origin=(0, 0.03, 0), measure=True)
    sinking = floor - np.linspace(0, 1, 90)[:, None, None] * [0, 1, 0]
    hanging = rig.step(poses, DT, origin=np.tile([0, 0.03, 0], (90, 1)), meshes={"floor": sinking})
    assert len(resting.penetration) == 90
    assert hanging.transforms[-1, 0, 5] < -0.3 < resting.transforms[-1, 0, 5]


def test_a_subscriber_sees_frames_changes_and_the_end(daemon):
    address = daemon().address
    with sinew_client.connect(address) as owner, sinew_client.connect(address) as viewer:
        rig = owner.create_rig(BONES, PHYSICS, name="hero")
        assert [entry["name"] for entry in viewer.list_rigs()] == ["hero"]
        watch = viewer.subscribe("hero")
        assert [bone.name for bone in watch.bones] == [bone.name for bone in BONES]
        assert code_of(viewer.subscribe, "hero") == "conflict"
        with pytest.raises(SinewTimeoutError):
            watch.receive(0.01)

        pose = sway(rig)[5]
        step = rig.step(pose, DT, origin=(1, 2, 3))
        viewer.stats()  # a frame that arrives during a call is kept
        frame = watch.receive()
        assert (frame.frame, frame.origin) == (step.frame, (1, 2, 3))
        assert np.array_equal(frame.transforms, step.transforms)
        assert np.array_equal(frame.pose, pose)

        rig.update({"version": 1, "chains": [{"start": "尾.2"}]})
        rig.step(pose, DT)
        assert watch.receive().outputs == [3]
        watch.close()
        again = viewer.subscribe("hero")
        rig.destroy()
        assert list(again) == []


def test_errors_carry_the_code_and_leave_the_client_usable(client):
    with pytest.raises(SinewError, match="did you mean stiffness") as caught:
        client.create_rig(BONES, {"version": 1, "chains": [{"start": "尾.0", "stifness": 1}]})
    assert caught.value.code == "invalid_params"
    assert code_of(client.call, "dance") == "unknown_method"
    assert code_of(client.subscribe, "nobody") == "not_found"
    rig = client.create_rig(BONES, PHYSICS)
    assert code_of(rig.step, rig.rest_pose().T, DT) == "invalid_params"
    assert code_of(rig.step, np.zeros((450_000, 4, 10), "f4"), DT) == "limit_exceeded"
    assert rig.step(rig.rest_pose(), DT).transforms.shape == (3, 10)


def test_a_token_by_value_file_or_environment(daemon, tmp_path, monkeypatch):
    token, path = "0123456789abcdef0123456789abcdef", tmp_path / "token"
    path.write_text(token + "\n")
    path.chmod(0o600)
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = f"tcp:127.0.0.1:{free.getsockname()[1]}"
    sinew_client.connect(daemon("--listen", address, "--token-file", path).address).close()
    monkeypatch.delenv("SINEW_TOKEN_FILE", raising=False)
    assert code_of(sinew_client.connect, address) == "unauthorized"
    assert code_of(sinew_client.connect, address, token="wrong") == "unauthorized"
    sinew_client.connect(address, token=token).close()
    sinew_client.connect(address, token_file=path).close()
    monkeypatch.setenv("SINEW_TOKEN_FILE", str(path))
    sinew_client.connect(address).close()


def test_a_killed_daemon_is_an_error(client):
    os.kill(client.pid, signal.SIGKILL)
    with pytest.raises(SinewError, match="signal 9"):
        client.stats()
    assert client.closed


def test_a_stopped_daemon_times_out_and_is_reaped(client):
    os.kill(client.pid, signal.SIGSTOP)
    os.waitpid(client.pid, os.WUNTRACED)  # its threads stop some time after the signal
    client.timeout = 0.2
    with pytest.raises(SinewTimeoutError, match="did not answer stats"):
        client.stats()
    with pytest.raises(ProcessLookupError):
        os.kill(client.pid, 0)


def test_a_daemon_that_cannot_start_says_why(sinewd):
    with pytest.raises(SinewError, match="--no-such-flag"):
        sinew_client.connect(sinewd=sinewd, flags=["--no-such-flag"])


def test_a_world_with_pins_detail_and_kicks(client):
    corners = np.array([[-1, -0.1, -1], [-1, -0.1, 3], [3, -0.1, -1]])
    floor = {"shape": "mesh", "vertices": corners, "triangles": np.arange(3)}
    world = client.create_world([floor])
    limp = {"chains": [{"start": "尾.0", "stiffness": 0, "damping": 0.5}]}
    lying, held, plain = rigs = [client.create_rig(BONES, limp, world=world) for _ in range(3)]
    poses = np.tile(lying.rest_pose(), (200, 1, 1))

    def tip(rig):
        return np.frombuffer(rig.inspect()["volumes"]["capsule"], "<f4").reshape(-1, 12)[-1, 3:6]

    pin = sinew_client.Pin("尾.2", np.array([0.2, 0.1, 0.1]))
    requests = [
        lying.request(poses),
        held.request(poses, pins=[pin]),
        plain.request(poses, detail=0),
    ]
    steps = world.step(requests, DT)
    assert [step.transforms.shape for step in steps] == [(200, 3, 10)] * 3
    assert -0.1 < tip(lying)[1] < -0.05
    np.testing.assert_allclose(tip(held), pin.target, atol=0.005)
    np.testing.assert_array_equal(steps[2].transforms[-1], poses[-1, 1:])

    world.update([])
    lying.step(poses, DT)
    assert tip(lying)[1] < -0.29
    lying.kick([0, 0, 1], chains=["尾.0"], point=tip(lying), radius=0.2)
    lying.step(poses[0], DT)
    assert tip(lying)[2] > 0.005
    assert lying.step(poses[0], DT, teleport="keep").teleports == 1

    assert code_of(world.destroy) == "conflict"
    for rig in rigs:
        rig.destroy()
    world.destroy()
    assert client.stats()["worlds"] == 0
