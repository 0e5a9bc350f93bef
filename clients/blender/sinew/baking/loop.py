"""Repeats a cycle until the chains repeat too, and blends out what is left."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ..live.feed import Sample, Setup
from ..live.result import Result
from ..live.simulation import Simulation
from ..rig import transforms
from ..rig.transforms import Array

_MOST_CYCLES = 24
_SETTLED_DEGREES = 0.02
_SAME_POSE_SHARE = 0.25  # of a usual frame's change


@dataclass(frozen=True)
class Loop:
    results: list[Result]
    seam_degrees: float  # before it was blended out


def looped(samples: list[Sample], dt: float, preroll: float) -> Loop:
    """`samples` is one cycle, with or without its first frame again at the end."""
    anchors = np.array([_anchors(sample) for sample in samples])
    period = len(samples) - _repeats_first_frame(samples, anchors)
    cycle = _with_periodic_wind(samples[:period], period * dt)
    stride = period / (len(samples) - 1) if _travels(anchors, period) else 0.0
    travel = (anchors[-1] - anchors[0]).mean(axis=0) * stride
    mesh_travel = {
        node: (samples[-1].vertices[node] - vertices).mean(axis=0) * stride
        for node, vertices in samples[0].vertices.items()
        if all(len(each.vertices.get(node, ())) == len(vertices) for each in samples)
    }
    simulation = Simulation()
    try:
        results = [simulation.start(cycle[0], dt, preroll)]
        for lap in range(_MOST_CYCLES):
            results = results[-1:]
            for frame in range(lap * period + 1, (lap + 1) * period + 1):
                moved_on = _moved_on(cycle[frame % period], frame // period, travel, mesh_travel)
                results.append(simulation.advance(moved_on, dt))
            turns = (results[0].basis[:, 3:], results[-1].basis[:, 3:])
            seam = float(transforms.degrees_between(*turns).max(initial=0))
            # The first lap starts from rest: its ends can match in pose, and not in speed.
            if lap > 0 and seam < _SETTLED_DEGREES:
                break
    finally:
        simulation.close()
    return Loop(_closed(results)[: len(samples)], seam)


def _anchors(sample: Sample) -> Array:
    """Where the chains start, in the world."""
    skeleton = sample.setup.skeleton
    starts = [skeleton.index[chain["start"]] for chain in sample.setup.document["chains"]]
    return skeleton.world_matrices(sample.pose)[starts, :3, 3]


def _repeats_first_frame(samples: list[Sample], anchors: Array) -> bool:
    """Rotations tell, as root motion leaves them alone. Where nothing turns, places do."""
    turns = np.array([sample.pose[:, 3:7] for sample in samples])
    steps = transforms.degrees_between(turns[1:], turns[:-1]).sum(axis=1)
    wrap = transforms.degrees_between(turns[-1], turns[0]).sum()
    if steps.max() < 1e-3:
        steps = np.linalg.norm(np.diff(anchors, axis=0), axis=2).sum(axis=1)
        wrap = np.linalg.norm(anchors[-1] - anchors[0], axis=1).sum()
        if wrap > 2 * steps.max():
            return True
    return bool(wrap <= _SAME_POSE_SHARE * (steps[0] + steps[-1]) / 2)


def _travels(anchors: Array, period: int) -> bool:
    """A cycle on the spot whose first frame is not repeated ends one step short of it."""
    if period < len(anchors):
        return True
    centers = anchors.mean(axis=1)
    longest_step = np.linalg.norm(np.diff(centers, axis=0), axis=1).max()
    return bool(np.linalg.norm(centers[-1] - centers[0]) > 2 * longest_step)


def _with_periodic_wind(cycle: list[Sample], seconds: float) -> list[Sample]:
    setups: dict[int, Setup] = {}
    for setup in {id(sample.setup): sample.setup for sample in cycle}.values():
        physics_seconds = seconds * setup.document["solver"]["time_scale"]
        wind = setup.document["wind"] | {"period": physics_seconds}
        setups[id(setup)] = replace(setup, document=setup.document | {"wind": wind})
    return [replace(sample, setup=setups[id(sample.setup)]) for sample in cycle]


def _moved_on(sample: Sample, laps: int, travel: Array, mesh_travel: dict[str, Array]) -> Sample:
    pose = sample.pose.copy()
    pose[-1, :3] += laps * travel
    vertices = {
        node: each + laps * mesh_travel[node] if np.any(mesh_travel.get(node, 0)) else each
        for node, each in sample.vertices.items()
    }
    return replace(sample, pose=pose, vertices=vertices)


def _closed(results: list[Result]) -> list[Result]:
    """Spreads the gap between the first and the last over all, with no kink at either end."""
    first, last = results[0].basis, results[-1].basis
    turn = transforms.product(transforms.conjugate(last[:, 3:]), first[:, 3:])
    gap = np.concatenate([first[:, :3] - last[:, :3], turn], axis=1)
    nothing = np.zeros_like(gap) + np.eye(7)[6]
    closed = []
    for result, progress in zip(results, np.linspace(0, 1, len(results)), strict=True):
        part = transforms.blended(nothing, gap, transforms.smoothstep(progress))
        rotation = transforms.product(result.basis[:, 3:], part[:, 3:])
        basis = np.concatenate([result.basis[:, :3] + part[:, :3], rotation], axis=1)
        closed.append(replace(result, basis=basis))
    return closed
