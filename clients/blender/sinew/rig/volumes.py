"""The bones' volumes as geometry, for the overlay and for cloth."""

from __future__ import annotations

from dataclasses import dataclass

import bpy
import numpy as np

from ..settings.tuning import radii_along, value_of, values_along
from . import transforms
from .chains import Chain, Layout
from .transforms import Array


@dataclass(frozen=True)
class Volumes:
    """Those of one chain. Each reaches from its bone's head, in the bone's own space."""

    shape: str
    bones: Array
    reaches: Array
    radii: Array

    def points(self, template: Array) -> Array:
        """(bones, points, 3), in each bone's space."""
        return stretched(
            template, np.zeros_like(self.reaches), self.reaches, self.radii, self.radii
        )


def volumes_of(obj: bpy.types.Object, layout: Layout, chain: Chain) -> Volumes:
    settings = obj.sinew.chains[chain.index]
    reaches = layout.reaches(chain)
    if value_of(settings, "motion") == "VRM":
        shape, radii = "SPHERE", np.array(values_along(settings, "vrm.hit_radius"))
        radii = radii / (abs(obj.matrix_world.median_scale) or 1)  # it is given in the world
    else:
        shape = value_of(settings, "shape")
        radii = np.array(radii_along(settings)) * layout.unit(chain, reaches)
    radii = np.interp(layout.depths(chain), np.linspace(0, 1, len(radii)), radii)
    return Volumes(shape, np.array(chain.simulated), reaches, radii)


def stretched(template: Array, a: Array, b: Array, radius_a: Array, radius_b: Array) -> Array:
    """One copy of `template` from each `a` to its `b`.

    A template's row is a point of a shape of radius 1 about Y, and then 0 or 1 for the end to
    which the point belongs.
    """
    direction = transforms.normalized(b - a)
    # The shortest arc from the nearer of +Y and -Y, as the solver turns a box.
    sign = np.where(direction[:, 1:2] < 0, -1.0, 1.0)
    x, y, z = (direction * sign).T
    arc = transforms.normalized(np.column_stack([z, np.zeros_like(y), -x, 1 + y]))
    half_turn = np.column_stack([sign, sign, np.ones_like(sign)])
    axes = transforms.rotated(arc[:, None], np.eye(3) * half_turn[:, None])
    end = template[None, :, 3:]
    radius = radius_a[:, None, None] * (1 - end) + radius_b[:, None, None] * end
    points: Array = a[:, None] + (b - a)[:, None] * end + template[:, :3] @ axes * radius
    return points
