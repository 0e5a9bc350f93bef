"""The programs that the benchmark times, a round at a time."""

from __future__ import annotations

import json
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("SINEW_BUILD", ROOT / "build"))
SOLVER_BENCH, SINEWD, SINEW = "bench/solver/solver-bench", "server/sinewd", "clients/cli/sinew"

sys.path.append(str(ROOT / "clients/python/src"))

from sinew_client import connect  # noqa: E402


@dataclass
class Contender:
    """Its times are nanoseconds a bone and frame, one for each round."""

    label: str
    simd: str
    threads: int = 1
    bones: int = 0  # simulated, where a figure needs them
    elapsed: list[float] = field(default_factory=list)
    cpu: list[float] = field(default_factory=list)

    def measure(self) -> tuple[float, float]:
        """Runs a round, and returns its time by the clock and of CPU."""
        raise NotImplementedError

    def close(self) -> None:
        pass

    def run_round(self) -> None:
        elapsed, cpu = self.measure()
        self.elapsed.append(elapsed)
        self.cpu.append(cpu)

    @property
    def times(self) -> list[float]:
        """CPU time suffers less from other programs, but does not show what threads gain."""
        return self.cpu if self.threads == 1 else self.elapsed


class Program(Contender):
    """A process that answers a line "N" by running N frames, and printing both times."""

    def __init__(
        self, label: str, simd: str, command: list[str], frames: int, threads: int = 1
    ) -> None:
        super().__init__(label, simd, threads)
        self.frames = frames
        # Threads wait as they do in the daemon, and so leave the cores to the next contender.
        environment = {"OMP_WAIT_POLICY": "passive", **os.environ}
        self.process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, env=environment
        )

    def ask(self, line: str) -> tuple[float, float]:
        assert self.process.stdin and self.process.stdout
        print(line, file=self.process.stdin, flush=True)
        answer = self.process.stdout.readline()
        if not answer:
            raise SystemExit(f"{self.label}: the program ended")
        first, second = answer.split()
        return float(first), float(second)

    def measure(self) -> tuple[float, float]:
        return self.ask(str(self.frames))

    def close(self) -> None:
        self.process.communicate()


def sinew_bench(flags: str) -> dict[str, float]:
    command = [str(BUILD / "bench/load/sinew-bench"), *flags.split(), "--json"]
    figures: dict[str, float] = json.loads(subprocess.check_output(command))
    return figures


class Socket(Contender):
    """Reference characters in a daemon with one thread that simulates."""

    def __init__(self, label: str, flags: str) -> None:
        super().__init__(label, chosen_simd(BUILD))
        self.flags = flags
        self.runs: list[dict[str, float]] = []

    def measure(self) -> tuple[float, float]:
        run = sinew_bench(f"load --threads 1 --seconds 0.5 {self.flags}")
        self.runs.append(run)
        return run["ns_per_bone"], run["daemon_cpu_ns_per_bone"]


@cache
def chosen_simd(build: Path) -> str:
    with connect(sinewd=build / SINEWD) as daemon:
        return str(daemon.hello["simd"])


def sinew(
    label: str,
    workload: str,
    frames: int,
    simd: str = "auto",
    threads: int = 1,
    count: int = 1,
    build: Path = BUILD,
) -> Program:
    command = [str(build / SOLVER_BENCH), workload, simd, str(threads), str(count)]
    used = chosen_simd(build) if simd == "auto" else "scalar" if simd == "plain" else simd
    return Program(label, used, command, frames, threads)


def has_simd(name: str) -> bool:
    command = [str(BUILD / SOLVER_BENCH), "tail", name, "1", "1"]
    return subprocess.run(command, input=b"", capture_output=True, check=False).returncode == 0


def three_vrm() -> Program | None:
    if not shutil.which("node") or not (ROOT / "node_modules/@pixiv").is_dir():
        return None
    command = ["node", str(ROOT / "bench/solver/three-vrm/peer.js")]
    return Program("three-vrm, one step", "", command, 241)


def bullet() -> Program | None:
    query = ["pkg-config", "--cflags", "--libs", "bullet"]
    flags = subprocess.run(query, capture_output=True, text=True, check=False)
    if flags.returncode or not shutil.which("g++"):
        return None
    program = BUILD / "bench/solver/bullet-bench"
    inputs = [
        ROOT / "bench/solver/bullet.cpp",
        BUILD / "bench/libreference.a",
        BUILD / "solver/libsinew-base.a",
    ]
    compiler = ["g++", "-std=c++17", "-O3", f"-I{ROOT / 'bench'}", f"-I{ROOT / 'solver/include'}"]
    subprocess.run(
        [*compiler, *map(str, inputs), *flags.stdout.split(), "-o", str(program)], check=True
    )
    return Program("Bullet's soft ropes, one step", "", [str(program)], 600)
