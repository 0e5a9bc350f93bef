"""The versions of Blender to test with, and how to start each."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[3]

# Each `bpy` package runs on one Python, with the numpy that its Blender ships.
PACKAGES = {"bpy-4.2.0": ("3.11", "numpy<2"), "bpy-5.3.1": ("3.13", "numpy")}
SYSTEM = "system"


class UnavailableError(Exception):
    pass


def find_python(version):
    pyenv = Path(os.environ.get("PYENV_ROOT", Path.home() / ".pyenv"))
    candidates = [shutil.which(f"python{version}"), *pyenv.glob(f"versions/{version}.*/bin/python")]
    for candidate in filter(None, candidates):
        if (
            subprocess.run([candidate, "-c", "import ensurepip"], capture_output=True).returncode
            == 0
        ):
            return candidate
    raise UnavailableError(f"it needs Python {version}, on PATH or from pyenv")


def install_package(name):
    """Once, into .cache or $SINEW_BPY_CACHE. Returns the environment's Python."""
    folder = Path(os.environ.get("SINEW_BPY_CACHE", ROOT / ".cache")) / name
    python, stamp = folder / "bin" / "python", folder / "installed"
    if not stamp.exists():
        version, numpy = PACKAGES[name]
        pip = [python, "-m", "pip", "install", "-q", "--no-compile", name.replace("-", "==")]
        for command in (
            [find_python(version), "-m", "venv", "--clear", folder],
            [*pip, numpy, "pytest"],
            [python, "-c", "import bpy"],
        ):
            done = subprocess.run(command, capture_output=True, text=True)
            if done.returncode:
                raise UnavailableError(f"it does not install: {done.stderr.strip()[-400:]}")
        stamp.touch()
    return python


def command(name, window=False):
    """What comes before a script's path."""
    if name != SYSTEM:
        return [install_package(name)]
    if (blender := shutil.which("blender")) is None:
        raise UnavailableError("there is no blender on PATH")
    return [
        blender,
        "--enable-event-simulate" if window else "-b",
        "--python-exit-code",
        "1",
        "--python",
    ]


def package(sinewd, sinew, folder):
    script = ROOT / "clients" / "blender" / "package.py"
    words = [sys.executable, script, "--sinewd", sinewd, "--sinew", sinew, "--output", folder]
    subprocess.run(words, check=True, stdout=subprocess.DEVNULL)
    return folder


def environment(name, home, dist, build):
    """Keeps Blender away from the user's own preferences and add-ons."""
    variables = {key: value for key, value in os.environ.items() if not key.startswith("PYTEST_")}
    for key in ("SINEWD", "SINEW_TOKEN_FILE", "PYTHONPATH", "VIRTUAL_ENV"):
        variables.pop(key, None)
    for kind in ("RESOURCES", "CONFIG", "SCRIPTS", "EXTENSIONS"):
        (folder := home / kind.lower()).mkdir(parents=True, exist_ok=True)
        variables[f"BLENDER_USER_{kind}"] = str(folder)
    if name == SYSTEM:
        variables["PATH"] = "/usr/bin:/bin"  # Debian's Blender takes the first Python that it finds
    return variables | {
        "SINEW_DIST": str(dist),
        "SINEW_BUILD": str(build),
        "SINEW_PYTEST_PATH": str(Path(pytest.__file__).parents[1]),
    }
