"""Starting, listening, logging and stopping."""

import os
import re
import resource
import signal
import socket
import stat
import subprocess
import tempfile
import time
from pathlib import Path
from types import SimpleNamespace

import msgpack
import pytest
from bare_client import (
    DT,
    PATIENCE,
    Client,
    Scene,
    eventually,
    port_of,
    refuses,
    request,
    send_until_held_back,
)


def run(sinewd, *flags, **options):
    command = [sinewd, *map(str, flags)]
    return subprocess.run(command, capture_output=True, timeout=PATIENCE, **options)


@pytest.mark.parametrize(
    ("flags", "code", "words"),
    [
        (["--treads", "2"], 2, "did you mean --threads"),
        (["--threads", "0"], 2, "from 1 to"),
        (["--threads"], 2, "--threads needs a value"),
        (["--max-memory", "3X"], 2, "--max-memory"),
        (["--simd", "avx"], 2, "did you mean avx2"),
        (["--listen", "unix:/" + "x" * 107], 2, "107 bytes"),
        (["--listen", "tcp:0.0.0.0:0"], 2, "needs --token-file"),
        (["--listen", "ws:[::]:0"], 2, "needs --token-file"),
        (["--allow-origin", "*"], 2, "no origin"),
        (["--token-file", "/dev/null"], 2, "must hold"),
        (["--token-file", "/nowhere/token"], 4, "/nowhere/token"),
        (["--listen", "unix:/nowhere/socket"], 4, "No such file"),
    ],
)
def test_a_bad_flag_is_explained(sinewd, flags, code, words):
    ended = run(sinewd, *flags)
    assert (ended.returncode, words in ended.stderr.decode()) == (code, True), ended.stderr


def test_the_manual_has_every_flag(sinewd, root):
    manual = (root / "docs" / "operations.md").read_text()
    flags = re.findall(r"^  (--[a-z-]+)", run(sinewd, "--help").stdout.decode(), re.MULTILINE)
    assert len(flags) > 10
    assert [flag for flag in flags if f"`{flag}" not in manual] == []


def test_the_default_socket_is_private_and_replaced_only_when_stale(sinewd):
    with tempfile.TemporaryDirectory(prefix="sinew-") as folder:
        env, path = {**os.environ, "XDG_RUNTIME_DIR": folder}, Path(folder, "sinew.sock")
        path.write_text("precious")
        assert b"not a socket" in run(sinewd, env=env).stderr
        assert path.read_text() == "precious"
        path.unlink()
        for ending, code in ((signal.SIGKILL, -9), (signal.SIGTERM, 0)):
            with subprocess.Popen([sinewd], env=env, stderr=subprocess.PIPE, umask=0) as process:
                try:
                    assert any(b"listening on" in line for line in process.stderr)
                    assert stat.S_IMODE(path.stat().st_mode) == 0o600
                    second = run(sinewd, env=env)
                    assert (second.returncode, b"another daemon" in second.stderr) == (4, True)
                    assert Client(SimpleNamespace(path=str(path))).call("stats")["rigs"] == 0
                finally:
                    process.send_signal(ending)
            assert (process.returncode, path.exists()) == (code, code != 0)


@pytest.mark.parametrize("kind", ["pipes", "files", "socket"])
def test_stdio_answers_everything_and_exits(sinewd, daemon, tmp_path, kind):
    scene = Scene()
    poses = scene.poses(300)
    sent = request(0, "rig.create", bones=scene.bones, physics=scene.physics) + b"".join(
        request(1 + n, "rig.step", rig=1, dt=DT, pose=pose.tobytes())
        for n, pose in enumerate(poses)
    )
    command = [sinewd, "--stdio"]
    if kind == "pipes":
        ended = run(*command, input=sent, check=True)
        received = ended.stdout
        assert ended.stderr == b""
    elif kind == "files":
        (tmp_path / "in").write_bytes(sent)
        with (tmp_path / "in").open() as source, (tmp_path / "out").open("w") as sink:
            subprocess.run(command, stdin=source, stdout=sink, check=True, timeout=PATIENCE)
        received = (tmp_path / "out").read_bytes()
    else:
        ours, theirs = socket.socketpair()
        with ours, subprocess.Popen(command, stdin=theirs, stdout=theirs) as process:
            theirs.close()
            ours.sendall(sent)
            ours.shutdown(socket.SHUT_WR)
            received = b"".join(iter(lambda: ours.recv(1 << 20), b""))
        assert process.returncode == 0
    replies = msgpack.Unpacker()
    replies.feed(received)
    transforms = b"".join(reply[3]["transforms"] for reply in list(replies)[1:])
    assert transforms == Client(daemon()).play(scene, poses)


@pytest.fixture
def guarded(daemon, tmp_path):
    (tmp_path / "token").write_bytes("\ufeffs3cret é\r\n".encode())
    return daemon(
        "--listen=tcp:127.0.0.1:0", "--token-file", tmp_path / "token", "--hello-timeout=1"
    )


def test_the_token_opens_tcp_and_a_unix_socket_needs_none(guarded):
    scene, remote = Scene(40), Client(port_of(guarded, "tcp"))
    hello = remote.pack("hello", protocol=1, token="s3cret é")
    remote.socket.sendall(
        hello + remote.pack("rig.create", bones=scene.bones, physics=scene.physics)
    )
    assert remote.reply()["protocol"] == 1
    rig, poses = remote.reply()["rig"], scene.poses(50)
    silent = Client(port_of(guarded, "tcp"))
    assert silent.receive() is None
    assert remote.step(rig, poses) == Client(guarded).play(scene, poses)
    assert "s3cret" not in guarded.log


@pytest.mark.parametrize(
    ("method", "params"),
    [
        ("hello", {"protocol": 1}),
        ("hello", {"protocol": 1, "token": "s3cret"}),
        ("hello", {"protocol": 1, "token": "s3cret é", "padding": "x" * 3000}),
        ("stats", {}),
        ("no.such", {}),
    ],
)
def test_anything_else_is_unauthorized_and_ends_the_connection(guarded, method, params):
    remote = Client(port_of(guarded, "tcp"))
    good_hello = request(9, "hello", protocol=1, token="s3cret é")
    remote.socket.sendall(remote.pack(method, **params) + good_hello)
    with refuses("unauthorized"):
        remote.reply()
    assert remote.receive() is None


def test_a_clients_text_cannot_forge_a_log_line(daemon):
    running = daemon("--log-level", "debug")
    with refuses("unknown_method"):
        Client(running).call("x\nforged\r\x1b[2J\u2028\x85髪")
    assert r"x\x0aforged\x0d\x1b[2J\xe2\x80\xa8\xc2\x85髪" in running.log
    assert all(re.match(r"\S+Z sinewd \w+: ", line) for line in running.log.splitlines())


def test_a_log_that_nobody_reads_does_not_stop_the_daemon(sinewd):
    flood = b"".join(request(n, "x" * 90) for n in range(3000))
    with tempfile.TemporaryFile() as source:
        source.write(flood)
        source.seek(0)
        command = [sinewd, "--stdio", "--log-level", "debug"]
        pipe = subprocess.PIPE
        with subprocess.Popen(command, stdin=source, stdout=pipe, stderr=pipe) as process:
            assert len(list(msgpack.Unpacker(process.stdout))) == 3000


def test_sigterm_answers_what_has_arrived(daemon):
    running, scene = daemon("--io-threads", 2, "--drain-timeout", PATIENCE), Scene(16)
    owner, viewer = Client(running), Client(running)
    rig, pose = owner.create(scene, name="hero", animated=[0]), scene.poses(300)[:, :1].tobytes()
    viewer.call("rig.subscribe", name="hero")
    owner.socket.sendall(b"".join(owner.pack("rig.step", rig=rig, dt=DT, pose=pose) for _ in "abc"))
    running.process.terminate()
    running.process.terminate()
    assert [owner.reply()["frame"] for _ in "abc"] == [300, 600, 900]
    assert owner.receive() is None
    last_frame, closed = list(iter(viewer.receive, None))[-2:]
    assert (last_frame[2][0]["frame"], closed[1]) == (900, "rig.closed")
    assert running.process.wait(PATIENCE) == 0


def test_a_tcp_client_that_goes_on_sending_still_gets_its_replies(daemon):
    running, scene = daemon("--listen=tcp:127.0.0.1:0", "--drain-timeout", PATIENCE), Scene()
    owner, watcher = Client(port_of(running, "tcp")), Client(running)
    rig = owner.create(scene, animated=[0])
    owner.send("rig.step", rig=rig, dt=DT, pose=scene.poses(1000)[:, :1].tobytes())
    eventually(lambda: watcher.call("stats")["frames"] == 1000)
    running.process.terminate()
    assert watcher.receive() is None
    owner.send("stats")
    assert owner.reply()["frame"] == 1000
    assert running.process.wait(PATIENCE) == 0


def test_sigterm_does_not_wait_for_ever_on_a_client_that_never_reads(daemon):
    running = daemon("--drain-timeout", 1, "--max-backlog", "64K")
    deaf = Client(running)
    send_until_held_back(deaf, request(1, "describe") * 100)
    running.process.terminate()
    assert running.process.wait(PATIENCE) == 0
    assert "does not read" in running.log


def wakeups(process):
    texts = [path.read_text() for path in Path(f"/proc/{process.pid}/task").glob("*/status")]
    return sum(
        int(count) for text in texts for count in re.findall(r"ctxt_switches:\s+(\d+)", text)
    )


def test_an_idle_daemon_never_wakes(daemon):
    env = {name: value for name, value in os.environ.items() if "OMP_" not in name}
    running, scene = daemon("--threads", 2, env=env), Scene(200)
    client = Client(running)
    client.step(client.create(scene), scene.poses(10))
    assert b"OMP_WAIT_POLICY=passive" in Path(f"/proc/{running.process.pid}/environ").read_bytes()

    def sleeps():
        before = wakeups(running.process)
        time.sleep(0.5)
        return wakeups(running.process) == before

    eventually(sleeps)


def test_the_connection_cap_fits_the_descriptors(daemon):
    running = daemon(preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64)))
    first = Client(running)
    cap = first.call("hello", protocol=1)["limits"]["connections"]
    assert 10 < cap < 64
    eventually(lambda: first.call("stats")["connections"] == 1)
    others = [Client(running) for _ in range(cap)]
    assert others[-1].receive() is None
    assert others[-2].call("stats")["connections"] == cap
    assert "--max-connections" in running.log


@pytest.mark.parametrize("binding", [{"OMP_PROC_BIND": "true"}, {"OMP_PLACES": "threads"}])
def test_openmp_binding_leaves_the_daemon_all_its_cpus(daemon, binding):
    free = Client(daemon()).call("stats")["threads"]
    running = daemon(env=os.environ | binding)
    assert Client(running).call("stats")["threads"] == free
    threads = [int(thread.name) for thread in Path(f"/proc/{running.process.pid}/task").iterdir()]
    # LLVM's runtime visits each CPU as it starts, to learn the topology.
    eventually(lambda: all(os.sched_getaffinity(it) == os.sched_getaffinity(0) for it in threads))
