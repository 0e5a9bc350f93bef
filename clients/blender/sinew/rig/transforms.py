"""Matrices and quaternions, for all bones at once. Quaternions are xyzw, as on the wire."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

# The daemon works in the axes of a glTF export, so that the farm gets the same gusts of wind.
TO_GLTF = np.array([[1.0, 0, 0, 0], [0, 0, 1, 0], [0, -1, 0, 0], [0, 0, 0, 1]])
FROM_GLTF = TO_GLTF.T

_TINY = 1e-30
_NEXT, _LAST = [1, 2, 0], [2, 0, 1]
_LEFT, _RIGHT = np.divmod(np.arange(16), 4)
_WRAPPED = np.array([0, 1, 2, 0, 1])


def _product_table() -> Array:
    """Row 4i + j is the product of the units i and j."""
    table = np.zeros((4, 4, 4))
    for i, (j, k) in enumerate(zip(_NEXT, _LAST, strict=True)):
        table[i, j, k], table[j, i, k], table[i, i, 3] = 1, -1, -1
        table[i, 3, i] = table[3, i, i] = 1
    table[3, 3, 3] = 1
    return table.reshape(16, 4)


def _outer_table() -> Array:
    """Takes a rotation matrix, column after column, to 4 q qᵀ, less the identity."""
    table = np.zeros((3, 3, 4, 4))
    for i, (j, k) in enumerate(zip(_NEXT, _LAST, strict=True)):
        table[i, i, [i, j, k, 3], [i, j, k, 3]] = 1, -1, -1, 1
        table[j, k, [j, k], [k, j]] = table[k, j, [j, k], [k, j]] = 1
        table[k, j, [i, 3], [3, i]] = 1
        table[j, k, [i, 3], [3, i]] = -1
    return table.transpose(2, 3, 1, 0).reshape(16, 9)


_PRODUCT, _OUTER = _product_table(), _outer_table()


def read_matrices(items: Any, name: str) -> Array:
    """One matrix property of every item of a Blender collection."""
    columns = np.empty((len(items), 4, 4), np.float32)
    items.foreach_get(name, columns.ravel())
    return columns.transpose(0, 2, 1).astype(np.float64, order="C")


def dot(a: Array, b: Array) -> Array:
    products: Array = np.einsum("...i,...i->...", a, b)
    return products


def cross(a: Array, b: Array) -> Array:
    products: Array = a[..., _NEXT] * b[..., _LAST] - a[..., _LAST] * b[..., _NEXT]
    return products


def normalized(vectors: Array) -> Array:
    units: Array = vectors / np.maximum(np.sqrt(dot(vectors, vectors)), _TINY)[..., None]
    return units


def _by_column(matrices: Array) -> Array:
    """(column, row, matrix), less the last row. numpy is fastest along a long last axis."""
    return np.array(matrices[:, :3].T, order="C")


def _cofactors(columns: Array) -> Array:
    wrapped = columns.take(_WRAPPED, axis=0).take(_WRAPPED, axis=1)
    cofactors: Array = wrapped[1:4, 1:4] * wrapped[2:, 2:] - wrapped[1:4, 2:] * wrapped[2:, 1:4]
    return cofactors


def relative(matrices: Array, spaces: Array) -> Array:
    """Each affine matrix in its space. A flat space gives zeros, where numpy would raise."""
    columns, above = _by_column(matrices), _by_column(spaces)
    columns[3] -= above[3]
    inverse = _cofactors(above)
    volume = (inverse[0] * above[0]).sum(axis=0)
    inverse /= np.where(np.abs(volume) > _TINY, volume, np.inf)
    result = np.zeros((4, 4, len(matrices)))
    result[:, :3], result[3, 3] = np.einsum("irn,crn->cin", inverse, columns), 1
    return result.T


def inverted(matrices: Array) -> Array:
    return relative(np.broadcast_to(np.eye(4), matrices.shape), matrices)


def moved(matrices: Array, points: Array) -> Array:
    """`points` through one matrix, or each through its own."""
    result: Array = dot(matrices[..., :3, :3], points[..., None, :]) + matrices[..., :3, 3]
    return result


def decomposed(matrices: Array) -> Array:
    """Rows of translation, rotation and scale. A mirror shows as a negative scale along X."""
    columns = _by_column(matrices)
    axes = columns[:3]
    scale = np.maximum(np.sqrt((axes * axes).sum(axis=1)), _TINY)
    axes /= scale[:, None]
    x, y, z = axes.take(_WRAPPED, axis=1)
    if (mirrored := (x[:3] * (y[1:4] * z[2:] - y[2:] * z[1:4])).sum(axis=0) < 0).any():
        scale[0, mirrored] *= -1
        axes[0][:, mirrored] *= -1
    outer = _OUTER @ axes.reshape(9, -1)
    outer[::5] += 1
    # Each row of q qᵀ is a multiple of q, and that of the largest component is the most exact.
    turn = outer.reshape(4, 4, -1)[:, outer[::5].argmax(axis=0), np.arange(len(matrices))]
    turn /= np.sqrt((turn * turn).sum(axis=0))
    return np.concatenate([columns[3], turn, scale]).T.copy()


def composed(transforms: Array) -> Array:
    matrices = np.tile(np.eye(4), (len(transforms), 1, 1))
    axes = rotated(transforms[:, None, 3:7], np.eye(3) * transforms[:, None, 7:])
    matrices[:, :3, :3] = axes.transpose(0, 2, 1)
    matrices[:, :3, 3] = transforms[:, :3]
    return matrices


def product(a: Array, b: Array) -> Array:
    result: Array = (a.take(_LEFT, axis=-1) * b.take(_RIGHT, axis=-1)) @ _PRODUCT
    return result


def conjugate(quaternions: Array) -> Array:
    result: Array = quaternions * (-1, -1, -1, 1)
    return result


def rotated(quaternions: Array, vectors: Array) -> Array:
    axis = quaternions[..., :3]
    result: Array = vectors + 2 * cross(axis, cross(axis, vectors) + quaternions[..., 3:] * vectors)
    return result


def aligned(quaternions: Array, like: Array) -> Array:
    """The same rotations, with the signs that lie nearest `like`."""
    return np.where(dot(quaternions, like)[..., None] < 0, -quaternions, quaternions)


def blended(a: Array, b: Array, share: float) -> Array:
    """Between two sets of transforms, or of rows that begin as transforms do."""
    rows: Array = a + (b - a) * share
    start = a[..., 3:7]
    end = aligned(b[..., 3:7], start)
    half_turns = np.arccos(np.minimum(dot(start, end), 1))[..., None] / np.pi
    # Slerp's weights, in a form that holds at an angle of 0.
    weights = [part * np.sinc(part * half_turns) for part in (1 - share, share)]
    rows[..., 3:7] = normalized(start * weights[0] + end * weights[1])
    return rows


def smoothstep(progress: Array) -> Array:
    eased: Array = progress * progress * (3 - 2 * progress)
    return eased


def degrees_between(a: Array, b: Array) -> Array:
    chord = np.linalg.norm(aligned(a, b) - b, axis=-1)
    angles: Array = np.degrees(4 * np.arcsin(np.minimum(chord / 2, 1)))
    return angles


def turned(axes: Array, vectors: Sequence[Any]) -> Any:
    """A world vector, or a list of them, in other axes."""
    return (np.array(vectors, float) @ axes[:3, :3].T + 0.0).tolist()


def offset_by(basis: Array, offsets: Array) -> Array:
    """Both have rows of location and rotation. The offsets turn about each bone's own axes."""
    turns = normalized(product(basis[..., 3:], offsets[..., 3:]))
    return np.concatenate([basis[..., :3] + offsets[..., :3], turns], axis=-1)


def offsets_between(before: Array, after: Array) -> Array:
    """The way back from `offset_by`."""
    turns = product(conjugate(before[..., 3:]), after[..., 3:])
    turns = aligned(turns, np.array([0.0, 0, 0, 1]))
    return np.concatenate([after[..., :3] - before[..., :3], turns], axis=-1)
