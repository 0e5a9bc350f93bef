"""Times Sinew and its peers in interleaved rounds, and holds the ratios against their targets."""

from __future__ import annotations

import argparse
import json
import os
import statistics
import subprocess
import sys
from pathlib import Path

from chart import bar_chart
from contenders import BUILD, Contender, bullet, has_simd, sinew, three_vrm

REFERENCE_BONES = 320

# What is measured, the contender above the line, the one below, and the bound.
AT_LEAST = [
    ("vrm motion against three-vrm", "three-vrm", "vrm", 50),
    ("vrm motion against plain scalar C", "plain", "vrm", 4.5),
    ("A default frame against a step of three-vrm", "three-vrm", "full", 4),
    ("A default frame against a step of Bullet's ropes", "bullet", "full", 2),
    ("The widest vectors against width 1", "scalar", "full", 4),
    ("The same on a linked skirt", "skirt-scalar", "skirt", 3),
    ("Two threads against one, 100 characters", "100", "100-two", 1.85),
    ("Two threads against one, 2,000 bones", "large", "large-two", 1.6),
]
AT_MOST = [
    ("1,000 tails against the reference, a bone", "tails", "full", 2),
    ("1,000 characters against 10, a bone", "1000", "10", 1.25),
]

CAVEATS = """\
three-vrm, the plain C and vrm motion take one step a frame, and collide a sphere at each joint.
three-vrm also updates a scene graph; it is given the root's pose alone, and copies nothing out.
Bullet takes one step of 4 iterations, collides only the nodes, and turns no bones.
A default frame is 8 substeps of 3 passes, with capsules, friction, sweep and exact lengths."""


def enlist() -> dict[str, Contender]:
    field = {
        "vrm": sinew("Sinew, vrm motion", "vrm", 2400),
        "plain": sinew("The VRM algorithm in plain C", "vrm", 600, "plain"),
        "three-vrm": three_vrm(),
        "bullet": bullet(),
        "full": sinew("Sinew, default frame of 8 substeps", "full", 600),
        "scalar": sinew("  at width 1", "full", 600, "scalar"),
        **{
            name: sinew(f"  with {name}", "full", 600, name) for name in ("sse2",) if has_simd(name)
        },
        "10": sinew("10 characters", "full", 100, count=10),
        "100": sinew("100 characters", "full", 15, count=100),
        "100-two": sinew("  on two threads", "full", 15, threads=2, count=100),
        "1000": sinew("1,000 characters", "full", 3, count=1000),
        "large": sinew("One character of 2,000 bones", "large", 300),
        "large-two": sinew("  on two threads", "large", 300, threads=2),
        "tails": sinew("1,000 rigs of one tail", "tail", 60, count=1000),
        "skirt": sinew("A linked skirt with dummies and bridges", "skirt", 600),
        "skirt-scalar": sinew("  at width 1", "skirt", 600, "scalar"),
        "body": sinew("Against a skinned body of 20,000 triangles", "body", 150),
        "self": sinew("With self collision", "self", 150),
        "self-tenfold": sinew("  at ten times the bones", "self-tenfold", 30),
    }
    return {name: contender for name, contender in field.items() if contender}


def through_socket(threads: int, seconds: float) -> dict[str, float]:
    flags = f"--json --characters 10 --batch 60 --threads {threads} --seconds {seconds}"
    command = [str(BUILD / "bench/load/sinew-bench"), *flags.split()]
    figures: dict[str, float] = json.loads(subprocess.check_output(command))
    return figures


def verdict(what: str, value: float | None, bound: float, at_least: bool, unit: str = "x") -> None:
    target = f"{'at least' if at_least else 'at most'} {bound:g}{unit}"
    if value is None:
        print(f"{what:<56}{'skipped':>12}  {target}")
        return
    holds = value >= bound if at_least else value <= bound
    print(f"{what:<56}{f'{value:.2f}{unit}':>12}  {target}{'' if holds else '  MISSED'}")


def report_targets(
    best: dict[str, float], socket: dict[str, float], character_bytes: float
) -> None:
    for rows, at_least in ((AT_LEAST, True), (AT_MOST, False)):
        for what, above, below, bound in rows:
            verdict(what, best[above] / best[below] if above in best else None, bound, at_least)
    daemon = socket["daemon_cpu_ns_per_bone"] / best["10"]
    verdict("The daemon's CPU against the solver's alone, batched", daemon, 1.15, False)
    verdict("Memory for one reference character", character_bytes / 1024, 128, False, " KiB")
    verdict(
        "A frame against the skinned body", best["body"] * REFERENCE_BONES / 1e6, 3, False, " ms"
    )
    verdict(
        "Self collision at ten times the bones", 10 * best["self-tenfold"] / best["self"], 15, False
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=11, help="timed rounds, after one to warm up")
    parser.add_argument(
        "--chart", type=Path, default=BUILD / "speed.svg", help="where to draw the chart"
    )
    arguments = parser.parse_args()
    if arguments.rounds < 1:
        parser.error("--rounds must be 1 or more")
    field = enlist()
    sockets: dict[int, list[dict[str, float]]] = {1: [], 2: []}
    for number in range(arguments.rounds + 1):
        print(f"round {number} of {arguments.rounds}", file=sys.stderr)
        for contender in field.values():
            contender.run_round()
        if number % 3 == 0:
            for threads, runs in sockets.items():
                runs.append(through_socket(threads, 1))
    in_contact, character_bytes = field["full"].ask("facts")

    print(f"{f'ns a bone and frame, on {os.cpu_count()} cores':<56}{'best':>12}{'median':>10}")
    best = {}
    for name, contender in field.items():
        contender.close()
        times = contender.times[1:]
        best[name] = min(times)
        print(f"{contender.label:<56}{best[name]:>12,.1f}{statistics.median(times):>10,.1f}")
    for threads, runs in sockets.items():
        times = [run["ns_per_bone"] for run in runs]
        label = f"Through the socket, batched, {threads} thread{'s' * (threads > 1)}"
        print(f"{label:<56}{min(times):>12,.1f}{statistics.median(times):>10,.1f}")
    print(f"\n{in_contact:.1%} of the reference character's bones are in contact.\n{CAVEATS}\n")
    report_targets(
        best, min(sockets[1], key=lambda run: run["daemon_cpu_ns_per_bone"]), character_bytes
    )

    shown = [name for name in ("vrm", "plain", "full", "bullet", "three-vrm") if name in best]
    rows = [(field[name].label, best[name], name in ("vrm", "full")) for name in shown]
    arguments.chart.write_text(
        bar_chart("Nanoseconds a bone and frame on one core; less is better", rows)
    )
    print(f"\nThe chart is in {arguments.chart}")


if __name__ == "__main__":
    main()
