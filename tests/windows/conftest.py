"""Windows' own Python runs these checks, on the packages in $SINEW_DIST."""

import os
import shutil
import subprocess
import zipfile
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def dist():
    return Path(os.environ["SINEW_DIST"])


@pytest.fixture(scope="session")
def unpacked(dist, tmp_path_factory):
    """The archive, with nothing of Sinew on PATH."""
    (archive,) = dist.glob("sinew-[0-9]*-windows-x64.zip")
    folder = tmp_path_factory.mktemp("programs") / "髪 の物理"
    with zipfile.ZipFile(archive) as files:
        files.extractall(folder)
    assert not shutil.which("sinewd") and "SINEWD" not in os.environ
    return folder / archive.stem


@pytest.fixture(scope="session")
def sinew(unpacked):
    return unpacked / "bin" / "sinew.exe"


@pytest.fixture(scope="session")
def sinewd(unpacked):
    return unpacked / "bin" / "sinewd.exe"


@pytest.fixture
def work(dist, tmp_path):
    """Holds the sample character. No one legacy code page can spell its name."""
    folder = tmp_path / "キャラ é 한 [1]"
    shutil.copytree(dist / "reference", folder, ignore=shutil.ignore_patterns("out"))
    return folder


@pytest.fixture
def run(sinew, work):
    def command(*words, code=0, program=sinew):
        done = subprocess.run(
            [program, *words], cwd=work, capture_output=True, encoding="utf-8", timeout=120
        )
        assert done.returncode == code, done.stderr
        return done

    return command


@pytest.fixture
def listening(sinewd):
    """`listening(*flags)` starts a daemon, and gives the addresses that it listens on."""
    started = []

    def start(*flags):
        started.append(subprocess.Popen([sinewd, *flags], stderr=subprocess.PIPE, encoding="utf-8"))
        lines = (line for line in started[-1].stderr if "listening on" in line)
        return [next(lines).split()[-1] for _ in range(max(flags.count("--listen"), 1))]

    yield start
    for process in started:
        with process:
            survived = process.poll() is None
            process.kill()
        assert survived
