"""The add-on's zip files. This needs no Blender."""

import re
import zipfile

import blenders


def test_both_zips_hold_the_same_code_at_the_projects_version(root, sinewd, sinew, tmp_path):
    version = re.search(r"\bversion: '(.+?)'", (root / "meson.build").read_text())[1]
    blenders.package(sinewd, sinew, tmp_path)
    (path,) = tmp_path.glob(f"sinew-blender-{version}-*.zip")
    platform = path.stem.removeprefix(f"sinew-blender-{version}-")
    with (
        zipfile.ZipFile(path) as extension,
        zipfile.ZipFile(tmp_path / f"sinew-legacy-{version}-{platform}.zip") as legacy,
    ):
        files = {name: extension.read(name) for name in extension.namelist()}
        assert f'platforms = ["{platform}"]'.encode() in files.pop("blender_manifest.toml")
        assert files == {n.removeprefix("sinew/"): legacy.read(n) for n in legacy.namelist()}
    assert f'"version": ({version.replace(".", ", ")})'.encode() in files["__init__.py"]
    assert files["bin/sinewd"] == sinewd.read_bytes()
    assert b"from . import msgpack" in files["client/connection.py"]
    assert not [name for name in files if name.endswith(".so")]
