"""A VRM avatar's springs. The `sinew` command reads them, and this fits them to the armature."""

from __future__ import annotations

import json
import struct
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from .. import daemon, preferences
from ..errors import UserError
from ..rig import transforms
from ..rig.document import Document
from ..rig.skeleton import skeleton_of
from ..rig.transforms import TO_GLTF, Array
from .reading import read_document

_IMPLIED_TIP = 0.07  # metres, beyond a last bone of VRM 0.x
_GLB_HEADER = struct.Struct("<4s8xI4x")  # the magic, and the length of the JSON
_IN_FILE_UNITS = ("stiffness", "gravity_power", "hit_radius")
_SAME_AXES = 0.01
_NO_WINDOW = getattr(subprocess, "CREATE_NO_WINDOW", 0)


def springs_of(obj: bpy.types.Object, path: Path) -> tuple[Document, list[str]]:
    """A document for this armature, in the daemon's axes, and warnings."""
    gltf = _gltf_json(path)
    extensions = gltf.get("extensions", {})
    if not ("VRM" in extensions or "VRMC_springBone" in extensions):
        raise UserError("it has no VRM springs")
    document = _initial_document(path)
    if any(chain.get("motion") != "vrm" for chain in document["chains"]):
        raise UserError("it has no VRM springs. Set Up finds chains without them")
    fit = _Fit(obj, gltf["nodes"])
    colliders = [fit.collider(each) for each in document.get("colliders", ())]
    chains = [chain for each in document["chains"] if (chain := fit.chain(each))]
    return {
        "version": 1,
        "chains": chains,
        "colliders": colliders,
        "tails": fit.tails,
    }, fit.warnings


def _gltf_json(path: Path) -> Document:
    data = path.read_bytes()
    try:
        magic, length = _GLB_HEADER.unpack_from(data)
        return dict(json.loads(data[_GLB_HEADER.size :][:length] if magic == b"glTF" else data))
    except (struct.error, TypeError, ValueError, RecursionError):
        raise UserError("it is not a .vrm, .glb or .gltf file") from None


def _initial_document(path: Path) -> Document:
    failure = "cannot find the sinew command, which reads VRM: put it on PATH"
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder, "springs.sinew.json")
        for program in daemon.commands():
            try:
                done = subprocess.run(
                    [program, "init", str(path.resolve()), "--keep-springs", "-o", str(output)],
                    capture_output=True,
                    encoding="utf-8",
                    errors="replace",
                    timeout=preferences.current().timeout,
                    creationflags=_NO_WINDOW,
                )
            except (OSError, subprocess.TimeoutExpired) as error:
                failure = f"cannot run {program}: {error}"
                continue
            if done.returncode:
                raise UserError(done.stderr.strip())
            return read_document(output)
    raise UserError(failure)


class _Fit:
    """Importers turn bones, and some the whole avatar, but the joints keep their layout."""

    def __init__(self, obj: bpy.types.Object, nodes: list[Document]) -> None:
        self.tails: dict[str, list[float]] = {}
        self.warnings: list[str] = []
        self._nodes, self._skeleton = nodes, skeleton_of(obj)
        self._index = {node.get("name"): index for index, node in enumerate(nodes)}
        self._parents = {c: at for at, node in enumerate(nodes) for c in node.get("children", ())}
        self._world = _world_matrices(nodes, self._parents)
        self._rest = TO_GLTF @ np.array(obj.matrix_world) @ self._skeleton.rest
        names = [name for name in self._skeleton.names if name in self._index]
        if len(names) < 3:
            raise UserError(f"{obj.name} does not have its bones. Import the avatar itself first")
        self._placement = _similarity(
            self._world[[self._index[name] for name in names], :3, 3],
            self._rest[[self._skeleton.index[name] for name in names], :3, 3],
        )
        self._scale = float(np.linalg.norm(self._placement[:3, 0]))

    def _bone_at(self, name: str) -> str:
        """The node's own, or that of the nearest node above which is a bone; else ""."""
        node = self._index.get(name)
        while node is not None and self._nodes[node].get("name") not in self._skeleton.index:
            node = self._parents.get(node)
        return "" if node is None else str(self._nodes[node]["name"])

    def _to_bone(self, bone: str) -> Array:
        """From the file's world."""
        space = self._rest[self._skeleton.index[bone]] if bone else np.eye(4)
        change: Array = np.linalg.solve(space, self._placement)
        return change

    def collider(self, given: Document) -> Document:
        if given["bone"] not in self._index:
            raise UserError(f"a collider is on {given['bone']}, which has no name of its own")
        bone = self._bone_at(given["bone"])
        change = self._to_bone(bone) @ self._world[self._index[given["bone"]]]
        made = {key: value for key, value in given.items() if key != "bone"}
        for key in {"sphere": ["center"], "capsule": "ab", "plane": ["point"]}[given["shape"]]:
            made[key] = transforms.moved(change, np.array(given.get(key, (0, 0, 0)))).tolist()
        if given["shape"] == "plane":
            made["normal"] = transforms.turned(change, given.get("normal", (0, 1, 0)))
        else:
            made["radius"] *= abs(float(np.linalg.det(change))) ** (1 / 3)
        return made | ({"bone": bone} if bone else {})

    def chain(self, given: Document) -> Document:
        if given["start"] not in self._skeleton.index or given["end"] not in self._index:
            self.warnings.append(f"The spring {given['start']} is left out: it is not a bone")
            return {}
        end, vrm = self._bone_at(given["end"]), dict(given.get("vrm", {}))
        for key in _IN_FILE_UNITS:
            vrm[key] = np.multiply(vrm.get(key, key == "stiffness"), self._scale).tolist()
        direction = vrm.get("gravity_dir", (0, -1, 0))
        vrm["gravity_dir"] = transforms.turned(self._placement / self._scale, direction)
        self.tails[end] = transforms.moved(self._to_bone(end), self._tip(end)).tolist()
        axes = (self._to_bone(end) @ self._world[self._index[end]])[:3, :3]
        is_turned = np.abs(transforms.normalized(axes) - np.eye(3)).max() > _SAME_AXES
        if is_turned and vrm.keys() & {"limit_pitch", "limit_yaw", "limit_rotation"}:
            self.warnings.append(f"Check the limits of {given['start']}: its bones have other axes")
        made: Document = given | {"end": end, "vrm": vrm}
        made["skip"] = [name for name in given.get("skip", ()) if name in self._skeleton.index]
        center = self._bone_at(made.pop("center", ""))
        return made | ({"center": center} if center else {})

    def _tip(self, name: str) -> Array:
        node = self._index[name]
        heads = self._world[:, :3, 3]
        if children := self._nodes[node].get("children"):
            return np.array(heads[children[0]])
        above = heads[self._parents[node]] if node in self._parents else np.zeros(3)
        return np.array(heads[node] + transforms.normalized(heads[node] - above) * _IMPLIED_TIP)


def _world_matrices(nodes: list[Document], parents: dict[int, int]) -> Array:
    def local(node: Any) -> Any:
        if "matrix" in node:
            return np.reshape(node["matrix"], (4, 4)).T
        row = [*node.get("translation", (0, 0, 0)), *node.get("rotation", (0, 0, 0, 1))]
        return transforms.composed(np.array([[*row, *node.get("scale", (1, 1, 1))]], float))[0]

    world = np.array([local(node) for node in nodes], float)
    order = [index for index in range(len(nodes)) if index not in parents]
    for index in order:
        for child in nodes[index].get("children", ()):
            world[child] = world[index] @ world[child]
            order.append(child)
    return world


def _similarity(source: Array, target: Array) -> Array:
    """The turn, even scale and shift that take one set of points nearest the other (Umeyama)."""
    a, b = source - source.mean(axis=0), target - target.mean(axis=0)
    # Points on one line leave the turn about it open, and then none is best.
    spread = b.T @ a
    left, sizes, right = np.linalg.svd(spread + np.eye(3) * 1e-6 * np.abs(spread).max())
    signs = np.array([1, 1, np.sign(np.linalg.det(left @ right))])
    matrix = np.eye(4)
    if (a * a).sum() > 0:
        matrix[:3, :3] = (left * signs) @ right * (sizes @ signs) / (a * a).sum()
    matrix[:3, 3] = target.mean(axis=0) - matrix[:3, :3] @ source.mean(axis=0)
    return matrix
