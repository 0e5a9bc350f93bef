"""Replaces an armature's settings with those of a physics document."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix, Quaternion

from .. import daemon, edits
from ..client import SinewError
from ..errors import UserError
from ..rig.document import GRAVITY_MODES, WORLD_VECTORS, Document, turned
from ..rig.skeleton import skeleton_of
from ..rig.transforms import Array
from ..settings import keys, name_lists
from ..settings.chain import set_ramp
from ..setup.adding import new_chain, new_item, remove_item
from .reading import read_document

_FILE_ONLY = ("$schema", "tails")
_ONE_TRIANGLE = {"vertices": [0, 0, 0, 1, 0, 0, 0, 1, 0], "triangles": [0, 1, 2]}
_MESH_KEYS = {"vertices", "triangles", "joints", "weights"}


def import_settings(obj: bpy.types.Object, scene: bpy.types.Scene, path: Path, axes: Array) -> None:
    """`axes` turn Blender's world into the file's. A file that is refused changes nothing."""
    document = {key: value for key, value in read_document(path).items() if key not in _FILE_ONLY}
    complete = _checked(obj, document)
    back = axes.T
    with edits.together():
        for kind in ("link", "collider", "chain"):
            for index in reversed(range(len(getattr(obj.sinew, f"{kind}s")))):
                remove_item(obj, kind, index)
        _read_rig(obj, scene, dict(keys.flattened(complete)), back)
        for collider, full in zip(
            document.get("colliders", ()), complete["colliders"], strict=True
        ):
            _read_collider(obj, scene, full | collider, back)
        for chain in document.get("chains", ()):
            settings = new_chain(obj, scene, chain.get("name", chain["start"]))
            _read_chain(settings, dict(keys.flattened(chain)), back)
        for link in document.get("links", ()):
            _read_link(new_item(obj.sinew.links, "Link"), link)
        edits.changed(obj)


def _checked(obj: bpy.types.Object, document: Document) -> Document:
    """The daemon is the judge of a document. Returns it with every default filled in."""
    trial = dict(document)
    if isinstance(trial.get("colliders"), list):
        trial["colliders"] = [_without_node(collider) for collider in trial["colliders"]]
    try:
        with daemon.client().create_rig(skeleton_of(obj).wire_bones(np.eye(4)), trial) as rig:
            return {"colliders": [], **rig.get()}
    except SinewError as error:
        daemon.note_failure(error)
        raise UserError(error.message) from None
    except (OverflowError, UnicodeEncodeError) as error:
        raise UserError(f"it holds a value that cannot be a setting: {error}") from None


def _without_node(collider: Any) -> Any:
    if not isinstance(collider, dict):
        return collider
    if "joints" in collider:
        raise UserError("a skinned mesh collider must name its object, as node")
    if "node" not in collider:
        return collider
    target = bpy.data.objects.get(str(collider["node"]))
    if target is None or target.type != "MESH":
        raise UserError(f"no mesh object is called {collider['node']}")
    return {key: value for key, value in collider.items() if key != "node"} | _ONE_TRIANGLE


def _read_rig(obj: bpy.types.Object, scene: bpy.types.Scene, flat: Document, axes: Array) -> None:
    shared = scene.sinew
    obj.sinew.enabled, obj.sinew.self_collision = flat["enabled"], flat["self_collision"]
    obj.sinew.mute = False
    for key in keys.RIG:
        keys.write(shared, key, flat[key])
    shared.wind_direction = turned(axes, flat["wind.direction"])
    shared.gravity_mode = {word: mode for mode, word in GRAVITY_MODES.items()}[flat["gravity.mode"]]
    if shared.gravity_mode == "SCENE":
        scene.use_gravity, scene.gravity = True, turned(axes, flat["gravity.vector"])
    else:
        shared.gravity_vector = turned(axes, flat["gravity.vector"])
    shared.reference_mode = "AUTO" if flat["reference_length"] == "auto" else "MANUAL"
    if shared.reference_mode == "MANUAL":
        shared.reference_length = flat["reference_length"]


def _read_chain(chain: Any, flat: Document, axes: Array) -> None:
    chain.preset = flat.get("preset", "none").upper()
    for key in ("start", "end", "center"):
        setattr(chain, key, flat.get(key, ""))
    for key in ("skip", "colliders"):
        setattr(chain, key, name_lists.join(flat.get(key, ())))
    for key in flat.keys() & {"limit_x", "limit_z"}:
        setattr(chain, key, flat[key])
        setattr(chain, f"use_{key}", True)
    if flat.get("colliders") == []:
        flat["collide"] = False
    if directions := flat.pop("vrm.gravity_dir", None):
        directions = np.reshape(turned(axes, directions), (-1, 3))
        chain.vrm_gravity_dir = directions[0]
        if len(directions) > 1:
            set_ramp(chain, "vrm.gravity_dir", directions.ravel().tolist())
    for key in flat.keys() & keys.CHAIN:
        values = flat[key] if isinstance(flat[key], list) else [flat[key]]
        keys.write(chain, key, values[0])
        if len(values) > 1:
            set_ramp(chain, key, values)


def _read_collider(
    obj: bpy.types.Object, scene: bpy.types.Scene, given: Document, axes: Array
) -> None:
    collider = new_item(obj.sinew.colliders, given.get("name") or given.get("bone") or "Collider")
    collider.shape = given["shape"].upper()
    collider.groups = name_lists.join(given.get("groups", ()))
    collider.bone = given.get("bone", "")
    axes = np.eye(4) if collider.bone else axes
    for key in keys.COLLIDER[given["shape"]]:
        keys.write(collider, key, turned(axes, given[key]) if key in WORLD_VECTORS else given[key])
    if given.get("radius_b") is not None:
        collider.use_radius_b, collider.radius_b = True, given["radius_b"]
    if given["shape"] == "box":
        *xyz, w = given["rotation"]
        turn = Quaternion((w, *xyz)).normalized().to_matrix()
        collider.rotation = (Matrix(axes[:3, :3].tolist()) @ turn).to_euler()
    if "node" in given:
        collider.object = bpy.data.objects[given["node"]]
    elif given.keys() & _MESH_KEYS:
        collider.object = _new_mesh_object(obj, collider, given, axes)
        scene.collection.objects.link(collider.object)


def _new_mesh_object(
    obj: bpy.types.Object, collider: Any, given: Document, axes: Array
) -> bpy.types.Object:
    mesh = bpy.data.meshes.new(collider.name)
    vertices = turned(axes, np.reshape(given["vertices"], (-1, 3)).tolist())
    mesh.from_pydata(vertices, [], np.reshape(given["triangles"], (-1, 3)).astype(int).tolist())
    target = bpy.data.objects.new(collider.name, mesh)
    target.hide_render, target.display_type = True, "WIRE"
    if collider.bone:
        target.parent, target.parent_type, target.parent_bone = obj, "BONE", collider.bone
        target.location.y = -obj.data.bones[collider.bone].length  # a child hangs from the tail
    return target


def _read_link(link: Any, given: Document) -> None:
    link.chains = name_lists.join(given.get("chains", ()))
    link.bones = name_lists.join(given.get("bones", ()))
    link.exclude = name_lists.join(name for pair in given.get("exclude", ()) for name in pair)
    for key in given.keys() & keys.LINK:
        keys.write(link, key, given[key])
