"""Answers for one armature at any frame, in any order.

A frame is *exact* if every frame from the first led up to it, with no edit between. Those are
cached. Any other frame is answered as well as can be, and marked as approximate.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import bpy

from .. import daemon
from ..client import SinewError, SinewTimeoutError
from ..rig.channels import Channels
from .feed import Feed, Sample
from .result import Result
from .simulation import LONGEST_STEP, Simulation, Snapshot

_SNAPSHOT_BYTES = 64 << 20
_SAVE_EVERY = 16  # frames. A power of two, as the stride of thinned snapshots is


@dataclass(frozen=True)
class Timing:
    first: int
    dt: float
    preroll: float


@dataclass
class _Frame:
    digest: object
    result: Result
    snapshot: Snapshot | None  # the last frame always has one


class Player:
    def __init__(self, timing: Timing) -> None:
        self.timing = timing
        self.simulation = Simulation()
        self.feed: Feed | None = None
        self.shown: Result | None = None
        self.animated: Channels | None = None  # as the last `play` found them, if it looked
        self.time = 0.0  # the frame of `shown`
        self.approximate = False
        self.error = ""
        self.recording: Callable[[Sample], None] | None = None  # hears of each new exact frame
        self._edited = False
        self._frames: list[_Frame] = []
        self._snapshot_stride = 1
        self._at: int | None = None  # the index of the frame at which the simulation stands
        self._checked = -1  # up to this index, frames were visited in order and found unchanged
        self._inspection: dict[str, Any] | None = None

    @property
    def next_uncached(self) -> int:
        return self.timing.first + len(self._frames)

    def invalidate(self) -> None:
        """Drops the cache. The motion goes on from where it stands."""
        self._edited = True
        self._frames.clear()
        self._snapshot_stride = 1
        self.approximate = self.shown is not None

    def retime(self, timing: Timing) -> None:
        if timing != self.timing:
            self.invalidate()
            self.timing, self._at = timing, None

    def results(self) -> list[Result]:
        return [frame.result for frame in self._frames]

    def cached(self, time: float) -> Result | None:
        """Between frames it blends, as baked keys do. It leaves the simulation alone."""
        offset = time - self.timing.first
        index = max(math.floor(offset), 0)
        if offset <= -1 or index >= len(self._frames):
            return None
        result = self._frames[index].result
        if offset > index and index + 1 < len(self._frames):
            return result.towards(self._frames[index + 1].result, offset - index)
        return result

    def is_under_way(self, time: float) -> bool:
        """Whether `play` will go on with the feed that it has."""
        return bool(self.feed and self.shown and not self._edited and time > self.timing.first)

    def play(
        self,
        obj: bpy.types.Object,
        depsgraph: bpy.types.Depsgraph,
        time: float,
        own: Channels | None = None,
    ) -> None:
        """Sets `shown` and `approximate`, or `error`.

        `depsgraph` holds the animation alone, unless `own` has the animator's channels.
        """
        self._inspection, self.animated = None, own
        self.time = time
        if self.feed and not self.feed.fits(obj, depsgraph.id_type_updated("ARMATURE")):
            self.invalidate()
        if self._edited and self.feed and not self.feed.fits(obj):
            self.shown = None
        if time < self.timing.first or time % 1:
            self._play_between(time)
            return
        for last_try in (False, True):
            try:
                self.shown = self._play(obj, depsgraph, int(time) - self.timing.first)
                self.error = ""
                return
            except SinewError as error:
                self._fail(error)
                # A daemon that died is started again, and goes on from the last snapshot.
                if last_try or error.code != "io" or isinstance(error, SinewTimeoutError):
                    return

    def step_in_place(
        self, obj: bpy.types.Object, depsgraph: bpy.types.Depsgraph, frame: int
    ) -> None:
        if not (self.shown and self.feed and self.feed.fits(obj)):
            self.play(obj, depsgraph, frame)
        if self.shown:
            self.animated = None
            sample = self._sample(obj, depsgraph, restarts=False)
            self.shown = self.simulation.advance(sample, self.timing.dt)
            self._inspection = None
            self.invalidate()

    def shake(self) -> None:
        if self.feed and self.shown:
            self.invalidate()
            self.simulation.kick(self.feed.setup)

    def inspection(self) -> dict[str, Any] | None:
        """The daemon's picture of the frame shown, fetched once a frame and only if asked for."""
        if self._inspection is None and self.shown and self._at is not None:
            try:
                self._inspection = self.simulation.inspect()
            except SinewError as error:
                self._fail(error)
        return self._inspection

    def _fail(self, error: SinewError) -> None:
        daemon.note_failure(error)
        self.error, self.shown, self.approximate, self._at = error.message, None, False, None

    def _play_between(self, time: float) -> None:
        if time <= self.timing.first - 1:
            self.shown, self.approximate = None, False
        else:
            self.shown = self.cached(time) or self.shown
            self.approximate = math.ceil(time) >= self.next_uncached

    def _play(self, obj: bpy.types.Object, depsgraph: bpy.types.Depsgraph, index: int) -> Result:
        sample = None
        if index < len(self._frames):
            sample = self._sample(obj, depsgraph, restarts=False)
            if sample.digest == self._frames[index].digest:
                return self._replay(index)
            # Earlier frames can be trusted only if they have just been compared too.
            trusted = 0 < index == self._checked + 1 and self._frames[index - 1].snapshot
            del self._frames[index if trusted else 0 :]
        if index == 0 or sample is None:
            sample = self._sample(obj, depsgraph, restarts=index == 0)
        self.approximate = index != len(self._frames)
        result = self._guess(sample, index) if self.approximate else self._extend(sample)
        self._at = index
        return result

    def _sample(
        self, obj: bpy.types.Object, depsgraph: bpy.types.Depsgraph, restarts: bool
    ) -> Sample:
        # An exact run inherits nothing, so that it does not depend on what was played before.
        if self.feed is None or self._edited or restarts:
            self.feed = Feed(obj, depsgraph, None if restarts else self.feed)
            self._edited = False
        sample = self.feed.sample(obj, depsgraph, self.animated)
        self.animated = sample.channels
        return sample

    def _replay(self, index: int) -> Result:
        self.approximate = False
        self._checked = index if index in (0, self._checked + 1) else -1
        nearest = index if self._frames[index].snapshot else index - index % self._snapshot_stride
        if snapshot := self._frames[nearest].snapshot:
            self.simulation.resume(snapshot)
        self._at = index if snapshot else None
        return self._frames[index].result

    def _extend(self, sample: Sample) -> Result:
        before = self._frames[-1].snapshot if self._frames else None
        if before:
            self.simulation.resume(before)
            result = self.simulation.advance(sample, self.timing.dt)
        else:
            result = self.simulation.start(sample, self.timing.dt, self.timing.preroll)
        # A sample is kept in place of a state, unless it would bring a deforming mesh along.
        if before and len(self._frames) % _SAVE_EVERY and not self.simulation.sent_vertices:
            snapshot = self.simulation.note(before, sample, self.timing.dt)
        else:
            snapshot = self.simulation.save(sample.setup)
        self._thin_snapshots(max(len(snapshot.state), 2 * sample.pose.nbytes))
        self._checked = len(self._frames)
        self._frames.append(_Frame(sample.digest, result, snapshot))
        if self.recording:
            self.recording(sample)
        return result

    def _thin_snapshots(self, size: int) -> None:
        count = len(self._frames)
        if count and (count - 1) % self._snapshot_stride:
            self._frames[-1].snapshot = None
        if count // self._snapshot_stride * size > _SNAPSHOT_BYTES:
            self._snapshot_stride *= 2
            for index, frame in enumerate(self._frames):
                if index % self._snapshot_stride:
                    frame.snapshot = None

    def _guess(self, sample: Sample, index: int) -> Result:
        last = len(self._frames) - 1
        nearer = self._at is not None and last <= self._at <= index
        if self._frames and not nearer and (snapshot := self._frames[-1].snapshot):
            self.simulation.resume(snapshot)
            self._at = last
        gap = -1 if self._at is None else index - self._at
        if 0 <= gap <= max(1, LONGEST_STEP / self.timing.dt):
            return self.simulation.advance(sample, gap * self.timing.dt)
        return self.simulation.settle(sample)
