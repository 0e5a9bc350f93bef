import os
import re
import shutil
import socket
import subprocess
import tempfile
import time
from pathlib import Path

import pytest
from fbx_file import fbx_walker
from scene import TAIL

PATIENCE_SECONDS = 120

SLURM_CONF = """\
ClusterName=sinewtest
SlurmctldHost={host}({address})
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=root
AuthInfo=socket={folder}/munge.sock
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
MailProg=/bin/true
ProctrackType=proctrack/pgid
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
ReturnToService=2
MaxArraySize=5
NodeName={host} NodeAddr={address} CPUs=2
PartitionName=p Nodes=ALL Default=YES State=UP
"""


def wait_until(condition, what):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.02)


def free_ports():
    with socket.socket() as first, socket.socket() as second:
        for probe in (first, second):
            probe.bind(("127.0.0.1", 0))
        return [probe.getsockname()[1] for probe in (first, second)]


class Cluster:
    """One node on loopback, with its own munge key, ports and folders."""

    def __init__(self, folder):
        self.folder = folder
        self.processes = []
        self.environment = {
            **{key: value for key, value in os.environ.items() if not key.startswith("SLURM")},
            "SLURM_CONF": str(folder / "slurm.conf"),
            "PATH": os.environ["PATH"] + ":/usr/sbin",
        }

    def launch(self, *command):
        # pytest shows what they print if the test fails.
        self.processes.append(
            subprocess.Popen(command, env=self.environment, stdin=subprocess.DEVNULL)
        )

    def ask(self, *command):
        assert all(process.poll() is None for process in self.processes), "a daemon has ended"
        return subprocess.run(command, env=self.environment, capture_output=True, text=True).stdout

    def start(self):
        folder = self.folder
        # Slurm binds to whatever the machine's name stands for.
        host, address = (
            socket.gethostname().split(".")[0],
            socket.gethostbyname(socket.gethostname()),
        )
        assert address.startswith("127."), f"{host} must resolve to loopback, not to {address}"
        folder.chmod(0o755)
        (folder / "munge.key").touch(0o600)
        (folder / "munge.key").write_bytes(os.urandom(128))
        files = {"key-file": "key", "socket": "sock", "pid-file": "pid", "seed-file": "seed"}
        flags = [f"--{flag}={folder}/munge.{name}" for flag, name in files.items()]
        self.launch("munged", "--foreground", "--origin=127.0.0.1", *flags)
        wait_until((folder / "munge.sock").exists, "munged")
        (folder / "slurm.conf").write_text(
            SLURM_CONF.format(host=host, address=address, ports=free_ports(), folder=folder)
        )
        for name in ("state", "spool"):
            (folder / name).mkdir()
        self.launch("slurmctld", "-D")
        self.launch("slurmd", "-D")
        wait_until(lambda: self.ask("sinfo", "--noheader", "--format=%t") == "idle\n", "the node")

    def drain(self):
        wait_until(lambda: not self.ask("squeue", "--noheader"), "the queue to empty")

    def stop(self):
        if len(self.processes) == 3 and all(each.poll() is None for each in self.processes):
            self.ask("scancel", "--partition=p")
            self.drain()
        for process in reversed(self.processes):
            process.terminate()
            process.wait(PATIENCE_SECONDS)


@pytest.fixture
def cluster():
    assert shutil.which("sbatch"), "Slurm is not installed: run ./dev test slurm"
    if os.geteuid() != 0:
        pytest.skip("slurmd needs root")
    with tempfile.TemporaryDirectory(prefix="sinew-slurm-") as folder:
        running = Cluster(Path(folder))
        try:
            running.start()
            yield running
        finally:
            running.stop()


def twenty_jobs(project):
    jobs = [{"output": f"out/{i} $(touch x) '\"`.glb", "fps": 20 + i} for i in range(20)]
    jobs[4] = project.slow_job("out/slow.glb", 200)
    jobs[12]["chain"] = "no_such_bone"
    project.write(jobs)


@pytest.mark.slurm
def test_a_cancelled_array_is_completed_by_submitting_again(project, new_project, cluster):
    project.environment = cluster.environment
    twenty_jobs(project)
    first = project.run("--chunk", 5, "--cpus", 1, "--partition", "p", verb="submit", code=3)
    assert "no_such_bone" in first.stderr
    array = re.search(r"Submitted 19 jobs as Slurm array (\d+)", first.stdout)[1]
    wait_until(lambda: any(project.folder.glob("out/0 *")), "the first task's first output")
    cluster.ask("scancel", f"{array}_0")
    cluster.drain()
    assert "interrupted" in (project.folder / f"cast.batch/logs/{array}_0.log").read_text()
    before = {path: path.stat().st_ino for path in (project.folder / "out").iterdir()}
    assert 15 <= len(before) <= 18
    assert not list(project.folder.rglob("*.tmp"))

    second = project.run("--wait", "--cpus", 2, verb="submit", code=3).stdout
    assert f"Submitted {19 - len(before)} jobs" in second
    assert "Progress: 100%" in second
    assert "19 done, 1 failed, 0 not baked yet" in second
    assert all(path.stat().st_ino == inode for path, inode in before.items())
    assert "Submitted" not in project.run(verb="submit", code=3).stdout
    records = project.outputs("cast.batch/jobs").keys()
    project.run("--force", "--partition", "none", verb="submit", code=4)
    assert project.outputs("cast.batch/jobs").keys() == records

    local = new_project("local")
    twenty_jobs(local)
    local.run(code=3)
    assert len(local.outputs()) == 19
    assert project.outputs() == local.outputs()


@pytest.mark.slurm
def test_fbx_and_gltf_in_more_tasks_than_an_array_holds(new_project, cluster):
    project = new_project("back\\slash")
    project.environment = cluster.environment | {"SQUEUE_STATES": "F", "SQUEUE_USERS": "nobody"}
    fbx_walker([(f"take {i}", i) for i in range(4)]).write(project.folder / "a.fbx")
    takes = {"input": "a.fbx", "chain": TAIL[0], "clip": None, "output": "out/{clip}.fbx"}
    project.write([takes, *({"output": f"out/{i}.glb"} for i in range(3))])
    comment = 'a "b" #c\\'
    flags = ["--wait", "--chunk", 1, f"--sbatch=--comment={comment}", "--sbatch=--array=%2"]
    said = project.run(*flags, verb="submit").stdout
    assert "7 done, 0 failed, 0 not baked yet" in said
    arrays = re.findall(r"as Slurm array (\d+)", said)
    assert len(arrays) == 2
    assert len(list(project.folder.glob("cast.batch/logs/*.log"))) == 7
    shown = cluster.ask("scontrol", "show", "job", arrays[0])
    assert f"Comment={comment} \n" in shown
    assert "ArrayTaskThrottle=2" in shown
    on_slurm = project.outputs()
    project.run("--force")
    assert project.outputs() == on_slurm

    log = project.folder.parent / "my log.txt"
    project.run("--force", "--wait", f"--sbatch=--output={log}", verb="submit")
    assert "7 baked" in log.read_text()


def test_the_script_bakes_what_is_missing_whatever_the_names(project, tmp_path):
    far = tmp_path / "$(touch x) 'far'\n#SBATCH"
    jobs = [{"output": f"/far/{i}.glb"} for i in range(7)]
    jobs[3]["input"] = "gone.glb"
    project.write(jobs)
    places = ["--path-map", f"/far={far}", "--state", far / "state"]
    project.run("--tasks", "1", *places)
    flags = ["--dry-run", "--chunk", 3, "--cpus", 2, "--partition", "gpu", "--sbatch=--time=5"]
    script = project.run(*flags, *places, verb="submit", code=3).stdout
    for line in ("--array=0-1", "--cpus-per-task=2", "--partition=gpu", "--time=5"):
        assert f"\n#SBATCH {line}\n" in script
    for task, baked in (("1", "156"), ("0", "012456")):
        environment = os.environ | {"SLURM_ARRAY_TASK_ID": task}
        subprocess.run(["sh"], input=script, text=True, env=environment, cwd=tmp_path, check=True)
        assert "".join(sorted(path.stem for path in far.glob("*.glb"))) == baked
    assert not (tmp_path / "x").exists()


def test_flags_cannot_add_lines_to_the_script(project):
    project.write([{"output": "out/a.glb"}])
    for flag in (
        "--partition=p\nid",
        "--sbatch=--time=1\nid",
        "--sbatch=--array=0-3",
        "--sbatch=-a1",
        "--sbatch=--wrap=id",
    ):
        assert project.run("--dry-run", flag, verb="submit", code=2).stdout == ""


def test_without_slurm_it_points_to_batch(project):
    project.write([{"output": "out/a.glb"}])
    project.environment = os.environ | {"PATH": str(project.folder)}
    assert "sinew batch" in project.run(verb="submit", code=2).stderr
