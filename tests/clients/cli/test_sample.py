"""`sinew sample`: the figure, its clips, and a skirt that keeps the legs in."""

import json
import subprocess

import numpy as np
import pytest
from character import Character
from intersection import cuts

THIGH_RADIUS = 0.069


@pytest.fixture(scope="module")
def sample(sinew, tmp_path_factory):
    path = tmp_path_factory.mktemp("sample") / "sample.glb"
    subprocess.run([sinew, "sample", "-o", path], check=True)
    return path


def bake(sinew, sample, name, *flags, edit=lambda physics: None):
    physics = json.loads(sample.with_suffix(".sinew.json").read_text())
    edit(physics)
    document, output = sample.with_name(f"{name}.json"), sample.with_name(f"{name}.glb")
    document.write_text(json.dumps(physics))
    subprocess.run([sinew, "bake", sample, "--physics", document, "-o", output, *flags], check=True)
    return Character(output)


@pytest.fixture(scope="module")
def baked(sinew, sample):
    return bake(sinew, sample, "baked")


def showing(character, clip):
    """The frames in which a leg cuts the skirt. Legs start inside it, so none shows otherwise."""
    skirt, legs = character.mesh("Skirt"), character.mesh("Legs")
    for frame, time in enumerate(character.times(clip)):
        if len(cuts(skirt, legs, character.world(clip, time))):
            yield frame


def thigh_lift(character, time):
    world = character.world("kick", time)
    hip, knee = (world[character.index[name], :3, 3] for name in ("thigh.R", "shin.R"))
    return np.degrees(np.arctan2(knee[2] - hip[2], hip[1] - knee[1]))


def test_it_is_the_same_every_time(sinew, sample, tmp_path):
    subprocess.run([sinew, "sample", "-o", tmp_path / "again.glb"], check=True)
    assert (tmp_path / "again.glb").read_bytes() == sample.read_bytes()


def test_clips_are_cycles_at_30_fps(sample):
    character = Character(sample)
    assert list(character.clips) == ["walk", "run", "spin", "kick"]
    for clip in character.clips:
        times = character.times(clip)
        assert np.diff(times) == pytest.approx(1 / 30, abs=1e-6)
        assert character.world(clip, times[-1]) == pytest.approx(character.world(clip), abs=1e-6)


def test_feet_meet_the_floor(sample):
    character = Character(sample)
    legs = character.mesh("Legs")
    for clip in character.clips:
        times = character.times(clip)[::2]
        lowest = [legs.posed(character.world(clip, time))[:, 1].min() for time in times]
        assert abs(min(lowest)) < 0.012, clip


def test_the_kick_lifts_75_degrees_in_a_quarter_of_a_second(sample):
    character = Character(sample)
    assert thigh_lift(character, 0.3) == pytest.approx(0, abs=0.1)
    assert thigh_lift(character, 0.55) == pytest.approx(75, abs=0.6)
    assert thigh_lift(character, 0.7) == pytest.approx(75, abs=0.1)


def test_the_skirt_is_knee_length_and_hangs_within_a_leg_radius(sample):
    character = Character(sample)
    skirt, legs = character.mesh("Skirt").positions, character.mesh("Legs").positions
    hip, knee = (character.world()[character.index[n], :3, 3] for n in ("thigh.L", "shin.L"))
    assert skirt[:, 1].min() == pytest.approx(knee[1], abs=0.005)
    for share in np.linspace(0, 1, 6):
        center = hip + (knee - hip) * share
        cloth, leg = (p[np.abs(p[:, 1] - center[1]) < 0.02] - center for p in (skirt, legs))
        for way in np.array([[0, 0, 1], [1, 0, 0], [0, 0, -1]]):
            facing = cloth[cloth @ way > 0.98 * np.linalg.norm(cloth, axis=1)]
            assert 0 < (facing @ way).min() - (leg @ way).max() < THIGH_RADIUS


@pytest.mark.parametrize("clip", ["walk", "run", "spin", "kick"])
def test_no_leg_shows_through_the_skirt(baked, clip):
    assert list(showing(baked, clip)) == []


@pytest.mark.parametrize("clip", ["run", "kick"])
def test_the_skirt_does_not_ride_up(baked, clip):
    skirt = baked.mesh("Skirt")
    hem = skirt.positions[:, 1] < skirt.positions[:, 1].min() + 1e-4
    for time in baked.times(clip):
        world = baked.world(clip, time)
        edge = skirt.posed(world)[hem]
        for side in "LR":
            hip, knee = (world[baked.index[f"{n}.{side}"], :3, 3] for n in ("thigh", "shin"))
            nearest = np.linalg.norm(edge - hip, axis=1).min()
            assert nearest > 0.6 * np.linalg.norm(knee - hip)


def test_without_bridges_the_leg_shows(sinew, sample):
    def drop_bridges(physics):
        physics["links"][0]["subdivision"] = 0

    bare = bake(sinew, sample, "bare", "--clip", "kick", edit=drop_bridges)
    assert len(list(showing(bare, "kick"))) >= 5


def test_the_skirt_settles_without_trembling(sinew, sample):
    """The clips that end at rest get two more seconds of it, by moving their last key."""
    times = Character(sample).times("kick")
    held = sample.with_name("held.glb")
    longer = np.append(times[:-1], times[-1] + 2).astype("<f4")
    held.write_bytes(sample.read_bytes().replace(times.tobytes(), longer.tobytes()))
    held.with_suffix(".sinew.json").write_bytes(sample.with_suffix(".sinew.json").read_bytes())
    baked = bake(sinew, held, "settled", "--fps", "30", "--clip", "spin", "--clip", "kick")
    skirt = baked.mesh("Skirt")
    for clip in ("spin", "kick"):
        last_second = baked.times(clip)[-30:]
        assert last_second[0] > times[-1]
        path = np.array([skirt.posed(baked.world(clip, time)) for time in last_second])
        assert np.linalg.norm(np.diff(path, axis=0), axis=2).max() < 0.00005


def test_a_document_from_init_keeps_the_legs_in_too(sinew, sample):
    document, output = sample.with_name("init.json"), sample.with_name("init.glb")
    subprocess.run([sinew, "init", sample, "-o", document], check=True)
    subprocess.run([sinew, "bake", sample, "--physics", document, "-o", output], check=True)
    for clip in ("run", "kick"):
        assert list(showing(Character(output), clip)) == []


def test_bake_finds_the_ring_by_itself(sinew, sample):
    def only_colliders(physics):
        del physics["chains"], physics["links"]

    flags = ["--prefix", "dyn_skirt", "--clip", "kick"]
    linked = bake(sinew, sample, "linked", *flags, "--link", "skirt", edit=only_colliders)
    assert list(showing(linked, "kick")) == []
    assert any(showing(bake(sinew, sample, "loose", *flags, edit=only_colliders), "kick"))


def test_the_hands_pass_close_by_the_skirt_in_the_walk(sample):
    character = Character(sample)
    skirt, body = character.mesh("Skirt"), character.mesh("Body")
    hand = (body.bones[:, 0] == character.index["hand.L"]) & (body.weights[:, 0] > 0.9)
    gaps = []
    for time in character.times("walk")[::3]:
        world = character.world("walk", time)
        offsets = body.posed(world)[hand, None] - skirt.posed(world)
        gaps.append(np.linalg.norm(offsets, axis=2).min())
    assert min(gaps) < 0.01
