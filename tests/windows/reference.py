"""Runs the commands whose files every system must write alike: reference.py SINEW FOLDER"""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
ASSETS = Path(os.environ.get("SINEW_ASSETS", ROOT.parent / "shared" / "assets"))

SAMPLE = ["sample.glb", "--physics", "sample.sinew.json"]
COMMANDS = [
    ["bake", *SAMPLE, "-o", "out/plain.glb"],
    ["bake", *SAMPLE, "-o", "out/loop.gltf", "--clip", "[vw]*", "--loop", "--fps", "50"],
    ["bake", *SAMPLE, "-o", "out/thin.glb", "--clip", "#1", "--simplify", "0.001"],
    ["init", "sample.glb", "-o", "out/found.sinew.json"],
]
REAL_FILES = {
    "vrm/shapell.vrm": "hero.vrm",
    "vrma/m2m-walk.vrma": "walk.vrma",
    "fbx/shapell_generic.fbx": "hero.fbx",
    "bvh/cmu-05_20.bvh": "dance.bvh",
}
REAL_COMMANDS = [
    ["bake", "hero.vrm", "--anim", "walk.vrma", "--detect", "--loop", "-o", "out/hero.vrm"],
    ["init", "hero.fbx", "-o", "out/h.json"],
    ["bake", "hero.fbx", "--anim", "dance.bvh", "--physics", "out/h.json", "-o", "out/hero.fbx"],
]


def main(sinew, folder):
    folder.mkdir(parents=True)
    commands = COMMANDS
    if all((ASSETS / name).is_file() for name in REAL_FILES):
        for name, copy in REAL_FILES.items():
            shutil.copyfile(ASSETS / name, folder / copy)
        commands = COMMANDS + REAL_COMMANDS
    for words in [["sample", "-o", "sample.glb"], *commands]:
        subprocess.run([sinew, *words], cwd=folder, check=True, stdout=subprocess.DEVNULL)
    (folder / "commands.json").write_text(json.dumps(commands))


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), Path(sys.argv[2]))
