"""What the pictures are made of: posed meshes, capsules, and sheets of captioned panels."""

import numpy as np
from character import Json, Mesh
from PIL import Image, ImageDraw, ImageFont
from render import PAPER, Floats, Shape

INK = (58, 52, 74)


def linear(rgb: int) -> Floats:
    return np.asarray((np.array([rgb >> 16, rgb >> 8 & 255, rgb & 255]) / 255) ** 2.2)


def posed(mesh: Mesh, world: Floats) -> Shape:
    corners = mesh.posed(world)[mesh.triangles]
    return Shape(corners, mesh.posed_normals(world)[mesh.triangles], mesh.colours)


def capsule(a: Floats, b: Floats, radii: tuple[float, float], rgb: int, sides: int = 16) -> Shape:
    axis = b - a + [0, 1e-9, 0]
    axis /= np.linalg.norm(axis)
    side = np.cross(axis, [0.8, 0.1, 0.6])
    side /= np.linalg.norm(side)
    around = np.linspace(0, 2 * np.pi, sides + 1)[:, None]
    ring = np.cos(around) * side + np.sin(around) * np.cross(axis, side)
    quarter = np.linspace(0, np.pi / 2, sides // 4 + 1)
    rises = np.concatenate([quarter - np.pi / 2, quarter])[:, None, None]
    normals = np.sin(rises) * axis + np.cos(rises) * ring
    upper = (np.arange(len(rises)) >= len(quarter))[:, None, None]
    points = np.where(upper, b + radii[1] * normals, a + radii[0] * normals)

    def triangles(grid: Floats) -> Floats:
        p, q, r, s = grid[:-1, :-1], grid[1:, :-1], grid[1:, 1:], grid[:-1, 1:]
        return np.stack([p, q, r, p, r, s], axis=2).reshape(-1, 3, 3)

    corners = triangles(points)
    return Shape(corners, triangles(normals), np.tile(linear(rgb), (len(corners), 1)))


def volumes(inspection: Json) -> Floats:
    """A row for each bone: its two ends, a side, its radius, its chain and its index."""
    tables = [np.frombuffer(table, "<f4") for table in inspection["volumes"].values()]
    return np.concatenate(tables).reshape(-1, 12).astype(float)


def bone_shapes(inspection: Json, rgb: int, thickness: float = 1) -> list[Shape]:
    return [
        capsule(row[:3], row[3:6], (row[9] * thickness,) * 2, rgb) for row in volumes(inspection)
    ]


def collider_shapes(inspection: Json, rgb: int) -> list[Shape]:
    shapes = []
    for solid in inspection["colliders"]:
        is_sphere = solid["shape"] == "sphere"
        a, b = np.array(solid["a"]), np.array(solid["a" if is_sphere else "b"])
        radii = solid["radius"], solid["radius" if is_sphere else "radius_b"]
        shapes.append(capsule(a, b, radii, rgb, 32))
    return shapes


def sheet(panels: list[tuple[str, Image.Image]], columns: int) -> Image.Image:
    width, height = panels[0][1].width, panels[0][1].height + 30
    red, green, blue = (round(255 * channel) for channel in PAPER)
    rows = -(-len(panels) // columns)
    result = Image.new("RGB", (width * columns, height * rows), (red, green, blue))
    pen, font = ImageDraw.Draw(result), ImageFont.load_default(15)
    for index, (caption, panel) in enumerate(panels):
        x, y = index % columns * width, index // columns * height
        result.paste(panel, (x, y))
        pen.text((x + width / 2, y + height - 16), caption, INK, font, "mm")
    return result
