"""A small cel-shading rasteriser, so that the pictures need only numpy and Pillow."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from PIL import Image

Floats = NDArray[np.float64]
Indices = NDArray[np.int64]

PAPER = np.array([0.905, 0.940, 0.950])
SHADE = np.array([0.66, 0.56, 0.62])
LIGHT = np.array([-0.42, 0.58, 0.70])  # in the camera's axes


@dataclass
class Shape:
    """Triangles in the world, each with its corners' normals and one linear colour."""

    corners: Floats
    normals: Floats
    colours: Floats


@dataclass
class Camera:
    """Orthographic. `height` is how much of the world the picture shows; angles are in degrees."""

    size: tuple[int, int]
    target: tuple[float, float, float]
    height: float
    yaw: float = 0
    pitch: float = 8

    def axes(self) -> Floats:
        yaw, pitch = np.radians([self.yaw, self.pitch])
        right = np.array([np.cos(yaw), 0, -np.sin(yaw)])
        back = np.array([np.sin(yaw) * np.cos(pitch), np.sin(pitch), np.cos(yaw) * np.cos(pitch)])
        return np.array([right, np.cross(back, right), back])

    def project(self, points: Floats, zoom: int = 1) -> Floats:
        """To pixels, with the distance towards the camera in pixels too."""
        view = (points - self.target) @ self.axes().T * (self.size[1] / self.height)
        return np.asarray((view * [1, -1, 1] + [self.size[0] / 2, self.size[1] / 2, 0]) * zoom)


def fragments(screen: Floats, width: int, height: int) -> tuple[Indices, Indices, Floats]:
    """Every covered pixel of every triangle: the pixel, the triangle and the corners' weights."""
    low = np.ceil(screen[:, :, :2].min(axis=1)).clip(0, [width, height]).astype(int)
    high = np.ceil(screen[:, :, :2].max(axis=1)).clip(0, [width, height]).astype(int)
    first, second = screen[:, 1] - screen[:, 0], screen[:, 2] - screen[:, 0]
    area = first[:, 0] * second[:, 1] - first[:, 1] * second[:, 0]
    spans = high - low
    counts = spans.prod(axis=1) * (np.abs(area) > 1e-9)
    triangle = np.repeat(np.arange(len(screen)), counts)
    place = np.arange(counts.sum()) - np.repeat(counts.cumsum() - counts, counts)
    row, column = np.divmod(place, spans[triangle, 0])
    x, y = low[triangle, 0] + column, low[triangle, 1] + row
    dx, dy = x - screen[triangle, 0, 0], y - screen[triangle, 0, 1]
    u = (dx * second[triangle, 1] - dy * second[triangle, 0]) / area[triangle]
    v = (dy * first[triangle, 0] - dx * first[triangle, 1]) / area[triangle]
    inside = (u >= -1e-9) & (v >= -1e-9) & (u + v <= 1 + 1e-9)
    u, v = u[inside], v[inside]
    return (y * width + x)[inside], triangle[inside], np.stack([1 - u - v, u, v], axis=1)


def shade(normals: Floats, colours: Floats) -> Floats:
    normals = normals / np.linalg.norm(normals, axis=1, keepdims=True).clip(1e-9)
    from_behind = normals[:, 2:] < -0.25
    facing = (normals @ LIGHT)[:, None]
    lit = np.where(from_behind, -0.8, 0.6 * (facing * 5 - 0.9).clip(0, 1) + 0.4 * facing.clip(0))
    return np.asarray((colours * (SHADE + (1 - SHADE) * lit)) ** (1 / 2.2))


def outlined(colour: Floats, depth: Floats, zoom: int, step: float) -> Floats:
    """Darkens each surface where it ends in front of something else."""
    edge = np.zeros(depth.shape, bool)
    for axis in (0, 1):
        around = np.roll(depth, zoom, axis) + np.roll(depth, -zoom, axis)
        edge |= 2 * depth - around > step
    return np.where(edge[..., None], colour * [0.56, 0.46, 0.50], colour)


def floor_shadow(corners: Floats, camera: Camera, zoom: int) -> Floats:
    width, height = camera.size[0] * zoom, camera.size[1] * zoom
    picture = np.tile(PAPER, (height * width, 1))
    flat = camera.project(corners * [1, 0, 1], zoom)
    picture[fragments(flat, width, height)[0]] *= [0.88, 0.90, 0.93]
    return picture


def render(shapes: list[Shape], camera: Camera, zoom: int = 2) -> Image.Image:
    """Draws at `zoom` times the size, and averages."""
    width, height = camera.size[0] * zoom, camera.size[1] * zoom
    corners = np.concatenate([shape.corners for shape in shapes])
    normals = np.concatenate([shape.normals for shape in shapes]) @ camera.axes().T
    colours = np.concatenate([shape.colours for shape in shapes])
    screen = camera.project(corners, zoom)
    pixel, triangle, weights = fragments(screen, width, height)
    nearness = (screen[triangle, :, 2] * weights).sum(axis=1)
    depth = np.full(width * height, -1e9)
    np.maximum.at(depth, pixel, nearness)
    seen = nearness == depth[pixel]
    pixel, triangle, weights = pixel[seen], triangle[seen], weights[seen]
    picture = floor_shadow(corners, camera, zoom)
    picture[pixel] = shade(np.einsum("fk,fki->fi", weights, normals[triangle]), colours[triangle])
    drawn = outlined(
        picture.reshape(height, width, 3), depth.reshape(height, width), zoom, 0.012 * height
    )
    return Image.fromarray((drawn.clip(0, 1) * 255).round().astype(np.uint8)).reduce(zoom)
