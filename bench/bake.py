"""Times `sinew bake`: a file of many clips, and one clip as it grows ten times as long.

./dev bench bake [-- INPUT BAKE-FLAG...]
"""

import argparse
import json
import resource
import struct
import subprocess
import tempfile
import time
from pathlib import Path

RUNS = 5
SHORT_SECONDS = 30


def cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure(label: str, command: list[str], runs: int = RUNS) -> tuple[float, float]:
    """The least elapsed and CPU time of several runs, the private daemon's included."""
    elapsed, cpu = [], []
    for _ in range(runs):
        started, used = time.perf_counter(), cpu_seconds()
        done = subprocess.run(command, capture_output=True, text=True, errors="replace")
        if done.returncode:
            raise SystemExit(f"{label} failed:\n{done.stdout}{done.stderr}")
        elapsed.append(time.perf_counter() - started)
        cpu.append(cpu_seconds() - used)
    print(f"{label:32} {min(elapsed):7.3f} s elapsed {min(cpu):7.3f} s CPU")
    return min(elapsed), min(cpu)


def repeat_first_clip(source: Path, target: Path, seconds: float) -> None:
    """Keeps one clip of the sample, whose keys are packed floats, and repeats its keys."""
    content = source.read_bytes()
    (size,) = struct.unpack_from("<I", content, 12)
    document, binary = json.loads(content[20 : 20 + size]), bytearray(content[28 + size :])

    def read(index: int) -> bytes:
        view = document["bufferViews"][document["accessors"][index]["bufferView"]]
        return bytes(binary[view["byteOffset"] :][: view["byteLength"]])

    def append(data: bytes, **accessor: object) -> int:
        views = document["bufferViews"]
        views.append({"buffer": 0, "byteOffset": len(binary), "byteLength": len(data)})
        binary.extend(data)
        document["accessors"].append(accessor | {"bufferView": len(views) - 1})
        return len(document["accessors"]) - 1

    count = round(seconds * 30) + 1
    times = struct.pack(f"<{count}f", *(frame / 30 for frame in range(count)))
    shape = {"componentType": 5126, "count": count}
    times_index = append(times, type="SCALAR", **shape)
    del document["animations"][1:]
    for sampler in document["animations"][0]["samplers"]:
        old, keys = document["accessors"][sampler["output"]], read(sampler["output"])
        width = len(keys) // old["count"]
        repeated = (keys[:-width] * (count // (old["count"] - 1) + 1))[: count * width]
        sampler.update(input=times_index, output=append(repeated, type=old["type"], **shape))
    document["buffers"] = [{"byteLength": len(binary), "uri": f"{target.stem}.bin"}]
    target.with_suffix(".bin").write_bytes(binary)
    target.write_text(json.dumps(document))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=Path("build"))
    parser.add_argument("bake", nargs="*", help="a file of your own, and its flags")
    options = parser.parse_args()
    sinew = str(options.build / "clients" / "cli" / "sinew")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        bake = [sinew, "bake", "-o", str(folder / "out.glb")]
        if options.bake:
            measure(Path(options.bake[0]).name, bake + options.bake)
        sample = folder / "sample.glb"
        subprocess.run([sinew, "sample", "-o", sample], check=True, capture_output=True)
        measure("the sample", [*bake, str(sample)])
        figures = []
        for seconds in (SHORT_SECONDS, SHORT_SECONDS * 10):
            repeat_first_clip(sample, folder / "sample.gltf", seconds)
            figures.append(
                measure(f"its walk for {seconds} s", [*bake, str(folder / "sample.gltf")])
            )
        elapsed, cpu = (long / short for short, long in zip(*figures, strict=True))
        print(f"{'ten times as long':32} {elapsed:7.2f} x elapsed {cpu:7.2f} x CPU")


if __name__ == "__main__":
    main()
