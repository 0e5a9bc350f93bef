"""Times an FBX bake beside the same bake through Blender's importer, the add-on and its exporter.

./dev bench fbx [-- CHARACTER.fbx CLIP]
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

from bake import measure

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("SINEW_BUILD", ROOT / "build")).resolve()
SINEW = str(BUILD / "clients" / "cli" / "sinew")
PLAY_ASSET = str(BUILD / "tests" / "clients" / "assets" / "play_asset")
BLENDER = ["blender", "-b", "--factory-startup", "--python-exit-code", "1"]
BLENDER_RUNS = 2
FPS = "24"  # of a new Blender scene, so that both routes bake the same frames

EXPORT_SAMPLE = """
import bpy, numpy
numpy.bool = bool  # for the importer of Blender 3.4
bpy.ops.wm.read_factory_settings(use_empty=True)
bpy.ops.import_scene.gltf(filepath="sample.glb")
bpy.ops.export_scene.fbx(filepath="sample.fbx", bake_anim=False, add_leaf_bones=False)
"""


def run(*command: str) -> None:
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)


def add_take(character: str, clip: str) -> None:
    """Writes take.fbx with the clip on the character, and as good as no physics in it."""
    run(SINEW, "init", character, "-o", "physics.json")
    start = json.loads(Path("physics.json").read_text())["chains"][0]["start"]
    Path("still.json").write_text(json.dumps({"chains": [{"start": start, "influence": 0}]}))
    flags = ["--anim", clip, "--fps", FPS, "--physics", "still.json"]
    run(SINEW, "bake", character, "-o", "take.fbx", *flags)


def unpack_addon() -> str:
    script, daemon = ROOT / "clients" / "blender" / "package.py", BUILD / "server" / "sinewd"
    run(sys.executable, str(script), "--sinewd", str(daemon), "--output", "dist")
    for archive in Path("dist").glob("*.zip"):
        with zipfile.ZipFile(archive) as addon:
            if "sinew/bake_file.py" in addon.namelist():
                addon.extractall()
    os.environ["SINEWD"] = str(daemon)
    return str(Path("sinew/bake_file.py").resolve())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path, help="default: the sample character")
    files = [str(path.resolve()) for path in parser.parse_args().files]
    if len(files) not in (0, 2):
        parser.error("give a character and a clip, or neither")
    os.environ["PATH"] = "/usr/bin:/bin"  # Debian's Blender takes the first Python that it finds
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        os.environ["PWD"] = folder  # which Blender trusts
        if not files:
            run(SINEW, "sample", "-o", "sample.glb")
            run(*BLENDER, "--python-expr", EXPORT_SAMPLE)
        character, clip = files or ["sample.fbx", "sample.glb"]
        print(f"{Path(character).name} with {Path(clip).name}, at {FPS} fps")
        add_take(character, clip)
        measure("read and write back", [PLAY_ASSET, character, "copy.fbx"])
        measure("the same, with every key", [PLAY_ASSET, "take.fbx", "copy.fbx"])
        job = ["take.fbx", "-o", "out.fbx", "--physics", "physics.json"]
        _, ours = measure("sinew bake", [SINEW, "bake", *job, "--fps", FPS])
        through_blender = [*BLENDER, "--python", unpack_addon(), "--", *job]
        _, theirs = measure("through Blender", through_blender, BLENDER_RUNS)
        print(f"sinew bake takes 1/{theirs / ours:.0f} of the CPU time (target 1/10)")


if __name__ == "__main__":
    main()
