"""Usage, `inspect`, `status`, and how a bake ends when it is cut short."""

import json
import os
import re
import shlex
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
import sinew_client
from scene import figure, stride, walker

TAIL = ("--chain", "ponytail.1")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("", "Usage"),
        ("bak", "did you mean bake?"),
        ("bake", "INPUT is missing"),
        ("bake a.glb", "--output is missing"),
        ("bake a.glb b.glb -o c.glb", "unexpected argument b.glb"),
        ("bake a.glb -o b.glb --chian x", "did you mean --chain?"),
        ("bake a.glb -o b.glb --chain --loop", "--chain needs a value"),
        ("bake a.glb -o b.glb --loop=yes", "--loop takes no value"),
        ("bake a.glb -o b.glb --fps 0", "from 2 to 1000, not 0"),
        ("bake a.glb -o b.glb --fps nan", "not nan"),
        ("bake a.glb -o b.glb --fps 29,97", "not 29,97"),
        ("bake a.glb -o b.glb --fps 24 --fps 30", "given twice"),
        ("bake a.glb -o b.glb --preset tale", "choose from hair"),
        ("bake a.glb -o b.glb --individual", "needs --prefix"),
        ("bake a.glb -o b.glb --loop-end open", "needs --loop"),
        ("bake a.glb -o b.glb --loop --loop-end shut", "auto|repeated|open"),
        ("bake a.glb -o b.obj", ".glb, .gltf, .vrm or .fbx"),
        ("bake a.glb -o b.glb --report ./b.glb", "would overwrite"),
    ],
)
def test_wrong_usage_exits_with_2(bake, arguments, message):
    assert message in bake.run(*arguments.split(), code=2).stderr


def test_no_file_that_is_read_is_written_over(bake):
    (bake.folder / "in.sinew.json").write_text('{"version": 1, "chains": [{"start": "leg"}]}')
    for path in ("in.glb", "in.sinew.json"):
        assert "would overwrite" in bake.refuses(walker(), "--report", path, code=2)


@pytest.mark.parametrize("flag", ["--only-clips", "--drop-other-clips"])
def test_a_part_of_the_input_does_not_replace_it(bake, flag):
    path = bake.folder / "in.glb"
    walker().write(path)
    before = path.read_bytes()
    result = bake.run("bake", "in.glb", "-o", "./in.glb", "--chain", "leg", flag, code=2)
    assert "would overwrite the input" in result.stderr
    assert path.read_bytes() == before


def test_the_manual_names_every_flag(bake, root):
    manual = (root / "docs" / "baking.md").read_text()
    for command in ("bake", "inspect", "status"):
        words = bake.run(command, "--help").stdout.replace(":", " ").split()
        flags = {word for word in words if word.startswith("--")}
        assert flags
        assert not [flag for flag in flags if flag not in manual]


def test_without_chains_it_suggests_a_command_that_works(bake, sinew):
    source = walker().write(bake.folder / "it's here.glb")
    command = bake.refuses(source, code=2).split("run: sinew ")[1]
    subprocess.run(["sh", "-c", f'"$0" {command}', sinew], cwd=bake.folder, check=True)
    assert (bake.folder / "out.glb").read_bytes().startswith(b"glTF")


def test_inspect_lists_bones_clips_and_chains(bake):
    scene = walker()
    scene.node("evil\n\x1b[2J", "root")
    text = bake.run("inspect", scene.write(bake.folder / "a.glb")).stdout
    assert "  root\n    hips\n      leg\n" in text
    assert "walk: 0.000 to 1.000 s, 30 fps" in text
    assert "--chain ponytail.1..ponytail.3 --preset " in text
    assert "evil\\x0a\\x1b[2J" in text


def test_status_shows_what_a_bake_did(bake, daemon):
    server = ("--server", daemon().address)
    bake(walker(), *TAIL, "--preroll", "1", *server)
    assert json.loads(bake.run("status", "--json", *server).stdout)["frames"] == 30 + 31
    assert "frames       61" in bake.run("status", *server).stdout


def test_a_daemon_with_a_token(bake, daemon):
    (bake.folder / "token").write_text("a-token-of-some-length\n")
    running = daemon("--listen", "tcp:127.0.0.1:0", "--token-file", bake.folder / "token")
    while not (found := re.search(r"tcp:127\.0\.0\.1:\d+", running.log)):
        assert running.process.poll() is None
        time.sleep(0.002)
    assert "token" in bake.refuses(walker(), *TAIL, "--server", found[0], code=4)
    assert bake(walker(), *TAIL, "--server", found[0], "--token-file", "token").report["passed"]


def test_a_missing_daemon_exits_with_4(bake):
    server = ("--server", "unix:nobody.sock")
    assert "nobody.sock" in bake.refuses(walker(), *TAIL, *server, code=4)
    assert "nobody.sock" in bake.run("status", *server, code=4).stderr


def test_an_output_that_cannot_be_written_exits_with_4(bake):
    (bake.folder / "folder").mkdir()
    assert "cannot write folder" in bake.refuses(walker(), *TAIL, "--report", "folder", code=4)


def launch_long_bake(bake, *flags):
    stride(figure(), np.array([0, 900.0])).write(bake.folder / "in.glb")
    (bake.folder / "out.glb").write_bytes(b"earlier")
    flags = [*TAIL, "--fps", "1000", "--report", "report.json", *flags]
    command = [bake.sinew, "bake", "in.glb", "-o", "out.glb", *flags]
    return subprocess.Popen(command, cwd=bake.folder, stderr=subprocess.PIPE, text=True)


def start_long_bake(bake, running):
    process = launch_long_bake(bake, "--server", running.address)
    with sinew_client.connect(running.address) as client:
        while client.call("stats")["frames"] == 0:
            assert process.poll() is None
            time.sleep(0.002)
    return process


def assert_nothing_written(folder):
    assert sorted(path.name for path in folder.iterdir()) == ["in.glb", "out.glb"]
    assert (folder / "out.glb").read_bytes() == b"earlier"


def test_a_killed_daemon_gives_exit_4_and_no_output(bake, daemon):
    running = daemon()
    process = start_long_bake(bake, running)
    running.process.kill()
    running.process.wait()
    assert "sinew bake: " in process.communicate(timeout=60)[1]
    assert process.returncode == 4
    assert_nothing_written(bake.folder)


def private_daemon_of(process):
    children = Path(f"/proc/{process.pid}/task/{process.pid}/children")
    if not children.exists():
        process.kill()
        process.communicate()
        pytest.skip("this kernel does not list a process's children")
    while not children.read_text():
        assert process.poll() is None
        time.sleep(0.002)
    time.sleep(0.1)
    return int(children.read_text())


def test_a_killed_private_daemon_gives_exit_4_and_no_output(bake):
    process = launch_long_bake(bake)
    os.kill(private_daemon_of(process), signal.SIGKILL)
    process.communicate(timeout=60)
    assert process.returncode == 4
    assert_nothing_written(bake.folder)


def test_a_terminated_bake_leaves_no_output(bake, daemon):
    process = start_long_bake(bake, daemon())
    process.terminate()
    assert "interrupted" in process.communicate(timeout=60)[1]
    assert process.returncode == -signal.SIGTERM
    assert_nothing_written(bake.folder)


def test_a_suggested_command_works_for_a_name_like_a_flag(bake, sinew):
    walker().write(bake.folder / "-x.glb")
    hints = [
        bake.run("bake", "--output=-y.glb", "--", "-x.glb", code=2).stderr.split("run: ")[1],
        bake.run("init", "--", "-x.glb").stdout.split("Next: ")[1],
    ]
    for hint in hints:
        bake.run(*shlex.split(hint)[1:])


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_bake_ends_though_its_daemon_is_stopped(bake, number):
    process = launch_long_bake(bake)
    daemon = private_daemon_of(process)
    os.kill(daemon, signal.SIGSTOP)
    process.send_signal(number)
    process.communicate(timeout=30)  # half of what a client waits for a reply
    assert process.returncode == -number
    assert not Path(f"/proc/{daemon}").exists()
    assert_nothing_written(bake.folder)
