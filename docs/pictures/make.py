"""Remakes the pictures of the set-up, tuning and skirt pages.

It needs numpy, msgpack and Pillow 10.1 or later.

PYTHONPATH=clients/python/src:tests/clients/cli python3 docs/pictures/make.py [NAME]...
"""

import os
import sys
import tempfile
from pathlib import Path

import figure
import rigs
from PIL import Image
from studio import DOCS, Studio

STILLS = {
    "presets.png": rigs.presets,
    "tag.png": rigs.tag,
    "bag.png": rigs.bag,
    "drape.png": rigs.drape,
    "hair.png": figure.hair,
    "kick.png": figure.kick,
    "garments.png": figure.garments,
    "capsules.png": figure.capsules,
}


def save_animation(frames: list[Image.Image], path: Path) -> None:
    """One palette for all frames, so that what stands still is stored once."""
    palette = frames[0].quantize(128, Image.Quantize.MAXCOVERAGE, kmeans=4)
    first, *rest = (frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames)
    first.save(path, save_all=True, append_images=rest, duration=40, loop=0, optimize=True)


def main() -> None:
    build = Path(os.environ.get("SINEW_BUILD", DOCS.parent / "build")).resolve()
    with tempfile.TemporaryDirectory() as scratch:
        studio = Studio(build, Path(scratch))
        for name in sys.argv[1:] or [*STILLS, "sample.gif"]:
            path = DOCS / "images" / name
            if name == "sample.gif":
                save_animation(figure.animation(studio), path)
            else:
                STILLS[name](studio).quantize(256, dither=Image.Dither.NONE).save(
                    path, optimize=True
                )
            print(f"{name}: {path.stat().st_size // 1000} kB")


if __name__ == "__main__":
    main()
