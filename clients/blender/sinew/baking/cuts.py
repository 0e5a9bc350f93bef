"""The frames in which the body cuts a garment. The daemon measures them, as for `sinew bake`."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import bpy
import numpy as np

from .. import daemon
from ..client.skeleton import encode_bone
from ..errors import UserError
from ..live import stage
from ..rig import transforms
from ..rig.chains import layout_of
from ..rig.document import DocumentWriter
from ..rig.skin import skin_of
from ..rig.transforms import FROM_GLTF, TO_GLTF

_FRAMES_AT_ONCE = 100  # so that no call nears the timeout, or the limit of a message


@dataclass(frozen=True)
class Cut:
    frame: int
    garment: str
    length: float  # in the world
    bone: str  # whose skin cuts most
    point: tuple[float, ...]


@dataclass(frozen=True)
class Survey:
    frames: range
    garments: list[str]
    cuts: list[Cut]  # those that are long enough to show
    clip: str  # the name of the animator's action

    def worst(self) -> Cut | None:
        return max(self.cuts, key=lambda cut: cut.length, default=None)

    def cut_frames(self, garment: str | None = None) -> list[int]:
        return sorted({cut.frame for cut in self.cuts if garment in (None, cut.garment)})


_surveys: dict[str, Survey] = {}  # by the armature's name


def forget() -> None:
    _surveys.clear()


def survey_of(obj: bpy.types.Object) -> Survey | None:
    """The last one, while the same clip plays."""
    survey = _surveys.get(obj.name_full)
    return survey if survey and survey.clip == _clip(obj) else None


def _clip(obj: bpy.types.Object) -> str:
    action = obj.animation_data and obj.animation_data.action
    bakes = [bake for bake in obj.sinew.bakes if action and action == bake.action]
    action = bakes[0].source if bakes else action
    return str(action.name_full) if action else ""


def find_cuts(
    obj: bpy.types.Object, scene: bpy.types.Scene, progress: Callable[[float], None]
) -> Survey:
    """In the playback range as it now plays: live, or baked and corrected."""
    _surveys.pop(obj.name_full, None)
    skin, layout = skin_of(obj, scene), layout_of(obj)
    if not skin.meshes:
        raise UserError(f"{obj.name} deforms no mesh")
    skeleton, frames = layout.skeleton, stage.playback_range(scene)
    bones = skeleton.wire_bones(TO_GLTF @ np.array(obj.matrix_world), layout.tails)
    params = {
        "bones": [encode_bone(bone) for bone in bones],
        "skins": skin.meshes,
        "physics": DocumentWriter(obj, layout, ()).document(scene),
    }
    cuts: list[Cut] = []
    garments: list[str] = []
    with stage.frame_kept(scene):
        for at in range(0, len(frames), _FRAMES_AT_ONCE):
            batch, poses = frames[at : at + _FRAMES_AT_ONCE], []
            for frame in batch:
                scene.frame_set(frame)
                shown = obj.evaluated_get(bpy.context.evaluated_depsgraph_get())
                matrices = transforms.read_matrices(shown.pose.bones, "matrix")
                poses.append(skeleton.wire_pose(matrices, TO_GLTF @ np.array(shown.matrix_world)))
            pose = np.array(poses, "<f4").tobytes()
            reply = daemon.client().call("clip.cuts", **params, pose=pose)
            if not (garments := reply["garments"]):
                break
            table = np.frombuffer(reply["cuts"], "<f4").reshape(len(batch), len(garments), 5)
            for row, column in np.argwhere(table[..., 0] > reply["visible"]).tolist():
                length, bone, *point = table[row, column].tolist()
                place = tuple(transforms.turned(FROM_GLTF, point))
                cuts.append(Cut(batch[row], garments[column], length, bones[int(bone)].name, place))
            progress((at + len(batch)) / len(frames))
    survey = _surveys[obj.name_full] = Survey(frames, garments, cuts, _clip(obj))
    return survey
