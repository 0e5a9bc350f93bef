"""Finding, losing and regaining the daemon."""

import os
import re
import signal
import subprocess
from pathlib import Path

import bpy
import numpy as np
import pytest
from scenes import degrees, play, pose, tailed

ops = bpy.ops.sinew


def test_the_bundled_daemon_and_msgpack_are_used(addon, part):
    ops.restart()
    folder = Path(addon.__file__).parent
    assert Path(f"/proc/{part('daemon').client().pid}/exe").resolve() == folder / "bin" / "sinewd"
    assert Path(part("client.connection").msgpack.__file__).is_relative_to(folder)


def test_the_daemon_on_path_stands_in_for_a_broken_bundle(part, build, monkeypatch, tmp_path):
    (tmp_path / "sinewd").write_text("built for another system")
    monkeypatch.setattr(part("daemon"), "_BUNDLED", tmp_path / "sinewd")
    monkeypatch.setenv("PATH", str(build / "server"))
    ops.restart()
    assert Path(f"/proc/{part('daemon').client().pid}/exe").resolve().parent == build / "server"


def test_a_missing_daemon_is_a_message_and_loses_nothing(
    part, preferences, sign, problems, tmp_path
):
    obj = tailed()
    expected = play(obj)
    preferences.sinewd = str(tmp_path / "absent")
    obj.sinew.chains[0].preset = "HAIR"
    for operator in (ops.detect_chains, lambda: ops.set_up(replace=True)):
        with pytest.raises(RuntimeError, match="Cannot start"):
            operator()
    play(obj)
    assert ("not simulating" in sign(), "Cannot start" in problems(obj)) == (True, True)
    assert obj.pose.bones[-1].rotation_quaternion[:] == (1, 0, 0, 0)
    with pytest.raises(RuntimeError, match=r"Cannot start .*absent"):
        ops.restart()
    preferences.sinewd = ""
    assert 1 < degrees(play(obj), expected) < 180
    assert obj.sinew.chains[0].keep_shape == part("daemon").preset_values("hair")["keep_shape"]


def test_a_killed_daemon_is_replaced_and_the_motion_goes_on(part, sign):
    obj = tailed()
    expected = play(obj)
    ops.reset()
    play(obj, range(1, 11))
    os.kill(part("daemon").client().pid, signal.SIGKILL)
    assert np.array_equal(play(obj, range(11, 25)), expected[10:])
    assert sign() == ""


def test_a_live_rig_has_its_armatures_name_unless_that_is_taken(part):
    obj = tailed()
    expected = play(obj)
    client = part("daemon").client()
    assert [rig["name"] for rig in client.call("rig.list")["rigs"]] == [obj.name]
    ops.restart()
    bones, physics = [part("client").Bone("a")], {"version": 1, "chains": []}
    obj.name = "Taken"
    with part("daemon").client().create_rig(bones, physics, name="Taken"):
        assert np.array_equal(play(obj), expected)


def test_a_hung_daemon_costs_one_timeout(part, problems, sign):
    obj = tailed()
    expected = play(obj)
    ops.reset()
    play(obj, range(1, 11))
    client = part("daemon").client()
    client.timeout = 0.2
    os.kill(client.pid, signal.SIGSTOP)
    os.waitpid(client.pid, os.WUNTRACED)  # its threads stop some time after the signal
    play(obj, range(11, 14))
    assert ("not simulating" in sign(), "did not answer" in problems(obj)) == (True, True)
    ops.restart()
    ops.catch_up()
    assert degrees(pose(obj), expected[12]) == 0


def test_an_address_with_a_token(preferences, build, tmp_path):
    token = "0123456789abcdef0123456789abcdef"
    (tmp_path / "token").write_text(token)
    (tmp_path / "token").chmod(0o600)
    obj = tailed()
    expected = play(obj)
    flags = ["--listen", "tcp:127.0.0.1:0", "--token-file", tmp_path / "token"]
    command = [build / "server" / "sinewd", *flags]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as daemon:
        try:
            ready = next(line for line in daemon.stderr if "listening on" in line)
            preferences.address = re.search(r"tcp:[\d.:]+", ready)[0]
            with pytest.raises(RuntimeError, match="Token: missing"):
                ops.restart()
            preferences.token = token
            ops.reset()
            assert np.array_equal(play(obj), expected)
            preferences.token, preferences.token_file = "", str(tmp_path / "token")
            assert ops.restart() == {"FINISHED"}
        finally:
            daemon.terminate()


@pytest.mark.parametrize(
    ("address", "is_allowed"),
    [
        *(("tcp:farm.invalid:7", False), ("tcp:192.0.2.1:7", False), ("tcp:127.0.0.1:7", True)),
        *(("tcp:[::1]:7", True), ("tcp:localhost:7", True), ("unix:/absent", True)),
    ],
)
def test_another_machine_needs_online_access(address, is_allowed, part, preferences, monkeypatch):
    def connect(*_, **__):
        raise part("client").SinewError("io", "it was tried")

    monkeypatch.setattr(part("daemon"), "connect", connect)
    assert part("compat").may_go_online() == getattr(bpy.app, "online_access", True)
    for is_online in (False, True):
        monkeypatch.setattr(part("compat"), "may_go_online", lambda answer=is_online: answer)
        preferences.address = address
        message = "was tried" if is_allowed or is_online else "Allow Online Access"
        with pytest.raises(RuntimeError, match=message):
            ops.restart()
