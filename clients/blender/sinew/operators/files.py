"""The operators that export and import the physics document."""

from pathlib import Path
from typing import ClassVar

import bpy
import numpy as np
from bpy.props import BoolProperty, EnumProperty, StringProperty

from ..errors import UserError
from ..files.exporting import export_settings
from ..files.importing import import_settings
from ..rig.transforms import TO_GLTF
from .base import ArmatureOperator, armature_of, counted

_AXES = {"GLTF": TO_GLTF, "BLENDER": np.eye(4)}
_SUFFIX = ".sinew.json"


class _SettingsFile:
    filepath: StringProperty(name="File", subtype="FILE_PATH")
    filter_glob: StringProperty(default="*.json", options={"HIDDEN"})
    axes: EnumProperty(
        name="Axes",
        description="Of gravity, wind and the colliders that stand in the world",
        items=(
            ("GLTF", "+Y Up (glTF)", "As the glTF exporter turns the scene"),
            ("BLENDER", "+Z Up (Blender)", "As they are in Blender"),
        ),
    )

    def invoke(self, context: bpy.types.Context, _event: bpy.types.Event) -> set[str]:
        if not self.filepath:
            obj: bpy.types.Object = armature_of(context)
            blend = Path(bpy.data.filepath or bpy.path.clean_name(obj.name))
            self.filepath = str(blend.with_suffix(_SUFFIX))
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def path(self) -> Path:
        path = Path(bpy.path.abspath(self.filepath))
        if not path.name:
            raise UserError("Choose a file")
        return path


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
        try:
            import_settings(obj, scene, path, _AXES[self.axes])
        except OSError as error:
            raise UserError(f"Cannot read {path}: {error.strerror}") from None
        except UserError as error:
            raise UserError(f"Cannot import {path.name}: {error}") from None
        return f"Imported {counted(len(obj.sinew.chains), 'chain')}"


CLASSES = (SINEW_OT_export_settings, SINEW_OT_import_settings)
