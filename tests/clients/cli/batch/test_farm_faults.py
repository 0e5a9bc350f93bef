"""Batches beside other batches, at scale, and among awkward files."""

import json
import os
import pwd
import shutil
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pytest
from character import Character
from fbx_file import fbx_walker
from scene import TAIL, figure, stride, walker

SMALL = {"chain": TAIL[0], "clip": None}


@pytest.fixture
def small(new_project):
    project = new_project("small")
    walker().write(project.folder / "a.glb")
    return project


@pytest.mark.parametrize("extension", ["glb", "gltf"])
def test_a_record_vouches_only_for_the_bytes_of_its_job(small, extension):
    manifests, right = {}, {}
    for fps in (24, 30):
        small.manifest = manifests[fps] = small.folder / f"{fps}.json"
        small.write([{"output": f"out/{i}.{extension}"} for i in range(40)], fps=fps, **SMALL)
        small.run()
        right[fps] = small.outputs()
    for fps in (24, 30, 24):
        racers = []
        for small.manifest in manifests.values():
            racers.append(small.start("--force", "--progress", "none"))
        for racer in racers:
            racer.communicate(timeout=300)
        small.manifest = manifests[fps]
        small.run()
        assert small.outputs() == right[fps]


def many_clips(count):
    scene = figure()
    for i in range(count):
        stride(scene, np.arange(10) / 30, period=1 + i / 9, clip=f"c{i:03}")
    return scene


def test_a_clip_job_holds_only_its_clip(small):
    sizes = []
    for count in (3, 30):
        many_clips(count).write(small.folder / "a.glb")
        small.write([{"output": "out/{clip}.glb"}], **SMALL)
        assert small.statuses() == ["baked"] * count
        sizes.append(len(small.outputs()["c002.glb"]))
    assert sizes[0] == sizes[1]
    small.write(
        [
            {"output": "all.glb"},
            {"output": "kept/{clip}.glb", "clip": "c007", "drop-other-clips": False},
        ],
        **SMALL,
    )
    small.run()
    whole, part, kept = (
        Character(small.folder / name) for name in ("all.glb", "out/c007.glb", "kept/c007.glb")
    )
    assert (list(part.clips), len(kept.clips)) == (["c007"], 30)
    assert np.array_equal(part.world("c007", 0.2), whole.world("c007", 0.2))


def test_clip_jobs_of_one_input_share_none_of_their_settings(small):
    many_clips(2).write(small.folder / "a.glb")
    (small.folder / "p.json").write_text(json.dumps({"tails": {TAIL[2]: [1, 0, 0]}}))
    jobs = [{"output": "first/{clip}.glb"}, {"output": "tails/{clip}.glb", "physics": "p.json"}]
    small.write([*jobs, {"output": "last/{clip}.glb"}], **SMALL)
    small.run("--workers", 1)
    assert small.outputs("first") == small.outputs("last") != small.outputs("tails")


def test_fbx_and_gltf_mix(small):
    fbx_walker([("walk", 0), ("run", 3)]).write(small.folder / "a.fbx")
    jobs = [
        {"input": "a.fbx", "output": "out/{clip}.fbx", "only-clips": True},
        {"output": "out/a.glb"},
    ]
    small.write(jobs, **SMALL)
    assert small.statuses() == ["baked"] * 3
    assert small.statuses() == ["skipped"] * 3
    assert [clip["name"] for clip in small.summary()["clips"]] == ["walk", "run", "walk"]


def test_the_last_task_of_a_large_manifest_writes_the_summary(small):
    jobs = [{"output": f"out/{i}.glb"} for i in range(300)]
    jobs[7], jobs[9] = {"output": "out/298.glb"}, {"output": "out/9.glb", "prest": 1}
    small.write(jobs, **SMALL)
    small.run("--tasks", "2-296", code=3)
    assert small.summary()["totals"]["pending"] == 4
    for task, code in (("0", 0), ("298", 3), ("297,299", 0)):
        assert "The last task writes the summary" in small.run("--tasks", task, code=code).stdout
        assert not list(small.folder.glob("cast.batch/summary.*"))
    small.run("--tasks", "1")
    assert [small.summary()["totals"][key] for key in ("done", "failed", "pending")] == [298, 2, 0]


@pytest.mark.parametrize("name", ["表示".encode("shift_jis"), b"back\\slash"])
def test_a_name_with_a_backslash_or_in_shift_jis(small, name):
    folder = small.folder / "cast"
    source = walker().write(folder / os.fsdecode(name + b".glb"))
    document = {"chains": [{"start": TAIL[0]}]}
    source.with_suffix(".json").write_text(json.dumps(document))
    job = {"input": "cast/*.glb", "physics": "cast/{input}.json", "output": "out/{input}.glb"}
    small.write([job], chain=None)
    assert small.statuses() == ["baked"]
    assert small.statuses() == ["skipped"]
    assert small.summary()["totals"]["done"] == 1
    (small.folder / "cast.batch/summary.html").read_bytes().decode()
    walker(20).write(source)
    assert small.statuses() == ["baked"]


@pytest.mark.parametrize("flags", [[], ["--check"]])
def test_a_read_only_folder_is_refused_once(sinew, sinewd, flags):
    # Root may write anywhere, so it runs the batch as another user, in a folder open to all.
    user = pwd.getpwnam("nobody").pw_uid if os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        folder.chmod(0o777)
        (folder / "out").mkdir(0o555)
        for program in (sinew, sinewd):
            shutil.copy(program, folder)
        walker().write(folder / "a.glb")
        jobs = [{"input": "a.glb", "chain": TAIL[0], "output": f"out/{i}/a.glb"} for i in range(40)]
        (folder / "cast.json").write_text(json.dumps({"version": 1, "jobs": jobs}))
        command = [folder / "sinew", "batch", "cast.json", *flags]
        done = subprocess.run(
            command, cwd=folder, user=user, capture_output=True, text=True, env={}
        )
    assert done.returncode == 4
    refusal, rest = done.stderr.splitlines()
    assert refusal.endswith(f"cannot write in {folder.resolve()}/out: Permission denied")
    assert rest == "39 more jobs failed in the same way"
