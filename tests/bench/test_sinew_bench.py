"""sinew-bench counts truly. No test here depends on how fast the machine is."""

import json
import signal
import socket
import subprocess
import threading
import time

import msgpack
import pytest
import sinew_client


@pytest.fixture
def bench(sinew_bench):
    def run(*arguments, code=0):
        command = [sinew_bench, *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, text=True, timeout=300)
        assert done.returncode == code, done.stderr
        return json.loads(done.stdout) if "--json" in arguments else done.stdout + done.stderr

    return run


@pytest.mark.threads
def test_flat_out_counts_no_more_frames_than_the_daemon(bench, daemon):
    running = daemon("--threads", 2)
    load = ["--clients", 3, "--characters", 2, "--batch", 2, "--motion", "vrm", "--seconds", 1]
    figures = bench("--server", running.address, *load, "--json")
    with sinew_client.connect(running.address) as client:
        assert 0 < figures["frames"] < client.call("stats")["frames"]
    assert figures["characters"] == 6
    assert figures["ns_per_bone"] == pytest.approx(1e9 / figures["frames"] / 320, abs=0.1)
    assert figures["round_trip_p50_ms"] <= figures["round_trip_p99_ms"]
    assert 0 < figures["io_share"] < 1


def test_a_stall_counts_against_every_frame_that_it_delays(sinew_bench, daemon):
    running = daemon()
    load = ["--characters", "1", "--fps", "20", "--seconds", "3", "--motion", "vrm", "--json"]
    command = [sinew_bench, "--server", running.address, *load]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        with sinew_client.connect(running.address) as client:
            while client.call("stats")["frames"] < 22 and process.poll() is None:
                time.sleep(0.01)
        running.process.send_signal(signal.SIGSTOP)
        time.sleep(1)
        running.process.send_signal(signal.SIGCONT)
        figures = json.load(process.stdout)
    assert 18 <= figures["missed_frames"] <= 60
    assert figures["latency_p90_ms"] > 500


def test_the_table_names_the_setup(bench):
    table = bench("--simd", "scalar", "--threads", 1, "--root-only", "--seconds", 0.2)
    assert table.split("\n")[0].split()[-1] == "scalar"
    assert "Character frames a second" in table


def test_no_character_keeps_an_impossible_pace(bench):
    search = ["capacity", "--fps", 10000, "--simd", "scalar", "--seconds", 0.1, "--json"]
    assert bench(*search)["characters"] == 0


@pytest.mark.threads
def test_a_live_character_runs_beside_bakes(bench):
    figures = bench("live", "--seconds", 1, "--batch", 4, "--motion", "vrm", "--json")
    assert figures["frames"] > 0
    assert figures["bake_frames_per_second"] > 0
    assert figures["round_trip_max_ms"] <= figures["latency_max_ms"]


@pytest.mark.threads
def test_the_daemon_survives_chaos(bench, daemon):
    address = daemon("--threads", 2).address
    figures = bench("chaos", "--server", address, "--clients", 40, "--seconds", 3, "--json")
    assert figures["replies_checked"] > 0
    assert figures["rogue_acts"] >= 24
    assert figures["replies_wrong"] == figures["replies_missing"] == 0


class Tamperer:
    """Stands between clients and a daemon, and flips a bit in later connections' results."""

    def __init__(self, path, daemon_path):
        self.daemon_path = daemon_path
        self.listener = socket.socket(socket.AF_UNIX)
        self.listener.bind(path)
        self.listener.listen()
        threading.Thread(target=self.serve, daemon=True).start()

    def serve(self):
        for number in range(10000):
            try:
                client, _ = self.listener.accept()
            except OSError:
                return
            server = socket.socket(socket.AF_UNIX)
            server.connect(self.daemon_path)
            for ends in ((client, server, False), (server, client, number > 0)):
                threading.Thread(target=self.relay, args=ends, daemon=True).start()

    @staticmethod
    def relay(source, target, tamper):
        for message in msgpack.Unpacker(source.makefile("rb", buffering=0)):
            if tamper and (data := (message[3] or {}).get("transforms")):
                message[3]["transforms"] = data[:-1] + bytes([data[-1] ^ 1])
            target.sendall(msgpack.packb(message))
        target.shutdown(socket.SHUT_WR)


def test_chaos_notices_one_wrong_bit(bench, daemon):
    path = daemon().path
    tamperer = Tamperer(f"{path}.tampered", path)
    chaos = ["chaos", "--server", f"unix:{path}.tampered", "--clients", 1, "--seconds", 1]
    figures = bench(*chaos, "--json", code=1)
    tamperer.listener.close()
    assert figures["replies_wrong"] == figures["replies_checked"] > 0


@pytest.mark.parametrize(
    ("arguments", "code", "words"),
    [
        (["--clients", "1.5"], 2, "whole number"),
        (["--fps", "nan"], 2, "--fps"),
        (["--seconds"], 2, "needs a value"),
        (["--fast"], 2, "unknown option --fast"),
        (["load", "more"], 2, "more"),
        (["walk"], 2, "unknown mode"),
        (["chaos", "--batch", "2"], 2, "does nothing"),
        (["--server", "unix:/nonexistent"], 4, "cannot connect"),
        (["--batch", "6000"], 3, "limit"),
    ],
)
def test_mistakes_are_named(bench, arguments, code, words):
    assert words in bench(*arguments, code=code)
