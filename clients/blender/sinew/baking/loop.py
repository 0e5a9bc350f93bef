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
    places = np.array([_place(sample, samples[0]) for sample in samples])
    repeats = _repeats_first_frame(samples, places)
    period = len(samples) - repeats
    cycle = _with_periodic_wind(samples[:period], period * dt)
    travel = places[-1] - places[0] if repeats else _travel_with_wrap(places)
    carried = _meshes_that_travel(samples[0], samples[-1], travel)
    simulation = Simulation()
    try:
        results = [simulation.start(cycle[0], dt, preroll)]
        for lap in range(_MOST_CYCLES):
            results = results[-1:]
            for frame in range(lap * period + 1, (lap + 1) * period + 1):
                moved_on = _moved_on(cycle[frame % period], frame // period * travel, carried)
                results.append(simulation.advance(moved_on, dt))
            turns = (results[0].basis[:, 3:], results[-1].basis[:, 3:])
            seam = float(transforms.degrees_between(*turns).max(initial=0))
            # The first lap starts from rest: its ends can match in pose, and not in speed.
            if lap > 0 and seam < _SETTLED_DEGREES:
                break
    finally:
        simulation.close()
    return Loop(_closed(results)[: len(samples)], seam)


def _place(sample: Sample, first: Sample) -> Array:
    """Where translation alone has taken the chains' anchors. Turning is no root motion."""
    skeleton = sample.setup.skeleton
    starts = [skeleton.index[chain["start"]] for chain in sample.setup.document["chains"]]
    pose = np.concatenate([sample.pose[:, :3], first.pose[:, 3:]], axis=1)
    place: Array = skeleton.world_matrices(pose)[starts, :3, 3].mean(axis=0)
    return place


def _repeats_first_frame(samples: list[Sample], places: Array) -> bool:
    """Rotations tell, as root motion leaves them alone. Where nothing turns, places do."""
    turns = np.array([sample.pose[:, 3:7] for sample in samples])
    steps = transforms.degrees_between(turns[1:], turns[:-1]).sum(axis=1)
    wrap = transforms.degrees_between(turns[-1], turns[0]).sum()
    if steps.max() < 1e-3:
        steps = np.linalg.norm(np.diff(places, axis=0), axis=1)
        wrap = np.linalg.norm(places[-1] - places[0])
    return bool(wrap <= _SAME_POSE_SHARE * (steps[0] + steps[-1]) / 2)


def _travel_with_wrap(places: Array) -> Array:
    """The step from the last frame into the next cycle is missing, and is like its neighbours."""
    steps = np.diff(places, axis=0)
    travel: Array = places[-1] - places[0] + (steps[0] + steps[-1]) / 2
    on_the_spot = np.linalg.norm(travel) < np.linalg.norm(steps, axis=1).max()
    return np.zeros(3) if on_the_spot else travel


def _meshes_that_travel(first: Sample, last: Sample, travel: Array) -> set[str]:
    """The body goes along from lap to lap, and the floor does not."""
    return {
        node
        for node in first.vertices.keys() & last.vertices.keys()
        if (last.vertices[node].mean(axis=0) - first.vertices[node].mean(axis=0)) @ travel
        > travel @ travel / 2
    }


def _with_periodic_wind(cycle: list[Sample], seconds: float) -> list[Sample]:
    setups: dict[int, Setup] = {}
    for setup in {id(sample.setup): sample.setup for sample in cycle}.values():
        physics_seconds = seconds * setup.document["solver"]["time_scale"]
        wind = setup.document["wind"] | {"period": physics_seconds}
        setups[id(setup)] = replace(setup, document=setup.document | {"wind": wind})
    return [replace(sample, setup=setups[id(sample.setup)]) for sample in cycle]


def _moved_on(sample: Sample, shift: Array, carried: set[str]) -> Sample:
    pose = sample.pose.copy()
    pose[-1, :3] += shift
    moved = {node: sample.vertices[node] + shift for node in carried & sample.vertices.keys()}
    return replace(sample, pose=pose, vertices=sample.vertices | moved)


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
