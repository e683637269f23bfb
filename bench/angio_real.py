"""`ostium angio` on real X-rays, from Vukicevic et al., Sci Rep 2018;8:1711.

Usage: angio_real.py OSTIUM REFERENCE_DATA [FOLDER]

The physical phantom's pairs are run with no hints. Each tree is reprojected into the views that it was not
made from, by this script's own geometry and line filter. FOLDER keeps the results.
"""

import itertools
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pydicom
from angio_phantoms import Array, Tree, settle
from scipy import ndimage, optimize

RUNS = ["IM1", "IM5", "IM6", "IM7"]
PIXEL_MM = 200 / 512  # IM1 states none, and has the others' field of view
GEOMETRY = """\
file,primary_angle_deg,secondary_angle_deg,source_to_detector_mm,source_to_patient_mm,pixel_spacing_mm
IM0_22.jpg,-27.7,-18.1,1009,720,0.308
IM1_22.jpg,41.5,-41.6,1175,728,0.308
"""
# Seven model-labelled clicks: a column and a row in the first frame, and for some, in the second.
MARKS = [
    ("landmark", [(263, 165), (330, 166)]),
    ("end", [(400, 250), (362, 145)]),
    ("end", [(380, 342), (402, 240)]),
    ("end", [(398, 195)]),
]


def angio(ostium: str, folder: Path, *arguments: str | Path) -> bool:
    done = subprocess.run([ostium, "angio", *arguments, "-o", folder], capture_output=True, text=True)
    if done.returncode:
        print(folder.name, done.stderr.strip())
    return done.returncode == 0


class View:
    def __init__(self, path: Path) -> None:
        run = pydicom.dcmread(path)
        a, b = np.radians([float(run.PositionerPrimaryAngle), float(run.PositionerSecondaryAngle)])
        axis = np.array([np.sin(a) * np.cos(b), -np.cos(a) * np.cos(b), np.sin(b)])
        right = np.array([np.cos(a), np.sin(a), 0])
        self.axes = np.array([np.cross(right, axis), right, axis])
        self.reach, self.focal = float(run.DistanceSourceToPatient), run.DistanceSourceToDetector / PIXEL_MM
        frame = ndimage.gaussian_filter(run.pixel_array[2:].mean(0), 2)
        crest = sum(
            frame < np.minimum(np.roll(frame, s, (0, 1)), np.roll(frame, np.negative(s), (0, 1)))
            for s in ((0, 1), (1, 0), (1, 1), (1, -1))
        )
        lines = (crest >= 2) & (ndimage.grey_closing(frame, 31) - frame > 12)
        lines[:20] = lines[-20:] = lines[:, :20] = lines[:, -20:] = False
        self.distance_mm = ndimage.distance_transform_edt(~lines) * self.reach / self.focal

    def errors(self, places: Array, shift: Array) -> Array:
        own = places @ self.axes.T + shift
        pixels = 255.5 + self.focal * own[:, :2] / (self.reach + own[:, 2:])
        return np.asarray(ndimage.map_coordinates(self.distance_mm, pixels.T, order=1, mode="nearest"))

    def reproject(self, places: Array) -> Array:
        """Distances to the nearest line, under the table shift that makes them least."""
        grid = [np.array([y, x, 0.0]) for y in range(-60, 61, 4) for x in range(-60, 61, 4)]
        start = min(grid, key=lambda shift: float(self.errors(places[::12], shift).mean()))
        fit = optimize.minimize(lambda shift: self.errors(places, shift).mean(), start, method="Powell")
        return self.errors(places, fit.x)


def shared_lengths(first: Tree, second: Tree) -> list[float]:
    """The relative differences in length, from a branch's origin to its tip, of branches that both have.

    Each is measured between the same two places, since a tube's filling has no sharp end.
    """
    starts = (first.place.mean(0) - second.place.mean(0), first.place[0] - second.place[0])
    shift = min((settle(first, second.place[::6], start) for start in starts), key=lambda fit: fit[0])[1]
    gap, nearest = second.offsets(first.place - shift)
    differences = []
    for name in dict.fromkeys(first.vessel):
        own = np.flatnonzero((first.vessel == name) & (np.linalg.norm(gap, axis=1) < 3))
        length = np.ptp(first.distance[own]) if len(own) else 0
        if length > 25:
            route = [{int(point)} for point in nearest[own[[0, -1]]]]
            for ancestors in route:
                point = min(ancestors)
                while second.parent[point] != point:
                    point = second.parent[point]
                    ancestors.add(point)
            fork = max(route[0] & route[1])
            differences.append(
                (second.distance[nearest[own[[0, -1]]]].sum() - 2 * second.distance[fork]) / length - 1
            )
    return differences


def main(ostium: str, data: Path, folder: Path) -> None:
    views = {name: View(data / f"phantom/{name}.dcm") for name in RUNS}
    trees = {}
    for pair in itertools.combinations(RUNS, 2):
        name = "+".join(pair)
        if angio(
            ostium,
            folder / name,
            *(data / f"phantom/{run}.dcm" for run in pair),
            "--pixel-spacing",
            str(PIXEL_MM),
        ):
            tree = trees[name] = Tree(folder / name / "points.csv")
            errors = {run: view.reproject(tree.place) for run, view in views.items() if run not in pair}
            length = np.linalg.norm(tree.place - tree.place[tree.parent], axis=1).sum()
            print(
                f"{name}: {len(set(tree.vessel))} vessels, {length:.0f} mm;",
                *(
                    f"in {run} mean {e.mean():.2f}, RMS {np.sqrt(np.mean(e**2)):.2f} mm;"
                    for run, e in errors.items()
                ),
            )
    everything = []
    for a, b in itertools.combinations(trees, 2):
        differences = shared_lengths(trees[a], trees[b])
        everything += differences
        print(f"{a} against {b}:", *(f"{difference:+.1%}" for difference in differences))
    size = np.abs(everything)
    print(
        f"Branch lengths: median {np.median(size):.1%}, RMS {np.sqrt(np.mean(size**2)):.1%},"
        f" worst {size.max():.1%}; {np.sum(size <= 0.05)} of {len(size)} within 5%"
    )

    (folder / "geometry.csv").write_text(GEOMETRY)
    points = [
        {"kind": kind, "at": [{"view": view, "x": x, "y": y} for view, (x, y) in enumerate(places, 1)]}
        for kind, places in MARKS
    ]
    (folder / "hints.json").write_text(json.dumps({"hints_version": 1, "points": points}))
    frames: list[str | Path] = [*sorted(data.glob("clinical/*.jpg")), "--geometry", folder / "geometry.csv"]
    runs: dict[str, list[str]] = {"clinical": [], "clinical_hinted": ["--hints", str(folder / "hints.json")]}
    for name, hints in runs.items():
        if angio(ostium, folder / name, *frames, *hints):
            result = json.loads((folder / name / "result.json").read_text())
            print(f"{name}:", *(f"{x['name']} {x['length_mm']:.0f} mm," for x in result["vessels"]))
            print(
                "  lesions:",
                *(f"{x['id']} {x['diameter_stenosis_pct']:.0f}% FFR {x['ffr']}," for x in result["lesions"]),
            )
            print("  warnings:", *(x["code"] for x in result["warnings"]))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(sys.argv[1], Path(sys.argv[2]) / "angiograms", Path(sys.argv[3] if sys.argv[3:] else scratch))
