"""The settings of one collider."""

import bpy

from .fields import NOT_KEYABLE, choice, flag, mesh_object, number, text, vector

_PLACE = {"subtype": "TRANSLATION", "precision": 3, "step": 1}
_SIZE = {"subtype": "DISTANCE", "min": 0, "precision": 3, "step": 1}


class SinewCollider(bpy.types.PropertyGroup):
    name: text("Name", "What chains call this collider")
    groups: text("Groups", "Further names, which colliders may share, separated by commas")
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
    center: vector("Center", "The middle", (0, 0, 0), **_PLACE)
    a: vector("From", "One end of the axis", (0, 0, 0), **_PLACE)
    b: vector("To", "The other end of the axis", (0, 0, 0), **_PLACE)
    radius: number("Radius", "Half the width", 0.1, **_SIZE)
    use_radius_b: flag("Taper", "Give the far end a radius of its own", False)
    radius_b: number("End Radius", "The radius at the far end", 0.1, **_SIZE)
    inside: flag("Inside", "Keep bones in, not out", False)
    half_extents: vector("Half Size", "Along each of its axes", (0.1, 0.1, 0.1), min=0, **_PLACE)
    rotation: vector("Rotation", "About its middle", (0, 0, 0), subtype="EULER")
    point: vector("Point", "A point on the plane", (0, 0, 0), **_PLACE)
    normal: vector("Normal", "Points to the side where bones stay", (0, 0, 1), subtype="XYZ")
    object: mesh_object("Object", "The mesh. It may deform")
