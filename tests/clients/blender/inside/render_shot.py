"""Renders frames 9 and 10 of FOLDER/shot.blend as a farm would, and stores what the engine saw."""

import os
import sys
from pathlib import Path

import bpy
import numpy as np

sys.path += [str(Path(__file__).parent), os.environ["SINEW_PYTEST_PATH"]]

import installing
import scenes

poses = []


class Witness(bpy.types.RenderEngine):
    """Asks for the shutter's ends as Cycles does."""

    bl_idname = bl_label = "WITNESS"

    def render(self, depsgraph):
        obj, frame = bpy.data.objects["Rig"], depsgraph.scene.frame_current
        poses.append(scenes.pose(obj, depsgraph=depsgraph))
        for whole, part in ((frame - 1, 0.75), (frame, 0.25)):
            self.frame_set(whole, part)
            poses.append(scenes.pose(obj, depsgraph=depsgraph))
        self.frame_set(frame, 0)


folder = Path(sys.argv[-1])
bpy.ops.preferences.addon_enable(module=installing.MODULE)
bpy.utils.register_class(Witness)
bpy.ops.wm.open_mainfile(filepath=str(folder / "shot.blend"))
scene = bpy.context.scene
scene.camera = bpy.data.objects.new("Camera", bpy.data.cameras.new("Camera"))
scene.collection.objects.link(scene.camera)
scene.render.engine, scene.render.use_motion_blur = "WITNESS", True
scene.render.resolution_percentage, scene.render.filepath = 1, str(folder / "frame")
scene.frame_start, scene.frame_end = 9, 10
bpy.ops.render.render(animation=True)
np.save(folder / "poses.npy", poses)
os._exit(0)  # some versions of bpy crash in their own clean-up
