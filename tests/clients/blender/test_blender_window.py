"""The panels, the overlay and playback in a real window."""

import shutil
import subprocess
from pathlib import Path

import blenders
import pytest

pytestmark = pytest.mark.blender


def test_in_a_window(sinewd, sinew, build, tmp_path):
    if not (shutil.which("blender") and shutil.which("xvfb-run")):
        pytest.skip("the window was not tested: it needs blender and xvfb-run")
    dist = blenders.package(sinewd, sinew, tmp_path / "dist")
    script = Path(__file__).with_name("inside") / "in_a_window.py"
    screen = [shutil.which("xvfb-run"), "-a", "-s", "-screen 0 1100x700x24"]
    blender = blenders.command(blenders.SYSTEM, window=True)
    printed = subprocess.check_output(
        [*screen, "timeout", "600", *blender, script, "--", tmp_path / "window.png"],
        env=blenders.environment(blenders.SYSTEM, tmp_path, dist, build),
        stderr=subprocess.STDOUT,
        text=True,
    )
    assert "The window passed" in printed and "Traceback" not in printed, printed
