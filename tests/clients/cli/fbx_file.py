"""Binary FBX in Python: its records, small scenes made of them, and the format's own formulas."""

import struct
import zlib
from dataclasses import dataclass, field

import numpy as np
from character import matrix
from scene import TAIL, turn

MAGIC = b"Kaydara FBX Binary  \0\x1a\0"
FOOTER_MAGIC = bytes.fromhex("f85a8c6adef5d97eece90ce3758f290b")
TICKS = 46186158000
ORDERS = ["XYZ", "XZY", "YZX", "YXZ", "ZXY", "ZYX"]
NUMBERS = {"C": "<?", "Y": "<h", "I": "<i", "L": "<q", "F": "<f", "D": "<d"}
ARRAYS = {"b": "u1", "i": "<i4", "l": "<i8", "f": "<f4", "d": "<f8"}
STEPPED, LINEAR, CUBIC, TCB = 0x2, 0x4, 0x408, 0x208


class Long(int):
    pass


def encode_value(value, packs):
    if isinstance(value, np.ndarray):
        letter = next(key for key, kind in ARRAYS.items() if np.dtype(kind) == value.dtype)
        packed = zlib.compress(value.tobytes()) if packs else value.tobytes()
        return letter.encode() + struct.pack("<III", value.size, packs, len(packed)) + packed
    if isinstance(value, str):
        return b"S" + struct.pack("<I", len(value.encode())) + value.encode()
    letter = "L" if isinstance(value, Long) else "I" if isinstance(value, int) else "D"
    return letter.encode() + struct.pack(NUMBERS[letter], value)


@dataclass
class Record:
    name: str
    values: list = field(default_factory=list)
    children: list = field(default_factory=list)
    stored: bytes = b""  # its values in the file that it was read from

    def add(self, name, *values):
        self.children.append(Record(name, list(values)))
        return self.children[-1]

    def all(self, name):
        return [child for child in self.children if child.name == name]

    def __getitem__(self, name):
        return self.all(name)[0]

    def content(self):
        return self.name, self.stored, [child.content() for child in self.children]

    def encode(self, offset, header, packs):
        values = b"".join(encode_value(value, packs) for value in self.values)
        body = self.name.encode() + values
        for child in self.children:
            body += child.encode(offset + header.size + len(body), header, packs)
        body += bytes(header.size if self.children or not self.values else 0)
        end = offset + header.size + len(body)
        return header.pack(end, len(self.values), len(values), len(self.name)) + body


def header_for(version):
    return struct.Struct("<QQQB" if version >= 7500 else "<IIIB")


def decode_values(data):
    at = 0
    while at < len(data):
        letter, at = chr(data[at]), at + 1
        if letter in NUMBERS:
            yield struct.unpack_from(NUMBERS[letter], data, at)[0]
            at += struct.calcsize(NUMBERS[letter])
        elif letter in ARRAYS:
            _, packed, size = struct.unpack_from("<III", data, at)
            stored, at = data[at + 12 : at + 12 + size], at + 12 + size
            yield np.frombuffer(zlib.decompress(stored) if packed else stored, ARRAYS[letter])
        else:
            end = at + 4 + struct.unpack_from("<I", data, at)[0]
            yield data[at + 4 : end].decode(errors="replace")
            at = end


def parse(path):
    data = path.read_bytes()
    header = header_for(struct.unpack_from("<I", data, len(MAGIC))[0])

    def records(at, end):
        while at < end and (fields := header.unpack_from(data, at))[0]:
            first = at + header.size + fields[3]
            stored = data[first : first + fields[2]]
            children = list(records(first + fields[2], fields[0]))
            name = data[at + header.size : first].decode()
            yield Record(name, list(decode_values(stored)), children, stored)
            at = fields[0]

    return Record("", children=list(records(len(MAGIC) + 4, len(data))))


def curves_of(root, node, name):
    """The X, Y and Z curves of each curve node that drives a node's property."""
    objects = {record.values[0]: record for record in root["Objects"].children}
    links = [record.values for record in root["Connections"].children]
    model = next(key for key, each in objects.items() if each.values[1] == f"{node}\0\1Model")
    return [
        [objects[link[1]] for axis in "XYZ" for link in links if link[2:] == [driver, f"d|{axis}"]]
        for _, driver, *target in links
        if target == [model, name]
    ]


def set_properties(owner, properties):
    listed = owner.add("Properties70")
    for name, value in properties.items():
        values = [value] if isinstance(value, int) else np.ravel(value).astype(float).tolist()
        if isinstance(value, Long):
            kind = "KTime", "Time", ""
        elif isinstance(value, int):
            kind = ("int", "Integer", "") if "Axis" in name else ("enum", "", "")
            kind = ("bool", "", "") if name in ("RotationActive", "Mute") else kind
        else:
            kind = ("Vector3D", "Vector", "A") if len(values) == 3 else ("double", "Number", "A")
        listed.add("P", name, *kind, *values)


class Fbx:
    """Lengths are in centimetres, unless `settings` say otherwise. It plays at 30 fps."""

    def __init__(self, version=7400, **settings):
        self.version, self.root, self.ids, self.nodes = version, Record(""), {None: Long(0)}, {}
        self.root.add("FBXHeaderExtension").add("FBXVersion", version)
        axes = {"UpAxis": 1, "FrontAxis": 2, "CoordAxis": 0}
        axes |= {f"{name}Sign": 1 for name in axes}
        usual = axes | {"UnitScaleFactor": 1.0, "TimeMode": 6}
        set_properties(self.root.add("GlobalSettings"), usual | settings)
        self.root.add("Definitions").add("Count", 0)
        self.objects, self.connections = self.root.add("Objects"), self.root.add("Connections")

    def add(self, record, name, kind, subclass="", target=None, on=None):
        key = Long(1000 + len(self.objects.children))
        if target is not None:
            self.connect(key, target, on)
        return key, self.objects.add(record, key, f"{name}\0\1{kind}", subclass)

    def connect(self, source, target, on=None):
        self.connections.add("C", *(["OP", source, target, on] if on else ["OO", source, target]))

    def node(self, name, parent=None, subclass="LimbNode", **properties):
        """T, R and S stand for the three Lcl properties."""
        full = {"T": "Lcl Translation", "R": "Lcl Rotation", "S": "Lcl Scaling"}
        properties = {"InheritType": 1, "RotationActive": 1} | properties
        self.ids[name], record = self.add("Model", name, "Model", subclass, self.ids[parent])
        set_properties(record, {full.get(key, key): value for key, value in properties.items()})
        self.nodes[name] = parent, properties

    def take(self, name, start, end):
        key, record = self.add("AnimationStack", name, "AnimStack")
        span = {"LocalStart": start, "LocalStop": end}
        set_properties(record, {each: Long(round(span[each] * TICKS)) for each in span})
        self.stack = key
        self.add_layer()

    def add_layer(self, **properties):
        self.layer, record = self.add("AnimationLayer", "layer", "AnimLayer", target=self.stack)
        set_properties(record, properties)

    def keys(self, node, name, times, values, flags=LINEAR, slopes=(0, 0)):
        driver, record = self.add("AnimationCurveNode", "", "AnimCurveNode", target=self.layer)
        set_properties(record, {f"d|{axis}": 0.0 for axis in "XYZ"})
        self.connect(driver, self.ids[node], name)
        for axis, column in zip("XYZ", np.transpose(values), strict=True):
            _, curve = self.add("AnimationCurve", "", "AnimCurve", target=driver, on=f"d|{axis}")
            curve.add("KeyTime", np.round(np.array(times) * TICKS).astype("<i8"))
            curve.add("KeyValueFloat", column.astype("<f4"))
            curve.add("KeyAttrFlags", np.array([flags], "<i4"))
            curve.add("KeyAttrDataFloat", np.array([*slopes, 0, 0], "<f4"))
            curve.add("KeyAttrRefCount", np.array([len(times)], "<i4"))

    def quad(self, name, corners, bone):
        self.node(name, subclass="Mesh")
        mesh, record = self.add("Geometry", name, "Geometry", "Mesh", self.ids[name])
        record.add("Vertices", np.ravel(corners).astype("<f8"))
        record.add("PolygonVertexIndex", np.array([0, 1, 2, ~3], "<i4"))
        skin, _ = self.add("Deformer", "", "Deformer", "Skin", mesh)
        cluster, record = self.add("Deformer", "", "SubDeformer", "Cluster", skin)
        self.connect(self.ids[bone], cluster)
        record.add("Indexes", np.arange(4, dtype="<i4"))
        record.add("Weights", np.ones(4))
        record.add("Transform", np.linalg.inv(self.world(bone)).T.ravel())
        record.add("TransformLink", self.world(bone).T.ravel())

    def local(self, name, **now):
        given = {"S": [1, 1, 1]} | self.nodes[name][1] | now

        def move(key, sign=1):
            return matrix(sign * np.array(given.get(key, [0, 0, 0])), [0, 0, 0, 1], [1, 1, 1])

        pre, post = (euler(given.get(key, [0, 0, 0])) for key in ("PreRotation", "PostRotation"))
        own = euler(given.get("R", [0, 0, 0]), ORDERS[given.get("RotationOrder", 0)])
        turned = move("RotationPivot") @ pre @ own @ post.T @ move("RotationPivot", -1)
        scaled = move("ScalingPivot") @ np.diag([*given["S"], 1]) @ move("ScalingPivot", -1)
        return move("T") @ move("RotationOffset") @ turned @ move("ScalingOffset") @ scaled

    def world(self, name):
        """At rest, in the file's units, where matrices multiply."""
        return self.world(self.nodes[name][0]) @ self.local(name) if name else np.eye(4)

    def encode(self, packs=True):
        header, data = header_for(self.version), MAGIC + struct.pack("<I", self.version)
        for record in self.root.children:
            data += record.encode(len(data), header, packs)
        data += bytes(header.size + 16)
        data += bytes(16 - len(data) % 16 + 4) + struct.pack("<I", self.version) + bytes(120)
        return data + FOOTER_MAGIC

    def write(self, path):
        path.write_bytes(self.encode())
        return path


def euler(degrees, order="XYZ"):
    result = np.eye(4)
    for axis in map("XYZ".index, order):
        result = matrix([0, 0, 0], turn(np.eye(3)[axis], degrees[axis]), [1, 1, 1]) @ result
    return result


def fbx_walker(takes=(("walk", 0),), tail=None, **options):
    """scene.walker() in centimetres, with a skinned quad. Each take is a name and its start."""
    file = Fbx(**options)
    file.node("root")
    file.node("hips", "root", T=[0, 100, 0])
    file.node("head", "hips", T=[0, 50, 0])
    for parent, name in zip(["head", *TAIL], TAIL, strict=False):
        file.node(name, parent, **{"T": [0, -8, -6]} | (tail or {}))
    file.quad(
        "shelf",
        np.array([[-1, 0, -1], [-1, 0, 1], [1, 0, 1], [1, 0, -1]]) * 99 + [0, 131, 0],
        "hips",
    )
    times = np.arange(31) / 30
    for name, start in takes:
        file.take(name, start, start + 1)
        sway = np.outer(15 * np.sin(2 * np.pi * times + 1), [0, 0, 1])
        file.keys("hips", "Lcl Rotation", start + times, sway)
    return file
