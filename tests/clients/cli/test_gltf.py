"""Files as they come: every way to store a clip bakes alike, and broken ones get a reason."""

import base64
import ctypes.util
import json
import struct
import subprocess

import numpy as np
import pytest
from character import Character, matrix
from scene import TAIL, X, Y, Z, degrees_between, figure, turn, walker

CHAIN = ("--chain", TAIL[0])
TIMES = np.arange(31) / 30
SWAY = turn(Z, 20 * np.sin(2 * np.pi * TIMES))
PNG = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGNgAAAAAgABSK+kcQAAAABJRU5ErkJggg=="
)


def swing(bake, source, *flags):
    baked = bake(source, *CHAIN, "--fps", 30, *flags)
    return np.stack([baked.clips["walk"][baked.index[bone], "rotation"][1] for bone in TAIL])


def swaying(values, times=TIMES, interpolation="LINEAR", path="rotation", scene=None):
    scene = scene or figure()
    scene.track("walk", "hips", path, times, values, interpolation)
    return scene


def assert_alike(bake, scene, plain, degrees=0.01):
    assert degrees_between(swing(bake, scene), swing(bake, plain)).max() < degrees


def test_linear_rotations_follow_the_shorter_arc(bake):
    sparse = swaying([turn(Z, -50), -turn(Z, 70)], [0, 1])
    assert_alike(bake, sparse, swaying(turn(Z, -50 + 120 * TIMES)))


def test_steps_come_on_their_own_frame(bake):
    frames = np.array([0, 7, 11, 23, 30])
    held = frames[np.searchsorted(frames, np.arange(31), "right") - 1]
    assert_alike(bake, swaying(SWAY[frames], TIMES[frames], "STEP"), swaying(SWAY[held]))


def test_cubic_splines_use_their_tangents(bake):
    curve = np.polynomial.Polynomial([0, 1, -3, 2.2])
    knots = [0, 0.3, 1]
    keys = [row for t in knots for row in (curve.deriv()(t) * X, Y + curve(t) * X) * 2]
    keys = [row for index, row in enumerate(keys) if index % 4 != 3]
    dense = swaying(Y + np.outer(curve(TIMES), X), path="translation")
    assert_alike(bake, swaying(keys, knots, "CUBICSPLINE", "translation"), dense)


@pytest.mark.parametrize(("component", "top"), [(5120, 127), (5122, 32767)])
def test_normalized_integers(bake, component, top):
    scene, whole = figure(), np.round(SWAY * top)
    swaying(scene.accessor(whole, component, normalized=True), scene=scene)
    assert_alike(bake, scene, swaying(whole / top))


def test_strided_accessors(bake):
    scene = figure()
    view = scene.view(np.hstack([-SWAY[::-1], SWAY]).astype("<f4").tobytes(), byteStride=32)
    shape = {"componentType": 5126, "count": 31, "type": "VEC4"}
    accessor = scene.add("accessors", {"bufferView": view, "byteOffset": 16} | shape)
    assert_alike(bake, swaying(accessor, scene=scene), swaying(SWAY))


def test_sparse_accessors(bake):
    scene = figure()
    rough = SWAY.copy()
    rough[[3, 9]] = turn(X, 90)
    sparse = {
        "count": 2,
        "indices": {"bufferView": scene.view(bytes([3, 9])), "componentType": 5121},
        "values": {"bufferView": scene.view(SWAY[[3, 9]].astype("<f4").tobytes())},
    }
    swaying(scene.accessor(rough, sparse=sparse), scene=scene).write(bake.folder / "a.glb")
    assert_alike(bake, scene, swaying(SWAY))


@pytest.mark.parametrize("scale", [[1, 1, 1], [-2, 2, 2]])
def test_matrix_nodes(bake, scale):
    plain, scene = swaying(SWAY), swaying(SWAY)
    parts = {"translation": [0, -0.1, 0], "rotation": turn(X, 170).tolist(), "scale": scale}
    plain[TAIL[0]].update(parts)
    del scene[TAIL[0]]["translation"]
    scene[TAIL[0]]["matrix"] = matrix(**parts).T.ravel().tolist()
    assert_alike(bake, scene, plain)
    baked = bake(scene, *CHAIN)
    assert "matrix" not in baked.nodes[scene.index[TAIL[0]]]
    assert baked.local(scene.index[TAIL[0]], None, 0) == pytest.approx(matrix(**parts), abs=1e-6)


def test_meshopt_compression(bake):
    name = ctypes.util.find_library("meshoptimizer")
    if not name:
        pytest.skip("the meshoptimizer library is not installed")
    library, size = ctypes.CDLL(name), ctypes.c_size_t
    quantized, packed = ctypes.create_string_buffer(31 * 8), ctypes.create_string_buffer(4096)
    library.meshopt_encodeFilterQuat(quantized, size(31), size(8), 16, SWAY.astype("f4").tobytes())
    length = library.meshopt_encodeVertexBuffer(packed, size(4096), quantized, size(31), size(8))

    scene = figure()
    scene.view(b"padding!")
    view = scene.json["bufferViews"][scene.view(packed.raw[:length])]
    extension = view | {"byteStride": 8, "count": 31, "mode": "ATTRIBUTES", "filter": "QUATERNION"}
    view.update(buffer=1, byteOffset=0, byteLength=31 * 8)
    view["extensions"] = {"EXT_meshopt_compression": extension}
    fallback = {"byteLength": 31 * 8, "extensions": {"EXT_meshopt_compression": {"fallback": True}}}
    scene.json["buffers"] = [{}, fallback]
    shape = {"componentType": 5122, "normalized": True, "count": 31, "type": "VEC4"}
    swaying(scene.add("accessors", {"bufferView": 1} | shape), scene=scene)

    source = scene.write(bake.folder / "packed.glb")
    bake.run("bake", source, "-o", "once.gltf", "--chain", "leg")
    assert json.loads((bake.folder / "once.gltf").read_text())["buffers"][1] == fallback
    assert_alike(bake, "once.gltf", swaying(SWAY), 0.05)
    extension["byteLength"] -= 8
    assert "meshopt data is damaged" in bake.refuses(scene, *CHAIN)


def test_draco_meshes_pass_through(bake):
    scene = walker()
    primitive = scene.mesh("body", None, np.eye(3), [0, 1, 2], "hips")
    draco = {"bufferView": scene.view(b"DRACO..."), "attributes": {"POSITION": 0}}
    primitive["extensions"] = {"KHR_draco_mesh_compression": draco}
    del scene.json["accessors"][primitive["attributes"]["POSITION"]]["bufferView"]
    baked = bake(scene, *CHAIN, "--preview", "a.html")
    assert baked.json["meshes"] == scene.json["meshes"]
    assert baked.binary.startswith(scene.binary)
    assert "Draco" in bake.refuses(scene, *CHAIN, "--collide-with", "body")


def external(folder, uri="my%20data.bin", file="my data.bin"):
    scene = walker()
    scene.json["images"] = [{"uri": "maps/skin%C3%A9.png"}, {"uri": "lost.png"}]
    source = scene.write(folder / "in" / "a.gltf", uri)
    (folder / "in" / file).write_bytes(scene.binary)
    (folder / "in" / "maps").mkdir()
    (folder / "in" / "maps" / "skiné.png").write_bytes(PNG)
    return source


def test_every_container_holds_the_same_bake(bake):
    expected = swing(bake, walker())
    sources = [walker().write(bake.folder / "embedded.gltf"), external(bake.folder)]
    for source in sources:
        assert np.array_equal(swing(bake, source), expected)
        bake.run("bake", source, "-o", "copy/b.gltf", "--chain", "leg")
        assert (bake.folder / "copy/b.bin").exists() == (source != sources[0])
        assert np.array_equal(swing(bake, "copy/b.gltf"), expected)


def test_several_buffers_become_one(bake):
    scene = walker()
    for view in scene.json["bufferViews"][2:]:
        view["buffer"] = 1
    uri = "data:application/gltf-buffer;base64," + base64.b64encode(scene.binary).decode()
    scene.json["buffers"] = [{}, {"byteLength": len(scene.binary), "uri": uri}]
    baked, plain = bake(scene, *CHAIN), bake(walker(), *CHAIN)
    assert len(baked.json["buffers"]) == 1
    for track, (_, values) in plain.clips["walk"].items():
        assert np.array_equal(baked.clips["walk"][track][1], values)


def test_an_output_elsewhere_keeps_its_textures(bake):
    source = external(bake.folder)
    baked = bake(source, *CHAIN, output="far/away/b.glb")
    packed, lost = baked.json["images"]
    view = baked.json["bufferViews"][packed["bufferView"]]
    assert baked.binary[view["byteOffset"] :][: view["byteLength"]] == PNG
    assert (packed["mimeType"], lost["uri"]) == ("image/png", "../../in/lost.png")
    assert "lost.png" in baked.stderr
    bake.run("bake", source, "-o", "in/b.gltf", *CHAIN)
    beside = json.loads((bake.folder / "in/b.gltf").read_text())
    assert beside["images"] == json.loads(source.read_text())["images"]


def test_a_bake_in_place_spares_the_buffer_that_it_read(bake):
    source = external(bake.folder, "a.bin", "a.bin")
    before = (bake.folder / "in/a.bin").read_bytes()
    bake.run("bake", source, "-o", source, *CHAIN)
    assert (bake.folder / "in/a.bin").read_bytes() == before
    assert "5 tracks" in bake.run("inspect", source).stdout


@pytest.mark.parametrize("uri", ["../a.bin", "%2E%2E/a.bin", "..\\a.bin", "link.bin", "{}/a.bin"])
def test_a_buffer_outside_the_folder_needs_permission(bake, uri):
    source = external(bake.folder, uri.format(bake.folder), "../a.bin")
    (bake.folder / "in/link.bin").symlink_to("../a.bin")
    assert "--allow-outside" in bake.refuses(source, *CHAIN)
    bake(source, *CHAIN, "--allow-outside")


def test_an_image_outside_the_folder_is_not_packed_in(bake):
    scene = walker()
    scene.json["images"] = [{"uri": "../private.png"}]
    (bake.folder / "private.png").write_bytes(PNG)
    baked = bake(scene.write(bake.folder / "in/a.gltf"), *CHAIN)
    assert (baked.json["images"], PNG in baked.binary) == ([{"uri": "private.png"}], False)


def test_a_buffer_on_the_network_is_never_fetched(bake):
    uri = "https://assets.invalid/a.bin"
    source = walker().write(bake.folder / "a.gltf", uri)
    assert "on the network" in bake.refuses(source, *CHAIN)
    assert "on the network" in bake.refuses(source, *CHAIN, "--allow-outside")
    scene = walker()
    scene.json["buffers"] = [{}, {"byteLength": 4, "uri": uri}]
    assert "on the network" in bake.refuses(scene, *CHAIN)
    assert bake(scene, *CHAIN, "--allow-outside").json["buffers"][1]["uri"] == uri


def test_unknown_chunks_survive(bake):
    chunk = struct.pack("<I4s4s", 4, b"ACME", b"data")
    content = bytearray(walker().write(bake.folder / "a.glb").read_bytes() + chunk)
    struct.pack_into("<I", content, 8, len(content))
    (bake.folder / "a.glb").write_bytes(content)
    assert bake("a.glb", *CHAIN).binary.endswith(chunk)


@pytest.mark.parametrize(
    ("path", "value", "message"),
    [
        ("asset.version", "1.0", "only version 2"),
        ("nodes", {}, "nodes is not a list"),
        ("nodes.7.children", [0], "cycle"),
        ("nodes.7.children", [2], "child of both"),
        ("nodes.0.children", [99], "is no node"),
        ("nodes.1.translation", [0, 1e99, 0], "nodes[1].translation"),
        ("accessors.1.count", 2**31, "reach past"),
        ("accessors.1", {"componentType": 5126, "count": 2**31, "type": "VEC4"}, "more than"),
        ("accessors.1.count", 30, "30 values for 31 key times"),
        ("accessors.1.type", "VEC3", "not a VEC4"),
        ("accessors.1.componentType", 7, "componentType"),
        ("accessors.1.bufferView", -1, "bufferView does not exist"),
        ("accessors.0.bufferView", 1, "run backwards"),
        ("bufferViews.1.byteOffset", 10**6, "do not lie within"),
        ("animations.0.samplers.0.interpolation", "BEZIER", "BEZIER"),
        ("animations.0.channels.0.sampler", 5, "sampler does not exist"),
        ("animations.0.channels.0.target.node", 99, "node does not exist"),
    ],
)
def test_a_malformed_file_gets_its_cause(bake, path, value, message):
    scene = walker()
    *way, last = (int(part) if part.isdigit() else part for part in path.split("."))
    owner = scene.json
    for part in way:
        owner = owner[part]
    owner[last] = value
    assert message in bake.refuses(scene, *CHAIN)


def test_keys_must_be_finite_and_clips_bounded(bake):
    assert "element 1 is not a finite" in bake.refuses(swaying([SWAY[0], [np.nan] * 4], [0, 1]))
    assert "limit of 1000000 frames" in bake.refuses(swaying(SWAY[:2], [0, 1e9]), *CHAIN)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "empty"),
        (b"Kaydara FBX Binary  \0", "cut short"),
        (b"; FBX 7.4.0 project file", "ASCII FBX"),
        (b"version https://git-lfs.github.com/spec/v1", "git lfs pull"),
        (PNG, "not a glTF"),
        (b'{"chains": []}', "no asset.version"),
        (b'{"extras":' + b"[" * 999, "nested too deeply"),
    ],
)
def test_other_files_are_told_apart(bake, content, message):
    (bake.folder / "a.glb").write_bytes(content)
    assert message in bake.refuses("a.glb", *CHAIN)


def test_a_cut_file_says_so(bake):
    source = walker().write(bake.folder / "a.glb")
    whole = source.read_bytes()
    for size in (4, 19, 20, 200, len(whole) - 1):
        source.write_bytes(whole[:size])
        assert "cut short" in bake.refuses(source, *CHAIN)
    source = external(bake.folder)
    (bake.folder / "in/my data.bin").write_bytes(b"few")
    assert "cut short" in bake.refuses(source, *CHAIN)
    assert "cannot read gone.glb" in bake.refuses("gone.glb", *CHAIN)


def test_the_three_foxes_bake_alike(bake, assets):
    for index, name in enumerate(["Fox.glb", "Fox-embedded.gltf", "Fox/Fox.gltf"]):
        bake(assets / "gltf" / name, "--chain", "b_Tail01_012", output=f"{index}.glb")
    first, *others = (Character(bake.folder / f"{index}.glb") for index in range(3))
    for other in others:
        assert other.world("Run", 0.5) == pytest.approx(first.world("Run", 0.5), abs=1e-2)


def test_an_animation_pointer_moves_its_node(bake):
    scene = swaying(SWAY)
    pointer = {"KHR_animation_pointer": {"pointer": f"/nodes/{scene.index['hips']}/rotation"}}
    scene.json["animations"][0]["channels"][0]["target"] = {
        "path": "pointer",
        "extensions": pointer,
    }
    bake.run(*bake.arguments(scene, CHAIN, None, "pointed.gltf"))
    bake.run(*bake.arguments(swaying(SWAY), CHAIN, None, "plain.gltf"))
    assert (bake.folder / "pointed.bin").read_bytes() == (bake.folder / "plain.bin").read_bytes()


def test_an_extension_whose_motion_is_not_evaluated_draws_a_warning(bake):
    scene = walker()
    scene.json["extensionsUsed"] = ["KHR_physics_rigid_bodies"]
    assert "KHR_physics_rigid_bodies is kept" in bake(scene, *CHAIN).stderr


def test_meshopt_data_that_cannot_be_read_gets_a_remedy(bake):
    scene = swaying(SWAY)
    packed = scene.json["bufferViews"][scene.view(b"\xa1" + bytes(63))]
    fields = {"count": len(SWAY), "byteStride": 16, "mode": "ATTRIBUTES"}
    scene.json["bufferViews"][1]["extensions"] = {"KHR_meshopt_compression": packed | fields}
    assert "gltfpack -noq" in bake.refuses(scene, *CHAIN)


def test_long_integers_survive(bake):
    scene = walker()
    scene.json["extras"] = {"ids": [2**64, -(10**30), 2**63 - 1, 1.5e300], "text": "1" * 30}
    for flags in ([], ["--only-clips"]):
        extras = bake(scene, *CHAIN, *flags).json["extras"]
        assert json.dumps(extras) == json.dumps(scene.json["extras"])


def test_only_clips_keeps_the_skeleton_and_the_baked_clip(bake):
    scene = walker()
    scene.track("nod", "head", "rotation", TIMES, SWAY)
    scene.mesh("shelf", "hips", np.eye(3), [[0, 1, 2]], joint="hips")
    flags = [*CHAIN, "--clip", "nod", "--collide-with", "shelf"]
    whole = bake(scene, *flags)
    for flag, meshes in (("--only-clips", 0), ("--drop-other-clips", 1)):
        part = bake(scene, *flags, flag)
        assert (list(part.clips), part.index) == (["nod"], whole.index)
        assert np.array_equal(part.world("nod", 0.4), whole.world("nod", 0.4))
        assert len(part.json.get("meshes", [])) == meshes
        assert len(part.binary) < len(whole.binary)


KILL_AT_RENAME = """
#define _GNU_SOURCE
#include <dlfcn.h>
#include <signal.h>
#include <stdlib.h>
int rename(const char *from, const char *to) {
    static int count;
    if (++count == atoi(getenv("FATAL_RENAME"))) raise(SIGKILL);
    return ((int (*)(const char *, const char *))dlsym(RTLD_NEXT, "rename"))(from, to);
}
"""


def test_a_kill_between_renames_leaves_the_old_pair_or_the_new(bake, sanitized, monkeypatch):
    if sanitized:
        pytest.skip("a sanitizer's runtime must be the first library")
    command = ["cc", "-shared", "-fPIC", "-o", "kill.so", "-xc", "-", "-ldl"]
    subprocess.run(command, input=KILL_AT_RENAME, text=True, cwd=bake.folder, check=True)
    walker().write(bake.folder / "in.glb")

    def pair(fps, code=0):
        bake.run("bake", "in.glb", "-o", "out.gltf", *CHAIN, "--fps", fps, code=code)
        document = json.loads((bake.folder / "out.gltf").read_text())
        data = (bake.folder / document["buffers"][0].pop("uri")).read_bytes()
        return document, data

    new, old = pair(30), pair(24)
    monkeypatch.setenv("LD_PRELOAD", str(bake.folder / "kill.so"))
    for fatal, expected in ((1, old), (2, new), (3, new)):
        monkeypatch.setenv("FATAL_RENAME", str(fatal))
        assert pair(30, code=-9) == expected
        monkeypatch.setenv("FATAL_RENAME", "0")
        assert pair(24) == old
