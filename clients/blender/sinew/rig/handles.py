"""The points by which a collider is moved and sized, and its mirror image."""

from __future__ import annotations

from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

from ..errors import UserError
from .skeleton import skeleton_of
from .transforms import Array, moved, normalized

HANDLES = ("MOVE", "A", "B", "RADIUS", "RADIUS_B", "X", "Y", "Z", "NORMAL")

_POINTS = ("center", "a", "b", "point")
_SIZES = ("shape", "radius", "use_radius_b", "radius_b", "inside", "half_extents")
_NORMAL_BONES = 2  # how far a plane's handle stands off it, in the armature's median bones
_SAME_PLACE = 0.01  # of a bone's length
_FLIP_X = np.diag([-1.0, 1, 1, 1])


def space_of(collider: Any) -> Array | None:
    """Takes the collider's points to the world. None if it has no handles."""
    obj = collider.id_data
    if collider.shape == "MESH" or (collider.bone and collider.bone not in obj.pose.bones):
        return None
    if not collider.bone:
        return np.eye(4)
    matrix = obj.matrix_world @ obj.pose.bones[collider.bone].matrix
    return np.array(matrix) if matrix.determinant() else None


def handles_of(collider: Any, view: Array) -> dict[str, Array]:
    """In its own space, as is the direction of `view`. Those of a radius lie on the outline."""
    center, a, b = np.array([collider.center, collider.a, collider.b])
    if collider.shape == "SPHERE":
        return {"MOVE": center, "RADIUS": center + _across(view, np.eye(3)[2]) * collider.radius}
    if collider.shape == "BOX":
        axes = np.array(collider.rotation.to_matrix()).T
        faces = center + axes * np.array(collider.half_extents)[:, None]
        return {"MOVE": center, **dict(zip("XYZ", faces, strict=True))}
    if collider.shape == "PLANE":
        obj, point = collider.id_data, np.array(collider.point)
        scale = 1 if collider.bone else abs(obj.matrix_world.median_scale)
        length = _NORMAL_BONES * scale * np.median(skeleton_of(obj).lengths)
        return {"MOVE": point, "NORMAL": point + normalized(np.array(collider.normal)) * length}
    side = _across(view, b - a)
    handles = {"MOVE": (a + b) / 2, "A": a, "B": b, "RADIUS": a + side * collider.radius}
    if collider.shape == "CAPSULE" and collider.use_radius_b:
        handles["RADIUS_B"] = b + side * collider.radius_b
    return handles


def in_the_world(collider: Any, view: Array) -> dict[str, Array]:
    """The same, with both in the world."""
    if (space := space_of(collider)) is None:
        return {}
    own = handles_of(collider, normalized(np.linalg.solve(space[:3, :3], view)))
    return {name: moved(space, point) for name, point in own.items()}


def shape_of(collider: Any) -> dict[str, Any]:
    """A copy of all that `drag` and `mirror` may change."""
    values = {name: getattr(collider, name) for name in (*_SIZES, *_POINTS, "normal", "rotation")}
    return {
        name: value.copy() if hasattr(value, "copy") else value for name, value in values.items()
    }


def _across(view: Array, axis: Array) -> Array:
    sides = np.cross(view, [normalized(axis), *np.eye(3)])
    return normalized(next(side for side in sides if np.linalg.norm(side) > 0.1))


def drag(collider: Any, handle: str, point: Array) -> None:
    """`point` is in the collider's own space."""
    handles = handles_of(collider, np.eye(3)[1])
    if handle not in handles:
        raise UserError(f"A {collider.shape.lower()} has no handle {handle}")
    offset = point - handles["MOVE"]
    if handle == "MOVE":
        for name in {"SPHERE": ("center",), "BOX": ("center",), "PLANE": ("point",)}.get(
            collider.shape, ("a", "b")
        ):
            setattr(collider, name, np.add(getattr(collider, name), offset))
    elif handle in ("A", "B"):
        setattr(collider, handle.lower(), point)
    elif handle == "NORMAL":
        collider.normal = normalized(offset)
    elif handle in ("X", "Y", "Z"):
        axis = "XYZ".index(handle)
        collider.half_extents[axis] = abs(offset @ collider.rotation.to_matrix().col[axis])
    else:
        along = normalized(handles["B"] - handles["A"]) if "A" in handles else np.zeros(3)
        setattr(collider, handle.lower(), np.linalg.norm(offset - along * (offset @ along)))


def opposite_bone(obj: bpy.types.Object, name: str) -> str:
    """By its name, or else by its place. A bone in the middle is its own opposite."""
    skeleton = skeleton_of(obj)
    flipped: str = bpy.utils.flip_name(name)
    if flipped != name and flipped in skeleton.index:
        return flipped
    bone, heads = skeleton.index[name], skeleton.rest[:, :3, 3]
    distances = np.linalg.norm(heads - heads[bone] * (-1, 1, 1), axis=1)
    if distances[bone] > _SAME_PLACE * skeleton.lengths[bone] > distances.min():
        return skeleton.names[int(distances.argmin())]
    return name


def twin_of(collider: Any) -> Any:
    """The collider of the other side, or None."""
    obj = collider.id_data
    bone = opposite_bone(obj, collider.bone) if collider.bone else ""
    there = [each for each in obj.sinew.colliders if each.bone == bone and each != collider]
    named = [each for each in there if each.name == bpy.utils.flip_name(collider.name)]
    if named or bone == collider.bone:
        return named[0] if named else None
    rank = [each for each in obj.sinew.colliders if each.bone == collider.bone].index(collider)
    return there[rank] if rank < len(there) else None


def mirror(collider: Any, twin: Any) -> None:
    """Shapes `twin`, on the bone that it has, as the image across the armature's X at rest."""
    obj = collider.id_data
    skeleton, world = skeleton_of(obj), np.array(obj.matrix_world.inverted_safe())
    here, there = (
        skeleton.rest[skeleton.index[each.bone]] if each.bone else world
        for each in (collider, twin)
    )
    change = np.linalg.inv(there) @ _FLIP_X @ here
    for name in _SIZES:
        setattr(twin, name, getattr(collider, name))
    for name in _POINTS:
        setattr(twin, name, (change @ (*getattr(collider, name), 1))[:3])
    twin.normal = change[:3, :3] @ collider.normal
    # A box is its own mirror image, so flipping one of its axes makes this a rotation again.
    turn = change[:3, :3] @ collider.rotation.to_matrix() @ _FLIP_X[:3, :3]
    twin.rotation = Matrix(turn.tolist()).to_euler()
