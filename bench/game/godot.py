"""Runs springs.gd in a headless Godot, with the plug-in of an archive."""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        shutil.unpack_archive(sys.argv[1], folder)
        (project,) = Path(folder).iterdir()
        # The editor would write this list.
        (project / ".godot").mkdir()
        listed = "res://addons/sinew/sinew.gdextension\n"
        (project / ".godot" / "extension_list.cfg").write_text(listed, "utf-8")
        shutil.copy(Path(__file__).with_name("springs.gd"), project)
        command = [os.environ["GODOT"], "--headless", "--path", str(project), "--fixed-fps", "60"]
        subprocess.run([*command, "--script", "res://springs.gd"], check=True, timeout=600)


if __name__ == "__main__":
    main()
