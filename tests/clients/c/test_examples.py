"""The examples, and through the last of them the library that loads characters."""

import os
import shutil
import socket
import subprocess

import numpy as np
import pytest


@pytest.fixture
def example(build, sinewd):
    def run(name, *arguments, check=True):
        done = subprocess.run(
            [build / "clients" / "c" / "examples" / name, *arguments],
            env=os.environ | {"SINEWD": str(sinewd)},
            capture_output=True,
            text=True,
            timeout=120,
        )
        assert (done.returncode == 0) == check, done.stderr
        rows = [line.split() for line in done.stdout.splitlines()]
        return np.array([row[1:] for row in rows], dtype=float) if check else done.stderr

    return run


def test_the_grabbed_rope_is_held_and_falls_back(example):
    ends = example("grab")
    assert ends[149] == pytest.approx([0.3, -0.2, 0], abs=0.005)
    assert ends[-1] == pytest.approx([0, -0.5, 0], abs=0.01)


def test_the_ropes_lie_on_the_shared_floor(example):
    heights = example("floor")
    assert len(heights) == 3 and ((heights >= 0) & (heights < 0.05)).all()


def test_the_crowd_trails_but_for_the_member_without_detail(example):
    trails = example("crowd")[:, 0]
    assert len(trails) == 50 and trails[:25].min() > 0.05 and trails[-1] == 0


def test_the_crowd_waits_for_a_daemon_on_tcp(build, daemon, tmp_path):
    token = tmp_path / "token"
    token.write_text("0123456789abcdef" * 2)
    token.chmod(0o600)
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        address = f"tcp:127.0.0.1:{reserved.getsockname()[1]}"
        crowd = subprocess.Popen(
            [build / "clients" / "c" / "examples" / "crowd", address],
            env=os.environ | {"SINEW_TOKEN_FILE": str(token)},
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )
        complaint = crowd.stderr.readline()
    try:
        assert f"cannot connect to {address}" in complaint
        daemon("--listen", address, "--token-file", token)
        assert crowd.communicate(timeout=60)[0].count("\n") == 50
    finally:
        crowd.kill()
        crowd.wait()


@pytest.fixture
def sample(sinew, tmp_path):
    subprocess.run(
        [sinew, "sample", "-o", tmp_path / "sample.glb"], check=True, capture_output=True
    )
    return tmp_path / "sample.glb"


def test_the_embedded_solver_ends_where_a_bake_does(example, sinew, sample):
    baked = sample.with_name("baked.glb")
    flags = ["--clip", "walk", "--drop-other-clips", "--fps", "60", "--preroll", "0"]
    subprocess.run([sinew, "bake", sample, "-o", baked, *flags], check=True, capture_output=True)
    # With no influence, what is printed is the clip itself.
    document = sample.with_suffix(".sinew.json").read_text()
    muted = document.replace('"version": 1,', '"version": 1, "enabled": false,')
    baked.with_suffix(".sinew.json").write_text(muted)
    live, wanted = example("embedded", sample), example("embedded", baked)
    assert np.abs(wanted[:, :3]).max() > 0.1
    assert np.abs(live * np.sign((live * wanted).sum(axis=1, keepdims=True)) - wanted).max() < 1e-4


def test_a_character_without_a_document_is_told_how_to_get_one(example, sample):
    sample.with_suffix(".sinew.json").unlink()
    assert "sinew init" in example("embedded", sample, check=False)
    assert "missing.glb" in example("embedded", sample.with_name("missing.glb"), check=False)


def test_a_collider_takes_its_mesh_from_the_file(example, sample):
    document = sample.with_suffix(".sinew.json")
    template = (
        '{"version": 1, "chains": [{"start": "dyn_scarf_1", "stiffness": 0}], "colliders": [%s]}'
    )
    ends = []
    for collider in ["", '{"shape": "mesh", "node": "Body"}']:
        document.write_text(template % collider)
        ends.append(example("embedded", sample))
    assert np.abs(ends[0] - ends[1]).max() > 0.01
    document.write_text(template % '{"shape": "mesh", "node": "Bodi"}')
    assert "Body" in example("embedded", sample, check=False)


def test_an_avatar_brings_its_springs(example, assets, tmp_path):
    avatar = shutil.copy(assets / "vrm" / "Godette_vrm_v4.vrm", tmp_path)
    # It compiles, which comes first, but has nothing to play.
    assert "no clip 0" in example("embedded", avatar, check=False)
