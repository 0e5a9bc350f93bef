"""The wheel and the add-on, installed away from the checkout."""

import subprocess
import sys
import zipfile

import pytest
import tomllib


def test_the_wheel_brings_its_programs(dist, run, root, tmp_path):
    (wheel,) = dist.glob("*win_amd64.whl")
    run("-m", "venv", "--system-site-packages", tmp_path / "env", program=sys.executable)
    python, sinew = (tmp_path / "env" / "Scripts" / name for name in ("python.exe", "sinew.exe"))
    run("-m", "pip", "install", "--no-index", "--disable-pip-version-check", wheel, program=python)
    assert "tail.3" in run(root / "clients/python/examples/swing_tail.py", program=python).stdout
    assert (
        "Baked" in run("bake", "sample.glb", "-o", "a.glb", "--clip", "walk", program=sinew).stdout
    )


def test_the_add_on_runs_its_own_daemon_with_its_own_msgpack(dist, tmp_path):
    (archive,) = dist.glob("sinew-blender-*-windows-x64.zip")
    with zipfile.ZipFile(archive) as files:
        files.extractall(tmp_path)
    manifest = tomllib.loads((tmp_path / "blender_manifest.toml").read_text())
    assert manifest["platforms"] == ["windows-x64"]
    script = (
        "import msgpack, client; client.connect(sinewd='bin/sinewd.exe').describe();"
        "assert client.connection.msgpack.Unpacker is not msgpack.Unpacker"
    )
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)


@pytest.mark.parametrize(
    "library, function",
    [
        ("libsinew-character-*.dll", "sinew_character_load"),
        ("libsinew-client.dll", "sinew_client_open"),
        ("libsinew-solver-*.dll", "sinew_rig_create"),
    ],
)
def test_a_library_loads_by_itself(unpacked, run, library, function):
    (path,) = (unpacked / "bin").glob(library)
    run("-c", f"import ctypes; ctypes.CDLL({str(path)!r}).{function}", program=sys.executable)
