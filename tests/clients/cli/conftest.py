"""Runs `sinew` in a test's own folder."""

import json
import subprocess

import pytest
from character import Character
from poses import Poses
from scene import Scene


class Bakery:
    def __init__(self, sinew, folder):
        self.sinew, self.folder = sinew, folder

    def run(self, *arguments, code=0):
        command = [self.sinew, *map(str, arguments)]
        done = subprocess.run(command, cwd=self.folder, capture_output=True, text=True, timeout=300)
        assert done.returncode == code, done.stderr
        return done

    def arguments(self, source, flags, physics, output):
        if isinstance(source, Scene):
            source = source.write(self.folder / "in.glb")
        if physics is not None:
            (self.folder / "physics.json").write_text(json.dumps({"version": 1} | physics))
            flags = (*flags, "--physics", "physics.json")
        return "bake", source, "-o", output, *flags

    def __call__(self, source, *flags, physics=None, output="out.glb"):
        """Bakes a Scene or a file. The Character that comes back has the `report` too."""
        done = self.run(*self.arguments(source, flags, physics, output), "--report", "report.json")
        baked = Character(self.folder / output)
        baked.report = json.loads((self.folder / "report.json").read_text())
        baked.stdout, baked.stderr = done.stdout, done.stderr
        return baked

    def refuses(self, source, *flags, physics=None, code=3):
        """The message of a bake that fails, and must leave the folder as it was."""
        arguments = self.arguments(source, flags, physics, "out.glb")
        (self.folder / "out.glb").write_bytes(b"earlier")
        before = set(self.folder.rglob("*"))
        done = self.run(*arguments, code=code)
        assert (self.folder / "out.glb").read_bytes() == b"earlier"
        assert set(self.folder.rglob("*")) == before
        return done.stderr


@pytest.fixture
def bake(sinew, tmp_path):
    return Bakery(sinew, tmp_path)


@pytest.fixture(scope="session")
def play_asset(build):
    return build / "tests" / "clients" / "assets" / "play_asset"


@pytest.fixture
def poses(play_asset, tmp_path):
    return lambda path: Poses(play_asset, tmp_path / path)
