"""Turns the contenders' times into Markdown."""

from __future__ import annotations

import os
import re
import statistics
import textwrap
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from baseline import COMMIT
from contenders import Contender, Socket
from real_character import FPS, RealCharacter

REFERENCE_BONES = 320
MOST_KIB, MOST_DAEMON_CPU = 160, 1.15
TIMES = "\N{MULTIPLICATION SIGN}"
SIMD_NAMES = {"sse2": "SSE2", "avx2": "AVX2", "avx512": "AVX-512", "neon": "NEON"}


@dataclass
class Ratio:
    label: str
    above: str
    below: str
    at_least: float | None = None
    at_most: float | None = None
    scale: float = 1  # turns times a bone into times a frame


RATIOS = [
    Ratio(f"{{character}} against commit {COMMIT}", "real-before", "real", at_least=4),
    Ratio("`vrm` motion against three-vrm", "three-vrm", "vrm", at_least=55),
    Ratio("`vrm` motion against the plain C", "plain", "vrm", at_least=6),
    Ratio("A default frame against a step of three-vrm", "three-vrm", "full", at_least=7),
    Ratio("A default frame against a step of Bullet's ropes", "bullet", "full", at_least=3.4),
    Ratio(f"The skinned body against commit {COMMIT}", "body-before", "body", at_least=4),
    Ratio(f"Self collision against commit {COMMIT}", "self-before", "self", at_least=2),
    Ratio("Standing still against moving", "full", "still", at_least=10),
    Ratio("Two threads against one: 100 characters", "100", "100-two", at_least=1.9),
    Ratio("Two threads against one: the gown", "gown", "gown-two", at_least=1.5),
    Ratio("Two threads against one: 2,000 bones", "large", "large-two", at_least=1.6),
    Ratio("Vectors against width 1", "scalar", "full", at_least=4),
    Ratio("Vectors against width 1: the linked skirt", "skirt-scalar", "skirt", at_least=3),
    Ratio("AVX-512 against AVX2", "avx2", "avx512"),
    Ratio("AVX-512 against AVX2: `vrm` motion", "vrm-avx2", "vrm-avx512"),
]
COSTS = [
    Ratio("Ten times the bones and colliders", "tenfold", "full", at_most=12, scale=10),
    Ratio(
        "Ten times the chains that carry a collider",
        "carriers-tenfold",
        "carriers",
        at_most=12,
        scale=10,
    ),
    Ratio("Ten times the bones in self collision", "self-tenfold", "self", at_most=15, scale=10),
    Ratio("A bone of 1,000 tails against one of the reference", "tails", "full", at_most=2),
    Ratio("A bone of 1,000 characters against one of 10", "1000", "10", at_most=1.25),
]


def table(head: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [f"| {' | '.join(row)} |" for row in (head, *rows)]
    return "\n".join([lines[0], "|---|" + "--:|" * (len(head) - 1), *lines[1:]])


def wrap(text: str, indent: str = "") -> str:
    return textwrap.fill(text, 104, subsequent_indent=indent, break_on_hyphens=False)


def simd_of(contender: Contender) -> str:
    return SIMD_NAMES.get(contender.simd, contender.simd)


def verdict(value: float, at_least: float | None, at_most: float | None, unit: str) -> str:
    if at_least:
        return f"at least {at_least:g}{unit}{', MISSED' * (value < at_least)}"
    if at_most:
        return f"at most {at_most:g}{unit}{', MISSED' * (value > at_most)}"
    return ""


@dataclass
class Results:
    field: dict[str, Contender]
    skipped: dict[str, str]  # the reason, by contender
    real: RealCharacter
    in_contact: float
    kib: float
    load: float  # of the machine, before the run

    def frame_ms(self, name: str) -> float:
        contender = self.field[name]
        return min(contender.times) * (contender.bones or REFERENCE_BONES) / 1e6

    def ratio(self, above: str, below: str) -> float:
        first, second = self.field[above], self.field[below]
        if first.threads != second.threads:
            return min(first.elapsed) / min(second.elapsed)
        return self.frame_ms(above) / self.frame_ms(below)

    def socket_figure(self, name: str, key: str) -> float:
        contender = self.field[name]
        assert isinstance(contender, Socket)
        return statistics.median(run[key] for run in contender.runs)

    def machine(self) -> str:
        model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
        return wrap(
            f"This run had {os.cpu_count()} cores ({model[1] if model else os.uname().machine}, "
            f"{simd_of(self.real)}), with a load average of {self.load:.1f} at its start. "
            f"Rounds: {len(self.real.times)}. {self.in_contact:.0%} of the reference character's "
            "bones were in contact."
        )

    def characters(self) -> str:
        rows = []
        for name, label in (
            ("real", f"{self.real.label}, in `{self.real.clip}`"),
            ("full", "The reference character"),
            ("vrm", "The reference character in `vrm` motion"),
        ):
            contender, ms = self.field[name], self.frame_ms(name)
            bones, count = contender.bones or REFERENCE_BONES, int(1000 / FPS / ms)
            rows.append([label, str(bones), simd_of(contender), f"{ms:.3f}", f"{count:,}"])
        return table(["", "Bones", "Instructions", "ms a frame", f"A core at {FPS} fps"], rows)

    def times(self) -> str:
        rows = (
            [
                f"{one.label} ({one.bones} bones)" if one.bones else one.label,
                simd_of(one),
                f"{min(one.times):,.1f}",
                f"{statistics.median(one.times):,.1f}",
            ]
            for one in self.field.values()
        )
        return table(["ns a bone and frame", "Instructions", "Best", "Median"], rows)

    def ratio_row(self, row: Ratio) -> list[str]:
        label = row.label.format(character=self.real.label)
        if reason := self.skipped.get(row.above) or self.skipped.get(row.below):
            return [label, "", f"skipped: {reason}", ""]
        value = row.scale * self.ratio(row.above, row.below)
        simd = simd_of(self.field[row.below])
        return [
            label,
            simd,
            f"{value:.2f}{TIMES}",
            verdict(value, row.at_least, row.at_most, TIMES),
        ]

    def ratios(self, with_targets: bool) -> str:
        daemon = self.socket_figure("socket-vrm", "daemon_cpu_over_solver")
        costs = [
            *map(self.ratio_row, COSTS),
            [
                "The daemon's CPU against its solver's: `vrm` motion, batched",
                simd_of(self.field["socket-vrm"]),
                f"{daemon:.2f}{TIMES}",
                verdict(daemon, None, MOST_DAEMON_CPU, TIMES),
            ],
            [
                "Memory for a reference character's rig and state",
                "",
                f"{self.kib:.0f} KiB",
                verdict(self.kib, None, MOST_KIB, " KiB"),
            ],
        ]
        width = 4 if with_targets else 3
        return "\n\n".join(
            table([title, "Instructions", "Measured", "Target"][:width], (r[:width] for r in rows))
            for title, rows in (
                ("Times as fast", list(map(self.ratio_row, RATIOS))),
                ("Cost", costs),
            )
        )

    def socket(self) -> str:
        rows = [
            ("The daemon's CPU against its solver's", "daemon_cpu_over_solver", "{:.2f}" + TIMES),
            ("The share of the I/O thread", "io_share", "{:.1%}"),
            ("The share of the scheduler, which is serial", "scheduler_share", "{:.1%}"),
            ("Cores that one I/O thread can feed (projected)", "io_thread_feeds_cores", "{:.0f}"),
            ("Cores that the scheduler can feed (projected)", "scheduler_feeds_cores", "{:.0f}"),
        ]
        return table(
            [
                f"Default frames, {simd_of(self.field['socket'])}; medians",
                "10 characters, batches of 60",
                "40 characters, single frames",
            ],
            (
                [
                    label,
                    *(form.format(self.socket_figure(n, key)) for n in ("socket", "socket-live")),
                ]
                for label, key, form in rows
            ),
        )

    def headline(self) -> str:
        real, reference = self.frame_ms("real"), self.frame_ms("full")
        points = [
            f"**{self.real.label} takes {real:.2f} ms a frame, so one core solves "
            f"{int(1000 / FPS / real)} such characters at {FPS} fps** ({self.real.bones} "
            f"simulated bones, {simd_of(self.real)}).",
            f"The reference character, of {REFERENCE_BONES} bones and 12 colliders, takes "
            f"{reference:.3f} ms and {self.kib:.0f} KiB: {int(1000 / FPS / reference)} to a core. "
            "That frame, with its substeps, swept capsules and friction, is "
            f"{self.ratio('three-vrm', 'full'):.1f} times as fast as one step of three-vrm, and "
            f"{self.ratio('bullet', 'full'):.1f} times as fast as one of Bullet's ropes.",
            f"VRM spring bones run {self.ratio('three-vrm', 'vrm'):.0f} times as fast as in "
            "three-vrm.",
        ]
        return "\n".join(wrap(f"- {point}", "  ") for point in points)
