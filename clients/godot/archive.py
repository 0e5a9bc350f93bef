"""Writes the Godot plug-in's archive: the demo project, with the plug-in in addons/sinew."""

from __future__ import annotations

import argparse
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parent / "packaging"))

from release import ROOT, introspect, notices  # noqa: E402


def add_library(add_on: Path, build: Path, platform: str, name: str, tools: str) -> Path:
    folder = add_on / "bin" / platform
    folder.mkdir(parents=True)
    library = build / "clients" / "godot" / name
    subprocess.run([f"{tools}strip", "--strip-unneeded", "-o", folder / name, library], check=True)
    return folder


def write_project(project: Path, linux: Path, windows: Path | None, sinew: Path) -> None:
    shutil.copytree(HERE / "project", project)
    add_on = project / "addons" / "sinew"
    folder = add_library(add_on, linux, "linux-x64", "libsinew-godot.so", "")
    # Players' systems may lack it, and it cannot be linked into a shared library.
    openmp = subprocess.check_output(["cc", "-print-file-name=libgomp.so.1"], text=True)
    shutil.copy(openmp.strip(), folder)
    if windows:
        add_library(add_on, windows, "windows-x64", "libsinew-godot.dll", "x86_64-w64-mingw32-")
    shutil.copy(ROOT / "LICENSE", add_on)
    (add_on / "NOTICES").write_text(notices(linux), "utf-8")
    sample = [str(sinew), "sample", "-o", str(project / "demo" / "sample.glb")]
    subprocess.run(sample, check=True, stdout=subprocess.DEVNULL)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--linux", type=Path, required=True, help="a build folder")
    parser.add_argument("--windows", type=Path, help="a build folder")
    parser.add_argument("--sinew", type=Path, required=True, help="writes the demo's character")
    parser.add_argument("--output", type=Path, default=ROOT / "dist", help="a folder")
    arguments = parser.parse_args()
    version = introspect(arguments.linux, "projectinfo")["version"]
    name = f"sinew-{version}-godot"
    with tempfile.TemporaryDirectory() as folder:
        write_project(Path(folder, name), arguments.linux, arguments.windows, arguments.sinew)
        print(shutil.make_archive(str(arguments.output.resolve() / name), "zip", folder, name))


if __name__ == "__main__":
    main()
