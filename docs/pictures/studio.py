"""Runs the product: the sample through `sinew bake`, small rigs through a daemon."""

import json
import re
import subprocess
from collections.abc import Callable
from pathlib import Path

import sinew_client
from character import Character, Json
from render import Floats

DOCS = Path(__file__).resolve().parent.parent
FPS = 60


def recipe(page: str, heading: str) -> Json:
    """The first JSON block under a heading, so that a picture shows what its page says."""
    section = (DOCS / page).read_text().split(f"# {heading}\n")[1]
    return dict(json.loads(re.findall(r"```json\n(.*?)```", section, re.DOTALL)[0]))


def eased(time: float, start: float, end: float) -> float:
    share = min(max((time - start) / (end - start), 0), 1)
    return share * share * (3 - 2 * share)


def strand(
    bones: list[sinew_client.Bone], name: str, count: int, start: Floats, step: Floats
) -> None:
    """Hangs NAME.1 to NAME.COUNT from the first bone."""
    for i in range(count):
        parent, place = (len(bones) - 1, step) if i else (0, start)
        bones.append(sinew_client.Bone(f"{name}.{i + 1}", parent, list(place), tail=list(step)))


class Studio:
    def __init__(self, build: Path, scratch: Path) -> None:
        self.build, self.scratch = build, scratch
        self.sample = scratch / "sample.glb"
        self.sinew("sample", "-o", self.sample)

    def sinew(self, *arguments: str | Path) -> None:
        command = [self.build / "clients/cli/sinew", *arguments]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)

    def sample_physics(self) -> Json:
        return dict(json.loads(self.sample.with_suffix(".sinew.json").read_text()))

    def bake(self, physics: Json, *flags: str) -> Character:
        document, output = self.scratch / "physics.json", self.scratch / "baked.glb"
        document.write_text(json.dumps(physics))
        self.sinew("bake", self.sample, "--quiet", "--physics", document, "-o", output, *flags)
        return Character(output)

    def play(
        self,
        bones: list[sinew_client.Bone],
        physics: Json,
        seconds: float,
        root: Callable[[float], list[float]],
        settle: float = 2,
    ) -> list[Json]:
        """An inspection of each frame, while the first bone moves to root(time)."""
        with sinew_client.connect(sinewd=self.build / "server/sinewd") as client:
            rig = client.create_rig(bones, {"version": 1, **physics})
            pose, frames = rig.rest_pose(), []
            for frame in range(-round(settle * FPS), round(seconds * FPS)):
                pose[0, :3] = root(max(frame / FPS, 0))
                rig.step(pose, dt=1 / FPS)
                if frame >= 0:
                    frames.append(dict(rig.inspect()))
            return frames
