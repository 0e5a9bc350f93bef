"""The programs that the benchmark times. Each answers a line "N" with its ns a bone and frame."""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("SINEW_BUILD", ROOT / "build"))


@dataclass
class Contender:
    label: str
    command: list[str]
    frames: int
    times: list[float] = field(default_factory=list)

    def __post_init__(self) -> None:
        # Threads wait as they do in the daemon, and so leave the cores to the next contender.
        environment = {"OMP_WAIT_POLICY": "passive", **os.environ}
        self.process = subprocess.Popen(
            self.command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, env=environment
        )

    def ask(self, line: str) -> list[float]:
        assert self.process.stdin and self.process.stdout
        print(line, file=self.process.stdin, flush=True)
        answer = self.process.stdout.readline()
        if not answer:
            raise SystemExit(f"{self.label}: the program ended")
        return [float(word) for word in answer.split()]

    def run_round(self) -> None:
        self.times.append(self.ask(str(self.frames))[0])

    def close(self) -> None:
        self.process.communicate()


def sinew(
    label: str, workload: str, frames: int, simd: str = "auto", threads: int = 1, count: int = 1
) -> Contender:
    program = BUILD / "bench/solver/solver-bench"
    return Contender(label, [str(program), workload, simd, str(threads), str(count)], frames)


def has_simd(name: str) -> bool:
    command = [str(BUILD / "bench/solver/solver-bench"), "tail", name, "1", "1"]
    return subprocess.run(command, input=b"", capture_output=True, check=False).returncode == 0


def three_vrm() -> Contender | None:
    if not shutil.which("node") or not (ROOT / "node_modules/@pixiv").is_dir():
        print("three-vrm is skipped: it needs Node and `npm ci`", file=sys.stderr)
        return None
    return Contender(
        "three-vrm, one step", ["node", str(ROOT / "bench/solver/three-vrm/peer.js")], 241
    )


def bullet() -> Contender | None:
    query = ["pkg-config", "--cflags", "--libs", "bullet"]
    flags = subprocess.run(query, capture_output=True, text=True, check=False)
    if flags.returncode or not shutil.which("g++"):
        print("Bullet is skipped: it needs g++ and libbullet-dev", file=sys.stderr)
        return None
    program = BUILD / "bench/solver/bullet-bench"
    inputs = [
        ROOT / "bench/solver/bullet.cpp",
        BUILD / "bench/libreference.a",
        BUILD / "solver/libsinew-base.a",
    ]
    includes = [f"-I{ROOT / 'bench'}", f"-I{ROOT / 'solver/include'}"]
    subprocess.run(
        [
            "g++",
            "-std=c++17",
            "-O3",
            *includes,
            *map(str, inputs),
            *flags.stdout.split(),
            "-o",
            str(program),
        ],
        check=True,
    )
    return Contender("Bullet soft ropes, one step", [str(program)], 300)
