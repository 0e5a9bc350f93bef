import html.parser
import json
import os
import pty
import re
import shutil
import signal
import subprocess
import time
import urllib.parse
from pathlib import Path

import pytest

FIXTURES = Path(__file__).parent / "fixtures"


def numbered(count):
    return [{"output": f"out/{i}.glb", "fps": 20 + i} for i in range(count)]


def walled_in(project):
    """The spin sweeps the tail through two walls, and physics has almost no say."""
    walls = [{"shape": "plane", "point": [x, 0, 0], "normal": [-x, 0, 0]} for x in (-0.2, 0.2)]
    chain = {"start": project.bone, "influence": 0.01}
    (project.folder / "p.json").write_text(json.dumps({"chains": [chain], "colliders": walls}))
    return {"chain": None, "physics": "p.json"}


def wait_for(path, process):
    while not path.exists():
        assert process.poll() is None
        time.sleep(0.005)


@pytest.mark.threads
def test_each_job_equals_its_own_bake(project, sinew, tmp_path):
    project.write([*numbered(5), {"output": "out/tail.glb", "preset": "tail"}], preset="hair")
    done = project.run()
    assert "6 baked, 0 skipped, 0 failed" in done.stdout
    assert done.stderr == ""
    bake = [sinew, "bake", project.folder / "a.glb", "-o", tmp_path / "alone.glb", "-q"]
    bake += ["--chain", project.bone, "--clip", "walk", "--preroll", "0"]
    for name, flags in {"3.glb": "--preset hair --fps 23", "tail.glb": "--preset tail"}.items():
        subprocess.run([*bake, *flags.split()], check=True)
        assert project.outputs()[name] == (tmp_path / "alone.glb").read_bytes()


def test_patterns_make_jobs(project):
    for name in ("cast/b/x.glb", "cast/a/x.glb", "[odd].glb"):
        project.add(name)
    project.write(
        [
            {"input": "cast/*/x.glb", "output": "out/{folder}-{input}.glb"},
            {"input": "[odd].glb", "clip": ["w*", "kick"], "output": "out/{input}/{clip}.glb"},
            {"anim": "cast\\a\\*.glb", "clip": None, "output": "out/with-{anim}.glb"},
        ]
    )
    names = ["a-x.glb", "b-x.glb", "[odd]/walk.glb", "[odd]/kick.glb", "with-x.glb"]
    listed = [line.split(" -> out/")[1] for line in project.run("--list").stdout.splitlines()]
    assert listed == names
    project.run()
    assert sorted(project.outputs()) == sorted(names)
    clips = {clip["output"]: clip["name"] for clip in project.summary()["clips"]}
    assert clips["out/[odd]/kick.glb"] == "kick"


def test_a_pattern_leaves_out_earlier_outputs(project):
    project.write([{"input": "*.glb", "output": "{input}.baked.glb"}])
    assert project.statuses() == ["baked"]
    assert project.statuses() == ["skipped"]


def test_a_bad_job_fails_alone(project):
    (project.folder / "cut.glb").write_bytes((project.folder / "a.glb").read_bytes()[:999])
    bad = {
        "did you mean preset": {"prest": "hair"},
        "gone.glb": {"input": "gone.glb"},
        "cut.glb": {"input": "cut.glb"},
        "no file matches": {"input": "*.vrm"},
        "no_such_bone": {"chain": "no_such_bone"},
        "command line": {"server": "default"},
        "--path-map C:=": {"input": "C:\\a.glb"},
        "overwrite the manifest": {"report": "cast.json"},
        "cannot read what it writes": {"input": "out/good.glb"},
    }
    jobs = [{"output": f"out/{i}.glb", **job} for i, job in enumerate(bad.values())]
    project.write([*jobs, 7, {"output": "out/good.glb"}])
    assert project.statuses("--check", code=3) == ["failed"] * 10 + ["checked"]
    assert sorted(path.name for path in project.folder.iterdir()) == [
        "a.glb",
        "cast.json",
        "cut.glb",
    ]
    project.run(code=3)
    assert list(project.outputs()) == ["good.glb"]
    for job, words in zip(project.summary()["jobs"], [*bad, "must be an object"], strict=False):
        assert words in job["error"]


def test_two_jobs_with_one_output_are_caught_through_links(project):
    (project.folder / "out").mkdir()
    (project.folder / "link").symlink_to("out")
    project.write([{"output": "out/x.glb"}, {"output": "./link/../link/x.glb"}])
    assert "also written by job 0" in project.run("--check", code=3).stderr
    assert project.statuses("--tasks", 1, code=3) == ["failed"]


def test_the_worst_failure_gives_the_exit_code(project):
    gate = walled_in(project) | {"output": "out/g.glb", "clip": "spin", "max_penetration": 0.01}
    jobs = [gate, {"output": "out/b.glb", "input": "gone.glb"}, {"output": "a.glb/file.glb"}]
    project.write(jobs, **{"max-penetration": 99})
    for tasks, code in (("0", 5), ("0-1", 3), ("0-2", 4)):
        project.run("--tasks", tasks, code=code)
    assert project.summary()["clips"][0]["name"] == "spin"


def test_only_what_changed_is_baked_again(project):
    physics = project.folder / "p.json"
    physics.write_text(json.dumps({"chains": [{"start": project.bone, "stiffness": 0.1}]}))
    jobs = [*numbered(3), {"output": "out/p.glb", "chain": None, "physics": "p.json"}]
    project.write(jobs)
    assert project.statuses() == ["baked"] * 4
    first = project.outputs()
    project.add("a.glb")
    project.write([dict(reversed(job.items())) for job in reversed(jobs)])
    assert project.statuses() == ["skipped"] * 4

    times = physics.stat()
    physics.write_text(physics.read_text().replace("0.1", "0.9"))
    os.utime(physics, ns=(times.st_atime_ns, times.st_mtime_ns))
    jobs[0]["fps"] = 50
    (project.folder / "out/1.glb").write_bytes(first["1.glb"][::-1])
    project.write(jobs)
    assert project.statuses() == ["baked", "baked", "skipped", "baked"]
    assert project.outputs()["1.glb"] == first["1.glb"]
    assert project.outputs()["p.glb"] != first["p.glb"]
    (project.folder / "out/2.glb").unlink()
    assert project.statuses() == ["skipped", "skipped", "baked", "skipped"]
    assert project.statuses("--force") == ["baked"] * 4


def test_a_record_of_version_1_is_understood(project):
    project.write([{"output": "out/0.glb"}])
    project.run()
    (path,) = (project.folder / "cast.batch/jobs").glob("*.json")
    today = json.loads(path.read_text())
    record = json.loads((FIXTURES / "record-1.json").read_text())
    record |= {key: today[key] for key in ("sinew", "solver_revision", "settings")}
    assert path.name == "8bde670f5173a43c890e00be95bcae92.json"
    for name in ("a.glb", "out/0.glb"):
        (project.folder / name).write_text("abc")

    path.write_text(json.dumps(record))
    assert project.statuses() == ["skipped"]
    assert project.summary()["clips"][0]["penetration"]["depth"] == 0.25
    path.write_text(json.dumps(record | {"version": 2}))
    assert "newer Sinew" in project.run(code=3).stderr
    project.add("a.glb")
    path.write_text(json.dumps(today | {"solver_revision": 0}))
    assert project.statuses() == ["baked"]
    path.write_text(json.dumps(today)[:50])
    assert project.statuses() == ["baked"]


def test_a_manifest_of_version_1_is_understood(project):
    shutil.copy(FIXTURES / "manifest-1.json", project.manifest)
    assert project.run("--list").stdout == "0 a.glb -> out/a.glb\n1 a.glb -> out/a-run.glb\n"


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('{"version": 2, "jobs": [], "new": 1}', "update Sinew"),
        ('{"jobs": []}', '"version": 1'),
        ('{"version": 1, "job": []}', "did you mean jobs"),
        ('{"version": 1, "jobs": {}}', "must be a list"),
        ('{"version": 1,\n "jobs": [}', "line 2"),
    ],
)
def test_a_bad_manifest_is_named(project, text, words):
    project.manifest.write_text(text)
    assert words in project.run(code=3).stderr


def test_a_moved_project_stays_baked(project, tmp_path):
    (tmp_path / "one").mkdir()
    shutil.copy(project.sample, tmp_path / "one/b.glb")
    project.write([{"input": "P:\\Show\\*.glb", "output": "out/{input}.glb"}])
    assert project.statuses("--path-map", f"p:/show={tmp_path}/one") == ["baked"]
    shutil.copytree(tmp_path / "one", tmp_path / "two")
    shutil.rmtree(tmp_path / "one")
    project.manifest = shutil.copytree(project.folder, tmp_path / "moved") / "cast.json"
    shutil.rmtree(project.folder)
    rules = ["--path-map", "P:=/nowhere", "--path-map", f"p:\\show\\={tmp_path}/two"]
    assert project.statuses(*rules) == ["skipped"]


def test_workers_share_the_jobs_and_one_summary(project, daemon):
    project.write([job | {"report": f"r/{i}.json"} for i, job in enumerate(numbered(8))])
    assert project.statuses("--tasks", "1-2,7-99") == ["baked"] * 3
    assert list(project.outputs()) == ["1.glb", "2.glb", "7.glb"]
    assert "3 done, 0 failed, 5 not baked" in project.run("--summarize", code=4).stdout
    server = daemon().address
    workers = [project.start("--tasks", tasks, "--server", server) for tasks in ("0-6", "0-6", "4")]
    for worker in workers:
        worker.communicate()
    assert [worker.returncode for worker in workers] == [0, 0, 0]
    assert project.summary()["totals"] == {
        "jobs": 8,
        "done": 8,
        "failed": 0,
        "pending": 0,
        "clips": 8,
    }
    shared = project.outputs()
    assert project.statuses() == ["skipped"] * 8
    project.run("--force")
    assert project.outputs() == shared
    for tasks in ("8", "3-1", "1,", "-1", "x"):
        project.run(f"--tasks={tasks}", code=2)


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_a_killed_run_resumes(project, number):
    project.write([*numbered(2), project.slow_job("out/slow.glb", 600)])
    with project.start("--workers", 1, "--progress", "json") as process:
        for line in process.stdout:
            if json.loads(line).get("job") == 1:
                process.send_signal(number)
    assert process.returncode == -number
    assert list(project.outputs()) == ["0.glb", "1.glb"]
    assert not list(project.folder.rglob("*.tmp"))
    project.write([*numbered(2), project.slow_job("out/slow.glb", 0)])
    assert project.statuses() == ["skipped", "skipped", "baked"]


def test_a_lost_daemon_is_worth_a_retry(project, daemon):
    running = daemon()
    project.write([{"output": f"earlier/{i}.glb"} for i in range(3)])
    project.run()
    project.write([*numbered(1), project.slow_job("out/slow.glb", 600), {"output": "out/z.glb"}])
    with project.start("--workers", 1, "--server", running.address) as process:
        wait_for(project.folder / "out/0.glb", process)
        running.process.kill()
        running.process.wait()
        process.communicate()
    assert process.returncode == 4
    assert [job["status"] for job in project.summary()["jobs"]] == ["done", "failed", "pending"]
    assert list(project.outputs()) == ["0.glb"]


@pytest.mark.parametrize(
    ("style", "line"),
    [
        ("plain", r"Progress: (\d+)%"),
        ("tractor", r"TR_PROGRESS (\d+)%"),
        ("alfred", r"ALF_PROGRESS (\d+)%"),
        ("openjd", r"openjd_progress: (\d+)"),
        ("json", r'\{"event":"progress","percent":(\d+)\}'),
    ],
)
def test_progress_rises_from_0_to_100(project, style, line):
    project.write(numbered(3))
    found = re.findall(f"^{line}$", project.run("--progress", style).stdout, re.MULTILINE)
    percents = [int(percent) for percent in found]
    assert percents == sorted(set(percents))
    assert (percents[0], percents[-1]) == (0, 100)
    assert len(percents) > 2


def test_a_terminal_gets_a_bar(project):
    project.write(numbered(1))
    screen, terminal = pty.openpty()
    command = [project.sinew, "batch", project.manifest]
    subprocess.run(command, stdout=terminal, stderr=terminal, check=True)
    shown = b""
    while b"Summary" not in shown:
        shown += os.read(screen, 1 << 16)
    assert b"#] 100% of 1 jobs" in shown
    assert b"Progress:" not in shown


class Page(html.parser.HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.links, self.text = set(), [], ""
        self.feed(path.read_text())

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.links += [value for key, value in attrs if key == "href"]

    def handle_data(self, data):
        self.text += data


def test_the_summary_ranks_clips_and_links_their_previews(project):
    job = walled_in(project) | {"output": "out/<script>{clip}.glb"}
    job |= {"clip": "*", "preview": 'see "it"/#{clip}?.html'}
    project.write([job, {"output": "out/bad.glb", "chain": "<img src=x>"}])
    project.run(code=3)
    clips = project.summary()["clips"]
    depths = [clip["penetration"]["depth"] for clip in clips]
    assert len(clips) == 4
    assert depths == sorted(depths, reverse=True)
    assert depths[0] > depths[-1]

    path = project.folder / "cast.batch/summary.html"
    page = Page(path)
    assert not page.tags & {"script", "img"}
    assert "<img src=x>" in page.text
    targets = [urllib.parse.urlparse(urllib.parse.urljoin(path.as_uri(), to)) for to in page.links]
    files = [Path(urllib.parse.unquote(target.path)) for target in targets]
    assert files == [project.folder / f'see "it"/#{clip["name"]}?.html' for clip in clips]
    assert all(file.exists() for file in files)
