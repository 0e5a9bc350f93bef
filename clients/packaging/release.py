"""Turns a standalone build into an archive, a wheel and the Blender add-on's zip files."""

from __future__ import annotations

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path, PurePath
from typing import Any

import tomllib
from wheel.wheelfile import WheelFile

ROOT = Path(__file__).resolve().parents[2]

# On Linux the programs are static, and ask nothing of the C library.
WHEEL_TAGS = {
    "linux-arm64": ["manylinux_2_17_aarch64", "musllinux_1_1_aarch64"],
    "linux-x64": ["manylinux_2_17_x86_64", "musllinux_1_1_x86_64"],
    "macos-arm64": ["macosx_11_0_arm64"],
    "macos-x64": ["macosx_11_0_x86_64"],
    "windows-x64": ["win_amd64"],
}

NOTICE = """\
Sinew's programs contain the libraries below, zlib (Zlib licence) and parts of the compiler's
runtime: GCC's (GPL 3 with the Runtime Library Exception), and on Linux glibc (LGPL 2.1) or on
Windows MinGW-w64's (ZPL 2.1 and MIT). To link them anew, build Sinew from its sources, whose
subprojects/*.wrap files name those of each library.
"""
LICENCE_FILES = ["COPYING", "COPYING*v3", "LICENSE", "LICENSE.md", "LICENSE_1_0.txt"]


def introspect(build: Path, subject: str) -> Any:
    return json.loads((build / "meson-info" / f"intro-{subject}.json").read_text("utf-8"))


def notices(build: Path) -> str:
    text = NOTICE
    for library in introspect(build, "projectinfo")["subprojects"]:
        if library["name"] == "cmocka":
            continue
        (folder,) = (ROOT / "subprojects").glob(f"{library['name']}-*{library['version']}*/")
        for path in (path for pattern in LICENCE_FILES for path in folder.glob(pattern)):
            text += f"\n== {library['name']} {library['version']} ==\n\n{path.read_text('utf-8')}"
    return text


def install(build: Path, folder: Path) -> None:
    staging = folder.with_name("staging")
    command = ["meson", "install", "-C", str(build), "--no-rebuild", "--destdir", str(staging)]
    subprocess.run([*command, "--quiet"], check=True)
    (prefix,) = (o["value"] for o in introspect(build, "buildoptions") if o["name"] == "prefix")
    staging.joinpath(*PurePath(prefix).parts[1:]).rename(folder)
    # The unit names the daemon by an absolute path, which an archive does not have.
    shutil.rmtree(folder / "share" / "systemd", ignore_errors=True)
    shutil.copy(ROOT / "LICENSE", folder)
    (folder / "NOTICES").write_text(notices(build), "utf-8")


def write_wheel(installed: Path, version: str, platform: str, output: Path) -> Path:
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    stem, tags = f"{project['name']}-{version}", WHEEL_TAGS[platform]
    metadata = [
        "Metadata-Version: 2.1",
        f"Name: {project['name']}",
        f"Version: {version}",
        f"Summary: {project['description']}",
        f"Requires-Python: {project['requires-python']}",
        *(f"Requires-Dist: {need}" for need in project["dependencies"]),
    ]
    layout = ["Wheel-Version: 1.0", "Root-Is-Purelib: false", *(f"Tag: py3-none-{t}" for t in tags)]
    client = ROOT / "clients" / "python" / "src" / "sinew_client"
    path = output / f"{stem}-py3-none-{'.'.join(tags)}.whl"
    with WheelFile(path, "w") as wheel:
        for source in sorted([*client.glob("*.py"), client / "py.typed"]):
            wheel.write(str(source), f"sinew_client/{source.name}")
        for name in ("sinew", "sinewd"):
            source = program(installed, name, platform)
            wheel.write(str(source), f"{stem}.data/scripts/{source.name}")
        for name in ("LICENSE", "NOTICES"):
            wheel.write(str(installed / name), f"{stem}.dist-info/{name}")
        wheel.writestr(f"{stem}.dist-info/METADATA", "\n".join(metadata) + "\n")
        wheel.writestr(f"{stem}.dist-info/WHEEL", "\n".join(layout) + "\n")
    return path


def program(installed: Path, name: str, platform: str) -> Path:
    return installed / "bin" / (f"{name}.exe" if platform.startswith("windows") else name)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="configured with standalone.ini, and built")
    parser.add_argument("platform", choices=WHEEL_TAGS)
    parser.add_argument("--output", type=Path, default=ROOT / "dist", help="a folder")
    arguments = parser.parse_args()
    platform, output = arguments.platform, arguments.output.resolve()

    output.mkdir(parents=True, exist_ok=True)
    version = introspect(arguments.build, "projectinfo")["version"]
    name = f"sinew-{version}-{platform}"
    with tempfile.TemporaryDirectory() as folder:
        installed = Path(folder, name)
        install(arguments.build, installed)
        kind = "zip" if platform.startswith("windows") else "gztar"
        print(shutil.make_archive(str(output / name), kind, folder, name))
        print(write_wheel(installed, version, platform, output), flush=True)
        add_on = [sys.executable, ROOT / "clients" / "blender" / "package.py"]
        add_on += ["--sinewd", program(installed, "sinewd", platform), "--platform", platform]
        add_on += ["--sinew", program(installed, "sinew", platform)]
        add_on += ["--notices", installed / "NOTICES", "--output", output]
        subprocess.run(list(map(str, add_on)), check=True)


if __name__ == "__main__":
    main()
