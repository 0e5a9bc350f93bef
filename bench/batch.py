"""Bakes many clips of the sample with `sinew batch`: cores kept busy, peak memory, a second run,
and how the cost grows with the manifest and with the clips of a file.
"""

from __future__ import annotations

import argparse
import json
import os
import select
import struct
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

BUILD = Path(os.environ.get("SINEW_BUILD", Path(__file__).resolve().parent.parent / "build"))
SINEW = BUILD / "clients" / "cli" / "sinew"
CLIPS = ("walk", "run", "spin", "kick")
SAMPLING_SECONDS = 0.05


@dataclass
class Run:
    seconds: float
    cpu_seconds: float
    peak_mib: float


def peak_kib(process: int) -> int:
    """The peak resident size of a process so far; 0 once it has ended."""
    try:
        status = Path(f"/proc/{process}/status").read_text()
    except OSError:
        return 0
    return int(status.split("VmHWM:")[1].split()[0]) if "VmHWM:" in status else 0


def run_batch(manifest: Path, threads: int, *flags: str) -> Run:
    """Measures the command and its daemon together. Memory is the sum of their peaks."""
    command = [str(SINEW), "batch", str(manifest), "--progress", "none", "--threads", str(threads)]
    before, started = os.times(), time.perf_counter()
    peaks: dict[int, int] = {}
    with subprocess.Popen([*command, *flags], stdout=subprocess.DEVNULL) as process:
        children = Path(f"/proc/{process.pid}/task/{process.pid}/children")
        ended = select.poll()
        ended.register(os.pidfd_open(process.pid), select.POLLIN)
        while not ended.poll(1000 * SAMPLING_SECONDS):
            for member in [process.pid, *map(int, children.read_text().split())]:
                peaks[member] = max(peaks.get(member, 0), peak_kib(member))
    seconds, after = time.perf_counter() - started, os.times()
    if process.returncode != 0:
        sys.exit(f"sinew batch ended with {process.returncode}")
    cpu = (
        after.children_user + after.children_system - before.children_user - before.children_system
    )
    return Run(seconds, cpu, sum(peaks.values()) / 1024)


def write_manifest(folder: Path, count: int) -> Path:
    jobs = [{"output": f"out{count}/{i}.glb", "clip": CLIPS[i % len(CLIPS)]} for i in range(count)]
    defaults = {"input": "sample.glb", "physics": "sample.sinew.json"}
    path = folder / f"{count}.json"
    path.write_text(json.dumps({"version": 1, "defaults": defaults, "jobs": jobs}))
    return path


def write_clip_jobs(folder: Path, count: int) -> Path:
    """A job for each clip of a sample that has its first clip `count` times."""
    content = (folder / "sample.glb").read_bytes()
    (size,) = struct.unpack_from("<I", content, 12)
    document = json.loads(content[20 : 20 + size])
    document["animations"] = [document["animations"][0] | {"name": f"c{i}"} for i in range(count)]
    document["buffers"][0]["uri"] = "clips.bin"
    (folder / "clips.bin").write_bytes(content[28 + size :])
    (folder / f"clips{count}.gltf").write_text(json.dumps(document))
    job = {"input": f"clips{count}.gltf", "output": f"clips{count}/{{clip}}.glb"}
    job["physics"] = "sample.sinew.json"
    path = folder / f"clips{count}.json"
    path.write_text(json.dumps({"version": 1, "jobs": [job]}))
    return path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clips", type=int, default=500)
    parser.add_argument("--cores", type=int, default=2)
    arguments = parser.parse_args()
    cores = sorted(os.sched_getaffinity(0))[: arguments.cores]
    os.sched_setaffinity(0, cores)
    many, few = arguments.clips, max(arguments.clips // 10, 1)

    with tempfile.TemporaryDirectory(prefix="sinew-") as name:
        folder = Path(name)
        sample = [str(SINEW), "sample", "-o", str(folder / "sample.glb")]
        subprocess.run(sample, check=True, capture_output=True)
        small = run_batch(write_manifest(folder, few), len(cores))
        manifest = write_manifest(folder, many)
        large = run_batch(manifest, len(cores))
        again = run_batch(manifest, len(cores))
        tasks = [
            run_batch(write_manifest(folder, jobs), 1, "--tasks", "0-9") for jobs in (1000, 10000)
        ]
        clips = [run_batch(write_clip_jobs(folder, count), len(cores)) for count in (few, many)]

    busy = large.cpu_seconds / large.seconds / len(cores)
    print(f"{many} clips: {large.seconds:.2f} s, {len(cores)} cores {busy:.1%} busy (target 85%)")
    print(
        f"Peak memory: {large.peak_mib:.1f} MiB, against {small.peak_mib:.1f} MiB for {few} clips: "
        f"{large.peak_mib / small.peak_mib:.2f}x (target 1.2x)"
    )
    print(f"Second run: {again.seconds:.3f} s, {again.seconds / large.seconds:.1%} (target 5%)")
    task, clip = (long.cpu_seconds / short.cpu_seconds for short, long in (tasks, clips))
    print(f"A task of 10 jobs among 10,000: {task:.2f}x the CPU of one among 1,000")
    print(f"A job for each of {many} clips of a file: {clip:.1f}x the CPU of {few}")


if __name__ == "__main__":
    main()
