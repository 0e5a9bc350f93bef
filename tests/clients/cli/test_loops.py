"""A looped bake must be the motion that the cycle settles into when it plays on and on."""

import numpy as np
import pytest
from scene import TAIL, X, Y, Z, degrees_between, figure, stride, turn, walker

SPRINGY = {"start": TAIL[0], "motion": "spring", "stiffness": 0.15, "damping": 0.1}


def rotations(baked, clip="walk", bones=TAIL):
    return np.stack([baked.clips[clip][baked.index[bone], "rotation"][1] for bone in bones], 1)


def cycle(frames, travel):
    times = np.arange(frames) / 30
    scene = stride(figure(), times)
    if travel == "ahead":
        places = np.outer(1.5 * times + 0.02 * np.sin(2 * np.pi * times), Z)
        scene.track("walk", "root", "translation", times, places)
    if travel == "round":
        angles = np.radians(50 * times)
        places = 2 * (np.outer(np.sin(angles), Z) - np.outer(np.cos(angles), X))
        scene.track("walk", "root", "translation", times, places)
        scene.track("walk", "root", "rotation", times, turn(Y, 50 * times))
    return scene


@pytest.mark.parametrize("travel", [None, "ahead", "round"])
@pytest.mark.parametrize(("frames", "end"), [(31, "repeated"), (30, "open")])
def test_a_loop_equals_the_last_of_many_cycles(bake, frames, end, travel):
    physics = {"chains": [SPRINGY], "teleport": {"distance": 5}}
    settled = rotations(bake(cycle(12 * 30 + 1, travel), physics=physics))[-31:]
    baked = bake(cycle(frames, travel), "--loop", physics=physics)
    clip = baked.report["clips"][0]
    assert (clip["loop"]["end"], clip["loop"]["root_motion"]) == (end, bool(travel))
    assert clip["loop"]["period"] == pytest.approx(1)
    assert clip["teleports"] == 0
    assert degrees_between(rotations(baked), settled[:frames]).max() < 0.1
    once = rotations(bake(cycle(frames, travel), physics=physics))
    assert degrees_between(once, settled[:frames]).max() > 1


def test_a_simulated_bone_may_carry_the_root_motion(bake):
    def travelling(frames):
        scene, times = figure(), np.arange(frames) / 30
        places = np.outer(times, Z) + np.outer(0.05 * np.sin(2 * np.pi * times), X)
        scene.track("walk", TAIL[0], "translation", times, places)
        return scene

    settled = rotations(bake(travelling(361), physics={"chains": [SPRINGY]}))[-31:]
    baked = bake(travelling(31), "--loop", physics={"chains": [SPRINGY]})
    assert degrees_between(rotations(baked), settled).max() < 0.1
    assert baked.world("walk", 1)[baked.index[TAIL[0]], 2, 3] == pytest.approx(1, abs=1e-4)


def test_what_never_settles_is_blended_out(bake):
    ringing = SPRINGY | {"stiffness": 0.13, "damping": 0, "drag": 0}
    baked = bake(walker(), "--loop", "--fps", 120, physics={"chains": [ringing]})
    keys, loop = rotations(baked), baked.report["clips"][0]["loop"]
    assert loop["blended_degrees"] > 0.5
    assert max(degrees_between(keys[0], keys[-1]).max(), loop["seam_degrees"]) < 0.001
    bends = np.linalg.norm(np.diff(np.concatenate([keys[-2:-1], keys]), 2, axis=0), axis=-1)
    assert bends[0].max() < 1.2 * bends[1:].max()


@pytest.mark.parametrize("time_scale", [1, 2])
def test_wind_repeats_with_the_cycle(bake, time_scale):
    wind = {"strength": 8, "turbulence": 1}
    physics = {"chains": [SPRINGY], "wind": wind, "solver": {"time_scale": time_scale}}
    scene = stride(figure(), np.arange(25) / 30, 0.8)
    assert (
        bake(scene, "--loop", physics=physics).report["clips"][0]["loop"]["blended_degrees"] < 0.1
    )


def test_the_kind_of_end_can_be_overridden(bake):
    baked = bake(walker(), "--loop", "--loop-end", "open", physics={"chains": [SPRINGY]})
    assert baked.report["clips"][0]["loop"]["period"] == pytest.approx(31 / 30)


def test_a_clip_that_is_no_cycle_is_baked_once(bake):
    scene = figure()
    scene.track("fall", "hips", "rotation", [0, 1], turn(X, [0, 90]))
    scene.track("pose", "hips", "rotation", [0], turn(X, [20]))
    baked = bake(scene, "--loop", physics={"chains": [SPRINGY]})
    assert [clip["loop"] for clip in baked.report["clips"]] == [None, None]
    assert "clip fall: it ends far from its first pose" in baked.stderr
    once = bake(scene, physics={"chains": [SPRINGY]})
    assert np.array_equal(rotations(baked, "fall"), rotations(once, "fall"))


def wrap_steps(keys):
    """The widest turn into each key, the first from the last. With -s, it prints the docs' row."""
    steps = degrees_between(keys, np.roll(keys, 1, axis=0)).max(axis=1)
    print(f"wrap {steps[0]:.3f}, other keys {steps[1:].min():.1f} to {steps[1:].max():.1f}")
    return steps


def test_the_fox_runs_without_a_seam(bake, assets):
    tail = ["b_Tail01_012", "b_Tail02_013", "b_Tail03_014"]
    baked = bake(assets / "gltf/Fox.glb", "--chain", tail[0], "--clip", "Run", "--loop")
    keys = rotations(baked, "Run", tail)
    assert baked.report["clips"][0]["loop"]["end"] == "repeated"
    assert wrap_steps(keys)[0] < 0.1


def test_the_horse_trots_over_its_wrap_as_over_any_frame(bake, assets):
    baked = bake(assets / "gltf/m2m-horse.glb", "--chain", "tail_1", "--clip", "Trot", "--loop")
    keys = rotations(baked, "Trot", [name for name in baked.index if name.startswith("tail_")])
    assert baked.report["clips"][0]["loop"]["end"] == "open"
    steps = wrap_steps(keys)
    assert steps[1:].min() / 2 < steps[0] < 1.2 * steps[1:].max()
    bends = np.linalg.norm(np.roll(keys, 1, 0) - 2 * keys + np.roll(keys, -1, 0), axis=-1).max(1)
    assert max(bends[0], bends[-1]) < 1.2 * bends[1:-1].max()
