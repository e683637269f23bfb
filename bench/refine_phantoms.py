"""The whole flow on phantoms, with SIMULATED measurements: the 3D model's FFR stands in for the wire.

Usage: refine_phantoms.py OSTIUM FOLDER FIRST_SEED-LAST_SEED... [-o DIR] [--shuffles N]

FOLDER/SEED holds mask.nii.gz and the 3D result in 3d/. Whatever is missing there is made.
"""

import argparse
import csv
import json
import random
import subprocess
from pathlib import Path
from typing import Any


def run(ostium: str, folder: Path, *arguments: object) -> Any:
    command = [ostium, *map(str, arguments), "--threads", "1", "--json", "-o", str(folder)]
    return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)


def wire_log(ostium: str, case: Path) -> list[list[Any]]:
    """The case, the lesion and its 3D FFR."""
    if not (case / "mask.nii.gz").exists():
        run(ostium, case, "phantom", "--seed", case.name)
    if not (case / "3d/result.json").exists():
        run(ostium, case / "3d", "ffr", case / "mask.nii.gz", "--model", "3d", "--samples", 0)
    lesions = json.loads((case / "3d/result.json").read_text())["lesions"]
    return [[case.name, lesion["id"], lesion["ffr"]] for lesion in lesions]


def simulate(ostium: str, case: Path, folder: Path, method: str) -> None:
    """Steady 1D flow, for the input and the patient that the 3D run had."""
    solved = json.loads((case / "3d/result.json").read_text())
    keys = ("aortic_pressure_mmhg", "cardiac_output_l_min", "haematocrit")
    patient = [f"--{key}={solved['settings'][key]}" for key in keys]
    run(
        ostium,
        folder,
        "ffr",
        case / solved["inputs"][0]["file"],
        *patient,
        "--method",
        method,
        "--samples",
        0,
    )


def refine(ostium: str, runs: Path, name: str, log: list[list[Any]], *options: object) -> None:
    table = runs.parent / "simulated_wire.csv"
    with table.open("w", newline="") as file:
        csv.writer(file).writerows([["case", "lesion", "ffr"], *log])
    folder = runs.parent / f"{runs.name}_{name}"
    result = run(
        ostium, folder, "refine", runs, "--measurements", table, "--reference-is", "simulated", *options
    )
    print(
        f"{folder.name}: {result['verdict']}, on {result['judged_lesions']} of {result['n']} lesions",
        end="; ",
    )
    print(f"{result['patients']} patients, {len(result['unmatched'])} rows unmatched; {result['features']}")
    for contender, scores in result["scores"].items():
        rmse = "{value:.4f} ({low:.4f} to {high:.4f})".format(**scores["rmse"])
        print(f"  {contender:14} RMSE {rmse}, accuracy {scores['accuracy']['value']:.1%}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ostium")
    parser.add_argument("folder", type=Path)
    parser.add_argument("seeds", nargs="+", type=lambda text: [int(end) for end in text.split("-")])
    parser.add_argument("-o", dest="output", type=Path, default=Path("refine_phantoms"))
    parser.add_argument("--shuffles", type=int, default=10)
    options = parser.parse_args()
    cases = [options.folder / str(seed) for ends in options.seeds for seed in range(ends[0], ends[-1] + 1)]
    log = [row for case in cases for row in wire_log(options.ostium, case)]
    for method in ("ostium", "published"):
        runs = options.output / method
        for case in cases:
            if not (runs / case.name / "lesions.csv").exists():
                simulate(options.ostium, case, runs / case.name, method)
        refine(options.ostium, runs, "nested", log)
        refine(options.ostium, runs, "paper", log, "--protocol", "paper")
        for seed in range(options.shuffles if method == "ostium" else 0):
            values = random.Random(seed).sample([row[2] for row in log], len(log))
            shuffled = [[*row[:2], value] for row, value in zip(log, values, strict=True)]
            refine(options.ostium, runs, f"shuffled_{seed}", shuffled)


if __name__ == "__main__":
    main()
