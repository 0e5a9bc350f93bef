"""What the preview page holds. preview/preview.test.js opens it in a browser."""

import json
import re

import numpy as np
import pytest
from scene import TAIL, stride, walker

PHYSICS = {"chains": [{"start": TAIL[0]}]}


def preview(bake, scene):
    bake(scene, "--preview", "page.html", physics=PHYSICS)
    page = (bake.folder / "page.html").read_text()
    return page, json.loads(re.search('type="application/json">(.*?)</script>', page)[1])


def with_triangle(scene):
    scene.mesh("hat", "head", [[0, 0, 0], [1, 0, 0], [0, 1, 0]], [[0, 1, 2]])
    return scene.json["meshes"][-1]["primitives"][0]


def test_the_same_bake_gives_the_same_page_with_its_clips_in_order(bake):
    scene = walker(frames=300)
    stride(scene, np.arange(4) / 30, clip="</script>")
    page, data = preview(bake, scene)
    assert [clip["name"] for clip in data["clips"]] == ["walk", "</script>"]
    assert page.count("</script>") == 2
    assert preview(bake, scene)[0] == page


def test_a_frame_costs_a_few_bytes_for_each_value_that_moves(bake):
    short, long = (len(preview(bake, walker(frames))[0]) for frames in (100, 1100))
    # Two keyed bones and the ponytail turn about one axis each.
    assert (long - short) / 1000 < 60


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        ({"extensions": {"KHR_draco_mesh_compression": {"attributes": {}}}}, "Draco"),
        ({"mode": 1}, "not a list of triangles"),
        ({"attributes": {"POSITION": 999}}, "accessor"),
        ({"indices": 999}, "accessor"),
    ],
)
def test_a_mesh_that_cannot_be_shown_is_named_and_the_rest_stays(bake, damage, cause):
    scene = walker()
    primitive = with_triangle(scene)
    scene.json["meshes"][-1]["primitives"].append(primitive | damage)
    character = preview(bake, scene)[1]["character"]
    assert len(character["surfaces"]) == 1
    assert cause in character["omission"]


def test_a_texture_on_the_network_is_left_out(bake):
    scene = walker()
    image = scene.add("images", {"uri": "https://example.test/skin.png"})
    texture = {"index": scene.add("textures", {"source": image})}
    material = scene.add("materials", {"pbrMetallicRoughness": {"baseColorTexture": texture}})
    with_triangle(scene)["material"] = material
    character = preview(bake, scene)[1]["character"]
    assert (len(character["surfaces"]), character["images"]) == (1, [])
    assert character["omission"].startswith("A texture is not shown")
