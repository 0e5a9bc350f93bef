"""Replaces an armature's settings with those of a physics document."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import bpy
import numpy as np

from .. import daemon, edits
from ..client import SinewError
from ..errors import UserError
from ..rig.document import GRAVITY_MODES, Document
from ..rig.skeleton import skeleton_of
from ..rig.transforms import Array, turned
from ..settings import keys
from ..setup.adding import new_chain, remove_all
from ..setup.taking import DocumentReader
from .reading import read_document

_FILE_ONLY = ("$schema", "tails")
_ONE_TRIANGLE = {"vertices": [0, 0, 0, 1, 0, 0, 0, 1, 0], "triangles": [0, 1, 2]}


def import_settings(obj: bpy.types.Object, scene: bpy.types.Scene, path: Path, axes: Array) -> None:
    """`axes` turn Blender's world into the file's. A file that is refused changes nothing."""
    take_document(obj, scene, read_document(path), axes, with_scene=True)


def take_document(
    obj: bpy.types.Object, scene: bpy.types.Scene, given: Document, axes: Array, with_scene: bool
) -> None:
    document = {key: value for key, value in given.items() if key not in _FILE_ONLY}
    complete = _checked(obj, document)
    tails = _checked_tails(given.get("tails", {}))
    reader = DocumentReader(obj, scene, axes.T)
    with edits.together():
        remove_all(obj)
        if with_scene:
            _read_rig(obj, scene, dict(keys.flattened(complete)), axes.T)
        for kind, add in (("colliders", reader.add_collider), ("forces", reader.add_zone)):
            for own, full in zip(document.get(kind, ()), complete[kind], strict=True):
                add(full | own)
        for name, group in document.get("groups", {}).items():
            reader.add_group(name, name, group)
        for chain in document.get("chains", ()):
            settings = new_chain(obj, scene, chain.get("name", chain["start"]))
            reader.read_chain(settings, chain)
            # A file that speaks of tips was written for bones without tails.
            reader.read_tip(settings, tails, "tails" in given or "tip_length" in chain)
        for link in document.get("links", ()):
            reader.add_link(link)
        edits.changed(obj)


def _checked_tails(tails: Any) -> dict[str, list[float]]:
    try:
        if all(np.isfinite(np.array(each, np.float32).reshape(3)).all() for each in tails.values()):
            return {bone: np.array(each, float).ravel().tolist() for bone, each in tails.items()}
    except (AttributeError, OverflowError, TypeError, ValueError):
        pass
    raise UserError("tails: expected a map from bones to [x, y, z]")


def _checked(obj: bpy.types.Object, document: Document) -> Document:
    """The daemon is the judge of a document. Returns it with every default filled in."""
    trial = dict(document)
    if isinstance(trial.get("colliders"), list):
        trial["colliders"] = [_without_node(collider) for collider in trial["colliders"]]
    try:
        with daemon.client().create_rig(skeleton_of(obj).wire_bones(np.eye(4)), trial) as rig:
            return {"colliders": [], "forces": [], **rig.get()}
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
