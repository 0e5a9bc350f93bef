"""What the add-on adds to a frame of Blender's playback, for the reference character.

It is measured bare, and with a skin.

Run it after `./dev package`, in Blender with --python or in the Python of a `bpy` package.
"""

from __future__ import annotations

import argparse
import importlib
import math
import os
import statistics
import sys
import tempfile
import time
import zipfile
from pathlib import Path
from types import ModuleType

import bpy
from mathutils import Vector

FRAMES = 240
FPS = 60
SIDES, RINGS = 16, 10  # of the skin round each bone: 51,200 vertices in all

# As in the solver's benchmark, with Y up: x, y, z and radius; two ends as x and y, and radius.
SPHERES = [
    (0, 1.6, 0, 0.1),
    (0.07, 1.32, 0.06, 0.07),
    (-0.07, 1.32, 0.06, 0.07),
    (0, 0.98, 0, 0.14),
]
LIMBS = [(0.2, 1.43, 0.3, 1.15, 0.045), (0.09, 0.92, 0.1, 0.5, 0.08), (0.1, 0.5, 0.1, 0.08, 0.055)]
CAPSULES = [(0, 1.05, 0, 1.42, 0.11), (-0.2, 1.43, 0.2, 1.43, 0.05)] + [
    (side * ax, ay, side * bx, by, radius) for ax, ay, bx, by, radius in LIMBS for side in (1, -1)
]


def build_bones() -> bpy.types.Object:
    obj = bpy.data.objects.new("Reference", bpy.data.armatures.new("Reference"))
    bpy.context.scene.collection.objects.link(obj)
    bpy.context.view_layer.objects.active = obj
    bpy.ops.object.mode_set(mode="EDIT")
    root = obj.data.edit_bones.new("root")
    root.tail = (0, 0, 1)  # so its own Y is up
    for number in range(40):
        angle = math.radians((number % 20 + 0.5) * 18)
        outward = Vector((math.cos(angle), math.sin(angle), 0))
        radius, height = (0.125, 1.62) if number < 20 else (0.17, 1.0)
        head = radius * outward + Vector((0, 0, height))
        step = 0.06 * (0.2 * outward - Vector((0, 0, 1))).normalized()
        parent = root
        for index in range(8):
            bone = obj.data.edit_bones.new(f"dyn_c{number}.{index}")
            bone.head, bone.tail, bone.parent = (
                head + index * step,
                head + (index + 1) * step,
                parent,
            )
            parent = bone
    bpy.ops.object.mode_set(mode="POSE")
    return obj


def add_skin(obj: bpy.types.Object) -> None:
    """A tube round each bone, which shares its weight with its parent."""
    bones, vertices = list(obj.data.bones)[1:], []
    ring = [(math.cos(a), math.sin(a)) for a in (n * math.tau / SIDES for n in range(SIDES))]
    for bone in bones:
        for y in (bone.length * n / RINGS for n in range(RINGS)):
            vertices += [bone.matrix_local @ Vector((0.02 * x, y, 0.02 * z)) for x, z in ring]
    size = SIDES * RINGS
    faces = [
        (at + n, at + (n + 1) % SIDES, at + SIDES + (n + 1) % SIDES, at + SIDES + n)
        for at in range(0, len(vertices), SIDES)
        if (at + SIDES) % size
        for n in range(SIDES)
    ]
    skin = bpy.data.objects.new("Skin", bpy.data.meshes.new("Skin"))
    skin.data.from_pydata(vertices, [], faces)
    for bone in obj.data.bones:
        skin.vertex_groups.new(name=bone.name)
    for number, bone in enumerate(bones):
        for name in (bone.name, bone.parent.name):
            skin.vertex_groups[name].add(range(number * size, (number + 1) * size), 0.5, "REPLACE")
    skin.modifiers.new("Armature", "ARMATURE").object = obj
    bpy.context.scene.collection.objects.link(skin)


def animate(root: bpy.types.PoseBone) -> None:
    root.rotation_mode = "XYZ"
    for frame in range(FRAMES):
        seconds = frame / FPS
        eased = min(seconds, 1) ** 2 * (3 - 2 * min(seconds, 1))
        root.location.x = 0.25 * eased * math.sin(1.6 * math.pi * seconds)
        root.rotation_euler.y = math.radians(40) * eased * math.sin(math.pi * seconds)
        root.keyframe_insert("location", frame=frame + 1)
        root.keyframe_insert("rotation_euler", frame=frame + 1)


def add_physics(obj: bpy.types.Object) -> None:
    for number in range(40):
        chain = obj.sinew.chains.add()
        chain.start, chain.end, chain.radius = f"dyn_c{number}.0", f"dyn_c{number}.7", 1 / 3
    bpy.context.scene.sinew.enabled = True
    for x, y, z, radius in SPHERES:
        sphere = obj.sinew.colliders.add()
        sphere.bone, sphere.center, sphere.radius = "root", (x, y, z), radius
    for ax, ay, bx, by, radius in CAPSULES:
        capsule = obj.sinew.colliders.add()
        capsule.shape, capsule.bone, capsule.radius = "CAPSULE", "root", radius
        capsule.a, capsule.b = (ax, ay, 0), (bx, by, 0)


def play() -> list[float]:
    """The milliseconds of each frame, by the clock, so that the daemon's share counts."""
    scene = bpy.context.scene
    scene.frame_set(1)
    times = []
    for frame in range(2, FRAMES + 1):
        start = time.perf_counter()
        scene.frame_set(frame)
        times.append((time.perf_counter() - start) * 1e3)
    return times


def best_and_median(playbacks: list[list[float]]) -> tuple[float, float]:
    """The mean over the frames of each frame's best time, and of its median time."""
    frames = list(zip(*playbacks, strict=True))
    return statistics.mean(map(min, frames)), statistics.mean(map(statistics.median, frames))


def measure(runs: int, folder: str) -> None:
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.context.scene.render.fps, bpy.context.scene.frame_end = FPS, FRAMES
    dist = Path(__file__).resolve().parent.parent / "dist"
    with zipfile.ZipFile(
        max(dist.glob("sinew-legacy-*-linux-*.zip"), key=os.path.getmtime)
    ) as archive:
        archive.extractall(folder)
    sys.path.insert(0, folder)
    addon = importlib.import_module("sinew")
    print(f"Blender {bpy.app.version_string}, ms a frame: best and median of {runs} playbacks")
    for is_skinned in (False, True):
        print("Skinned" if is_skinned else "Bare")
        compare(addon, runs, is_skinned)


def compare(addon: ModuleType, runs: int, is_skinned: bool) -> None:
    plain, simulated, cached = [], [], []
    for _ in range(runs):
        obj = build_bones()
        animate(obj.pose.bones["root"])
        if is_skinned:
            add_skin(obj)
        plain.append(play())
        addon.register()
        add_physics(obj)
        simulated.append(play())
        cached.append(play())
        if not obj.pose.bones[-1].rotation_quaternion.angle:
            raise SystemExit("nothing was simulated")
        addon.unregister()
        bpy.ops.object.mode_set(mode="OBJECT")
        for each in list(bpy.data.objects):
            bpy.data.objects.remove(each)

    plain_best, plain_median = best_and_median(plain)
    print(f"  without the add-on  {plain_best:6.2f} {plain_median:6.2f}")
    for name, playbacks in (("simulating", simulated), ("from the cache", cached)):
        best, median = best_and_median(playbacks)
        print(f"  {name:18}  {best - plain_best:+6.2f} {median - plain_median:+6.2f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=9)
    words = sys.argv[sys.argv.index("--") + 1 :] if "--" in sys.argv else sys.argv[1:]
    with tempfile.TemporaryDirectory() as scratch:
        measure(parser.parse_args(words).runs, scratch)
