"""Sets characters up with `sinew init`, bakes them unedited, and prints what the reports say.

./dev bench garments [CHARACTER... --anim CLIP...]

Without arguments it takes the sample in each of its garments.
"""

import argparse
import json
import os
import subprocess
import tempfile
from pathlib import Path
from typing import Any

GARMENTS = ("pleated", "short", "panels", "gown", "coat", "cape", "layered", "thighs", "shins")
SINEW = Path(os.environ.get("SINEW_BUILD", "build"), "clients", "cli", "sinew")


def run(*arguments: str | Path) -> None:
    subprocess.run([SINEW, *arguments], check=True, capture_output=True)


def mean_cuts(character: Path, physics: Any, anims: list[str], folder: Path) -> dict[str, float]:
    """By clip, in centimetres."""
    document, report = folder / "tried.json", folder / "report.json"
    document.write_text(json.dumps(physics))
    files: list[str | Path] = [
        "--physics",
        document,
        "--report",
        report,
        "-o",
        folder / f"out{character.suffix}",
    ]
    run("bake", character, *files, "--fps", "30", *(f"--anim={anim}" for anim in anims))
    clips = json.loads(report.read_text())["clips"]
    return {clip["name"]: 100 * sum(cut["mean"] for cut in clip["cuts"]) for clip in clips}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("characters", nargs="*", type=Path)
    parser.add_argument("--anim", nargs="*", default=[], help="files of clips")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        characters = options.characters or [folder / f"{garment}.glb" for garment in GARMENTS]
        print("The mean cut in cm, and in brackets without physics\n")
        for place, character in enumerate(characters):
            if not options.characters:
                run("sample", "--garment", character.stem, "-o", character)
            run("init", character, "-o", folder / "init.json", "--force")
            physics = json.loads((folder / "init.json").read_text())
            cuts = mean_cuts(character, physics, options.anim, folder)
            bare = mean_cuts(character, physics | {"enabled": False}, options.anim, folder)
            if place == 0:
                print("| | " + " | ".join(cuts) + " |\n" + "|---" * (len(cuts) + 1) + "|")
            cells = (f"{cuts[clip]:.1f} ({bare[clip]:.0f})" for clip in cuts)
            print(f"| {character.stem} | " + " | ".join(cells) + " |")


if __name__ == "__main__":
    main()
