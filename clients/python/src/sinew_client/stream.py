"""What a connection needs of a socket, or of Windows' pipes."""

from __future__ import annotations

from typing import Protocol


class Stream(Protocol):
    """A wait that runs out raises TimeoutError. `recv` gives no bytes once the peer has gone."""

    def settimeout(self, seconds: float, /) -> None: ...
    def sendall(self, data: bytes, /) -> None: ...
    def recv(self, most: int, /) -> bytes: ...
    def close(self) -> None: ...
