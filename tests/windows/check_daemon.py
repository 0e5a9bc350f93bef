"""The daemon's listeners and private daemons, through the Python client and the command."""

import _winapi
import ctypes
import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from ctypes import wintypes

import msgpack
import numpy as np
import pytest
import sinew_client
import websocket
from sinew_client import Bone, SinewError, SinewTimeoutError

BONES = [Bone("root")] + [
    Bone(f"尾.{n}", n, translation=(0.1, 0, 0), tail=(0.1, 0, 0)) for n in range(3)
]
PHYSICS = {"version": 1, "chains": [{"start": "尾.0"}]}
HELLO = msgpack.packb([0, 1, "hello", [{"protocol": 1}]])
PATIENCE_MS = 60_000


@pytest.fixture
def pipe():
    return f"pipe:sinew-test-髪-{os.urandom(8).hex()}"


def swing(client, frames=20_000):
    """Its request and its reply are larger than a pipe's buffer."""
    rig = client.create_rig(BONES, PHYSICS)
    poses = np.tile(rig.rest_pose(), (frames, 1, 1))
    poses[:, 0, 2] = 0.2 * np.sin(np.arange(frames) * 0.2)
    return rig.step(poses, dt=1 / 60).transforms.tobytes()


def test_every_transport_gives_the_same_bytes(sinewd, listening, pipe):
    with sinew_client.connect(sinewd=sinewd, timeout=60) as client:
        wanted = swing(client)

    def through(address):
        with sinew_client.connect(address, timeout=60) as client:
            return swing(client) == wanted

    addresses = listening("--listen", pipe, "--listen", "tcp:127.0.0.1:0")
    with ThreadPoolExecutor(6) as threads:
        assert all(threads.map(through, addresses * 3))


def test_a_browser_is_served(listening):
    (address,) = listening("--listen", "ws:127.0.0.1:0")
    link = websocket.create_connection(address.replace("ws:", "ws://"), 60, suppress_origin=True)
    link.send_binary(HELLO)
    assert msgpack.unpackb(link.recv())[:3] == [1, 1, None]
    link.close()


def test_standard_streams_may_be_plain_pipes_or_files(sinewd, tmp_path):
    piped = subprocess.run([sinewd, "--stdio"], input=HELLO, capture_output=True, timeout=60)
    assert msgpack.unpackb(piped.stdout)[:3] == [1, 1, None]
    (tmp_path / "in").write_bytes(HELLO)
    with (tmp_path / "in").open("rb") as requests, (tmp_path / "out").open("wb") as replies:
        subprocess.run([sinewd, "--stdio"], stdin=requests, stdout=replies, timeout=60, check=True)
    assert (tmp_path / "out").read_bytes() == piped.stdout


def test_the_command_finds_the_default_pipe_and_takes_a_token(run, work, listening, sinewd):
    assert listening()[0].startswith("pipe:sinew-S-1-")
    assert json.loads(run("status", "--json").stdout)["connections"] == 1
    assert "another daemon" in run(program=sinewd, code=4).stderr
    (work / "鍵").write_text(os.urandom(16).hex())
    (address,) = listening("--listen", "tcp:127.0.0.1:0", "--token-file", work / "鍵")
    run("status", "--server", address, code=4)
    words = ["--server", address, "--token-file", "鍵", "--clip", "walk"]
    run("bake", "sample.glb", "-o", "out.glb", *words)


def test_a_pipe_admits_its_user_alone(listening, pipe):
    listening("--listen", pipe)
    access_list, kernel_object = 4, 6
    security, text = ctypes.c_void_p(), wintypes.LPWSTR()
    system = ctypes.windll.advapi32
    path = rf"\\.\pipe\{pipe.removeprefix('pipe:')}"
    handle = _winapi.CreateFile(path, _winapi.GENERIC_READ, 0, 0, _winapi.OPEN_EXISTING, 0, 0)
    parts = [None] * 4 + [ctypes.byref(security)]
    assert system.GetSecurityInfo(wintypes.HANDLE(handle), kernel_object, access_list, *parts) == 0
    _winapi.CloseHandle(handle)
    assert system.ConvertSecurityDescriptorToStringSecurityDescriptorW(
        security, 1, access_list, ctypes.byref(text), None
    )
    (entry,) = text.value.split("(")[1:]
    assert entry.startswith("A;") and entry.split(";")[-1].startswith(("S-1-5-21-", "LA"))


def test_a_subscriber_waits_without_losing_bytes_and_hears_the_end(listening, pipe):
    listening("--listen", pipe)
    with sinew_client.connect(pipe) as viewer:
        with sinew_client.connect(pipe) as owner:
            rig = owner.create_rig(BONES, PHYSICS, name="尾")
            frames = viewer.subscribe("尾")
            with pytest.raises(SinewTimeoutError):
                frames.receive(timeout=0.05)
            rig.step(rig.rest_pose(), dt=1 / 60)
            assert frames.receive(timeout=60).frame == 1
        assert list(frames) == []


def test_failures_name_their_cause(sinewd, pipe):
    with pytest.raises(SinewError, match="cannot reach"):
        sinew_client.connect(pipe)
    with pytest.raises(SinewError, match="pipe:NAME"):
        sinew_client.connect("unix:/a")
    with pytest.raises(SinewError, match=r"exited with 2.*--nonsense"):
        sinew_client.connect(sinewd=sinewd, flags=["--nonsense"])


def test_a_private_daemon_dies_with_a_killed_python(sinewd, root):
    script = "import sinew_client as s; c = s.connect(); print(c.pid, flush=True); input()"
    variables = os.environ | {"SINEWD": str(sinewd), "PYTHONPATH": str(root / "clients/python/src")}
    streams = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script], env=variables, **streams) as parent:
        daemon = _winapi.OpenProcess(_winapi.SYNCHRONIZE, False, int(parent.stdout.readline()))
        parent.kill()
    assert _winapi.WaitForSingleObject(daemon, PATIENCE_MS) == _winapi.WAIT_OBJECT_0


def test_a_private_daemon_dies_with_a_killed_command(sinew, work):
    jobs = [{"input": "sample.glb", "output": f"out/{n}.glb"} for n in range(500)]
    (work / "jobs.json").write_text(json.dumps({"version": 1, "jobs": jobs}))
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    parent = subprocess.Popen([sinew, "batch", "jobs.json"], cwd=work, **streams)
    assert b"Progress" in parent.stdout.readline()
    parent.kill()
    # The daemon shares its standard error, which ends only when both have gone.
    parent.communicate(timeout=PATIENCE_MS / 1000)
