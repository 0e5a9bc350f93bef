"""What `meson install` gives works by itself, away from the checkout and the build."""

import json
import os
import re
import subprocess

import pytest


class Installation:
    def __init__(self, folder, prefix, libdir):
        self.folder = folder
        self.prefix = folder / prefix.lstrip("/")
        self.environment = {
            "PATH": "/usr/bin:/bin",
            "PKG_CONFIG_PATH": str(self.prefix / libdir / "pkgconfig"),
            "PKG_CONFIG_SYSROOT_DIR": str(folder),
            "LD_LIBRARY_PATH": str(self.prefix / libdir),
        }

    def run(self, *command, check=True, **variables):
        environment = {**self.environment, **{k: str(v) for k, v in variables.items()}}
        done = subprocess.run(
            command, cwd=self.folder, env=environment, capture_output=True, text=True, timeout=120
        )
        assert done.returncode == 0 or not check, done.stderr
        return done

    def compile(self, name, source, *packages, compiler="cc"):
        (self.folder / name).write_text(source)
        flags = self.run("pkg-config", "--cflags", "--libs", *packages).stdout.split()
        program = self.folder / f"{name}.out"
        self.run(compiler, "-Wall", "-Werror", name, *flags, "-o", program)
        return program


@pytest.fixture(scope="module")
def installed(build, build_options, sanitized, tmp_path_factory):
    if sanitized:
        pytest.skip("a sanitized build is not for installing")
    folder = tmp_path_factory.mktemp("installed")
    command = ["meson", "install", "-C", build, "--no-rebuild", "--quiet", "--destdir", folder]
    subprocess.run(command, check=True)
    return Installation(folder, build_options["prefix"], build_options["libdir"])


@pytest.fixture(scope="module")
def example(installed, root):
    source = (root / "clients/c/examples/tail.c").read_text()
    return installed.compile("tail.c", source, "sinew-client")


def test_the_programs_find_the_daemon_beside_them(installed):
    sinew = installed.prefix / "bin/sinew"
    installed.run(sinew, "sample", "-o", "a.glb")
    bake = ["bake", "a.glb", "--physics", "a.sinew.json", "-o", "b.glb", "--preview", "b.html"]
    installed.run(sinew, *bake)
    assert (installed.folder / "b.glb").read_bytes()[:4] == b"glTF"
    bench = [installed.prefix / "bin/sinew-bench", "--characters", "1", "--seconds", "0.5"]
    assert json.loads(installed.run(*bench, "--json").stdout)["characters"] == 1


def test_nothing_leads_back_to_the_build(installed, build):
    for program in (installed.prefix / "bin").iterdir():
        assert str(build) not in installed.run("ldd", program).stdout


def test_a_character_is_loaded_and_simulated_with_no_daemon(installed, root):
    source = (root / "clients/c/examples/embedded.c").read_text()
    libraries = ["sinew-character", "sinew-client", "sinew-solver"]
    program = installed.compile("embedded.c", source, *libraries)
    installed.run(installed.prefix / "bin/sinew", "sample", "-o", "sample.glb")
    assert "dyn_tail_1" in installed.run(program).stdout


def test_the_example_swings_a_tail(installed, example, daemon):
    private = installed.run(example, PATH=installed.prefix / "bin").stdout
    yaws = [float(line.split()[2]) for line in private.splitlines()]
    assert len(yaws) == 120
    assert min(yaws) < -0.02
    assert max(yaws) > 0.02
    assert installed.run(example, daemon().address).stdout == private


def test_the_example_takes_its_token_from_the_environment(installed, example, daemon, tmp_path):
    token = tmp_path / "token"
    token.write_text(os.urandom(16).hex() + "\r\n")
    running = daemon("--token-file", token, "--listen", "tcp:127.0.0.1:0")
    installed.run(example, running.address)
    address = re.search(r"tcp:127\.0\.0\.1:\d+", running.log)[0]
    assert "unauthorized" in installed.run(example, address, check=False).stderr
    assert installed.run(example, address, SINEW_TOKEN_FILE=token).stdout.count("\n") == 120


def test_the_solver_embeds(installed, root):
    source = (root / "tests/packaging/consumer/embed.c").read_text()
    sag = float(installed.run(installed.compile("embed.c", source, "sinew-solver")).stdout)
    assert -0.5 < sag < -0.05


def test_both_libraries_link_into_one_cpp_program(installed):
    source = """
        #include <sinew/client.h>
        #include <sinew/inspect.h>
        int main() {
            sinew_client_close(nullptr);
            sinew_rig_destroy(nullptr);
            return sinew_default_rig().bone_count;
        }"""
    installed.run(
        installed.compile("both.cpp", source, "sinew-solver", "sinew-client", compiler="c++")
    )
