"""Builds the release that speed is compared with."""

from __future__ import annotations

import subprocess
import sys
from pathlib import Path

from contenders import ROOT, SINEW, SINEWD, SOLVER_BENCH

COMMIT = "9d7eca6"
PROGRAMS = (SOLVER_BENCH, SINEWD, SINEW)


def build_baseline() -> Path:
    """Returns its build folder. A later call finds the work done."""
    source = ROOT / ".cache" / f"baseline-{COMMIT}"
    build = source / "build"
    if not (build / "build.ninja").exists():
        print(f"Building commit {COMMIT} in {source}", file=sys.stderr)
        archive = subprocess.run(
            ["git", "archive", COMMIT], cwd=ROOT, stdout=subprocess.PIPE, check=False
        )
        if archive.returncode:
            raise SystemExit(f"--baseline needs a git clone that has commit {COMMIT}")
        source.mkdir(parents=True, exist_ok=True)
        subprocess.run(["tar", "-x", "-C", source], input=archive.stdout, check=True)
        setup = ["meson", "setup", "build", "-Dtests=disabled"]
        subprocess.run(setup, cwd=source, stdout=sys.stderr, check=True)
    subprocess.run(["ninja", "-C", build, *PROGRAMS], stdout=sys.stderr, check=True)
    return build
