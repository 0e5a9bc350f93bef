"""`sinew init --fit`."""

import json
import re

import pytest
from character import Character


@pytest.fixture
def fit(bake):
    bake.run("sample", "--garment", "shins", "-o", "in.glb")

    def run(*flags, code=0):
        done = bake.run("init", "in.glb", "-o", "fit.json", "--force", *flags, code=code)
        done.document = (bake.folder / "fit.json").read_text() if code == 0 else None
        return done

    return run


def mean_cut(bake, document):
    baked = bake("in.glb", "--clip", "walk", "--clip", "run", physics=json.loads(document))
    return sum(cut["mean"] for clip in baked.report["clips"] for cut in clip["cuts"])


def test_it_lessens_the_cut_that_a_bake_reports(bake, fit):
    untuned, fitted = fit(), fit("--fit", "walk", "run")
    assert mean_cut(bake, fitted.document) < mean_cut(bake, untuned.document)
    before, after = map(float, re.search(r"cut from (\S+) to (\S+),", fitted.stdout).groups())
    assert after < before
    assert "Fitting, round 1" in fitted.stderr


@pytest.mark.lengthy
def test_the_result_does_not_depend_on_the_daemons_threads(daemon, fit):
    alone = fit("--fit", "run", "--server", daemon("--threads", "1").address)
    assert alone.document == fit("--fit=run", "--server", daemon("--threads", "3").address).document


@pytest.mark.lengthy
def test_a_file_of_clips_is_taken_without_the_characters_own(bake, fit):
    bake.run("sample", "-o", "clips.glb")
    walk = Character(bake.folder / "clips.glb")
    walk.json["animations"] = walk.json["animations"][:1]
    walk.save(bake.folder / "walk.glb")
    assert fit("--fit", "walk.glb").stdout == fit("--fit", "walk").stdout


def test_without_a_garment_nothing_changes(fit):
    fitted = fit("--prefix", "dyn_tail", "--fit", "walk")
    assert fitted.document == fit("--prefix", "dyn_tail").document
    assert "there is no garment" in fitted.stdout


def test_an_unknown_clip_is_named_and_nothing_is_written(bake, fit):
    assert "did you mean walk" in fit("--fit", "wlak", code=3).stderr
    assert not (bake.folder / "fit.json").exists()
