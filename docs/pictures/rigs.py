"""Pictures of bare rigs: the presets, a tag, a bag and a draped sheet."""

import numpy as np
from character import Json
from PIL import Image, ImageDraw
from render import Camera, Floats, render
from shapes import INK, bone_shapes, capsule, collider_shapes, sheet, volumes
from sinew_client import Bone
from studio import FPS, Studio, eased, recipe, strand

PRESETS = ["hair", "cloth", "tail", "accessory", "antenna", "jelly", "jiggle", "spring"]
ORANGE, PALE, TEAL, SLATE = 0xF08A3C, 0xF6D9C0, 0x1F9A9B, 0xB4BED2


def with_trace(picture: Image.Image, values: Floats, limit: float) -> Image.Image:
    """Plots the values along the foot of the picture."""
    zoom, height = 3, 84
    strip = picture.crop((0, 0, 1, 1)).resize((picture.width * zoom, height * zoom))
    x = np.linspace(0.08, 0.92, len(values)) * strip.width
    y = (0.5 - 0.48 * values / limit) * strip.height
    pen = ImageDraw.Draw(strip)
    pen.line([(x[0], strip.height / 2), (x[-1], strip.height / 2)], "#B4BED2", zoom)
    pen.line(list(zip(x, y, strict=True)), INK, 2 * zoom, "curve")
    result = picture.crop((0, 0, picture.width, picture.height + height))
    result.paste(strip.reduce(zoom), (0, picture.height))
    return result


def preset_panel(studio: Studio, preset: str) -> Image.Image:
    bones = [Bone("root")]
    strand(bones, "level", 4, np.zeros(3), np.array([0.08, 0, 0]))
    strand(bones, "hanging", 4, np.zeros(3), np.array([0, -0.08, 0]))
    level, hanging = ({"start": f"{name}.1", "preset": preset} for name in ("level", "hanging"))
    hop = studio.play(bones, {"chains": [level]}, 1, lambda t: [0, 9 + 0.15 * eased(t, 0, 0.25), 0])
    shapes = bone_shapes(hop[0], ORANGE)
    for index, frame in enumerate(hop[3::3]):
        ghosts = bone_shapes(frame, PALE, 0.3)
        offset = volumes(frame)[0, :3] - [0, 9, -0.1 - index / 1000]
        for ghost in ghosts:
            ghost.corners -= offset
        shapes += ghosts
    picture = render(shapes, Camera((210, 230), (0.15, 8.905, 0), 0.54, 0, 1))
    step = studio.play(bones, {"chains": [hanging]}, 2, lambda t: [0.15 * eased(t, 0, 0.25), 0, 0])
    lag = np.array([rows[-1, 3] - rows[0, 0] for rows in (volumes(f) for f in step)])
    return with_trace(picture, lag, 0.18)


def presets(studio: Studio) -> Image.Image:
    return sheet([(preset, preset_panel(studio, preset)) for preset in PRESETS], 4)


def tag(studio: Studio) -> Image.Image:
    bones = [Bone("hips")]
    strand(bones, "tag", 1, np.array([0.17, 0.1, 0]), np.array([0, -0.14, 0]))
    physics = recipe("tuning.md", "Accessories")
    frames = studio.play(bones, physics, 1.6, lambda t: [-0.3 * eased(t, 0, 0.3), 0.35, 0])
    panels = []
    for time in (0, 0.12, 0.3, 0.45, 0.7, 1.5):
        frame = frames[round(time * FPS)]
        camera = Camera((150, 170), (0.07 - 0.3 * eased(time, 0, 0.3), 0.3, 0), 0.7)
        shapes = collider_shapes(frame, SLATE) + bone_shapes(frame, ORANGE)
        panels.append((f"{time:g} s", render(shapes, camera)))
    return sheet(panels, 6)


def bag(studio: Studio) -> Image.Image:
    bones = [Bone("hips")]
    strand(bones, "bag", 1, np.array([0.21, 0.05, 0]), np.array([0, -0.16, 0]))
    physics = recipe("tuning.md", "A bouncing bag")

    def jump(time: float) -> list[float]:
        across = 0.25 * eased(time, 0, 0.5)
        return [across, 0.35 + max(0.2 - 3.2 * (time - 0.25) ** 2, 0), 0]

    frames = studio.play(bones, physics, 1.6, jump)
    panels = []
    for time in (0, 0.1, 0.35, 0.6, 0.75, 1.5):
        frame = frames[round(time * FPS)]
        mount = np.add(jump(time), [0.13, 0.15, 0])
        top, bottom = volumes(frame)[0, :6].reshape(2, 3)
        shapes = [*collider_shapes(frame, SLATE), *bone_shapes(frame, ORANGE)]
        shapes.append(capsule(mount, (top + bottom) / 2, (0.006, 0.006), TEAL))
        camera = Camera((150, 240), (jump(time)[0] + 0.08, 0.42, 0), 1)
        panels.append((f"{time:g} s", render(shapes, camera)))
    return sheet(panels, 6)


def cloth_panel(frame: Json) -> Image.Image:
    shapes = collider_shapes(frame, SLATE) + bone_shapes(frame, ORANGE, 0.6)
    ties = np.frombuffer(frame["ties"], "<f4").reshape(-1, 2, 3).astype(float)
    shapes += [capsule(a, b, (0.003, 0.003), TEAL, 8) for a, b in ties]
    return render(shapes, Camera((290, 250), (0, 0.3, 0), 0.8, 50, 22))


def drape(studio: Studio) -> Image.Image:
    bones = [Bone("rail")]
    for column, name in enumerate("abcde"):
        strand(
            bones, name, 8, np.array([0.09 * (column - 2), 0.52, -0.22]), np.array([0, 0, 0.075])
        )
    frames = studio.play(bones, recipe("tuning.md", "Draping"), 3, lambda _: [0, 0, 0], settle=0)
    return sheet([(f"{t:g} s", cloth_panel(frames[round(t * FPS)])) for t in (0, 0.25, 2.5)], 3)
