"""Times the `setup` method as the skin grows, and as the skeleton does.

./dev bench set_up
"""

import os
import sys
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

sys.path.append(str(Path(__file__).resolve().parents[1] / "clients" / "python" / "src"))

from sinew_client import connect

RUNS, ROWS = 3, 4
LEGS = {"left": 0.1, "right": -0.1}


class Figure:
    """Two legs and a trunk, inside a skirt of many columns."""

    def __init__(self, vertices: int, columns: int) -> None:
        self.bones: list[dict[str, Any]] = []
        self.skins: list[dict[str, bytes]] = []
        self.side = round((vertices / 4) ** 0.5)
        hips = self.bone("hips", -1, [0, 1, 0])
        self.tube(0, (1.6, 0.95), (0.14, 0.14), np.array([[hips]]))
        for side, x in LEGS.items():
            thigh = self.bone(f"{side}UpperLeg", hips, [x, -0.05, 0])
            shin = self.bone(f"{side}LowerLeg", thigh, [0, -0.45, 0])
            self.tube(x, (0.95, 0.05), (0.08, 0.04), np.array([[thigh], [shin]]))
        grid = np.empty((ROWS, columns), int)
        for column, angle in enumerate(np.arange(columns) * 2 * np.pi / columns):
            out = np.array([np.sin(angle), 0, np.cos(angle)])
            parent, offset = hips, 0.2 * out
            for row in range(ROWS):
                parent = grid[row, column] = self.bone(f"{column}.{row}", parent, offset.tolist())
                offset = 0.03 * out - [0, 0.1, 0]
        self.tube(0, (1, 0.6), (0.2, 0.32), grid)

    def bone(self, name: str, parent: int, offset: list[float]) -> int:
        self.bones.append({"name": name, "parent": parent, "translation": offset})
        return len(self.bones) - 1

    def tube(
        self, x: float, heights: tuple[float, float], radii: tuple[float, float], grid: NDArray[Any]
    ) -> None:
        """Each vertex follows the two bones of `grid` beside it."""
        down, around = np.meshgrid(*[np.linspace(0, 1, self.side)] * 2, indexing="ij")
        radius, angle = np.interp(down, (0, 1), radii), 2 * np.pi * around
        points = [
            x + radius * np.sin(angle),
            np.interp(down, (0, 1), heights),
            radius * np.cos(angle),
        ]
        row = np.minimum(down * len(grid), len(grid) - 1).astype(int)
        column, share = np.divmod(around * grid.shape[1], 1)
        joints = [grid[row, (column.astype(int) + step) % grid.shape[1]] for step in (0, 1)]
        ids = np.arange(self.side**2).reshape(self.side, self.side)
        a, b, c, d = ids[:-1, :-1], ids[1:, :-1], ids[1:, 1:], ids[:-1, 1:]
        self.skins.append(
            {
                "vertices": np.stack(points, -1).astype("<f4").tobytes(),
                "triangles": np.stack([a, b, c, a, c, d], -1).astype("<u4").tobytes(),
                "joints": np.stack(joints, -1).astype("<u4").tobytes(),
                "weights": np.stack([1 - share, share], -1).astype("<f4").tobytes(),
            }
        )


def main() -> None:
    sinewd = Path(os.environ.get("SINEW_BUILD", "build"), "server", "sinewd")
    print("| Vertices | Bones | Chains found | The daemon's CPU time |\n|---|---|---|---|")
    with connect(sinewd=sinewd) as client:
        for vertices, columns in ((10**4, 12), (10**5, 12), (10**6, 12), (10**6, 300)):
            figure, seconds = Figure(vertices, columns), []
            for _ in range(RUNS):
                before = client.stats()["cpu_seconds"]["process"]
                result = client.call("setup", bones=figure.bones, skins=figure.skins)
                seconds.append(client.stats()["cpu_seconds"]["process"] - before)
            chains = len(result["physics"]["chains"])
            print(f"| {vertices:,} | {len(figure.bones):,} | {chains:,} | {min(seconds):.3f} s |")


if __name__ == "__main__":
    main()
