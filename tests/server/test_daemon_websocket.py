"""The ws: transport, against a WebSocket library that we did not write."""

import socket

import msgpack
import pytest
import websocket
from bare_client import DT, PATIENCE, Client, Scene, eventually, port_of, request
from websocket import ABNF


@pytest.fixture
def running(daemon):
    return daemon("--listen=ws:127.0.0.1:0", "--allow-origin", "https://Studio.example:8000/")


def connect(running, **options):
    """The socket is made here, so that no proxy setting can send it elsewhere."""
    port = port_of(running, "ws")
    link = socket.create_connection(("127.0.0.1", port), PATIENCE)
    return websocket.create_connection(f"ws://127.0.0.1:{port}/", socket=link, **options)


def call(link, method, **params):
    link.send_binary(request(1, method, **params))
    return msgpack.unpackb(link.recv())


def close_code(link):
    frame = link.recv_frame()
    assert frame.opcode == ABNF.OPCODE_CLOSE
    return int.from_bytes(frame.data[:2], "big")


@pytest.mark.parametrize("frames", [1, 50, 2000])
def test_it_gives_the_same_bytes_as_a_unix_socket(running, frames):
    link, scene = connect(running), Scene()
    poses = scene.poses(frames)
    rig = call(link, "rig.create", bones=scene.bones, physics=scene.physics)[3]["rig"]
    reply = call(link, "rig.step", rig=rig, dt=DT, pose=poses.tobytes())
    assert reply[3]["transforms"] == Client(running).play(scene, poses)


def test_fragments_and_pings_may_come_a_byte_at_a_time(running):
    link, hello = connect(running), request(5, "hello", protocol=1)
    frames = [
        ABNF.create_frame(hello[:7], ABNF.OPCODE_BINARY, fin=0),
        ABNF.create_frame(b"there?", ABNF.OPCODE_PING),
        ABNF.create_frame(hello[7:], ABNF.OPCODE_CONT),
    ]
    for byte in b"".join(frame.format() for frame in frames):
        link.sock.send(bytes([byte]))
    pong = link.recv_frame()
    assert (pong.opcode, pong.data) == (ABNF.OPCODE_PONG, b"there?")
    assert msgpack.unpackb(link.recv())[:3] == [1, 5, None]
    link.send_close(1000)
    assert close_code(link) == 1000


def test_each_notification_is_one_message(running):
    owner, link, scene = Client(running), connect(running), Scene()
    rig = owner.create(scene, name="hero")
    call(link, "rig.subscribe", name="hero")
    owner.step(rig, scene.poses(3))
    running.process.terminate()
    methods = [msgpack.unpackb(link.recv())[1] for _ in range(4)]
    assert methods == ["rig.frame"] * 3 + ["rig.closed"]
    assert close_code(link) == 1001
    assert running.process.wait(PATIENCE) == 0


def test_text_and_unmasked_frames_are_refused(running):
    link = connect(running)
    link.send("hello")
    assert close_code(link) == 1003
    link = connect(running)
    link.sock.sendall(b"\x82\x01\x94")
    assert close_code(link) == 1002


@pytest.mark.parametrize(
    "options",
    [
        {"suppress_origin": True},
        {"origin": "https://studio.example:8000"},
        {"host": "localhost:9", "suppress_origin": True},
        {"host": "[::1]:9", "suppress_origin": True},
    ],
)
def test_a_named_origin_and_a_loopback_host_are_let_in(running, options):
    assert call(connect(running, **options), "hello", protocol=1)[2] is None


@pytest.mark.parametrize(
    "options",
    [
        {"origin": "https://evil.example"},
        {"origin": "https://studio.example"},
        {"origin": "https://studio.example:8000.evil.example"},
        {"origin": "http://127.0.0.1:1"},
        {"origin": "null"},
        {"host": "evil.example", "origin": "http://evil.example"},
        {"host": "127.0.0.1.evil.example", "suppress_origin": True},
        {"host": "localhost:1@evil.example", "suppress_origin": True},
    ],
)
def test_a_foreign_origin_or_host_is_refused(running, options):
    with pytest.raises(websocket.WebSocketBadStatusException, match="403"):
        connect(running, **options)


@pytest.mark.parametrize("stream", [b"GET / HTTP/1.1\r\n\r\n", request(1, "hello")])
def test_what_is_no_handshake_gets_an_explanation(running, stream):
    with socket.create_connection(("127.0.0.1", port_of(running, "ws")), PATIENCE) as link:
        link.sendall(stream)
        assert link.recv(1000).startswith(b"HTTP/1.1 400")


def test_the_token_and_the_limits_apply(daemon, tmp_path):
    (tmp_path / "token").write_text("s3cret\n")
    flags = ["--token-file", tmp_path / "token", "--max-message=64K", "--hello-timeout=2"]
    running = daemon("--listen=ws:127.0.0.1:0", *flags)
    silent = Client(port_of(running, "ws"))
    assert call(connect(running), "stats")[2]["code"] == "unauthorized"
    link = connect(running)
    assert call(link, "hello", protocol=1, token="s3cret")[2] is None
    link.send_binary(b"\x94\x00\x01\xa5hello\x91\xc6\x00\x02\x00\x00")
    eventually(lambda: "the limit is 65536" in running.log)
    assert silent.receive() is None


def test_cookies_are_passed_over_and_other_long_headers_are_explained(running):
    link = connect(running, cookie="crumb=" + "x" * 100_000)
    assert call(link, "hello", protocol=1)[2] is None
    with pytest.raises(websocket.WebSocketBadStatusException, match="431"):
        connect(running, header=["X-Long: " + "x" * 9000])


def frame(opcode, payload, final=True):
    return websocket.ABNF.create_frame(payload, opcode, int(final)).format()


def test_fragments_with_a_ping_between_may_arrive_byte_by_byte(running):
    link, message = connect(running), request(7, "hello", protocol=1, token="t" * 300)
    stream = frame(2, message[:5], False) + frame(9, b"there?") + frame(0, b"", False)
    for byte in stream + frame(0, message[5:]):
        link.sock.sendall(bytes([byte]))
    pong = link.recv_frame()
    assert (pong.opcode, pong.data) == (10, b"there?")
    assert msgpack.unpackb(link.recv())[:3] == [1, 7, None]


@pytest.mark.parametrize(
    "stream",
    [
        frame(0, b"\x94"),  # it continues nothing
        frame(2, b"\x94", False) + frame(2, b"\0"),
        frame(9, b"", False),
        frame(9, b"x" * 126),
        b"\x83\x80mask",  # a reserved opcode
        b"\xc2\x80mask",  # an extension that was not agreed
        b"\x82\xff" + b"\xff" * 8 + b"mask",
    ],
    ids=range(7),
)
def test_a_malformed_frame_is_a_protocol_error(running, stream):
    link = connect(running)
    link.sock.sendall(stream)
    assert close_code(link) == 1002
