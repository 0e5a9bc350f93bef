"""`sinew init` on skeletons and skins built here, whose right answers are known."""

import base64
import json
import random
import subprocess

import jsonschema
import numpy as np
import pytest


class Rig:
    """Bones placed in the world, unturned, and an optional skin."""

    def __init__(self):
        self.nodes, self.places, self.index = [], [], {}
        self.vertices, self.owners, self.triangles = [], [], []

    def bone(self, name, parent, place):
        offset = np.array(place, float) - (self.places[self.index[parent]] if parent else 0)
        if parent:
            self.nodes[self.index[parent]].setdefault("children", []).append(len(self.nodes))
        self.index[name] = len(self.nodes)
        self.nodes.append({"name": name, "translation": offset.tolist()})
        self.places.append(np.array(place, float))
        return name

    def run(self, names, parent, start, end):
        for name, place in zip(names, np.linspace(start, end, len(names)), strict=True):
            parent = self.bone(name, parent, place)
        return parent

    def sheet(self, grid, owners):
        """A grid of points, each bound to the bone named at its place in `owners`."""
        rows, columns = grid.shape[:2]
        ids = len(self.vertices) + np.arange(rows * columns).reshape(rows, columns)
        self.vertices += grid.reshape(-1, 3).tolist()
        self.owners += [self.index[name] for name in np.broadcast_to(owners, ids.shape).flat]
        a, b, c, d = ids[:-1, :-1], ids[1:, :-1], ids[1:, 1:], ids[:-1, 1:]
        self.triangles += np.stack([a, b, c, a, c, d], axis=-1).ravel().tolist()

    def save(self, path):
        gltf = {"asset": {"version": "2.0"}, "nodes": list(self.nodes)}
        gltf["skins"] = [{"joints": list(range(len(self.nodes)))}]
        if self.vertices:
            self.add_skin(gltf)
        path.write_text(json.dumps(gltf))
        return path

    def add_skin(self, gltf):
        binds = np.tile(np.eye(4), (len(self.nodes), 1, 1))
        binds[:, 3, :3] = -np.array(self.places)
        arrays = [
            (np.array(self.vertices, "<f4"), 5126, "VEC3"),
            (np.outer(self.owners, [1, 0, 0, 0]).astype("<u2"), 5123, "VEC4"),
            (np.tile(np.array([1, 0, 0, 0], "<f4"), (len(self.owners), 1)), 5126, "VEC4"),
            (np.array(self.triangles, "<u4"), 5125, "SCALAR"),
            (binds.astype("<f4"), 5126, "MAT4"),
        ]
        gltf.update(buffers=[], bufferViews=[], accessors=[])
        for i, (array, component, kind) in enumerate(arrays):
            uri = "data:application/octet-stream;base64," + base64.b64encode(array.data).decode()
            gltf["buffers"].append({"uri": uri, "byteLength": array.nbytes})
            gltf["bufferViews"].append({"buffer": i, "byteLength": array.nbytes})
            gltf["accessors"].append(
                {"bufferView": i, "componentType": component, "type": kind, "count": len(array)}
            )
        attributes = {"POSITION": 0, "JOINTS_0": 1, "WEIGHTS_0": 2}
        gltf["meshes"] = [{"primitives": [{"attributes": attributes, "indices": 3}]}]
        gltf["skins"][0]["inverseBindMatrices"] = 4
        gltf["nodes"].append({"name": "Skin", "mesh": 0, "skin": 0})


@pytest.fixture
def run_init(sinew, tmp_path):
    def run(rig, *flags):
        command = [sinew, "init", rig.save(tmp_path / "rig.gltf"), *flags]
        return subprocess.run(command, capture_output=True, text=True)

    return run


@pytest.fixture
def init(run_init, tmp_path):
    def run(rig, *flags):
        result = run_init(rig, "--force", *flags)
        assert result.returncode == 0, result.stderr
        return json.loads((tmp_path / "rig.sinew.json").read_text())

    return run


def spans(physics):
    return [(chain["start"], chain["end"]) for chain in physics["chains"]]


def setting(physics, key):
    """Of each chain, or of its group."""
    groups = physics.get("groups", {})
    return [(groups.get(chain.get("group"), {}) | chain).get(key) for chain in physics["chains"]]


def hips():
    rig = Rig()
    rig.bone("hips", None, [0, 1, 0])
    return rig


def forked():
    rig = hips()
    rig.run(["dyn_a", "dyn_b"], "hips", [0, 1, -0.1], [0, 1, -0.2])
    rig.run(["dyn_c", "dyn_d", "marker"], "dyn_b", [0, 1, -0.3], [0, 1, -0.5])
    rig.bone("dyn_e", "dyn_b", [0.1, 1, -0.3])
    return rig


def biped(name):
    """With fingers, a tail and two plaits. `name` turns a bone's plain name into the rig's."""
    rig = Rig()

    def run(stem, count, parent, start, end):
        return rig.run([name(f"{stem}{i}") for i in range(count)], parent, start, end)

    root = rig.bone(name("Hips"), None, [0, 1, 0])
    chest = run("Spine", 2, root, [0, 1.1, 0], [0, 1.4, 0])
    head = run("Head", 2, chest, [0, 1.5, 0], [0, 1.6, 0])
    run("Tail", 4, root, [0, 1, -0.1], [0, 0.7, -0.5])
    for side, x in (("Left", 1), ("Right", -1)):
        run(f"{side}UpLeg", 4, root, [0.1 * x, 0.9, 0], [0.1 * x, 0.02, 0])
        hand = run(f"{side}ForeArm", 3, chest, [0.2 * x, 1.4, 0], [0.7 * x, 1.4, 0])
        for z, finger in enumerate(["Thumb", "Middle", "Ring"]):
            run(f"{side}{finger}", 3, hand, [0.75 * x, 1.4, z / 50], [0.82 * x, 1.4, z / 50])
        run(f"{side}Braid", 3, head, [0.1 * x, 1.7, -0.05], [0.15 * x, 1.4, -0.1])
    return rig


def garment(degrees, stem="skirt", width=1.0, sewn=()):
    """Columns at these angles, in a shuffled order; `sewn` lists the pairs that cloth joins."""
    rig = hips()
    points = {}
    for angle in random.Random(1).sample(degrees, len(degrees)):
        out = np.array([width * np.sin(np.radians(angle)), 0, np.cos(np.radians(angle))])
        points[angle] = np.linspace(0.1 * out + [0, 1, 0], 0.25 * out + [0, 0.6, 0], 4)
        rig.run([f"{stem}_{angle}_{i}" for i in range(4)], "hips", *points[angle][[0, -1]])
    for pair in sewn:
        owners = [[f"{stem}_{angle}_{i}" for i in range(4)] for angle in pair]
        rig.sheet(np.array([points[angle] for angle in pair]), owners)
    return rig


def angles(link):
    return [int(name.split("_")[1]) for name in link["chains"]]


def neighbours(order, closed):
    return {frozenset(pair) for pair in zip(order, order[1:] + order[:closed], strict=False)}


def test_a_prefix_groups_connected_bones_and_splits_at_forks(init):
    assert spans(init(forked())) == [("dyn_a", "dyn_b"), ("dyn_c", "dyn_d"), ("dyn_e", "dyn_e")]


def test_individual_makes_a_chain_of_each_bone(init):
    physics = init(forked(), "--prefix", "dyn_", "--individual", "--preset", "jiggle")
    assert spans(physics) == [(f"dyn_{letter}",) * 2 for letter in "abcde"]
    assert set(setting(physics, "preset")) == {"jiggle"}


@pytest.mark.parametrize("naming", ["plain", "namespace", "numbers"])
def test_detection_leaves_limbs_and_fingers_alone(init, naming):
    numbers = {}
    name = {
        "plain": str,
        "namespace": lambda plain: f"Ponytail:{plain}",
        "numbers": lambda plain: numbers.setdefault(plain, f"Bone.{len(numbers):03}"),
    }[naming]
    found = [("LeftBraid0", "LeftBraid2"), ("RightBraid0", "RightBraid2"), ("Tail0", "Tail3")]
    assert spans(init(biped(name), "--detect")) == [(name(a), name(b)) for a, b in found]


def test_single_bones_are_detected_on_request(init):
    rig = biped(str)
    rig.run(["Belly", "Belly_end"], "Spine0", [0, 1.1, 0.1], [0, 1.1, 0.2])
    assert ("Belly", "Belly") not in spans(init(rig, "--detect"))
    assert ("Belly", "Belly") in spans(init(rig, "--detect", "--single-bones"))


def test_presets_are_guessed_from_names(init):
    guesses = {
        "PonyTail": "hair",
        "J_Sec_Hair1_": "hair",
        "hair_ribbon": "accessory",
        "b_Tail0": "tail",
        "Cape.L": "cape",
        "スカート": "skirt",
        "ｽｶｰﾄ": "skirt",
        "左裾": "coat",
        "尾": "tail",
        "LBreast": "jiggle",
        "antennae": "antenna",
    }
    guesses |= dict.fromkeys(["detail", "rear"], "accessory")
    rig = hips()
    for stem in guesses:
        rig.run([f"dyn_{stem}1", f"dyn_{stem}2"], "hips", [0.2, 1, -0.1], [0.2, 1, -0.11])
    rig.bone("foot", "hips", [0, 0, 0])
    assert setting(init(rig), "preset") == list(guesses.values())


@pytest.mark.parametrize(
    ("degrees", "width", "closed"),
    [
        (list(range(0, 360, 45)), 1, True),
        (list(range(0, 360, 30)), 1.8, True),
        ([0, 120, 240], 1, True),
        (list(range(45, 360, 45)), 1, False),
        ([130, 155, 180, 205, 230], 1, False),
        ([0, 50, 80, 110, 180], 0, False),
        ([170, 190], 1, False),
    ],
    ids=["skirt", "oval", "three", "coat", "cape", "flat", "pair"],
)
def test_columns_are_ordered_round_the_body(init, degrees, width, closed):
    (link,) = init(garment(degrees, width=width))["links"]
    assert link.get("closed", False) == closed
    assert neighbours(angles(link), closed) == neighbours(degrees, closed)


def test_the_skin_shows_openings_that_the_spacing_hides(init):
    degrees = list(range(20, 360, 40))
    seams = list(zip(degrees, degrees[1:] + degrees[:1], strict=True))
    assert init(garment(degrees, sewn=seams))["links"][0]["closed"]
    (coat,) = init(garment(degrees, sewn=seams[:-1]))["links"]
    assert "closed" not in coat
    assert neighbours(angles(coat), False) == neighbours(degrees, False)
    slit = init(garment(degrees, sewn=seams[:3] + seams[4:-1]))["links"]
    assert sorted(sorted(angles(link)) for link in slit) == [degrees[:4], degrees[4:]]


def test_dummies_and_bridges_close_the_gaps_against_a_mesh(init):
    rig = garment(list(range(0, 360, 45)))
    rig.sheet(capsule_grid(np.zeros(3), np.ones(3), 0.1), "hips")
    physics = init(rig, "--prefix", "skirt", "--collide-with", "Skin")
    bone = np.hypot(0.15, 0.4) / 3
    tie, diameter = 2 * 0.3 * np.sin(np.pi / 8), 2 * 0.2 * bone
    assert physics["links"][0]["subdivision"] == np.ceil(1.5 * tie / diameter) - 1
    assert set(setting(physics, "subdivision")) == {np.ceil(bone / diameter) - 1}


def test_link_takes_a_pattern(init, run_init):
    rig = garment([0, 90, 180, 270], stem="petal")
    assert "links" not in init(rig, "--prefix", "petal")
    for pattern in ("PETAL", "pet*_0"):
        assert len(init(rig, "--prefix", "petal", "--link", pattern)["links"][0]["chains"]) == 4
    result = run_init(rig, "--force", "--prefix", "petal", "--link", "skirt")
    assert result.returncode == 3
    assert "--link skirt" in result.stderr


def capsule_grid(a, b, radius):
    axis = (b - a) / np.linalg.norm(b - a)
    side = np.cross(axis, [1, 0.3, 0]) / np.linalg.norm(np.cross(axis, [1, 0.3, 0]))
    round_ = np.linspace(0, 2 * np.pi, 33)[:, None]
    ring = np.cos(round_) * side + np.sin(round_) * np.cross(axis, side)
    rises = np.linspace(-np.pi / 2, np.pi / 2, 16)
    return np.array(
        [
            (a if rise < 0 else b) + radius * (np.sin(rise) * axis + np.cos(rise) * ring)
            for rise in rises
        ]
    )


@pytest.mark.parametrize("scale", [0.01, 1, 100])
def test_a_capsule_of_skin_is_found_again(init, scale):
    rig = forked()
    a, b = np.array([[0.05, 0.9, 0.1], [0.2, 1.4, -0.1]])
    rig.sheet(capsule_grid(a, b, 0.1), "hips")
    rig.sheet(capsule_grid(np.array([0, 1, -0.3]), np.array([0, 1, -0.4]), 0.05), "dyn_c")
    rig.nodes[0]["scale"] = [scale] * 3
    physics = init(rig)
    (capsule,) = physics["colliders"]
    assert capsule["bone"] == "hips"
    ends = sorted([capsule["a"], capsule["b"]])
    assert ends == pytest.approx(np.array([a, b]) - [0, 1, 0], abs=0.015)
    assert [capsule["radius"], capsule["radius_b"]] == pytest.approx([0.1, 0.1], rel=0.06)
    assert physics["chains"][1]["radius"][0] == pytest.approx(0.5, rel=0.12)


def test_collide_with_names_a_mesh(init, run_init):
    rig = forked()
    rig.sheet(capsule_grid(np.zeros(3), np.ones(3), 0.1), "hips")
    (collider,) = init(rig, "--collide-with", "Skin")["colliders"]
    assert (collider["shape"], collider["node"]) == ("mesh", "Skin")
    assert "Skin" in run_init(rig, "--force", "--collide-with", "Skim").stderr
    assert run_init(rig, "--force", "--collide-with", "hips").returncode == 3


def test_the_document_fits_the_schema_beside_it(init, tmp_path):
    rig = garment([0, 90, 180, 270], sewn=[(0, 90), (90, 180), (180, 270)])
    rig.sheet(capsule_grid(np.zeros(3), np.ones(3), 0.1), "hips")
    for flags in ([], ["--collide-with", "Skin"]):
        physics = init(rig, *flags)
        jsonschema.validate(physics, json.loads((tmp_path / physics["$schema"]).read_text()))


def test_an_edited_document_is_not_replaced(run_init, tmp_path):
    (tmp_path / "rig.sinew.json").write_text("mine")
    result = run_init(forked())
    assert result.returncode == 3
    assert "--force" in result.stderr
    assert (tmp_path / "rig.sinew.json").read_text() == "mine"
    assert run_init(forked(), "--force", "-o", tmp_path / "rig.gltf").returncode == 3


def test_mistakes_are_named(run_init, tmp_path):
    assert "--prefix" in run_init(hips()).stderr
    assert "no VRM springs" in run_init(forked(), "--convert").stderr
    result = run_init(forked(), "--preset", "fur")
    assert result.returncode == 2
    assert "cloth" in result.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["rig.gltf"]
