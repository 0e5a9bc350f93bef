"""The presets differ the way their names say, on a chain of four 8 cm bones."""

from dataclasses import dataclass

import numpy as np
import pytest
import sinew_client

PRESETS = ["hair", "cloth", "tail", "accessory", "antenna", "jelly", "jiggle", "spring"]
BONE, FPS = 0.08, 60


@dataclass
class Manner:
    sag: float  # degrees by which the tip of a level chain droops
    sway: float  # the farthest that the tip of a hanging chain strays after a sidestep, in bones
    swings: int  # how often it then passes its rest by a tenth of a bone
    peaks: list  # how far each swing goes, as a share of the farthest
    period: float  # seconds from the first swing to the third
    stretch: float  # the greatest change of a bone's length, as a share


def play(client, preset, step, sideways):
    """The tip relative to the anchor, and the bones' lengths. It all stays in the XY plane."""
    bones = [sinew_client.Bone("root")]
    bones += [sinew_client.Bone(f"b{i}", i, step if i else (0, 0, 0), tail=step) for i in range(4)]
    rig = client.create_rig(bones, {"version": 1, "chains": [{"start": "b0", "preset": preset}]})
    poses = np.repeat(rig.rest_pose()[None], 7 * FPS, axis=0)
    share = ((np.arange(len(poses)) / FPS - 3) / 0.25).clip(0, 1)
    poses[:, 0, 0] = sideways * share**2 * (3 - 2 * share)
    local = rig.step(poses, dt=1 / FPS).transforms[3 * FPS :]
    turns = np.cumsum(2 * np.arctan2(local[:, :, 5], local[:, :, 6]), axis=1)
    tip = (complex(*step[:2]) * np.exp(1j * turns)).sum(axis=1)
    return tip, np.linalg.norm(local[:, 1:, :3], axis=2)


def measure(client, preset):
    level, _ = play(client, preset, (BONE, 0, 0), 0)
    hanging, lengths = play(client, preset, (0, -BONE, 0), 0.15)
    stray = hanging.real / BONE
    far = np.flatnonzero(np.abs(stray) > 0.1)
    starts = far[np.diff(np.sign(stray[far]), prepend=0) != 0] / FPS
    period = starts[2] - starts[0] if len(starts) > 2 else np.inf
    sag = -np.degrees(np.angle(level[-1]))
    sway = np.abs(stray).max()
    halves = np.split(stray, np.flatnonzero(np.diff(np.sign(stray[1:]))) + 2)
    peaks = [peak for half in halves if (peak := np.abs(half).max() / sway) > 0.001]
    return Manner(sag, sway, len(starts), peaks, period, np.abs(lengths / BONE - 1).max())


@pytest.fixture(scope="module")
def manners(sinewd):
    with sinew_client.connect(sinewd=sinewd) as client:
        return {preset: measure(client, preset) for preset in PRESETS}


def test_hair_is_soft_and_cloth_is_looser(manners):
    assert 50 < manners["hair"].sag < manners["cloth"].sag - 10
    assert manners["cloth"].sag > 85
    _, overshoot, ringing, *_ = manners["hair"].peaks
    assert 0.25 < overshoot < 0.35
    assert ringing < 0.025


def test_a_tail_keeps_its_pose_and_swings_without_ringing(manners):
    tail = manners["tail"]
    assert tail.sag < 10
    assert tail.sway > 0.5
    _, overshoot, ringing, *_ = tail.peaks
    assert 0.4 < overshoot < 0.5
    assert ringing < 0.015


def test_an_accessory_swings_firmly(manners):
    accessory = manners["accessory"]
    assert manners["tail"].sag < accessory.sag < manners["hair"].sag - 20
    assert 2 <= accessory.swings <= 3


def test_an_antenna_barely_bends(manners):
    others = [manner.sway for preset, manner in manners.items() if preset != "antenna"]
    assert manners["antenna"].sway < 0.5 * min(others)
    assert abs(manners["antenna"].sag) < 0.5


def test_jelly_wobbles_about_its_pose_and_jiggle_sags_too(manners):
    assert abs(manners["jelly"].sag) < 0.5
    assert manners["jiggle"].sag > 30
    for preset, manner in manners.items():
        assert (manner.stretch > 0.02) == (preset in ("jelly", "jiggle"))
    assert manners["jelly"].swings > manners["jiggle"].swings >= 4


def test_a_spring_bounces_fastest_and_most_often(manners):
    for preset in ("accessory", "jelly", "jiggle"):
        assert manners["spring"].period < 0.8 * manners[preset].period
        assert manners["spring"].swings > manners[preset].swings
