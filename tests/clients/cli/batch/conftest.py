"""A folder with a character and a manifest, for the tests of `sinew batch` and `sinew submit`."""

import json
import shutil
import subprocess

import pytest


class Project:
    def __init__(self, folder, sinew, sample):
        self.folder, self.sinew, self.sample = folder, sinew, sample
        self.physics = json.loads(sample.with_suffix(".sinew.json").read_text())
        self.bone = next(c["start"] for c in self.physics["chains"] if "tail" in c["start"].lower())
        self.manifest = folder / "cast.json"
        self.environment = None
        self.add("a.glb")

    def add(self, name):
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        return shutil.copy(self.sample, self.folder / name)

    def write(self, jobs, **defaults):
        quick = {"input": "a.glb", "chain": [self.bone], "clip": "walk", "preroll": 0}
        document = {"version": 1, "defaults": quick | defaults, "jobs": jobs}
        self.manifest.write_text(json.dumps(document))

    def slow_job(self, output, preroll):
        (self.folder / "whole.json").write_text(json.dumps(self.physics))
        return {"output": output, "chain": None, "physics": "whole.json", "preroll": preroll}

    def start(self, *flags, verb="batch"):
        command = [self.sinew, verb, self.manifest, *map(str, flags)]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.Popen(command, cwd="/", env=self.environment, text=True, **pipes)

    def run(self, *flags, code=0, verb="batch"):
        with self.start(*flags, verb=verb) as process:
            stdout, stderr = process.communicate(timeout=300)
        assert process.returncode == code, stdout + stderr
        return subprocess.CompletedProcess(process.args, code, stdout, stderr)

    def statuses(self, *flags, code=0):
        lines = self.run("--progress", "json", *flags, code=code).stdout.splitlines()
        events = [event for event in map(json.loads, lines) if event["event"] == "job"]
        return [event["status"] for event in sorted(events, key=lambda event: event["job"])]

    def outputs(self, folder="out"):
        files = sorted((self.folder / folder).rglob("*"))
        top = self.folder / folder
        return {str(f.relative_to(top)): f.read_bytes() for f in files if f.is_file()}

    def summary(self):
        return json.loads((self.folder / "cast.batch/summary.json").read_text())


@pytest.fixture(scope="session")
def batch_sample(sinew, tmp_path_factory):
    path = tmp_path_factory.mktemp("sample") / "sample.glb"
    subprocess.run([sinew, "sample", "-o", path], check=True, capture_output=True)
    return path


@pytest.fixture
def new_project(sinew, batch_sample, tmp_path):
    return lambda name: Project(tmp_path / name, sinew, batch_sample)


@pytest.fixture
def project(new_project):
    """Its folder's name is awkward for shells, patterns, pages and Slurm alike."""
    return new_project('it\'s "a" $HOME [1] 100%j <b>')
