"""Writes the add-on's two zip files: an extension for Blender 4.2 and later, and a classic add-on.

Both carry the Python client, msgpack and the programs, so that they install with no pip step.
"""

from __future__ import annotations

import argparse
import platform
import re
import sys
import zipfile
from collections.abc import Iterator
from pathlib import Path

import msgpack

ADDON = Path(__file__).resolve().parent / "sinew"
ROOT = ADDON.parents[2]
CLIENT = ROOT / "clients" / "python" / "src" / "sinew_client"
MANIFEST = "blender_manifest.toml"
PLATFORMS = ["linux-arm64", "linux-x64", "macos-arm64", "macos-x64", "windows-x64"]

_MSGPACK_NOTICE = """\
This folder is msgpack for Python, {version}: https://github.com/msgpack/msgpack-python
Copyright INADA Naoki. Apache License 2.0: https://www.apache.org/licenses/LICENSE-2.0
"""


def own_platform() -> str:
    system = {"darwin": "macos", "win32": "windows"}.get(sys.platform, sys.platform)
    return f"{system}-{'arm64' if platform.machine().lower() in ('aarch64', 'arm64') else 'x64'}"


def _files(folder: Path, *patterns: str) -> Iterator[tuple[str, bytes]]:
    for path in sorted(path for pattern in patterns for path in folder.rglob(pattern)):
        yield path.relative_to(folder).as_posix(), path.read_bytes()


def _contents(sinewd: Path | None, sinew: Path | None) -> dict[str, bytes]:
    contents = dict(_files(ADDON, "*.py"))
    contents["LICENSE"] = (ROOT / "LICENSE").read_bytes()
    # As a private subpackage, msgpack cannot clash with another add-on's copy. Its compiled part
    # could, since it registers itself under its own name, so only the plain Python is taken.
    for name, data in _files(CLIENT, "*.py"):
        contents[f"client/{name}"] = data.replace(
            b"\nimport msgpack\n", b"\nfrom . import msgpack\n"
        )
    for name, data in _files(Path(msgpack.__file__).parent, "*.py"):
        contents[f"client/msgpack/{name}"] = data
    notice = _MSGPACK_NOTICE.format(version=".".join(map(str, msgpack.version)))
    contents["client/msgpack/NOTICE"] = notice.encode()
    if sinewd:
        contents[f"bin/{sinewd.name}"] = sinewd.read_bytes()
    if sinew:
        contents[f"bin/{sinew.name}"] = sinew.read_bytes()
    return contents


def _write(path: Path, contents: dict[str, bytes]) -> None:
    with zipfile.ZipFile(path, "w") as archive:
        for name, data in sorted(contents.items()):
            entry = zipfile.ZipInfo(name)  # with a fixed date, so equal sources give equal bytes
            entry.external_attr = (0o100755 if "bin/sinew" in name else 0o100644) << 16
            archive.writestr(entry, data, zipfile.ZIP_DEFLATED)
    print(path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sinewd", type=Path, help="the daemon to bundle")
    parser.add_argument("--sinew", type=Path, help="the command, which reads VRM springs")
    parser.add_argument("--platform", choices=PLATFORMS, default=own_platform(), help="its system")
    parser.add_argument("--notices", type=Path, help="the licences of the libraries in it")
    parser.add_argument("--output", type=Path, default=ROOT / "dist", help="a folder")
    arguments = parser.parse_args()

    manifest = (ADDON / MANIFEST).read_text()
    (version,) = re.findall(r'^version = "(.+)"', manifest, re.MULTILINE)
    contents = _contents(arguments.sinewd, arguments.sinew)
    if arguments.notices:
        contents["bin/NOTICES"] = arguments.notices.read_bytes()
    if arguments.sinewd:
        manifest = f'platforms = ["{arguments.platform}"]\n{manifest}'
        version += f"-{arguments.platform}"
    folder = arguments.output
    folder.mkdir(parents=True, exist_ok=True)
    _write(folder / f"sinew-blender-{version}.zip", contents | {MANIFEST: manifest.encode()})
    _write(folder / f"sinew-legacy-{version}.zip", {f"sinew/{k}": v for k, v in contents.items()})


if __name__ == "__main__":
    main()
