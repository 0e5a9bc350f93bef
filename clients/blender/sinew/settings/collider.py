"""The settings of one collider."""

from typing import Any

import bpy
from bpy.props import StringProperty

from .. import edits
from . import name_lists
from .fields import (
    NOT_KEYABLE,
    PLACE,
    SIZE,
    choice,
    flag,
    hidden,
    integer,
    mesh_object,
    number,
    renamed,
    text,
    vector,
)


def _renamed(collider: Any, _context: object) -> None:
    settings = collider.id_data.sinew
    with edits.together():
        if former := renamed(collider, settings.colliders, "Collider"):
            for each in (*settings.groups, *settings.chains):
                if former in name_lists.split(each.colliders):
                    each.colliders = name_lists.replaced(each.colliders, former, collider.name)


class SinewCollider(bpy.types.PropertyGroup):
    name: text("Name", "What chains call this collider", update=_renamed)
    former_name: hidden(StringProperty)
    groups: text("Sets", "Further names, which colliders may share, separated by commas")
    bone: text("Bone", "The collider follows this bone. Empty: it stands in the world")
    shape: choice(
        "Shape",
        "The collider's shape",
        {
            "SPHERE": ("Sphere", "A head, a breast"),
            "CAPSULE": ("Capsule", "A limb, a trunk"),
            "CYLINDER": ("Cylinder", "With flat ends"),
            "BOX": ("Box", "A seat, a pack"),
            "PLANE": ("Plane", "A floor, a wall"),
            "MESH": ("Mesh", "Any mesh object. It may deform"),
        },
        options=NOT_KEYABLE,
    )
    center: vector("Center", "The middle", (0, 0, 0), **PLACE)
    a: vector("From", "One end of the axis", (0, 0, 0), **PLACE)
    b: vector("To", "The other end of the axis", (0, 0, 0), **PLACE)
    radius: number("Radius", "Half the width", 0.1, **SIZE)
    use_radius_b: flag("Taper", "Give the far end a radius of its own", False)
    radius_b: number("End Radius", "The radius at the far end", 0.1, **SIZE)
    inside: flag("Inside", "Keep bones in, not out", False)
    half_extents: vector("Half Size", "Along each of its axes", (0.1, 0.1, 0.1), min=0, **PLACE)
    rotation: vector("Rotation", "About its middle", (0, 0, 0), subtype="EULER")
    point: vector("Point", "A point on the plane", (0, 0, 0), **PLACE)
    normal: vector("Normal", "Points to the side where bones stay", (0, 0, 1), subtype="XYZ")
    object: mesh_object("Object", "The mesh. It may deform")
    priority: integer(
        "Priority", "Where two colliders leave no room, the lower lets go", 0, min=-100, max=100
    )
    shared: flag("Shared", "Other armatures' chains meet it too", False, options=NOT_KEYABLE)
