"""Fixtures for the end-to-end tests: the built programs, running daemons and real characters."""

import json
import os
import socket
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
PATIENCE_SECONDS = 60


@dataclass
class Daemon:
    process: subprocess.Popen
    path: str
    log_path: Path

    @property
    def address(self):
        return f"unix:{self.path}"

    @property
    def log(self):
        return self.log_path.read_text(errors="replace")

    def wait_until_listening(self):
        deadline = time.monotonic() + PATIENCE_SECONDS
        while True:
            with socket.socket(socket.AF_UNIX) as probe:
                if probe.connect_ex(self.path) == 0:
                    return
            if self.process.poll() is not None or time.monotonic() > deadline:
                pytest.fail(f"sinewd did not start:\n{self.log}")
            time.sleep(0.005)

    def stop(self):
        """Ends a daemon that the test left running, and says what went wrong, if anything."""
        if self.process.returncode is not None:
            return None
        self.process.terminate()
        try:
            code = self.process.wait(PATIENCE_SECONDS)
        except subprocess.TimeoutExpired:
            self.process.kill()
            code = self.process.wait()
        return f"sinewd ended with {code}:\n{self.log}" if code != 0 else None


def program(path):
    if os.name == "nt":
        path = path.with_suffix(".exe")
    if not path.is_file():
        pytest.fail(f"{path} is missing: run ./dev build, or set SINEW_BUILD")
    return path


@pytest.fixture(scope="session")
def root():
    return ROOT


@pytest.fixture(scope="session")
def build():
    return Path(os.environ.get("SINEW_BUILD", ROOT / "build")).resolve()


@pytest.fixture(scope="session")
def build_options(build):
    listed = json.loads((build / "meson-info" / "intro-buildoptions.json").read_text())
    return {option["name"]: option["value"] for option in listed}


@pytest.fixture(scope="session")
def sanitized(build_options):
    """Whether the programs carry a sanitizer, which changes their use of memory."""
    return build_options["b_sanitize"] not in ("none", [])


@pytest.fixture(scope="session")
def sinewd(build):
    return program(build / "server" / "sinewd")


@pytest.fixture(scope="session")
def sinew(build):
    return program(build / "clients" / "cli" / "sinew")


@pytest.fixture(scope="session")
def sinew_bench(build):
    return program(build / "bench" / "load" / "sinew-bench")


@pytest.fixture(scope="session")
def assets():
    """Characters and clips that are not part of the project: gltf/, vrm/, vrma/ and fbx/."""
    folder = Path(os.environ.get("SINEW_ASSETS", ROOT.parent / "shared" / "assets"))
    if not folder.is_dir():
        pytest.skip("no real characters here: set SINEW_ASSETS to their folder")
    return folder.resolve()


@pytest.fixture
def daemon(sinewd):
    """`daemon("--threads", "1")` starts a sinewd on a Unix socket of its own.

    It must exit with 0 when the test ends, so that a crash or a sanitizer's report fails the
    test. A test that kills it calls `process.wait()` too.
    """
    started = []
    # pytest's own folders can be too long for a socket's path.
    with tempfile.TemporaryDirectory(prefix="sinew-") as folder:

        def start(*flags, **popen_options):
            path = f"{folder}/{len(started)}.sock"
            log_path = Path(f"{folder}/{len(started)}.log")
            command = [sinewd, "--listen", f"unix:{path}", *map(str, flags)]
            with log_path.open("w") as log:
                process = subprocess.Popen(
                    command, stdin=subprocess.DEVNULL, stderr=log, **popen_options
                )
            started.append(Daemon(process, path, log_path))
            started[-1].wait_until_listening()
            return started[-1]

        yield start
        faults = [fault for running in started if (fault := running.stop())]
    assert not faults, "\n".join(faults)
