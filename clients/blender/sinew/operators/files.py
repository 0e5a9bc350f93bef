"""The operators that export and import the physics document, springs and clips."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import takewhile
from pathlib import Path
from typing import Any, ClassVar

import bpy
import numpy as np
from bpy.props import BoolProperty, EnumProperty, StringProperty

from ..baking import actions
from ..errors import UserError
from ..files.clips import export_character
from ..files.exporting import export_settings
from ..files.importing import import_settings, take_document
from ..files.springs import springs_of
from ..rig.transforms import TO_GLTF
from ..settings import tuning
from ..setup import adding, asking
from .base import ArmatureOperator, armature_of, counted

_AXES = {"GLTF": TO_GLTF, "BLENDER": np.eye(4)}
_SUFFIX = ".sinew.json"


class _File:
    filepath: StringProperty(name="File", subtype="FILE_PATH")
    suffix = _SUFFIX

    def invoke(self, context: bpy.types.Context, _event: bpy.types.Event) -> set[str]:
        if not self.filepath:
            obj: bpy.types.Object = armature_of(context)
            blend = Path(bpy.data.filepath or bpy.path.clean_name(obj.name))
            self.filepath = str(blend.with_suffix(self.suffix))
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def path(self) -> Path:
        path = Path(bpy.path.abspath(self.filepath))
        if not path.name:
            raise UserError("Choose a file")
        return path


class _SettingsFile(_File):
    filter_glob: StringProperty(default="*.json", options={"HIDDEN"})
    axes: EnumProperty(
        name="Axes",
        description="Of gravity, wind and the colliders that stand in the world",
        items=(
            ("GLTF", "+Y Up (glTF)", "As the glTF exporter turns the scene"),
            ("BLENDER", "+Z Up (Blender)", "As they are in Blender"),
        ),
    )


class SINEW_OT_export_settings(_SettingsFile, ArmatureOperator):
    """Write this armature's settings as a physics document, for sinew bake or an engine"""

    bl_idname = "sinew.export_settings"
    bl_label = "Export Settings"
    bl_options: ClassVar[set[str]] = set()

    check_existing: BoolProperty(default=True, options={"HIDDEN"})

    def edit(self, obj: bpy.types.Object, scene: bpy.types.Scene) -> str:
        path = self.path()
        if path.suffix.lower() != ".json":
            path = path.with_name(path.name + _SUFFIX)
        try:
            problems = export_settings(obj, scene, path, _AXES[self.axes])
        except OSError as error:
            raise UserError(f"Cannot write {path}: {error.strerror}") from None
        for problem in problems:
            self.report({"WARNING"}, problem)
        return f"Wrote {path}"


class SINEW_OT_import_settings(_SettingsFile, ArmatureOperator):
    """Replace this armature's chains, and the scene's solver and forces, with those of a file"""

    bl_idname = "sinew.import_settings"
    bl_label = "Import Settings"
    bl_options: ClassVar[set[str]] = {"UNDO"}

    def edit(self, obj: bpy.types.Object, scene: bpy.types.Scene) -> str:
        path = self.path()
        with _reading(path):
            import_settings(obj, scene, path, _AXES[self.axes])
        return f"Imported {counted(len(obj.sinew.chains), 'chain')}"


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}") from None
    except UserError as error:
        raise UserError(f"Cannot import {path.name}: {error}") from None


class SINEW_OT_import_springs(_File, ArmatureOperator):
    """Replace this armature's chains and colliders with the springs of the VRM file it came from"""

    bl_idname = "sinew.import_springs"
    bl_label = "Import VRM Springs"
    bl_options: ClassVar[set[str]] = {"UNDO"}
    suffix = ".vrm"

    filter_glob: StringProperty(default="*.vrm;*.glb;*.gltf", options={"HIDDEN"})
    springs: EnumProperty(
        name="Springs",
        items=(
            ("KEEP", "As They Are", "They move as in a VRM player. Legs pass through a skirt"),
            ("REPLACE_GARMENTS", "New Garments", "Set skirts and coats up anew; keep the rest"),
            ("CONVERT", "Convert", "Keep the author's feel, and add volumes, links and contact"),
        ),
    )

    def edit(self, obj: bpy.types.Object, scene: bpy.types.Scene) -> str:
        path = self.path()
        with _reading(path):
            document, warnings = springs_of(obj, path)
            take_document(obj, scene, document, TO_GLTF, with_scene=False)
        if self.springs != "KEEP":
            asking.set_up(obj, scene, {"springs": self.springs.lower(), "only_garments": True})
        # VRM has no groups, but an author gives the springs of one part the same values.
        parts: dict[str, list[Any]] = {}
        for chain in obj.sinew.chains:
            if not chain.group:
                values = [tuning.stored(chain, key) for key in ("vrm.stiffness", "vrm.drag")]
                parts.setdefault(repr([values, chain.colliders]), []).append(chain)
        for chains in parts.values():
            columns = zip(*(chain.name for chain in chains), strict=False)
            shared = takewhile(lambda letters: len(set(letters)) == 1, columns)
            stem = "".join(letters[0] for letters in shared).strip("_. 0123456789")
            adding.group_chains(obj, chains, stem if stem[2:] else chains[0].name)
        obj.sinew.scope = "GROUP"
        for warning in warnings:
            self.report({"WARNING"}, warning)
        return f"Imported {counted(len(document['chains']), 'spring')}"


class SINEW_OT_export_clips(_File, ArmatureOperator):
    """Write the character to FBX or glTF, with each baked clip as one take under its own name"""

    bl_idname = "sinew.export_clips"
    bl_label = "Export Clips"
    bl_options: ClassVar[set[str]] = set()
    suffix = ".fbx"

    filter_glob: StringProperty(default="*.fbx;*.glb", options={"HIDDEN"})
    check_existing: BoolProperty(default=True, options={"HIDDEN"})

    def draw(self, _context: bpy.types.Context) -> None:
        self.layout.label(text="End the name in .fbx or .glb")

    def run(self, context: bpy.types.Context) -> str:
        """Outside `edits.together`, as the simulation must stop at once."""
        obj, path = armature_of(context), self.path()
        if path.suffix.lower() not in (".fbx", ".glb"):
            raise UserError(f"{path.name} must end in .fbx or .glb")
        try:
            clips = export_character(obj, context.scene, path)
        except OSError as error:
            raise UserError(f"Cannot write {path}: {error.strerror}") from None
        for bake in obj.sinew.bakes:
            if bake.action and actions.is_stale(bake):
                self.report({"WARNING"}, f"{actions.clip_name(bake)} has changed since its bake")
        return f"Wrote {', '.join(clip.name for clip in clips)} to {path}"


CLASSES = (
    SINEW_OT_export_settings,
    SINEW_OT_import_settings,
    SINEW_OT_import_springs,
    SINEW_OT_export_clips,
)
