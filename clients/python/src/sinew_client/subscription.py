"""Watches a named rig, which any client may own."""

from __future__ import annotations

import time
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from .connection import Connection
from .errors import SinewError, SinewTimeoutError
from .skeleton import Bone, Transforms, decode_transforms

_BACKLOG_FRAMES = 256


@dataclass(frozen=True)
class Frame:
    """`pose` is what the owner sent; `transforms` has a row for each of `outputs`."""

    frame: int
    outputs: list[int]
    transforms: Transforms
    pose: Transforms
    origin: tuple[float, ...]


class Subscription:
    """Made by `Client.subscribe`. Iterating gives frames until the rig ends."""

    def __init__(self, connection: Connection, name: str) -> None:
        if name in connection.listeners:
            raise SinewError("conflict", f"this client already subscribes to {name!r}")
        result = connection.call("rig.subscribe", {"name": name})
        self.name = name
        self.bones = [_decode_bone(bone) for bone in result["bones"]]
        self.animated: list[int] | None = result.get("animated") or None
        self.outputs: list[int] = result["outputs"]
        self._connection = connection
        self._frames: deque[Frame] = deque(maxlen=_BACKLOG_FRAMES)
        self._ended = False
        connection.listeners[name] = self._hear

    def receive(self, timeout: float | None = None) -> Frame | None:
        """The next frame, or None once the rig has ended.

        It waits `timeout` seconds, by default the client's. After a `SinewTimeoutError` the
        subscription goes on.
        """
        timeout = self._connection.timeout if timeout is None else timeout
        deadline = time.monotonic() + timeout
        while not self._frames and not self._ended:
            if not self._connection.listen(deadline):
                raise SinewTimeoutError("io", f"no frame of {self.name!r} in {timeout:g} s")
        return self._frames.popleft() if self._frames else None

    def close(self) -> None:
        if self._ended:
            return
        self._end()
        self._frames.clear()
        if self._connection.ended is None:
            try:
                self._connection.call("rig.unsubscribe", {"name": self.name})
            except SinewError as error:
                if error.code != "not_found":  # the rig ended first
                    raise

    def __iter__(self) -> Iterator[Frame]:
        while (frame := self.receive()) is not None:
            yield frame

    def __enter__(self) -> Subscription:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _hear(self, method: str, params: dict[str, Any]) -> None:
        if method == "rig.frame":
            transforms = decode_transforms(params["transforms"], (len(self.outputs),))
            pose = decode_transforms(params["pose"], (-1,))
            origin = tuple(params["origin"])
            self._frames.append(Frame(params["frame"], self.outputs, transforms, pose, origin))
        elif method == "rig.changed":
            self.outputs = params["outputs"]
        elif method == "rig.closed":
            self._end()

    def _end(self) -> None:
        self._ended = True
        del self._connection.listeners[self.name]


def _decode_bone(fields: dict[str, Any]) -> Bone:
    """A newer daemon may send keys that this client does not know."""
    return Bone(**{key: fields[key] for key in fields.keys() & Bone.__dataclass_fields__.keys()})
