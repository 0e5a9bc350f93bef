"""Installs the packaged add-on as a user would, and gives each check an empty scene."""

import importlib
import os
import sys
from pathlib import Path

import bpy
import numpy as np
import pytest

PATIENCE_SECONDS = 120
MODULE = "bl_ext.user_default.sinew" if bpy.app.version >= (4, 2) else "sinew"


def install(dist):
    if bpy.app.version >= (4, 2):
        (archive,) = dist.glob("sinew-blender-*.zip")
        bpy.ops.extensions.package_install_files(
            filepath=str(archive), repo="user_default", enable_on_install=True
        )
        return
    np.bool = bool  # for the glTF add-on of 3.4
    (archive,) = dist.glob("sinew-legacy-*.zip")
    bpy.ops.preferences.addon_install(filepath=str(archive))
    bpy.ops.preferences.addon_enable(module=MODULE)


@pytest.fixture(scope="session")
def addon():
    install(Path(os.environ["SINEW_DIST"]))
    return sys.modules[MODULE]


@pytest.fixture(scope="session")
def part(addon):
    """`part("live.stage")` is that module of the installed add-on."""
    return lambda name: importlib.import_module(f"{addon.__name__}.{name}")


@pytest.fixture(scope="session")
def build():
    return Path(os.environ["SINEW_BUILD"])


@pytest.fixture
def preferences(addon):
    yield bpy.context.preferences.addons[addon.__name__].preferences
    chosen = bpy.context.preferences.addons[addon.__name__].preferences  # it may be registered anew
    for name in ("sinewd", "address", "token", "token_file"):
        if getattr(chosen, name):
            setattr(chosen, name, "")


@pytest.fixture(autouse=True)
def scene(preferences, capfd):
    if preferences.timeout != PATIENCE_SECONDS:
        preferences.timeout = PATIENCE_SECONDS
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.context.scene.frame_end = 24
    yield bpy.context.scene
    # Blender prints what a handler or an update function raises, and goes on.
    printed = "".join(capfd.readouterr())
    if (start := printed.find("Traceback")) >= 0:
        pytest.fail(printed[start : start + 3000], pytrace=False)


@pytest.fixture
def player(part):
    return lambda obj: part("live.stage").existing_player(obj, bpy.context.scene)


@pytest.fixture
def problems(part):
    return lambda obj: "\n".join(part("diagnostics").problems(obj, bpy.context.scene))


@pytest.fixture
def sign(part):
    return lambda: part("ui.overlay").sign(bpy.context.scene)
