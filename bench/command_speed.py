"""Wall time, CPU time and peak memory of whole commands, as medians.

Usage: command_speed.py OSTIUM REFERENCE_DATA [PEER...]
PEER is a command, such as a VMTK script, that takes a mask as its last argument.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path


def measure(name: str, command: list[object], repeats: int = 21) -> float:
    runs: list[tuple[float, float, float]] = []
    for _ in range(repeats):
        start = time.perf_counter()
        process = subprocess.Popen(
            list(map(str, command)), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        )
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            sys.exit(f"{name} failed")
        runs.append((time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss))
    wall, cpu, memory = (statistics.median(run[part] for run in runs) for part in range(3))
    print(f"{name:52} {1000 * wall:8.1f} ms {1000 * cpu:8.1f} CPU ms {memory / 1024:6.0f} MB", flush=True)
    return float(cpu)


def main(ostium: str, data: Path, peer: list[str], work: Path) -> None:
    ffr = [ostium, "ffr", "-o", work / "out"]
    measure("--version", [ostium, "--version"], 101)
    for mask in sorted((data / "masks").glob("*.nii.gz")):
        ours = measure(f"ffr {mask.name}", [*ffr, mask])
        measure("  on one thread", [*ffr, mask, "--threads", 1])
        measure("  and with the learned model", [*ffr, mask, "--threads", 1, "--model", "learned"])
        if peer:
            print(f"  the peer takes {measure('  peer', [*peer, mask], 1) / ours:.0f} times the CPU time")
    measure(f"tree {mask.name}", [ostium, "tree", "-o", work / "out", mask])
    measure("ffr narco119.stl, with its aorta", [*ffr, data / "narco119/narco119.stl"])
    measure("ffr narco119 centerlines", [*ffr, *(data / "narco119").glob("*.vtp")])
    measure("ffr openfoam/healthy/surface.stl", [*ffr, data / "openfoam/healthy/surface.stl"])
    phantoms: dict[str, list[str]] = {
        "a phantom": [],
        "a phantom with its aorta": ["--aorta", "yes"],
        "a phantom at 0.15 mm": ["--pixel", "0.15", "--slice", "0.15"],
    }
    for name, options in phantoms.items():
        measure(f"phantom: {name}", [ostium, "phantom", "--seed", 9000, "-o", work, *options], 3)
        measure(f"ffr {name}", [*ffr, work / "mask.nii.gz"], 7)
        measure("  with the learned model", [*ffr, work / "mask.nii.gz", "--model", "learned"], 7)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(sys.argv[1], Path(sys.argv[2]), sys.argv[3:], Path(folder))
