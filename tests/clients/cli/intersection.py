"""Where triangle meshes pass through each other."""

import numpy as np

CELL = 0.03


def cells(triangles):
    """Every cell of a grid that each triangle's box touches, and that triangle."""
    low, high = (
        np.floor(bound(triangles, axis=1) / CELL).astype(int) for bound in (np.min, np.max)
    )
    spans = high - low + 1
    counts = spans.prod(axis=1)
    owner = np.repeat(np.arange(len(triangles)), counts)
    place = np.arange(counts.sum()) - np.repeat(counts.cumsum() - counts, counts)
    place, x = np.divmod(place, spans[owner, 0])
    z, y = np.divmod(place, spans[owner, 1])
    return (low[owner] + np.stack([x, y, z], axis=1)) @ [1, 1 << 20, 1 << 40], owner


def near_pairs(a, b):
    (keys_a, owners_a), (keys_b, owners_b) = cells(a), cells(b)
    order = np.argsort(keys_b)
    first, last = (np.searchsorted(keys_b[order], keys_a, side) for side in ("left", "right"))
    counts = last - first
    matches = np.arange(counts.sum()) + np.repeat(first - counts.cumsum() + counts, counts)
    i, j = np.repeat(owners_a, counts), owners_b[order][matches]
    overlap = (a.min(axis=1)[i] <= b.max(axis=1)[j]) & (a.max(axis=1)[i] >= b.min(axis=1)[j])
    return a[i[overlap.all(axis=1)]], b[j[overlap.all(axis=1)]]


def crossings(start, end, faces):
    """The points at which each segment pierces its triangle, by Möller and Trumbore."""
    way, offset = end - start, start - faces[:, 0]
    first, second = faces[:, 1] - faces[:, 0], faces[:, 2] - faces[:, 0]
    p, q = np.cross(way, second), np.cross(offset, first)
    with np.errstate(divide="ignore", invalid="ignore"):
        u, v, t = np.array([offset * p, way * q, second * q]).sum(axis=2) / (first * p).sum(axis=1)
        hit = (u >= 0) & (v >= 0) & (u + v <= 1) & (t >= 0) & (t <= 1)
    return start[hit] + way[hit] * t[hit, None]


def cuts(a, b, world):
    """Points on both skinned meshes in a pose. There are none exactly if the two do not cross."""
    pair = near_pairs(a.posed(world)[a.triangles], b.posed(world)[b.triangles])
    return np.concatenate(
        [
            crossings(edges[:, corner - 1], edges[:, corner], faces)
            for edges, faces in (pair, pair[::-1])
            for corner in range(3)
        ]
    )


def winding(points, faces):
    """About 1 inside a surface and 0 outside, even if it has holes (Jacobson and others, 2013)."""
    a, b, c = np.moveaxis(faces[None] - points[:, None, None], 2, 0)
    la, lb, lc = (np.linalg.norm(v, axis=2) for v in (a, b, c))
    volume = (a * np.cross(b, c)).sum(axis=2)
    base = la * lb * lc + (a * b).sum(axis=2) * lc + (b * c).sum(axis=2) * la
    return np.arctan2(volume, base + (c * a).sum(axis=2) * lb).sum(axis=1) / (2 * np.pi)


def cut_length(a, b):
    """Of the line along which two sets of triangles cross, from each pair's two piercings."""
    first, second = near_pairs(a, b)
    pairs = np.unique(np.hstack([first, second]), axis=0)
    total = 0
    for one, other in zip(pairs[:, :3], pairs[:, 3:], strict=True):
        ends = np.concatenate(
            [
                crossings(edges, np.roll(edges, 1, 0), np.array([face] * 3))
                for edges, face in ((one, other), (other, one))
            ]
        )
        total += np.linalg.norm(ends - ends[:1], axis=1).max(initial=0)
    return total
