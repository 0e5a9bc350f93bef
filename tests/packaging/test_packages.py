"""Each way to install Sinew works away from the checkout, with nothing of Sinew on PATH."""

import json
import os
import re
import subprocess
import sys
import tarfile
import zipfile
from pathlib import Path

import pytest

pytestmark = pytest.mark.package

CONSUMER = Path(__file__).with_name("consumer")
BAKE = ["bake", "a.glb", "--loop", "--clip", "walk", "-o"]


@pytest.fixture(scope="module")
def dist():
    if "SINEW_DIST" not in os.environ:
        pytest.skip("./dev test package builds the packages")
    return Path(os.environ["SINEW_DIST"])


@pytest.fixture
def run(tmp_path):
    # pip keeps the settings by which it finds its index.
    variables = {k: v for k, v in os.environ.items() if not k.startswith(("SINEW", "PYTHON"))}

    def command(*words, code=0, **more):
        env = variables | {"PATH": "/usr/bin:/bin"} | more
        done = subprocess.run(words, cwd=tmp_path, env=env, capture_output=True, text=True)
        assert done.returncode == code, done.stdout + done.stderr
        return done.stdout + done.stderr

    return command


@pytest.fixture
def bakes_alike(run, sinew, tmp_path):
    """Whether a packaged command gives the bytes of the ordinary build."""

    def check(packaged):
        run(packaged, "sample", "-o", "a.glb")
        run(packaged, *BAKE, "packaged.glb")
        run(sinew, *BAKE, "built.glb")
        return (tmp_path / "packaged.glb").read_bytes() == (tmp_path / "built.glb").read_bytes()

    return check


@pytest.fixture
def pip_install(run, tmp_path):
    def install(requirement, *flags):
        run(sys.executable, "-m", "venv", "--without-pip", "env")
        pip = [sys.executable, "-m", "pip", "--python", tmp_path / "env/bin/python"]
        run(*pip, "install", "--quiet", "--no-compile", *flags, requirement)
        return tmp_path / "env/bin"

    return install


@pytest.fixture
def unpacked(dist, tmp_path):
    (archive,) = dist.glob("sinew-*.tar.gz")
    with tarfile.open(archive) as files:
        files.extractall(tmp_path / "some where")
    return tmp_path / "some where" / archive.name.removesuffix(".tar.gz")


@pytest.fixture
def example(root):
    return root / "clients/python/examples/swing_tail.py"


def test_the_archive_needs_no_library(run, unpacked, bakes_alike):
    for program in (unpacked / "bin").iterdir():
        assert "not a dynamic executable" in run("ldd", program, code=1, LC_ALL="C")
    assert bakes_alike(unpacked / "bin/sinew")
    assert "== libuv" in (unpacked / "NOTICES").read_text()


def test_a_static_program_looks_up_host_names(run, unpacked, daemon):
    running = daemon("--listen", "tcp:127.0.0.1:0")
    run(unpacked / "bin/sinew", "status", "--server", running.address)
    port = re.search(r"tcp:127\.0\.0\.1:(\d+)", running.log)[1]
    assert "sinewd" in run(unpacked / "bin/sinew", "status", "--server", f"tcp:localhost:{port}")


def test_the_wheel_brings_its_programs(run, dist, pip_install, bakes_alike, example):
    (wheel,) = dist.glob("*.whl")
    programs = pip_install(wheel)
    assert bakes_alike(programs / "sinew")
    assert "tail.3" in run(programs / "python", example)


def test_pip_builds_from_a_git_url(run, root, pip_install, bakes_alike, example):
    programs = pip_install(f"git+{root.as_uri()}")
    assert bakes_alike(programs / "sinew")
    assert "tail.3" in run(programs / "python", example)


def test_the_client_installs_alone(run, root, pip_install, sinewd, example):
    programs = pip_install(f"git+{root.as_uri()}#subdirectory=clients/python")
    assert "install the wheel" in run(programs / "python", example, code=1)
    assert "tail.3" in run(programs / "python", example, SINEWD=str(sinewd))


def test_the_add_on_runs_its_own_daemon_beside_another_msgpack(run, dist, tmp_path):
    (archive,) = dist.glob("sinew-blender-*.zip")
    with zipfile.ZipFile(archive) as files:
        files.extractall(tmp_path / "add-on")
    daemon = tmp_path / "add-on/bin/sinewd"
    daemon.chmod(0o755)
    assert "not a dynamic executable" in run("ldd", daemon, code=1, LC_ALL="C")
    use_ours = f"import client; client.connect(sinewd={str(daemon)!r}).describe()"
    use_theirs = "import msgpack._cmsgpack; assert msgpack.unpackb(msgpack.packb(1)) == 1"
    for script in (f"{use_ours}; {use_theirs}", f"{use_theirs}; {use_ours}"):
        run(sys.executable, "-c", script, PYTHONPATH="add-on")


def check_consumer(run, folder, daemon):
    assert -0.5 < float(run(folder / "embed")) < -0.05
    assert run(folder / "tail", SINEWD=str(daemon)).count("\n") == 120


@pytest.mark.parametrize("source", ["archive", "meson install"])
def test_cmake_finds_the_libraries(run, source, unpacked, build, build_options, tmp_path):
    prefix = unpacked
    if source != "archive":
        run("meson", "install", "-C", build, "--no-rebuild", "--destdir", tmp_path / "root")
        prefix = tmp_path / "root" / build_options["prefix"].lstrip("/")
    run("cmake", "-S", CONSUMER, "-B", "out", "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={prefix}")
    run("cmake", "--build", "out")
    check_consumer(run, tmp_path / "out", tmp_path / "out/sinewd")
    run(prefix / "bin/sinew", "sample", "-o", "sample.glb")
    assert "dyn_tail_1" in run(tmp_path / "out/embedded")


def test_a_meson_parent_in_debug_gets_an_optimised_solver(run, root, sinewd, tmp_path):
    run("git", "clone", "--quiet", root, "game/subprojects/sinew")
    for source in (
        CONSUMER / "meson.build",
        CONSUMER / "embed.c",
        root / "clients/c/examples/tail.c",
    ):
        (tmp_path / "game" / source.name).write_bytes(source.read_bytes())
    options = ["--buildtype=debug", "-Ddebug=false", "-Doptimization=0", "-Dsinew:wide=false"]
    run("meson", "setup", "out", "game", *options)
    run("ninja", "-C", "out", "embed", "tail")
    check_consumer(run, tmp_path / "out", sinewd)
    levels = {
        ("/solver/" in entry["file"], [w for w in entry["command"].split() if w[:2] == "-O"][-1])
        for entry in json.loads((tmp_path / "out/compile_commands.json").read_text())
        if "/solver/" in entry["file"] or entry["file"].endswith("embed.c")
    }
    assert levels == {(True, "-O3"), (False, "-O0")}
