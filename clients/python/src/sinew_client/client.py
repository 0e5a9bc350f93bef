"""One connection to a daemon."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from .address import open_stream
from .connection import Connection
from .daemon import PrivateDaemon, find_sinewd
from .errors import SinewError
from .rig import Rig, encode_physics
from .skeleton import Bone, as_bone, encode_bone
from .subscription import Subscription
from .world import Settings, World, encode_scenery

PROTOCOL = 1


class Client:
    """Made by `connect`. It serves one thread at a time; its rigs end when it closes."""

    def __init__(self, connection: Connection, token: str | None, pid: int | None) -> None:
        self._connection = connection
        self.pid = pid  # of a private daemon
        credentials = {} if token is None else {"token": token}
        try:
            self.hello: dict[str, Any] = self.call("hello", protocol=PROTOCOL, **credentials)
        except BaseException:
            self.close()
            raise
        connection.message_limit = self.hello["limits"].get("message_bytes")

    @property
    def timeout(self) -> float:
        """Seconds that a call may take."""
        return self._connection.timeout

    @timeout.setter
    def timeout(self, seconds: float) -> None:
        self._connection.timeout = _checked_timeout(seconds)

    @property
    def closed(self) -> bool:
        return self._connection.ended is not None

    def call(self, method: str, /, **params: Any) -> Any:
        """Any method of the protocol."""
        return self._connection.call(method, params)

    def describe(self) -> dict[str, Any]:
        """Every method, setting and preset."""
        return dict(self.call("describe"))

    def stats(self) -> dict[str, Any]:
        return dict(self.call("stats"))

    def create_rig(
        self,
        bones: Iterable[Bone | Mapping[str, Any]],
        physics: Mapping[str, Any],
        *,
        name: str | None = None,
        animated: Iterable[int] | None = None,
        world: World | None = None,
    ) -> Rig:
        """Others may subscribe to a `name`. With `animated`, a pose holds only those bones."""
        skeleton = [as_bone(bone) for bone in bones]
        posed = None if animated is None else list(animated)
        params = {
            "bones": [encode_bone(bone) for bone in skeleton],
            "physics": encode_physics(physics),
            "name": name,
            "animated": posed,
            "world": world and world.id,
        }
        given = {key: value for key, value in params.items() if value is not None}
        return Rig(self._connection, skeleton, posed, self.call("rig.create", **given))

    def create_world(
        self,
        colliders: Sequence[Settings] = (),
        *,
        wind: Settings | None = None,
        forces: Sequence[Settings] | None = None,
    ) -> World:
        """Its parts are as in a physics document, and are stored once for all its rigs."""
        created = self.call("world.create", **encode_scenery(colliders, wind, forces))
        return World(self._connection, created)

    def list_rigs(self) -> list[dict[str, Any]]:
        """The named rigs of all clients."""
        return list(self.call("rig.list")["rigs"])

    def subscribe(self, name: str) -> Subscription:
        return Subscription(self._connection, name)

    def close(self) -> None:
        self._connection.close()

    def __enter__(self) -> Client:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def connect(
    address: str | None = None,
    *,
    token: str | None = None,
    token_file: str | os.PathLike[str] | None = None,
    timeout: float = 30.0,
    sinewd: str | os.PathLike[str] | None = None,
    flags: Sequence[str] = (),
) -> Client:
    """Connects to `unix:PATH`, `pipe:NAME` or `tcp:HOST:PORT`; by default, starts a private daemon.

    The token is `token`, else the text of `token_file`, else that of $SINEW_TOKEN_FILE. A private
    daemon is `sinewd`, else $SINEWD, else the one that pip installed or on PATH; it gets
    `flags`.
    """
    timeout = _checked_timeout(timeout)
    if address is None:
        daemon = PrivateDaemon(os.fspath(sinewd) if sinewd else find_sinewd(), flags)
        return Client(Connection(daemon.stream, timeout, daemon), None, daemon.process.pid)
    if token is None and (path := token_file or os.environ.get("SINEW_TOKEN_FILE")):
        token = _read_token(Path(path))
    return Client(Connection(open_stream(address, timeout), timeout, None), token, None)


def _checked_timeout(seconds: float) -> float:
    if not 0 < seconds <= 1e6:
        raise SinewError("invalid_params", f"timeout: {seconds} is not from above 0 to 1e6 s")
    return seconds


def _read_token(path: Path) -> str:
    try:
        return path.read_text("utf-8-sig").strip()
    except OSError as error:
        raise SinewError("io", f"cannot read the token file {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise SinewError("io", f"the token file {path} is not UTF-8 text") from None
