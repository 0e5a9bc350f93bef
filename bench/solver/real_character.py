"""Times a character from a file, as a build's own `sinew init` and `sinew bake` define its rig."""

from __future__ import annotations

import json
import math
import os
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgpack
from contenders import BUILD, SINEW, SINEWD, Contender
from sinew_client import connect

FPS, ROUND_FRAMES = 60, 600

# Stands in for the daemon, and keeps the requests. The daemon makes its output non-blocking:
# without `cat` that would be the socket that `tee` reads.
RECORDER = '#!/bin/sh\ntee "$RECORD" | "$RECORDED_DAEMON" "$@" | cat\n'


@dataclass
class Scene:
    name: str
    character: Path
    clip_flags: list[str]  # of `sinew bake`


def run_sinew(build: Path, *words: str | Path, environment: dict[str, str] | None = None) -> None:
    environment = {**os.environ, "SINEWD": str(build / SINEWD), **(environment or {})}
    command = [build / SINEW, *words]
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    if done.returncode:
        raise SystemExit(f"{build / SINEW} failed:\n{done.stderr.strip()}")


def sample_character(folder: Path) -> Path:
    run_sinew(BUILD, "sample", "-o", folder / "sample.glb")
    return folder / "sample.glb"


def record_bake(scene: Scene, build: Path) -> tuple[str, list[tuple[str, dict[str, Any]]]]:
    """Returns the clip's name, and the method and params of each request."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        physics, report, record = folder / "physics.json", folder / "report.json", folder / "record"
        recorder = folder / "recorder"
        recorder.write_text(RECORDER)
        recorder.chmod(0o700)
        run_sinew(build, "init", scene.character, "-o", physics)
        flags = [*scene.clip_flags, f"--fps={FPS}", "--preroll=0", f"--physics={physics}"]
        flags += [f"--report={report}", f"--output={folder / 'baked.glb'}"]
        run_sinew(
            build,
            "bake",
            scene.character,
            *flags,
            environment={
                "SINEWD": str(recorder),
                "RECORD": str(record),
                "RECORDED_DAEMON": str(build / SINEWD),
            },
        )
        clips = [clip["name"] for clip in json.loads(report.read_text())["clips"]]
        if len(clips) != 1:
            raise SystemExit(f"Choose one clip with --clip: {', '.join(clips)}")
        with record.open("rb") as stream:
            messages = msgpack.Unpacker(stream, max_buffer_size=0)
            return clips[0], [(method, params[0]) for _, _, method, params in messages if params]


class RealCharacter(Contender):
    """Plays the clip over and over. Its CPU time is what the daemon's `stats` give the solver."""

    def __init__(self, label: str, scene: Scene, build: Path) -> None:
        self.clip, requests = record_bake(scene, build)
        # A bake also has a first frame of no length, and may end on a short one.
        self.poses = [
            params["pose"]
            for method, params in requests
            if method == "rig.step" and math.isclose(params["dt"], 1 / FPS, rel_tol=1e-3)
        ]
        if not self.poses:
            raise SystemExit(f"The clip {self.clip} is shorter than a frame")
        definition = next(params for method, params in requests if method == "rig.create")
        self.daemon = connect(sinewd=build / SINEWD, flags=["--threads", "1"])
        rig = self.daemon.call("rig.create", **definition)
        self.rig, self.frame = rig["rig"], 0
        super().__init__(label, self.daemon.hello["simd"], bones=len(rig["outputs"]))

    def solver_seconds(self) -> float:
        return float(self.daemon.stats()["cpu_seconds"]["solver"])

    def measure(self) -> tuple[float, float]:
        start, cpu_start, first = time.perf_counter(), self.solver_seconds(), self.frame
        while self.frame < first + ROUND_FRAMES:
            for pose in self.poses:
                reply = self.daemon.call("rig.step", rig=self.rig, dt=1 / FPS, pose=pose)
            self.frame = reply["frame"]
        scale = 1e9 / (self.frame - first) / self.bones
        return (time.perf_counter() - start) * scale, (self.solver_seconds() - cpu_start) * scale

    def close(self) -> None:
        self.daemon.close()
