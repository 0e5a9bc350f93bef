"""The command, with Windows' paths, files and console."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

BAKE = ["bake", "sample.glb", "--physics", "sample.sinew.json", "--clip", "walk"]
ENDED_BY_CTRL_C = 0xC000013A


def interrupt(text, *command, cwd=None):
    words = [sys.executable, Path(__file__).with_name("console.py"), text, *command]
    done = subprocess.run(
        words, cwd=cwd, capture_output=True, timeout=120, creationflags=subprocess.CREATE_NO_WINDOW
    )
    assert done.returncode == 0, done.stderr
    code, rest = done.stdout.decode().split(maxsplit=1)
    return int(code), rest


def test_every_file_equals_that_of_linux(run, work, dist):
    for words in json.loads((work / "commands.json").read_text()):
        run(*words)
    wanted = {path.name: path.read_bytes() for path in (dist / "reference" / "out").iterdir()}
    got = {path.name: path.read_bytes() for path in (work / "out").iterdir()}
    assert got.keys() == wanted.keys()
    assert [name for name in wanted if got[name] != wanted[name]] == []


def test_paths_may_be_japanese_long_and_have_either_slash(run, work):
    run("sample", "-o", "元\\少女.glb")
    folder = work.joinpath(*["とても長いフォルダの名前" * 3] * 7)
    assert len(str(folder)) > 260
    report, page = work / "報告.json", work / "頁.html"
    words = ["-o", folder / "髪.gltf", "--clip", "walk", "--report", report, "--preview", page]
    assert "髪.gltf" in run("bake", ".\\元/少女.glb", *words).stdout
    assert "少女.sinew.json" in json.loads(report.read_text("utf-8"))["physics"]
    assert page.read_text("utf-8").rstrip().endswith("</html>")
    assert "walk" in run("inspect", folder / "髪.gltf").stdout
    assert "無い.glb" in run("inspect", "無い.glb", code=3).stderr


def test_an_output_is_replaced_whole_or_left_as_it_was(run, work):
    output = work / "out.glb"
    output.write_bytes(b"earlier")
    before = set(work.iterdir())
    with output.open("rb"):  # which locks it against replacement
        assert "cannot write" in run(*BAKE, "-o", output, code=4).stderr
    assert output.read_bytes() == b"earlier"
    run(*BAKE, "-o", "OUT.GLB")
    assert output.read_bytes()[:4] == b"glTF"
    assert set(work.iterdir()) == before


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_documents_may_come_from_notepad(run, work, encoding):
    run(*BAKE, "-o", "first.glb")
    document = work / "sample.sinew.json"
    document.write_text(document.read_text("utf-8"), encoding, newline="\r\n")
    run(*BAKE, "-o", "second.glb")
    assert (work / "first.glb").read_bytes() == (work / "second.glb").read_bytes()


def test_a_batch_matches_files_and_bakes_only_what_changed(run, work):
    for name in ("甲/a.glb", "乙/b.GLB", "乙/c.glb"):
        run("sample", "-o", work / "cast" / name)
    job = {"input": "cast\\*\\[ab].glb", "output": f"{work}\\out\\{{input}}.glb", "clip": "walk"}
    (work / "jobs.json").write_text(json.dumps({"version": 1, "jobs": [job]}))
    assert "2 baked, 0 skipped" in run("batch", "jobs.json").stdout
    (work / "out" / "b.glb").write_bytes(b"damaged")
    assert "1 baked, 1 skipped" in run("batch", work / "jobs.json").stdout
    assert (work / "out" / "a.glb").read_bytes() == (work / "out" / "b.glb").read_bytes()
    assert "out" in (work / "jobs.batch" / "summary.html").read_text("utf-8")


def test_ctrl_c_ends_a_batch_and_leaves_no_half_file(sinew, work):
    jobs = [{"input": "sample.glb", "output": f"out/{n}.glb"} for n in range(500)]
    (work / "jobs.json").write_text(json.dumps({"version": 1, "jobs": jobs}))
    code, rest = interrupt("Progress", sinew, "batch", "jobs.json", cwd=work)
    assert code == ENDED_BY_CTRL_C
    assert "interrupted" in rest
    assert not list(work.rglob("*.tmp"))


def test_ctrl_c_stops_a_daemon_gently(sinewd):
    code, rest = interrupt("listening", sinewd, "--listen", "tcp:127.0.0.1:0")
    assert (code, "stopping on SIGINT" in rest) == (0, True)
