"""Plays a cycle until the chains repeat too. The daemon says what to play, and blends the laps."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from .. import daemon
from ..errors import UserError
from ..live.feed import Sample, Setup
from ..live.preroll import clip_params, poses_in
from ..live.result import Result, result_of
from ..live.simulation import Simulation
from ..rig import transforms
from ..rig.transforms import Array


@dataclass(frozen=True)
class Loop:
    results: list[Result]
    seam_degrees: float  # before it was blended out


def looped(samples: list[Sample], dt: float, preroll: float) -> Loop:
    """`samples` is one cycle, with or without its first frame again at the end."""
    simulation = Simulation()
    try:
        return _play_laps(simulation, samples, dt, preroll)
    finally:
        simulation.close()


def _play_laps(simulation: Simulation, samples: list[Sample], dt: float, preroll: float) -> Loop:
    call = daemon.client().call
    outputs = simulation.outputs(samples[0].setup)
    clip = clip_params(samples, outputs, dt)
    reply = call("clip.loop", **clip)
    if reply["end"] == "none":  # it ends far from its start, but the user has asked for a loop
        clip["end"] = "open"
        reply = call("clip.loop", **clip)
    cycle = _with_periodic_wind(samples, reply["period"])
    slots = cycle + cycle[:1] if reply["end"] == "open" else cycle
    step = simulation.lead_in(cycle[0], dt, preroll)
    travelling: set[str | int] | None = None
    while "pose" in reply:
        poses = poses_in(reply["pose"], len(cycle[0].pose))
        if travelling is None:
            travelling = _travellers(cycle, poses[-1], reply["carriers"])
        lap = []
        for sample, pose in zip(slots[-len(poses) :], poses, strict=True):
            lap.append(
                simulation.step(_moved_on(sample, pose, reply["carriers"], travelling), step)
            )
            step = dt
            if len(lap[-1]) != len(outputs):
                raise UserError("Cannot loop: keyed settings change which bones are simulated")
        transforms = np.array(lap, "<f4").tobytes()
        reply = call("clip.loop", **clip, transforms=transforms, state=reply["state"])
    rows = poses_in(reply["transforms"], len(outputs))
    results = [result_of(sample, outputs, row) for sample, row in zip(samples, rows, strict=True)]
    return Loop(results, reply["blended_degrees"])


def _with_periodic_wind(cycle: list[Sample], seconds: float) -> list[Sample]:
    setups: dict[int, Setup] = {}
    for setup in {id(sample.setup): sample.setup for sample in cycle}.values():
        physics_seconds = seconds * setup.document["solver"]["time_scale"]
        wind = setup.document["wind"] | {"period": physics_seconds}
        setups[id(setup)] = replace(setup, document=setup.document | {"wind": wind})
    return [replace(sample, setup=setups[id(sample.setup)]) for sample in cycle]


def _motion(sample: Sample, pose: Array, carrier: int) -> Array:
    """How the bone with the root motion moves from `sample` to `pose`, in the world."""
    skeleton = sample.setup.skeleton
    below = carrier if carrier < len(skeleton.names) else int(skeleton.levels[0][0])
    before, after = (skeleton.world_matrices(each)[below] for each in (sample.pose, pose))
    motion: Array = after @ np.linalg.pinv(before)
    return motion


def _points_of(sample: Sample) -> dict[str | int, Array]:
    """Meshes by their nodes, and guests by their indices."""
    return dict([*sample.vertices.items(), *enumerate(sample.guests[:, :3])])


def _travellers(cycle: list[Sample], end: Array, carriers: list[int]) -> set[str | int]:
    """The body goes along from lap to lap, and the floor does not. `end` ends the first lap."""
    first, last = _points_of(cycle[0]), _points_of(cycle[-1])
    found = set()
    for key in first.keys() & last.keys() if carriers else ():
        start, reached = first[key], last[key]
        if start.shape != reached.shape:
            continue
        along = transforms.moved(_motion(cycle[0], end, carriers[0]), start)
        if np.linalg.norm(reached - along) < np.linalg.norm(reached - start):
            found.add(key)
    return found


def _moved_on(
    sample: Sample, pose: Array, carriers: list[int], travelling: set[str | int]
) -> Sample:
    if not travelling:
        return replace(sample, pose=pose)
    motion = _motion(sample, pose, carriers[0])
    vertices = {
        node: transforms.moved(motion, points) if node in travelling else points
        for node, points in sample.vertices.items()
    }
    guests = sample.guests.copy()
    if rows := [row for row in range(len(guests)) if row in travelling]:
        guests[rows] = transforms.decomposed(motion @ transforms.composed(guests[rows]))
    return replace(sample, pose=pose, guests=guests, vertices=vertices)
