"""Small glTF files, written from numpy."""

import base64
import json
import struct

import numpy as np
from character import COMPONENTS, WIDTHS

X, Y, Z = np.eye(3)
TAIL = ["ponytail.1", "ponytail.2", "ponytail.3"]


def turn(axis, degrees):
    half = np.radians(np.asarray(degrees, float))[..., None] / 2
    return np.concatenate([np.sin(half) * axis, np.cos(half)], axis=-1)


def degrees_between(a, b):
    a, b = (np.asarray(q, float) / np.linalg.norm(q, axis=-1, keepdims=True) for q in (a, b))
    chord = np.minimum(np.linalg.norm(a - b, axis=-1), np.linalg.norm(a + b, axis=-1))
    return np.degrees(4 * np.arcsin(chord / 2))


def glb(document, binary):
    text = json.dumps(document, ensure_ascii=False).encode()
    chunks = [(text + b" " * (-len(text) % 4), b"JSON"), (bytes(binary), b"BIN\0")]
    body = b"".join(struct.pack("<I", len(data)) + kind + data for data, kind in chunks if data)
    return b"glTF" + struct.pack("<II", 2, 12 + len(body)) + body


class Scene:
    def __init__(self):
        self.json = {"asset": {"version": "2.0"}, "scene": 0, "scenes": [{"nodes": []}]}
        self.binary = bytearray()
        self.index = {}

    def add(self, kind, item):
        self.json.setdefault(kind, []).append(item)
        return len(self.json[kind]) - 1

    def node(self, name, parent=None, **fields):
        fields = {key: np.asarray(value).tolist() for key, value in fields.items()}
        node = self.add("nodes", {"name": name, **fields})
        if parent is None:
            self.json["scenes"][0]["nodes"].append(node)
        else:
            self[parent].setdefault("children", []).append(node)
        self.index[name] = node
        return node

    def __getitem__(self, name):
        return self.json["nodes"][self.index[name]]

    def chain(self, names, parent, step):
        for name in names:
            self.node(name, parent, translation=step)
            parent = name

    def view(self, data, **fields):
        place = {"buffer": 0, "byteOffset": len(self.binary), "byteLength": len(data)}
        self.binary += data + bytes(-len(data) % 4)
        return self.add("bufferViews", place | fields)

    def accessor(self, values, component=5126, bounds=False, **fields):
        values = np.asarray(values).astype(COMPONENTS[component]).reshape(len(values), -1)
        kind = next(name for name, width in WIDTHS.items() if width == values.shape[1])
        if bounds:
            fields |= {"min": values.min(0).tolist(), "max": values.max(0).tolist()}
        view = self.view(values.tobytes())
        shape = {"componentType": component, "count": len(values), "type": kind}
        return self.add("accessors", {"bufferView": view} | shape | fields)

    def track(self, clip, node, path, times, values, interpolation="LINEAR"):
        """`values` are numbers, or the index of an accessor. Returns the sampler."""
        clips = self.json.setdefault("animations", [])
        if not any(each["name"] == clip for each in clips):
            clips.append({"name": clip, "channels": [], "samplers": []})
        animation = next(each for each in clips if each["name"] == clip)
        target = {"node": self.index[node], "path": path}
        animation["channels"].append({"sampler": len(animation["samplers"]), "target": target})
        sampler = {
            "input": self.accessor(times, bounds=True),
            "output": values if isinstance(values, int) else self.accessor(values),
            "interpolation": interpolation,
        }
        animation["samplers"].append(sampler)
        return sampler

    def mesh(self, name, parent, vertices, triangles, joint=None):
        attributes = {"POSITION": self.accessor(vertices, bounds=True)}
        primitive = {"attributes": attributes, "indices": self.accessor(np.ravel(triangles), 5123)}
        self.node(name, parent, mesh=self.add("meshes", {"primitives": [primitive]}))
        if joint:
            attributes["JOINTS_0"] = self.accessor([[0, 0, 0, 0]] * len(vertices), 5121)
            attributes["WEIGHTS_0"] = self.accessor([[1, 0, 0, 0]] * len(vertices))
            self[name]["skin"] = self.add("skins", {"joints": [self.index[joint]]})
        return primitive

    def write(self, path, uri=None):
        """A .gltf embeds its buffer, unless `uri` names a file for it."""
        path.parent.mkdir(parents=True, exist_ok=True)
        buffer = {"byteLength": len(self.binary)}
        others = self.json.get("buffers", [])[1:]
        document = self.json | ({"buffers": [buffer, *others]} if self.binary else {})
        if path.suffix != ".gltf":
            path.write_bytes(glb(document, self.binary))
            return path
        embedded = "data:application/octet-stream;base64," + base64.b64encode(self.binary).decode()
        buffer["uri"] = uri or embedded
        path.write_text(json.dumps(document))
        return path


def figure(scene=None, place=(0, 0, 0)):
    """A root, hips, a leg and a head with a ponytail, without clips."""
    scene = scene or Scene()
    scene.node("root", translation=place)
    scene.node("hips", "root", translation=[0, 1, 0])
    scene.chain(["leg", "foot"], "hips", [0.05, -0.4, 0])
    scene.node("head", "hips", translation=[0, 0.5, 0])
    scene.chain(TAIL, "head", [0, -0.08, -0.06])
    return scene


def stride(scene, times, period=1.0, clip="walk"):
    phase = 2 * np.pi * (np.asarray(times) - times[0]) / period
    scene.track(clip, "hips", "rotation", times, turn(Z, 15 * np.sin(phase + 1)))
    scene.track(clip, "leg", "rotation", times, turn(X, 30 * np.sin(phase)))
    return scene


def walker(frames=31):
    """One second of a walk at 30 fps, which ends on its first pose."""
    return stride(figure(), np.arange(frames) / 30)
