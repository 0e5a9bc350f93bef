"""Asks Godot for its interface header, and for the hashes by which it hands out its methods."""

from __future__ import annotations

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

CLASSES = ["Node", "Node3D", "Skeleton3D", "SkeletonModifier3D"]


def main() -> None:
    interface, hashes = map(Path, sys.argv[1:])
    godot = shutil.which(os.environ.get("GODOT") or "godot")
    if not godot:
        sys.exit("the plug-in needs Godot 4.6 or later: put it on PATH as godot, or set GODOT")
    with tempfile.TemporaryDirectory() as folder:
        dumps = ["--dump-gdextension-interface", "--dump-extension-api"]
        command = [os.path.abspath(godot), "--headless", "--quiet", *dumps]
        subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)
        shutil.copy(Path(folder, "gdextension_interface.h"), interface)
        api = json.loads(Path(folder, "extension_api.json").read_text("utf-8"))
    owners = {each["name"]: each["methods"] for each in api["classes"] if each["name"] in CLASSES}
    owners["utility"] = api["utility_functions"]
    lines = [
        f"#define HASH_{owner}_{method['name']} {method['hash']}LL\n"
        for owner, methods in owners.items()
        for method in methods
    ]
    hashes.write_text("".join(lines), "utf-8")


if __name__ == "__main__":
    main()
