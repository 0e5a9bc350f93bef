"""A simulated skeleton, owned by one client."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from .connection import Connection
from .errors import SinewError
from .skeleton import TRANSFORM_WIDTH, Bone, Transforms, decode_transforms, rest_pose

_MESH_ARRAYS = {"vertices": "<f4", "weights": "<f4", "triangles": "<u4", "joints": "<u4"}


@dataclass(frozen=True)
class Step:
    """`transforms` is (outputs, 10), or (frames, outputs, 10) for a batch."""

    frame: int
    transforms: Transforms
    penetration: list[dict[str, Any]] | None = None
    teleports: int = 0


@dataclass(frozen=True)
class Pin:
    """Draws the far end of a simulated bone, by name or index, to a point in the world."""

    bone: str | int
    target: ArrayLike
    strength: float = 1.0


@dataclass(frozen=True)
class StepRequest:
    """One rig's part of `World.step`, from `Rig.request`."""

    params: dict[str, Any]
    shape: tuple[int, ...]  # of the result, less its last axis

    def read(self, result: Mapping[str, Any]) -> Step:
        transforms = decode_transforms(result["transforms"], self.shape)
        return Step(result["frame"], transforms, result.get("penetration"), result["teleports"])


def encode_physics(physics: Mapping[str, Any]) -> dict[str, Any]:
    """Meshes given as arrays travel as bytes, at a fraction of the cost of lists."""
    document = dict(physics)
    if isinstance(colliders := document.get("colliders"), list | tuple):
        document["colliders"] = [_encode_collider(collider) for collider in colliders]
    return document


def _encode_collider(collider: object) -> object:
    if not isinstance(collider, Mapping):
        return collider
    return {
        key: value.astype(_MESH_ARRAYS[key]).tobytes()
        if key in _MESH_ARRAYS and isinstance(value, np.ndarray)
        else value
        for key, value in collider.items()
    }


def _encode_vertices(vertices: ArrayLike) -> bytes:
    return np.asarray(vertices, "<f4").tobytes()


def _encode_pin(pin: Pin | Mapping[str, Any]) -> Mapping[str, Any]:
    return vars(pin) if isinstance(pin, Pin) else pin


class Rig:
    """Made by `Client.create_rig`. It ends with `destroy`, its `with` block or its client."""

    def __init__(
        self,
        connection: Connection,
        bones: Sequence[Bone],
        animated: Sequence[int] | None,
        created: Mapping[str, Any],
    ) -> None:
        self.id: int = created["rig"]
        self.bones = bones
        self.animated = animated
        self._connection = connection
        self._destroyed = False
        self._adopt(created)

    def rest_pose(self) -> Transforms:
        """One frame for `step`, at rest, to be edited."""
        return rest_pose(self.bones, self.animated)

    def step(
        self,
        pose: ArrayLike,
        dt: float,
        *,
        origin: ArrayLike | None = None,
        meshes: Mapping[str, ArrayLike] | None = None,
        measure: bool = False,
        teleport: Literal["keep", "reset"] | None = None,
        pins: Iterable[Pin | Mapping[str, Any]] | None = None,
        detail: float | None = None,
    ) -> Step:
        """Advances `dt` seconds a frame. `pose` is (bones, 10), or (frames, bones, 10).

        `teleport` marks the first frame as a jump. `pins` and `detail` last until given again.
        """
        request = self.request(
            pose,
            origin=origin,
            meshes=meshes,
            measure=measure,
            teleport=teleport,
            pins=pins,
            detail=detail,
        )
        return request.read(self._call("rig.step", dt=float(dt), **request.params))

    def request(
        self,
        pose: ArrayLike,
        *,
        origin: ArrayLike | None = None,
        meshes: Mapping[str, ArrayLike] | None = None,
        measure: bool = False,
        teleport: Literal["keep", "reset"] | None = None,
        pins: Iterable[Pin | Mapping[str, Any]] | None = None,
        detail: float | None = None,
    ) -> StepRequest:
        """What `step` would send, for `World.step`."""
        frames = np.asarray(pose, "<f4")
        self._check_shape(frames.shape)
        params: dict[str, Any] = {"rig": self.id, "pose": frames.tobytes()}
        if origin is not None:
            params["origin"] = np.asarray(origin, np.float64)
        if meshes:
            params["meshes"] = {name: _encode_vertices(mesh) for name, mesh in meshes.items()}
        if measure:
            params["measure"] = True
        if teleport is not None:
            params["teleport"] = teleport
        if pins is not None:
            params["pins"] = [_encode_pin(pin) for pin in pins]
        if detail is not None:
            params["detail"] = detail
        return StepRequest(params, (*frames.shape[:-2], len(self.outputs)))

    def update(self, physics: Mapping[str, Any]) -> None:
        """Replaces the physics document, and keeps the motion going."""
        self._adopt(self._call("rig.update", physics=encode_physics(physics)))

    def get(self) -> dict[str, Any]:
        """The physics document, with every default and preset filled in."""
        return dict(self._call("rig.get")["physics"])

    def reset(self) -> None:
        """The next frame lays the chains on its pose."""
        self._call("rig.reset")

    def kick(
        self,
        velocity: ArrayLike | None = None,
        *,
        chains: Sequence[str] | None = None,
        point: ArrayLike | None = None,
        radius: float | None = None,
    ) -> None:
        """Shakes all chains, or those `chains` and groups, or what is within `radius` of `point`.

        `velocity` is in world units a second.
        """
        params = {"velocity": velocity, "chains": chains, "point": point, "radius": radius}
        self._call("rig.kick", **{key: value for key, value in params.items() if value is not None})

    def inspect(self) -> dict[str, Any]:
        """Particles, volumes, ties, colliders, contacts and solve times of the last frame."""
        return dict(self._call("rig.inspect"))

    def save(self) -> bytes:
        """A snapshot, for `restore` on any daemon."""
        return bytes(self._call("rig.save")["state"])

    def restore(self, state: bytes) -> None:
        self._call("rig.restore", state=state)

    def destroy(self) -> None:
        if not self._destroyed and self._connection.ended is None:
            self._destroyed = True
            self._call("rig.destroy")

    def __enter__(self) -> Rig:
        return self

    def __exit__(self, *_: object) -> None:
        self.destroy()

    def _call(self, method: str, **params: Any) -> Any:
        return self._connection.call(method, {"rig": self.id, **params})

    def _adopt(self, result: Mapping[str, Any]) -> None:
        self.outputs: list[int] = result["outputs"]
        self.reference_length: float = result["reference_length"]
        self.dummies: dict[str, int] = result["dummies"]
        self.warnings: list[str] = result["warnings"]

    def _check_shape(self, shape: tuple[int, ...]) -> None:
        # The daemon sees only bytes: it would take a transposed pose for a valid one.
        count = len(self.bones if self.animated is None else self.animated)
        if len(shape) not in (2, 3) or shape[-2:] != (count, TRANSFORM_WIDTH):
            raise SinewError(
                "invalid_params",
                f"pose: has the shape {shape}; expected ({count}, 10) or (frames, {count}, 10)",
            )
