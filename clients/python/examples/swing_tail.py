"""Swings a tail of four bones for a second, and prints how far each bone has turned."""

import numpy as np
import sinew_client as sinew

bones = [sinew.Bone("hips")]
for index in range(4):
    bones.append(sinew.Bone(f"tail.{index}", index, translation=(0, -0.1, 0), tail=(0, -0.1, 0)))
physics = {"version": 1, "chains": [{"start": "tail.0", "preset": "tail"}]}

with sinew.connect() as client:
    rig = client.create_rig(bones, physics)
    poses = np.tile(rig.rest_pose(), (60, 1, 1))
    poses[:, 0, 0] = 0.2 * np.sin(np.linspace(0, 2 * np.pi, 60))  # the hips sway along X
    swing = rig.step(poses, dt=1 / 60).transforms

for column, bone in enumerate(rig.outputs):
    widest = 2 * np.arccos(np.abs(swing[:, column, 6]).min())
    print(f"{bones[bone].name}: {np.degrees(widest):.1f} degrees")
