"""Times Sinew and its peers in interleaved rounds, and holds the ratios against their targets."""

from __future__ import annotations

import argparse
import os
import re
import sys
import tempfile
from pathlib import Path

from baseline import COMMIT, PROGRAMS, build_baseline
from chart import bar_chart
from contenders import (
    BUILD,
    ROOT,
    Contender,
    Program,
    Socket,
    bullet,
    has_simd,
    sinew,
    sinew_bench,
    three_vrm,
)
from real_character import FPS, RealCharacter, Scene, sample_character
from tables import SIMD_NAMES, Results, simd_of

CHARTED = ("vrm", "plain", "full", "bullet", "three-vrm")


def enlist(scene: Scene, before: Path | None) -> dict[str, Contender | str]:
    """A contender that cannot run gives the reason in its place."""
    then, unasked = f"… at commit {COMMIT}", "needs `--baseline`"

    def earlier(workload: str, frames: int) -> Contender | str:
        return sinew(then, workload, frames, build=before) if before else unasked

    def forced(workload: str, frames: int, simd: str) -> Contender | str:
        if has_simd(simd):
            return sinew(f"… with `--simd {simd}`", workload, frames, simd)
        return f"the CPU lacks {SIMD_NAMES[simd]}"

    def on_two(workload: str, frames: int, count: int = 1) -> Contender:
        return sinew("… on two threads", workload, frames, threads=2, count=count)

    # With AVX2 as the widest, the row without a flag already shows it.
    def avx2(workload: str, frames: int) -> Contender | str:
        return forced(workload, frames, "avx2") if has_simd("avx512") else "the CPU lacks AVX-512"

    batched = "--characters 10 --batch 60"
    return {
        "real": RealCharacter(scene.name, scene, BUILD),
        "real-before": RealCharacter(then, scene, before) if before else unasked,
        "vrm": sinew("Sinew, `vrm` motion", "vrm", 6000),
        "vrm-avx512": forced("vrm", 6000, "avx512"),
        "vrm-avx2": avx2("vrm", 6000),
        "plain": sinew("The VRM algorithm in plain C", "vrm", 1200, "plain"),
        "three-vrm": three_vrm() or "needs Node and `npm ci`",
        "bullet": bullet() or "needs g++ and libbullet-dev",
        "full": sinew("Sinew, default frame", "full", 1200),
        "avx512": forced("full", 1200, "avx512"),
        "avx2": avx2("full", 1200),
        "sse2": forced("full", 600, "sse2"),
        "scalar": sinew("… at width 1", "full", 600, "scalar"),
        "still": sinew("… standing still", "still", 6000),
        "tenfold": sinew("… ten in one rig, each chain meeting all 120 colliders", "tenfold", 600),
        "10": sinew("10 characters", "full", 150, count=10),
        "100": sinew("100 characters", "full", 30, count=100),
        "100-two": on_two("full", 30, 100),
        "1000": sinew("1,000 characters", "full", 3, count=1000),
        "large": sinew("One character of 2,000 bones", "large", 300),
        "large-two": on_two("large", 300),
        "tails": sinew("1,000 rigs of one 6-bone tail", "tail", 60, count=1000),
        "skirt": sinew(
            "A linked skirt: 16 columns of 6 bones, with dummies and bridges", "skirt", 600
        ),
        "skirt-scalar": sinew("… at width 1", "skirt", 600, "scalar"),
        "gown": sinew("A gown: one surface of 32 columns of 8 bones", "gown", 600),
        "gown-two": on_two("gown", 600),
        "carriers": sinew("The reference, with a sphere on each chain", "carriers", 150),
        "carriers-tenfold": sinew("… ten in one rig", "carriers-tenfold", 150),
        "body": sinew("The reference, against a skinned body of 20,000 triangles", "body", 150),
        "body-before": earlier("body", 150),
        "self": sinew("The reference, with self collision", "self", 150),
        "self-before": earlier("self", 150),
        "self-tenfold": sinew("Ten with self collision in one rig", "self-tenfold", 150),
        "socket": Socket("Through the socket: 10 characters in batches of 60", batched),
        "socket-vrm": Socket("… in `vrm` motion", f"{batched} --motion vrm"),
        "socket-live": Socket(
            "Through the socket: 40 characters, single frames", "--characters 40"
        ),
    }


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    add = parser.add_argument
    add("--rounds", type=int, default=11, help="timed rounds, after one to warm up (default 11)")
    add("--character", type=Path, metavar="FILE", help="a real character (default: the sample)")
    add("--anim", type=Path, metavar="FILE", help="a file with a clip for it, best a cycle")
    add("--clip", metavar="NAME", help="the clip to play, where there are several")
    add("--baseline", action="store_true", help=f"build commit {COMMIT}, and compare with it")
    add("--baseline-build", type=Path, metavar="FOLDER", help="the same, with an existing build")
    add("--chart", type=Path, default=BUILD / "speed.svg", metavar="FILE", help="where to draw")
    add("--update-docs", action="store_true", help="write the figures and chart into the manual")
    arguments = parser.parse_args()
    if arguments.rounds < 1:
        parser.error("--rounds must be 1 or more")
    for program in PROGRAMS if arguments.baseline_build else ():
        if not (arguments.baseline_build / program).exists():
            parser.error(f"--baseline-build: there is no {arguments.baseline_build / program}")
    has_baseline = arguments.baseline or arguments.baseline_build
    if arguments.update_docs and not (arguments.character and has_baseline):
        parser.error("--update-docs needs --character and a baseline")
    return arguments


def choose_scene(arguments: argparse.Namespace, folder: Path) -> Scene:
    flags = [f"--{key}={value}" for key in ("anim", "clip") if (value := vars(arguments)[key])]
    if arguments.character:
        name = arguments.character.stem
        return Scene(name[:1].upper() + name[1:], arguments.character.resolve(), flags)
    print("Without --character, the sample stands in for a real character", file=sys.stderr)
    return Scene("The sample", sample_character(folder), flags or ["--clip=run"])


def measure(entries: dict[str, Contender | str], rounds: int, load: float) -> Results:
    field = {name: entry for name, entry in entries.items() if isinstance(entry, Contender)}
    skipped = {name: entry for name, entry in entries.items() if isinstance(entry, str)}
    print("Warming up", file=sys.stderr)
    for contender in field.values():
        if not isinstance(contender, Socket):
            contender.measure()
    for number in range(rounds):
        print(f"Round {number + 1} of {rounds}", file=sys.stderr)
        for contender in field.values():
            contender.run_round()
    reference, real = field["full"], field["real"]
    assert isinstance(reference, Program) and isinstance(real, RealCharacter)
    in_contact, character_bytes = reference.ask("facts")
    for contender in field.values():
        contender.close()
    return Results(field, skipped, real, in_contact, character_bytes / 1024, load)


def draw_chart(results: Results) -> str:
    shown = {name: results.field[name] for name in CHARTED if name in results.field}
    rows = [
        (contender.label.replace("`", ""), min(contender.times), name in ("vrm", "full"))
        for name, contender in shown.items()
    ]
    simd = simd_of(shown["full"])
    title = f"The reference character on one core ({simd}): ns a bone and frame; less is better"
    return bar_chart(title, rows)


def fill_in(page: Path, sections: dict[str, str]) -> None:
    """Replaces what stands between <!-- bench NAME --> and <!-- end -->."""
    text = page.read_text("utf-8")
    for name, figures in sections.items():
        found = re.search(f"<!-- bench {name} -->(.*?)<!-- end -->", text, re.DOTALL)
        if not found:
            raise SystemExit(f"{page} has no <!-- bench {name} -->")
        text = f"{text[: found.start(1)]}\n\n{figures}\n\n{text[found.end(1) :]}"
    page.write_text(text, "utf-8")


def update_docs(results: Results) -> None:
    carried = sinew_bench("capacity --seconds 2")["characters"]
    sections = {
        "machine": results.machine(),
        "characters": results.characters(),
        "times": results.times(),
        "ratios": results.ratios(with_targets=False),
        "capacity": f"The daemon carries **{carried} reference characters at {FPS} Hz** "
        f"({simd_of(results.real)}) with no missed frame.",
        "socket": results.socket(),
    }
    fill_in(ROOT / "docs/performance.md", sections)
    fill_in(ROOT / "README.md", {"headline": results.headline()})
    (ROOT / "docs/images/speed.svg").write_text(draw_chart(results))
    print("Updated README.md, docs/performance.md and docs/images/speed.svg")


def main() -> None:
    arguments = parse_arguments()
    load = os.getloadavg()[0]
    before = arguments.baseline_build or (build_baseline() if arguments.baseline else None)
    with tempfile.TemporaryDirectory() as folder:
        entries = enlist(choose_scene(arguments, Path(folder)), before and before.resolve())
    for name in CHARTED if arguments.update_docs else ():
        if isinstance(entries[name], str):
            raise SystemExit(f"--update-docs needs every peer, and {name} {entries[name]}")
    results = measure(entries, arguments.rounds, load)
    tables = [results.times(), results.socket(), results.characters(), results.ratios(True)]
    print(results.machine(), *tables, sep="\n\n")
    arguments.chart.write_text(draw_chart(results))
    print(f"\nThe chart is in {arguments.chart}. docs/performance.md has the method.")
    if arguments.update_docs:
        update_docs(results)


if __name__ == "__main__":
    main()
