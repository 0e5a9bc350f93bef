"""The packaged plug-in, in a real Godot. The checks themselves are the scripts in inside/."""

import json
import os
import re
import shutil
import subprocess
import tempfile
import threading
from pathlib import Path

import numpy as np
import pytest
import sinew_client

pytestmark = pytest.mark.godot

INSIDE = Path(__file__).parent / "inside"
NODE_CHECKS = re.findall(r"^func (test_\w+)", (INSIDE / "check_nodes.gd").read_text(), re.M)


def run(*command, **options):
    done = subprocess.run(
        list(map(str, command)),
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=120,
        **options,
    )
    assert done.returncode == 0, done.stdout
    return done.stdout


class Project:
    def __init__(self, home):
        shutil.unpack_archive(os.environ["SINEW_GODOT_ARCHIVE"], home)
        (self.folder,) = home.iterdir()
        shutil.copytree(INSIDE, self.folder / "inside")
        # A headless editor crashes at exit if it was the first to find any extension.
        (self.folder / ".godot").mkdir()
        listed = "res://addons/sinew/sinew.gdextension\n"
        (self.folder / ".godot" / "extension_list.cfg").write_text(listed)
        self.env = os.environ | {"HOME": str(home), "MALLOC_PERTURB_": "165"}
        self.sample = self.folder / "demo" / "sample.glb"

    def godot(self, *flags, before=()):
        return run(*before, os.environ["GODOT"], "--path", self.folder, *flags, env=self.env)

    def check(self, script, test, flags=("--headless",), before=(), errs=False, **given):
        words = [f"{key}={value}" for key, value in ({"test": test} | given).items()]
        script = ["--script", f"res://inside/check_{script}.gd"]
        output = self.godot(*flags, "--fixed-fps", 60, *script, "--", *words, before=before)
        assert "ENDED" in output and "SCRIPT ERROR" not in output and "leaked" not in output, output
        assert errs or "ERROR" not in output, output
        return output


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    made = Project(tmp_path_factory.mktemp("godot"))
    output = made.godot("--headless", "--quiet", "--import")
    assert "ERROR" not in output, output
    return made


@pytest.mark.parametrize("where", ["embedded", "daemon"])
@pytest.mark.parametrize("test", NODE_CHECKS)
def test_nodes(project, daemon, test, where):
    given = {"address": daemon().address} if where == "daemon" else {}
    project.check("nodes", test, errs="faults" in test, **given)


@pytest.mark.parametrize(
    "test",
    [
        "test_groups_are_tuned_and_only_changes_are_saved",
        "test_a_slider_scales_a_curve",
        "test_names_that_godot_respelled_are_found",
        "test_a_collider_takes_the_mesh_of_a_node",
        "test_a_modifier_before_it_is_felt",
        "test_clocks_pauses_and_threads",
    ],
)
def test_characters(project, test):
    project.check("characters", test, errs="mesh" in test)


@pytest.mark.parametrize(("clip", "frames"), [("walk", 61), ("spin", 181)])
def test_the_bones_match_a_bake_of_the_same_poses(project, sinew, tmp_path, clip, frames):
    baked = tmp_path / "baked.glb"
    run(sinew, "bake", project.sample, "-o", baked, "--clip", clip, "--fps", 60, "--preroll", 0)
    given = {"source": project.sample, "baked": baked, "physics": "res://demo/sample.sinew.json"}
    print(
        project.check(
            "characters", "test_the_bones_match_a_bake", clip=clip, frames=frames, **given
        )
    )


def check_set_up(project, sinew, source, folder):
    ours, theirs = folder / "godot.json", folder / "init.json"
    project.check("characters", "test_set_up_writes_a_document", source=source, output=ours)
    run(sinew, "init", source, "-o", theirs)
    found, wanted = (json.loads(path.read_text()) for path in (ours, theirs))
    assert {each["start"] for each in found["chains"]} == {
        each["start"] for each in wanted["chains"]
    }
    assert found.get("groups", {}).keys() == wanted.get("groups", {}).keys()
    radii = [
        {each["name"]: each["radius"] for each in document["colliders"]}
        for document in (found, wanted)
    ]
    assert radii[0].keys() == radii[1].keys()
    # Godot reorders and rounds a mesh, so the skin is sampled elsewhere, and one fit may tip over.
    assert np.median([abs(radii[0][name] / radii[1][name] - 1) for name in radii[0]]) < 0.02


def test_set_up_finds_what_init_finds(project, sinew, tmp_path):
    check_set_up(project, sinew, project.sample, tmp_path)


def test_set_up_of_a_real_character(project, sinew, assets, tmp_path):
    check_set_up(project, sinew, assets / "gltf" / "m2m-horse.glb", tmp_path)


def test_the_editor_sets_up_at_one_click_and_undoes_it(project):
    output = project.godot(
        "--headless", "--editor", "--quit-after", 2000, "res://inside/editor.tscn"
    )
    assert "ENDED" in output and "FAILED" not in output and "SCRIPT ERROR" not in output, output


def test_a_daemon_that_dies_is_outlived(project, sinewd):
    with tempfile.TemporaryDirectory() as folder:
        given = {"address": f"unix:{folder}/socket", "sinewd": sinewd}
        project.check("characters", "test_a_daemon_that_dies_is_outlived", errs=True, **given)


def test_it_follows_another_clients_rig(project, daemon):
    half = 0.5**0.5
    bones = [sinew_client.Bone("hook", rotation=(half, 0, 0, half))]
    bones += [
        sinew_client.Bone(f"link{i}", parent=i - 1, translation=(0, -0.1 * (i > 1), 0))
        for i in range(1, 7)
    ]
    physics = {
        "version": 1,
        "gravity": {"vector": [3, 0, -4]},
        "chains": [{"start": "link1", "end": "link5", "stiffness": 0, "drag": 0.5}],
    }
    pose = np.array([[0, 0, 1, half, 0, 0, half, 1, 1, 1]], dtype="<f4")
    address, is_over = daemon().address, threading.Event()

    def drive():
        with sinew_client.connect(address) as client:
            rig = client.create_rig(bones, physics, name="Armature", animated=[0])
            while not is_over.wait(0.002):
                rig.step(pose, 1 / 60)

    driver = threading.Thread(target=drive)
    driver.start()
    try:
        given = {"address": address, "end": "Vector3(0.3, 0.6, 0)"}
        project.check("characters", "test_it_follows_another_clients_rig", errs=True, **given)
    finally:
        is_over.set()
        driver.join()


def test_the_demo_is_drawn(project, build):
    """Leaves its frames in the build folder, to be looked at."""
    folder = build / "godot"
    folder.mkdir(exist_ok=True)
    flags = ["--display-driver", "x11", "--audio-driver", "Dummy"]
    project.check("characters", "test_the_demo_is_drawn", flags, ["xvfb-run", "-a"], folder=folder)


def test_the_libraries_need_only_the_system_and_export_only_their_entry(project):
    folder = project.folder / "addons" / "sinew" / "bin"
    linux = folder / "linux-x64" / "libsinew-godot.so"
    needs = set(re.findall(r"NEEDED +(lib\w+)", run("objdump", "-p", linux)))
    assert needs <= {"libc", "libm", "libgomp"}
    assert run("nm", "-Dj", "--defined-only", linux).split() == ["sinew_godot_start"]
    windows = run("x86_64-w64-mingw32-objdump", "-p", folder / "windows-x64" / "libsinew-godot.dll")
    needs = set(re.findall(r"DLL Name: (\w+)", windows.lower().replace("dll name", "DLL Name")))
    assert needs <= {"advapi32", "bcrypt", "kernel32", "msvcrt", "ntdll", "ws2_32"}
    assert re.findall(r"^\t\[ *\d+\] (\w+)$", windows, re.M) == ["sinew_godot_start"]
