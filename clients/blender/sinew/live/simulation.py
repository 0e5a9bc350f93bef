"""One armature's rig in the daemon. It is made again whenever the daemon or the bones are new."""

from __future__ import annotations

import contextlib
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from .. import daemon
from ..client import Client, Rig, SinewError
from ..rig.document import Document
from ..rig.transforms import Array
from .feed import Sample, Setup
from .preroll import lead_in, with_meshes_posed
from .result import Result, result_of

LONGEST_STEP = 0.5  # seconds; the daemon cuts a longer frame short
_BATCH_FRAMES = 60


@dataclass(frozen=True)
class Snapshot:
    """A saved state, and the steps since. Saving takes far longer than a step does."""

    setup: Setup
    state: bytes
    steps: tuple[tuple[Sample, float], ...] = ()

    def leads_to(self, later: Snapshot) -> bool:
        if self.state is not later.state or len(self.steps) > len(later.steps):
            return False
        return not self.steps or self.steps[-1] is later.steps[len(self.steps) - 1]


class Simulation:
    def __init__(self) -> None:
        self.name: str | None = None  # by which the daemon's other clients can follow it
        self.rig: Rig | None = None
        self.sent_vertices = False  # with the last step
        self._client: Client | None = None
        self._setup: Setup | None = None
        self._outputs: Array = np.empty(0, int)
        self._sent: dict[str, Array] = {}
        self._held: Snapshot | None = None  # equals the daemon's state
        self._wanted: Snapshot | None = None  # to restore before the next step

    def start(self, sample: Sample, dt: float, preroll: float) -> Result:
        """The first frame, after `preroll` seconds of settling."""
        return self.advance(sample, self.lead_in(sample, dt, preroll))

    def lead_in(self, sample: Sample, dt: float, preroll: float) -> float:
        """Starts afresh, and settles. Returns the step that leads into `sample`."""
        rig = self._reset(sample.setup)
        frames = lead_in(sample, self._outputs, dt, preroll)
        if sample.vertices:
            for frame in frames:
                self.step(with_meshes_posed(frame, sample), dt)
        else:
            for first in range(0, len(frames), _BATCH_FRAMES):
                rig.step([each.whole_pose() for each in frames[first : first + _BATCH_FRAMES]], dt)
        return dt if frames else 0

    def outputs(self, setup: Setup) -> Array:
        """The simulated bones."""
        self._ready(setup)
        return self._outputs

    def settle(self, sample: Sample) -> Result:
        """A likely state for a frame whose past is unknown."""
        self._reset(sample.setup)
        self.step(sample, LONGEST_STEP)
        return self.advance(sample, LONGEST_STEP)

    def advance(self, sample: Sample, dt: float) -> Result:
        simulated = self.step(sample, dt)
        return result_of(sample, self._outputs, simulated)

    def kick(self, setup: Setup) -> None:
        self._ready(setup).kick()
        self._held = None

    def save(self, setup: Setup) -> Snapshot:
        self._held = Snapshot(setup, self._ready(setup).save())
        return self._held

    def note(self, before: Snapshot, sample: Sample, dt: float) -> Snapshot:
        """In place of `save`, after one step from `before`."""
        self._held = replace(before, steps=(*before.steps, (sample, dt)))
        return self._held

    def resume(self, snapshot: Snapshot) -> None:
        """Costs nothing until the state is next needed."""
        self._wanted = snapshot

    def inspect(self) -> dict[str, Any] | None:
        """It never starts a daemon, so it may be called while drawing."""
        wanted, setup = self._wanted, self._setup
        if wanted:
            setup = wanted.steps[-1][0].setup if wanted.steps else wanted.setup
        if setup is None or self._client is None or self._client.closed:
            return None
        return self._ready(setup).inspect()

    def close(self) -> None:
        if self.rig:
            with contextlib.suppress(SinewError):
                self.rig.destroy()
        self.rig = self._setup = self._held = None

    def _reset(self, setup: Setup) -> Rig:
        self._wanted = self._held = None
        rig = self._ready(setup)
        rig.reset()
        self._sent = {}
        return rig

    def step(self, sample: Sample, dt: float) -> Array:
        """The transforms of the simulated bones, as the daemon gives them."""
        rig = self._ready(sample.setup)
        colliders = sample.setup.document["colliders"] if sample.vertices else ()
        vertices = {
            each["name"]: sample.vertices[each["node"]] for each in colliders if "node" in each
        }
        changed = {
            name: each for name, each in vertices.items() if self._sent.get(name) is not each
        }
        simulated = rig.step(sample.whole_pose(), dt, meshes=changed).transforms
        self._sent, self._held, self.sent_vertices = vertices, None, bool(changed)
        return simulated.astype(np.float64)

    def _ready(self, setup: Setup) -> Rig:
        if self._client is not (client := daemon.client()):
            self.close()
            self._client = client
        if self._wanted and self._wanted is not self._held:
            self._restore(client, self._wanted)
        self._wanted = None
        return self._define(client, setup)

    def _restore(self, client: Client, snapshot: Snapshot) -> None:
        done = len(self._held.steps) if self._held else 0
        if not (self._held and self._held.leads_to(snapshot)):
            self._define(client, snapshot.setup).restore(snapshot.state)
            self._sent, done = {}, 0
        self._wanted = None
        for sample, dt in snapshot.steps[done:]:
            self.step(sample, dt)
        self._held = snapshot

    def _define(self, client: Client, setup: Setup) -> Rig:
        if self.rig and self._setup is setup:
            return self.rig
        if self.rig and self._setup and self._setup.bones is setup.bones:
            self.rig.update(_physics(setup, self._setup))
        else:
            self.close()
            self.rig = _create(client, setup, self.name)
        if self._setup is None or self._setup.meshes != setup.meshes:
            self._sent = {}
        self._setup, self._held = setup, None
        self._outputs = np.array(self.rig.outputs, int)
        return self.rig


def _create(client: Client, setup: Setup, name: str | None) -> Rig:
    """Without the name if that is taken, as by another Blender with the same file."""
    physics = _physics(setup, None)
    try:
        return client.create_rig(setup.bones, physics, name=name)
    except SinewError as error:
        if error.code != "conflict":
            raise
        return client.create_rig(setup.bones, physics)


def _physics(setup: Setup, sent: Setup | None) -> Document:
    """The document, with geometry for each `node` whose mesh the daemon does not have."""
    known = _meshes_by_name(sent) if sent else {}
    meshes = _meshes_by_name(setup)
    colliders = []
    for collider in setup.document["colliders"]:
        collider = {key: value for key, value in collider.items() if key != "node"}
        if (mesh := meshes.get(collider["name"])) is not known.get(collider["name"]) and mesh:
            collider |= {"vertices": mesh.rest, "triangles": mesh.triangles}
        colliders.append(collider)
    return setup.document | {"colliders": colliders}


def _meshes_by_name(setup: Setup) -> dict[str, Any]:
    colliders = setup.document["colliders"]
    return {each["name"]: setup.meshes[each["node"]] for each in colliders if "node" in each}
