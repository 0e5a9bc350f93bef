"""Pictures of the sample character."""

import json

import numpy as np
from character import Character, Json
from PIL import Image
from render import Camera, render
from shapes import capsule, posed, sheet
from studio import Studio, recipe


def shot(character: Character, clip: str | None, time: float, camera: Camera) -> Image.Image:
    world = character.world(clip, time)
    return render([posed(mesh, world) for mesh in character.meshes()], camera)


def with_chains(physics: Json, prefix: str, settings: Json) -> Json:
    """Gives the chains whose names start so these settings, and no others."""
    for chain in physics["chains"]:
        if chain["name"].startswith(prefix):
            bones = {key: chain[key] for key in ("name", "start", "end")}
            chain.clear()
            chain.update({**settings, **bones})
    return physics


def animation(studio: Studio) -> list[Image.Image]:
    """Three seconds at 25 fps, which a GIF can time exactly."""
    baked = studio.bake(studio.sample_physics(), "--loop")
    frames = []
    for time in np.arange(75) / 25:
        frame = Image.new("RGB", (780, 300))
        # The run is slowed a little, so that whole cycles fill the loop.
        views = [("run", time * 8 / 9 % (2 / 3), 50), ("spin", time, 0), ("kick", time, -55)]
        for place, (clip, moment, yaw) in enumerate(views):
            camera = Camera((260, 300), (0, 0.68, -0.04), 1.56, yaw)
            frame.paste(shot(baked, clip, moment, camera), (260 * place, 0))
        frames.append(frame)
    return frames


def kick(studio: Studio) -> Image.Image:
    panels = []
    for caption, bridged in (("no bridges", False), ("bridges", True)):
        physics = studio.sample_physics()
        physics["links"][0]["subdivision"] *= bridged
        baked = studio.bake(physics, "--clip", "kick")
        for frame in (12, 15, 18, 27):
            camera = Camera((220, 230), (0, 0.42, 0.14), 0.95, -40)
            panels.append((f"{caption}, frame {frame}", shot(baked, "kick", frame / 30, camera)))
    return sheet(panels, 4)


def hair(studio: Studio) -> Image.Image:
    panels = []
    for caption, settings in (
        ("preset", {"preset": "hair"}),
        ("recipe", recipe("tuning.md", "Hair")),
    ):
        baked = studio.bake(with_chains(studio.sample_physics(), "pigtail", settings))
        for name, time in (("at rest", 0), ("spinning", 0.9), ("stopping", 1.42)):
            camera = Camera((290, 210), (0, 1.08, 0), 0.8)
            panels.append((f"{caption}, {name}", shot(baked, "spin", time, camera)))
    return sheet(panels, 3)


def garments(studio: Studio) -> Image.Image:
    panels = []
    for name in (
        "pleated",
        "short",
        "panels",
        "gown",
        "coat",
        "cape",
        "layered",
        "thighs",
        "shins",
    ):
        source, output = studio.scratch / f"{name}.glb", studio.scratch / "worn.glb"
        studio.sinew("sample", "--garment", name, "-o", source)
        studio.sinew("init", source, "--force")
        studio.sinew("bake", source, "-o", output)
        baked = Character(output)
        for caption, clip, time, yaw in ((name, "run", 0.17, 65), ("", "kick", 0.75, -55)):
            panels.append(
                (caption, shot(baked, clip, time, Camera((160, 220), (0, 0.68, 0.04), 1.5, yaw)))
            )
    return sheet(panels, 6)


def capsules(studio: Studio) -> Image.Image:
    document = studio.scratch / "init.json"
    studio.sinew("init", studio.sample, "-o", document)
    character = Character(studio.sample)
    world, shapes = character.world(), []
    for solid in json.loads(document.read_text())["colliders"]:
        bone = world[character.index[solid["bone"]]]
        a, b = (bone[:3, :3] @ solid[end] + bone[:3, 3] for end in "ab")
        shapes.append(capsule(a, b, (solid["radius"], solid["radius_b"]), 0x8FB0E8, 24))
    camera = Camera((260, 320), (0, 0.68, 0), 1.5, 25)
    return sheet(
        [("the skin", shot(character, None, 0, camera)), ("capsules", render(shapes, camera))], 2
    )
