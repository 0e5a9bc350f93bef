"""Opens a socket to a daemon that is already running."""

from __future__ import annotations

import socket

from .errors import SinewError, SinewTimeoutError


def open_socket(address: str, timeout: float) -> socket.socket:
    scheme, _, place = address.partition(":")
    host, _, port = place.rpartition(":")
    try:
        if scheme == "unix" and place and hasattr(socket, "AF_UNIX"):
            return _open_unix(place, timeout)
        if scheme == "tcp" and host and port.isdecimal() and int(port) < 1 << 16:
            return _open_tcp(host.strip("[]"), int(port), timeout)
    except TimeoutError:
        raise SinewTimeoutError("io", f"cannot reach {address} in {timeout:g} s") from None
    except (OSError, ValueError) as error:
        reason = getattr(error, "strerror", None) or error
        raise SinewError("io", f"cannot reach {address}: {reason}") from None
    raise SinewError("invalid_params", f"{address!r} is not unix:PATH or tcp:HOST:PORT")


def _open_unix(path: str, timeout: float) -> socket.socket:
    stream = socket.socket(socket.AF_UNIX)
    try:
        stream.settimeout(timeout)
        stream.connect(path)
    except BaseException:
        stream.close()
        raise
    return stream


def _open_tcp(host: str, port: int, timeout: float) -> socket.socket:
    stream = socket.create_connection((host, port), timeout)
    stream.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return stream
