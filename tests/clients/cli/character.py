"""A skinned .glb in numpy: its bones posed by a clip, and its meshes posed by its bones."""

import json
import struct
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Json = dict[str, Any]

COMPONENTS = {5120: "i1", 5121: "u1", 5122: "<i2", 5123: "<u2", 5125: "<u4", 5126: "<f4"}
WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4, "MAT4": 16}
REST = {"translation": [0, 0, 0], "rotation": [0, 0, 0, 1], "scale": [1, 1, 1]}


def matrix(translation: Array, rotation: Array, scale: Array) -> Array:
    x, y, z, w = np.array(rotation) / np.linalg.norm(rotation)
    cross = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]])
    result = np.eye(4)
    result[:3, :3] = (np.eye(3) + 2 * w * cross + 2 * cross @ cross) * scale
    result[:3, 3] = translation
    return result


@dataclass
class Mesh:
    name: str
    inverse_binds: Array  # by node
    positions: Array
    normals: Array
    triangles: Array
    colours: Array  # linear, one for each triangle
    bones: Array  # nodes, four for each vertex
    weights: Array

    def blend(self, world: Array) -> Array:
        return np.asarray(
            np.einsum("vk,vkij->vij", self.weights, (world @ self.inverse_binds)[self.bones])
        )

    def posed(self, world: Array) -> Array:
        blend = self.blend(world)
        return np.asarray(
            np.einsum("vij,vj->vi", blend[:, :3, :3], self.positions) + blend[:, :3, 3]
        )

    def posed_normals(self, world: Array) -> Array:
        return np.asarray(np.einsum("vij,vj->vi", self.blend(world)[:, :3, :3], self.normals))


class Character:
    def __init__(self, path: Path) -> None:
        data = Path(path).read_bytes()
        (size,) = struct.unpack_from("<I", data, 12)
        self.json = json.loads(data[20 : 20 + size])
        self.binary = data[28 + size :]
        self.nodes = self.json["nodes"]
        self.index = {node.get("name"): i for i, node in enumerate(self.nodes)}
        self.parent = {c: i for i, node in enumerate(self.nodes) for c in node.get("children", [])}
        self.clips = {clip["name"]: self.tracks(clip) for clip in self.json.get("animations", [])}

    def save(self, path: Path) -> Path:
        """With any edits to `json`."""
        text = json.dumps(self.json).encode()
        text += b" " * (-len(text) % 4)
        chunks = struct.pack("<I4s", len(text), b"JSON") + text
        chunks += struct.pack("<I4s", len(self.binary), b"BIN\0") + self.binary
        path.write_bytes(struct.pack("<4sII", b"glTF", 2, 12 + len(chunks)) + chunks)
        return path

    def read(self, index: int) -> Array:
        accessor = self.json["accessors"][index]
        view = self.json["bufferViews"][accessor["bufferView"]]
        kind, width = np.dtype(COMPONENTS[accessor["componentType"]]), WIDTHS[accessor["type"]]
        offset = view.get("byteOffset", 0) + accessor.get("byteOffset", 0)
        strides = (view.get("byteStride", kind.itemsize * width), kind.itemsize)
        values = np.ndarray((accessor["count"], width), kind, self.binary, offset, strides)
        return values / np.iinfo(kind).max if accessor.get("normalized") else values

    def tracks(self, clip: Json) -> dict[tuple[int, str], tuple[Array, Array]]:
        tracks = {}
        for channel in clip["channels"]:
            sampler, target = clip["samplers"][channel["sampler"]], channel["target"]
            keys = self.read(sampler["input"])[:, 0], self.read(sampler["output"])
            tracks[target["node"], target["path"]] = keys
        return tracks

    def times(self, clip: str) -> Array:
        """The key times of the clip's fullest track."""
        return max((times for times, _ in self.clips[clip].values()), key=len)

    def local(self, node: int, clip: str | None, time: float) -> Array:
        values = {}
        for path, rest in REST.items():
            values[path] = self.nodes[node].get(path, rest)
            if clip and (node, path) in self.clips[clip]:
                times, keys = self.clips[clip][node, path]
                place = np.interp(time, times, np.arange(len(times)))
                before, after = keys[int(place)], keys[min(int(place) + 1, len(keys) - 1)]
                sign = -1 if path == "rotation" and before @ after < 0 else 1
                values[path] = before + (sign * after - before) * (place % 1)
        return matrix(**values)

    def world(self, clip: str | None = None, time: float = 0) -> Array:
        """Every node's matrix; without a clip, at rest."""
        world = np.empty((len(self.nodes), 4, 4))
        waiting = [i for i in range(len(self.nodes)) if i not in self.parent]
        for node in waiting:
            above = world[self.parent[node]] if node in self.parent else np.eye(4)
            world[node] = above @ self.local(node, clip, time)
            waiting += self.nodes[node].get("children", [])
        return world

    def primitive(self, primitive: Json, joints: Array) -> list[Array]:
        attributes = {key: self.read(index) for key, index in primitive["attributes"].items()}
        positions = attributes["POSITION"].astype(float)
        has_indices = "indices" in primitive
        corners = self.read(primitive["indices"]) if has_indices else np.arange(len(positions))
        material = self.json["materials"][primitive["material"]]
        colour = material.get("pbrMetallicRoughness", {}).get("baseColorFactor", [1, 1, 1])[:3]
        return [
            positions,
            attributes.get("NORMAL", np.zeros_like(positions)),
            corners.astype(int).reshape(-1, 3),
            np.tile(colour, (corners.size // 3, 1)),
            joints[attributes["JOINTS_0"]],
            attributes["WEIGHTS_0"],
        ]

    def mesh(self, name: str) -> Mesh:
        node = self.nodes[self.index[name]]
        skin = self.json["skins"][node["skin"]]
        inverse_binds = np.tile(np.eye(4), (len(self.nodes), 1, 1))
        stored = self.read(skin["inverseBindMatrices"]).reshape(-1, 4, 4)
        inverse_binds[skin["joints"]] = stored.transpose(0, 2, 1)
        parts, count = [], 0
        for primitive in self.json["meshes"][node["mesh"]]["primitives"]:
            parts.append(self.primitive(primitive, np.array(skin["joints"])))
            parts[-1][2] += count
            count += len(parts[-1][0])
        return Mesh(name, inverse_binds, *map(np.concatenate, zip(*parts, strict=True)))

    def meshes(self) -> list[Mesh]:
        return [self.mesh(node["name"]) for node in self.nodes if "skin" in node]
