"""The operators that bake, and that look after what was baked."""

from typing import Any, ClassVar

import bpy
from bpy.props import BoolProperty, IntProperty, StringProperty

from .. import diagnostics, edits
from ..baking import actions, corrections, cuts
from ..baking.bake import bake
from ..baking.storing import Part
from ..client import SinewError
from ..errors import UserError
from ..live import stage
from ..rig import selection
from ..rig.skin import skinned_meshes
from ..settings import name_lists
from .base import ArmatureOperator, SceneOperator, armature_of, armatures_of, progress_of

_UNSAVED = {"SKIP_SAVE"}


def current_bake(obj: bpy.types.Object) -> Any:
    """Of the clip that is playing, frozen or live."""
    return actions.playing_bake(obj) or actions.bake_of_current_action(obj)


def length_text(scene: bpy.types.Scene, length: float) -> str:
    return f"{length * scene.unit_settings.scale_length * 100:.1f} cm"


def _summary(scene: bpy.types.Scene, survey: cuts.Survey) -> str:
    if (worst := survey.worst()) is None:
        return "The body cuts no garment" if survey.garments else "There is no garment to cut"
    return (
        f"The body cuts a garment in {len(survey.cut_frames())} of {len(survey.frames)} frames; "
        f"most in frame {worst.frame}, where {worst.bone} cuts {worst.garment} "
        f"along {length_text(scene, worst.length)}"
    )


class SINEW_OT_bake(SceneOperator):
    """Bake into a copy of the action, which plays without the add-on. Fixes by hand are kept"""

    bl_idname = "sinew.bake"
    bl_label = "Bake"
    bl_options: ClassVar[set[str]] = {"UNDO"}

    all: BoolProperty(name="All Armatures", options={"SKIP_SAVE", "HIDDEN"})
    groups: StringProperty(
        name="Groups", description="Only these groups or chains, with commas", options=_UNSAVED
    )
    frame_start: IntProperty(name="From", description="Only from this frame", options=_UNSAVED)
    frame_end: IntProperty(name="To", description="Only up to this frame", options=_UNSAVED)
    find_cuts: BoolProperty(name="Find Cuts After", options=_UNSAVED)

    def run(self, context: bpy.types.Context) -> str:
        scene, armatures = context.scene, armatures_of(context, self.all)
        armatures = [obj for obj in armatures if obj.sinew.enabled] or armatures
        with progress_of(context) as progress:
            lines = bake(scene, armatures, progress, self._part(scene))
            for obj in armatures if self.find_cuts else ():
                if skinned_meshes(obj, scene) and (obj.sinew.freeze or scene.sinew.enabled):
                    lines += self._cuts(obj, scene, progress)
        for obj in armatures:
            for problem in diagnostics.problems(obj, scene):
                self.report({"WARNING"}, f"{obj.name}: {problem}")
        return ". ".join(lines)

    def _part(self, scene: bpy.types.Scene) -> Part:
        playback, frames = stage.playback_range(scene), None
        has_start, has_end = map(self.properties.is_property_set, ("frame_start", "frame_end"))
        if has_start or has_end:
            stop = self.frame_end + 1 if has_end else playback.stop
            frames = range(self.frame_start if has_start else playback.start, stop)
        return Part(name_lists.split(self.groups) or None, frames)

    def _cuts(self, obj: bpy.types.Object, scene: bpy.types.Scene, progress: Any) -> list[str]:
        """The bake is made, and must keep its step of undo whatever happens here."""
        try:
            survey = cuts.find_cuts(obj, scene, progress)
        except (SinewError, UserError) as error:
            self.report({"WARNING"}, f"Cuts were not measured: {error}")
            return []
        return [_summary(scene, survey)] if survey.garments else []


class SINEW_OT_unfreeze(SceneOperator):
    """Go back to your own action, and simulate again. The bake is kept"""

    bl_idname = "sinew.unfreeze"
    bl_label = "Unfreeze"

    all: BoolProperty(name="All Armatures", options=_UNSAVED)

    def run(self, context: bpy.types.Context) -> None:
        with edits.together():
            for obj in armatures_of(context, self.all):
                obj.sinew.freeze = False


class _CorrectionOperator(ArmatureOperator):
    bl_options: ClassVar[set[str]] = {"UNDO"}

    def chosen(self, obj: bpy.types.Object) -> tuple[Any, int]:
        if found := current_bake(obj):
            corrections.collect(obj, found)
            index = self.index if self.index >= 0 else found.active_correction
            if 0 <= index < len(found.corrections):
                return found, index
        raise UserError("There is no such correction")


class SINEW_OT_remove_correction(_CorrectionOperator):
    """Give this bone its physics back in these frames"""

    bl_idname = "sinew.remove_correction"
    bl_label = "Remove Correction"

    index: IntProperty(name="Index", description="-1: the active", default=-1, options=_UNSAVED)

    def edit(self, obj: bpy.types.Object, _scene: bpy.types.Scene) -> None:
        found, index = self.chosen(obj)
        bone = found.corrections[index].bone
        found.corrections.remove(index)
        corrections.apply_again(obj, found, bone)


class SINEW_OT_show_correction(_CorrectionOperator):
    """Select this correction's bone, and go to the middle of its frames"""

    bl_idname = "sinew.show_correction"
    bl_label = "Show Correction"

    index: IntProperty(name="Index", description="-1: the active", default=-1, options=_UNSAVED)

    def edit(self, obj: bpy.types.Object, scene: bpy.types.Scene) -> None:
        found, index = self.chosen(obj)
        correction, found.active_correction = found.corrections[index], index
        if correction.bone in obj.pose.bones:
            selection.select_bones(obj, [obj.pose.bones.find(correction.bone)])
        scene.frame_set((correction.first + correction.last) // 2)


class SINEW_OT_find_cuts(ArmatureOperator):
    """Play the range, and measure on the skinned mesh where the body cuts each garment"""

    bl_idname = "sinew.find_cuts"
    bl_label = "Find Cuts"
    bl_options: ClassVar[set[str]] = set()

    def edit(self, obj: bpy.types.Object, scene: bpy.types.Scene) -> str:
        with progress_of(bpy.context) as progress:
            return _summary(scene, cuts.find_cuts(obj, scene, progress))


class SINEW_OT_go_to_worst_cut(ArmatureOperator):
    """Go to the frame in which the body cuts a garment most"""

    bl_idname = "sinew.go_to_worst_cut"
    bl_label = "Go to the Worst Cut"
    bl_options: ClassVar[set[str]] = set()

    def run(self, context: bpy.types.Context) -> str:
        obj, scene = armature_of(context), context.scene
        survey = cuts.survey_of(obj)
        if survey is None:
            with progress_of(context) as progress:
                survey = cuts.find_cuts(obj, scene, progress)
        if worst := survey.worst():
            for _ in stage.catch_up(scene, worst.frame):
                pass
            scene.frame_set(worst.frame)
        return _summary(scene, survey)


CLASSES = (
    SINEW_OT_bake,
    SINEW_OT_unfreeze,
    SINEW_OT_remove_correction,
    SINEW_OT_show_correction,
    SINEW_OT_find_cuts,
    SINEW_OT_go_to_worst_cut,
)
