"""The example runs on the package as pip installs it."""

import os
import re
import shutil
import subprocess
import sys
from importlib.util import find_spec


def test_the_example_on_the_installed_package(root, sinewd, tmp_path):
    source = shutil.copytree(root / "clients" / "python", tmp_path / "source")
    site = tmp_path / "site"
    offline = ["--no-build-isolation"] if find_spec("setuptools") and find_spec("wheel") else []
    install = [sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--target", site]
    subprocess.run([*install, *offline, source], check=True, timeout=300)
    shutil.rmtree(source / "src")
    assert (site / "sinew_client" / "py.typed").is_file()

    printed = subprocess.check_output(
        [sys.executable, source / "examples" / "swing_tail.py"],
        env={**os.environ, "PYTHONPATH": str(site), "SINEWD": str(sinewd)},
        text=True,
        timeout=120,
    )
    swings = dict(re.findall(r"(\S+): ([\d.]+) degrees", printed))
    assert list(swings) == ["tail.0", "tail.1", "tail.2", "tail.3"]
    assert 5 < float(swings["tail.0"]) < 90


def test_the_package_has_the_version_of_the_project(root):
    project = re.search(r"\bversion: '(.+?)'", (root / "meson.build").read_text())[1]
    assert f'version = "{project}"' in (root / "clients/python/pyproject.toml").read_text()
