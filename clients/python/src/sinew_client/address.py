"""Opens a stream to a daemon that is already running."""

from __future__ import annotations

import socket
import sys

from .errors import SinewError, SinewTimeoutError
from .stream import Stream

if sys.platform == "win32":
    from .pipes import open_pipe as _open_local

    _LOCAL_FORM = "pipe:NAME"
else:
    _LOCAL_FORM = "unix:PATH"

    def _open_local(path: str, timeout: float) -> socket.socket:
        stream = socket.socket(socket.AF_UNIX)
        try:
            stream.settimeout(timeout)
            stream.connect(path)
        except BaseException:
            stream.close()
            raise
        return stream


def open_stream(address: str, timeout: float) -> Stream:
    scheme, _, place = address.partition(":")
    host, _, port = place.rpartition(":")
    try:
        if place and _LOCAL_FORM.startswith(f"{scheme}:"):
            return _open_local(place, timeout)
        if scheme == "tcp" and host and port.isdecimal() and int(port) < 1 << 16:
            return _open_tcp(host.strip("[]"), int(port), timeout)
    except TimeoutError:
        raise SinewTimeoutError("io", f"cannot reach {address} in {timeout:g} s") from None
    except (OSError, ValueError) as error:
        reason = getattr(error, "strerror", None) or error
        raise SinewError("io", f"cannot reach {address}: {reason}") from None
    raise SinewError("invalid_params", f"{address!r} is not {_LOCAL_FORM} or tcp:HOST:PORT")


def _open_tcp(host: str, port: int, timeout: float) -> socket.socket:
    stream = socket.create_connection((host, port), timeout)
    stream.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return stream
