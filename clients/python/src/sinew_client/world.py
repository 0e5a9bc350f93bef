"""Colliders, wind and forces for many rigs."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from .connection import Connection
from .rig import Step, StepRequest, encode_physics

Settings = Mapping[str, Any]


def encode_scenery(
    colliders: Sequence[Settings] | None, wind: Settings | None, forces: Sequence[Settings] | None
) -> dict[str, Any]:
    parts = {"colliders": colliders, "wind": wind, "forces": forces}
    return encode_physics({key: part for key, part in parts.items() if part is not None})


class World:
    """Made by `Client.create_world`. It ends with `destroy`, after its rigs, or with its client."""

    def __init__(self, connection: Connection, created: Mapping[str, Any]) -> None:
        self.id: int = created["world"]
        self._connection = connection
        self._destroyed = False

    def step(self, requests: Iterable[StepRequest], dt: float) -> list[Step]:
        """Advances these rigs together, and gives their results in the same order."""
        asked = list(requests)
        results = self._call("world.step", dt=float(dt), rigs=[each.params for each in asked])
        return [each.read(result) for each, result in zip(asked, results["rigs"], strict=True)]

    def update(
        self,
        colliders: Sequence[Settings] | None = None,
        *,
        wind: Settings | None = None,
        forces: Sequence[Settings] | None = None,
    ) -> None:
        """Replaces the parts that are given."""
        self._call("world.update", **encode_scenery(colliders, wind, forces))

    def destroy(self) -> None:
        if not self._destroyed and self._connection.ended is None:
            self._call("world.destroy")
            self._destroyed = True

    def _call(self, method: str, **params: Any) -> Any:
        return self._connection.call(method, {"world": self.id, **params})
