"""Runs the checks in inside/ in each version of Blender, on the packaged add-on and a real daemon.

$SINEW_BLENDER_ARGS goes to the pytest inside: `-k cloth`, say.
"""

import os
import shlex
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import blenders
import pytest

pytestmark = pytest.mark.blender
INSIDE = Path(__file__).with_name("inside")


@pytest.fixture(scope="module")
def runs(request, sinewd, sinew, build, tmp_path_factory):
    """The chosen versions, all started at once: one downloads while another computes."""
    folder = tmp_path_factory.mktemp("blender")
    dist = blenders.package(sinewd, sinew, folder / "dist")

    def run(name):
        words = [f"--basetemp={folder / name}-tmp"]
        words += shlex.split(os.environ.get("SINEW_BLENDER_ARGS", ""))
        return subprocess.run(
            [*blenders.command(name), INSIDE / "run.py", "--", *words],
            env=blenders.environment(name, folder / name, dist, build),
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=1800,
        )

    items = [item for item in request.session.items if item.module is request.module]
    with ThreadPoolExecutor(len(items)) as pool:
        yield {name: pool.submit(run, name) for name in (i.callspec.params["name"] for i in items)}


@pytest.mark.parametrize("name", [blenders.SYSTEM, *blenders.PACKAGES])
def test_the_addon(name, runs, capsys):
    try:
        done = runs[name].result()
    except blenders.UnavailableError as reason:
        pytest.skip(f"{name} was not tested: {reason}")
    if done.returncode:
        pytest.fail(done.stdout, pytrace=False)
    with capsys.disabled():
        print(done.stdout.splitlines()[-1])
