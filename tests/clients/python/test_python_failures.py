"""The Python client where no daemon is, or something else answers."""

import pickle
import socket
import threading

import pytest
import sinew_client
from sinew_client import SinewError, SinewTimeoutError


@pytest.fixture
def listener():
    with socket.create_server(("127.0.0.1", 0)) as server:
        yield server, f"tcp:127.0.0.1:{server.getsockname()[1]}"


@pytest.mark.parametrize("address", ["", "unix:", "localhost:7", "tcp:7", "tcp:a:b", "tcp:a:70000"])
def test_a_malformed_address(address):
    with pytest.raises(SinewError, match="not unix:PATH or tcp:HOST:PORT"):
        sinew_client.connect(address)


def test_nobody_listens(tmp_path):
    with pytest.raises(SinewError, match=r"cannot reach unix:.*absent") as caught:
        sinew_client.connect(f"unix:{tmp_path}/absent")
    assert pickle.loads(pickle.dumps(caught.value)).code == "io"


def test_no_program(tmp_path, monkeypatch):
    with pytest.raises(SinewError, match=r"cannot start .*absent"):
        sinew_client.connect(sinewd=tmp_path / "absent")
    monkeypatch.delenv("SINEWD", raising=False)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr("sys.executable", str(tmp_path / "python"))
    with pytest.raises(SinewError, match="sinewd was not found"):
        sinew_client.connect()


def test_no_token_file(listener, tmp_path):
    with pytest.raises(SinewError, match="cannot read the token file"):
        sinew_client.connect(listener[1], token_file=tmp_path / "absent")


def test_silence_times_out(listener):
    with pytest.raises(SinewTimeoutError, match="did not answer hello") as caught:
        sinew_client.connect(listener[1], timeout=0.1)
    assert isinstance(caught.value, TimeoutError)


@pytest.mark.parametrize("answer", [b"HTTP/1.1 400 Bad Request\r\n", b"\xc1", b"\x92\x01\x01"])
def test_another_protocol(listener, answer):
    def serve():
        with listener[0].accept()[0] as peer:
            peer.recv(1024)
            peer.sendall(answer)

    server = threading.Thread(target=serve)
    server.start()
    with pytest.raises(SinewError, match="does not speak"):
        sinew_client.connect(listener[1])
    server.join()
