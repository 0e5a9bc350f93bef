"""MessagePack-RPC over one stream, with a deadline on every wait."""

from __future__ import annotations

import time
from collections.abc import Callable, Mapping
from typing import Any

import msgpack
import numpy as np

from .daemon import PrivateDaemon
from .errors import SinewError, SinewTimeoutError
from .stream import Stream

_REQUEST, _RESPONSE, _NOTIFICATION = range(3)
_READ_BYTES = 1 << 18
_ID_COUNT = 1 << 32
_SHORTEST_WAIT = 1e-4  # a timeout of 0 would make the socket raise another error

Listener = Callable[[str, dict[str, Any]], None]


def _plain(value: object) -> object:
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, Mapping):
        return dict(value)
    raise TypeError(f"cannot send a value of type {type(value).__name__}")


class Connection:
    def __init__(self, stream: Stream, timeout: float, daemon: PrivateDaemon | None) -> None:
        self.timeout = timeout
        self.message_limit: int | None = None
        self.listeners: dict[str, Listener] = {}  # by the name of the rig
        self.ended: str | None = None  # why
        self._stream = stream
        self._daemon = daemon
        self._unpacker = msgpack.Unpacker(max_buffer_size=0)
        self._last_id = 0

    def call(self, method: str, params: Mapping[str, Any]) -> Any:
        self._last_id = (self._last_id + 1) % _ID_COUNT
        request = msgpack.packb([_REQUEST, self._last_id, method, [params]], default=_plain)
        self._check_size(method, len(request))
        deadline = time.monotonic() + self.timeout
        try:
            self._send(request)
            # Other ids answer calls that Ctrl-C interrupted.
            while (message := self._receive(deadline))[:2] != [_RESPONSE, self._last_id]:
                self._notify(message)
        except TimeoutError:
            # Nobody knows whether the request took effect, so the rigs can no longer be trusted.
            reason = self.close(f"the daemon did not answer {method} in {self.timeout:g} s")
            raise SinewTimeoutError("io", reason) from None
        _, _, error, result = message
        if error is not None:
            raise SinewError(error["code"], error["message"])
        return result

    def listen(self, deadline: float) -> bool:
        """Hands on one notification. False if none came before `deadline`."""
        self._check_open()
        try:
            self._notify(self._receive(deadline))
        except TimeoutError:
            return False
        return True

    def close(self, reason: str = "the client is closed") -> str:
        if self.ended is None:
            self._stream.close()
            ending = self._daemon.stop() if self._daemon else ""
            self.ended = ending or reason
        return self.ended

    def _check_open(self) -> None:
        if self.ended is not None:
            raise SinewError("io", self.ended)

    def _check_size(self, method: str, size: int) -> None:
        # The daemon would hang up on it, and so end every rig of this connection.
        if self.message_limit is not None and size > self.message_limit:
            raise SinewError(
                "limit_exceeded",
                f"{method} takes {size} bytes, and the daemon allows {self.message_limit}",
            )

    def _send(self, request: bytes) -> None:
        self._check_open()
        try:
            self._stream.settimeout(self.timeout)
            self._stream.sendall(request)
        except TimeoutError:
            raise
        except OSError as error:
            raise self._lost(error.strerror) from None
        except KeyboardInterrupt:
            self.close("a request was interrupted halfway")
            raise

    def _receive(self, deadline: float) -> list[Any]:
        while (message := self._unpack()) is None:
            remaining = deadline - time.monotonic()
            try:
                self._stream.settimeout(max(remaining, _SHORTEST_WAIT))
                data = self._stream.recv(_READ_BYTES)
            except TimeoutError:
                raise
            except OSError as error:
                raise self._lost(error.strerror) from None
            if not data:
                raise self._lost("it closed the connection")
            self._unpacker.feed(data)
            # A peer that trickles bytes must not put the deadline off for ever.
            if remaining < -self.timeout:
                raise TimeoutError
        return message

    def _unpack(self) -> list[Any] | None:
        try:
            message = self._unpacker.unpack()
        except msgpack.OutOfData:
            return None
        except (ValueError, msgpack.UnpackException):
            message = None
        match message:
            case [1, int(), None | {"code": str(), "message": str()}, _] | [2, str(), [dict()]]:
                return list(message)
        raise SinewError("io", self.close("the other end does not speak Sinew's protocol"))

    def _notify(self, message: list[Any]) -> None:
        if message[0] == _NOTIFICATION:
            _, method, (params,) = message
            if listener := self.listeners.get(params.get("name")):
                listener(method, params)

    def _lost(self, reason: str | None) -> SinewError:
        return SinewError("io", self.close(f"lost the daemon: {reason}"))
