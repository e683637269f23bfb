"""The learned model's and the 1D model's lesion FFR against 3D flow, on anatomies that were never trained on.

Usage: learned_accuracy.py BUILD WORK phantoms FIRST_SEED COUNT
       learned_accuracy.py BUILD WORK real REFERENCE_DATA VARIANTS
       learned_accuracy.py BUILD WORK tubes REFERENCE_DATA

3D solves are kept in WORK, and are not redone.
"""

import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import nibabel
import numpy as np
import vtk
from numpy.typing import NDArray
from scipy.ndimage import map_coordinates
from scipy.spatial import KDTree
from vtk.util.numpy_support import vtk_to_numpy

Array = NDArray[Any]
REAL = (
    "masks/imagecas_10016975.label.nii.gz",
    "masks/imagecas_10018985.label.nii.gz",
    "narco119/narco119.stl",
)
MODELS: dict[str, list[str]] = {
    "learned": ["--model", "learned"],
    "1D, rigid": ["--wall", "rigid"],
    "1D, default": [],
}
MOST_CPU_SECONDS = 30  # an unsteady jet can keep the 3D model busy for many minutes
TO_LPS = np.diag([-1.0, -1.0, 1.0, 1.0])


def ffr(build: Path, source: Path, folder: Path | str, *options: str) -> Any:
    command = [build / "ostium", "ffr", source, "--json", "--threads", "1", "-o", folder, *options]
    limit = ["prlimit", f"--cpu={MOST_CPU_SECONDS}"]
    done = subprocess.run(limit + list(map(str, command)), capture_output=True, text=True)
    print(f"{source}: status {done.returncode}, {done.stderr[-200:]}\n" if done.returncode else "", end="")
    return None if done.returncode else json.loads(done.stdout)


def read_points(folder: Path) -> Array:
    return np.array(
        np.genfromtxt(folder / "points.csv", delimiter=",", names=True, dtype=None, encoding="utf-8")
    )


class Lesion:
    """Squeezes a stretch of one vessel toward a line inside it, so that the wall keeps its own bumps."""

    def __init__(self, points: Array, vessel: str, is_mild: bool, random: np.random.Generator) -> None:
        own = points[points["vessel"] == vessel]
        forks = own["distance_mm"][
            np.bincount(points["parent"] + 1, minlength=len(points) + 1)[own["point"] + 1] > 1
        ]
        self.length = random.uniform(8, 18)
        clear = np.abs(own["distance_mm"][:, None] - [own["distance_mm"][0], *forks]).min(axis=1)
        fits = (own["distance_mm"] < min(80 if is_mild else 55, own["distance_mm"][-1] - 30)) & (
            clear > self.length / 2 + 2
        )
        throat = random.choice(own[fits]) if fits.any() else own[np.argmax(clear[: len(own) // 2])]
        self.depth = 1 - random.uniform(1.1, 2.0) * (1 if is_mild else 0.8) / throat["diameter_mm"]
        self.aside = random.normal(size=3)
        self.aside *= random.choice([0, 0.3]) * throat["diameter_mm"] / np.linalg.norm(self.aside)
        self.along = np.arange(-self.length / 2 - 1, self.length / 2 + 1, 0.05)
        distances = throat["distance_mm"] + self.along
        self.line = np.column_stack([np.interp(distances, own["distance_mm"], own[f"{a}_mm"]) for a in "xyz"])
        self.reach = 0.75 * np.interp(distances, own["distance_mm"], own["diameter_mm"]) + 0.5

    def pivots(self, places: Array) -> tuple[Array, Array]:
        """What each place is squeezed toward, and the share of its distance from there that is left."""
        distance, nearest = KDTree(self.line).query(places, distance_upper_bound=8)
        nearest = np.minimum(nearest, len(self.line) - 1)
        phase = np.clip(2 * self.along[nearest] / self.length, -1, 1)
        scale = 1 - self.depth * (1 + np.cos(np.pi * phase)) / 2 * (distance < self.reach[nearest])
        heading = self.line[-1] - self.line[0]
        return self.line[nearest] + self.aside - heading * (self.aside @ heading) / (heading @ heading), scale


def narrow_mask(source: Path, lesions: list[Lesion], path: Path) -> None:
    image = nibabel.load(source)
    values, affine = np.asarray(image.dataobj).astype(np.uint8), TO_LPS @ image.affine
    voxels = np.argwhere(values)
    places = nibabel.affines.apply_affine(affine, voxels)
    for lesion in lesions:
        pivots, scale = lesion.pivots(places)
        origins = nibabel.affines.apply_affine(
            np.linalg.inv(affine), pivots + (places - pivots) / scale[:, None]
        )
        is_far = np.linalg.norm(places - pivots, axis=1) > 1.5 * scale * lesion.reach.max()
        is_out = map_coordinates(values, origins.T, output=float, order=1) < 0.5
        values[tuple(voxels[(scale < 1) & (is_out | is_far)].T)] = 0
    nibabel.save(nibabel.Nifti1Image(values, image.affine), path)


def narrow_surface(source: Path, lesions: list[Lesion], path: Path) -> None:
    reader, writer = vtk.vtkSTLReader(), vtk.vtkXMLPolyDataWriter()
    reader.SetFileName(str(source))
    finer = vtk.vtkLinearSubdivisionFilter()
    finer.SetInputConnection(reader.GetOutputPort())
    finer.Update()
    places = vtk_to_numpy(finer.GetOutput().GetPoints().GetData())
    for lesion in lesions:
        pivots, scale = lesion.pivots(places)
        places[:] = pivots + (places - pivots) * scale[:, None]
    writer.SetInputData(finer.GetOutput())
    writer.SetFileName(str(path))
    writer.Write()


def real_cases(build: Path, work: Path, data: Path, variants: int) -> Iterator[Path]:
    """Each variant has a lesion in the LAD, LCx and RCA. Later ones are tighter, on a coarser grid."""
    for number in range(variants * len(REAL)):
        source, healthy = data / REAL[number % len(REAL)], work / f"healthy{number % len(REAL)}"
        path = work / f"real{number}" / ("wall.vtp" if source.suffix == ".stl" else "mask.nii.gz")
        if not (healthy / "points.csv").exists():
            ffr(build, source, healthy)
        if not path.exists():
            random = np.random.default_rng(number)
            lesions = [
                Lesion(read_points(healthy), vessel, number < len(REAL), random)
                for vessel in ("LAD", "LCx", "RCA")
            ]
            path.parent.mkdir(exist_ok=True)
            (narrow_surface if source.suffix == ".stl" else narrow_mask)(source, lesions, path)
            ffr(
                build,
                path,
                path.parent / "3d",
                "--model",
                "3d",
                "--samples",
                "0",
                "--accuracy",
                "standard" if number < len(REAL) else "quick",
            )
        yield path


def phantom_cases(build: Path, work: Path, first: int, count: int) -> Iterator[Path]:
    for seed in map(str, range(first, first + count)):
        subprocess.run([Path(__file__).parents[1] / "models/label.sh", build, work, seed], check=True)
        yield work / seed / "mask.nii.gz"


def describe(name: str, errors: Array) -> None:
    worst = errors[np.argmax(abs(errors))]
    print(f"  {name:12} RMS {np.sqrt(np.mean(errors**2)):.4f}, mean {errors.mean():+.4f}, worst {worst:+.4f}")


def compare(build: Path, sources: list[Path]) -> None:
    rows, margins, squares, failures, novel = [], [], [], 0, 0
    for source in sources:
        if not (source.parent / "3d/result.json").exists():
            print(f"{source}: the 3D model failed or ran out of time")
            continue
        truth, pressures = (
            json.loads((source.parent / "3d/result.json").read_text()),
            read_points(source.parent / "3d")["pressure_mmhg"],
        )
        results, scores = [], []
        for options in MODELS.values():
            with tempfile.TemporaryDirectory() as folder:
                results.append(ffr(build, source, folder, *options, "--samples", "0"))
                found = read_points(Path(folder))["pressure_mmhg"] if results[-1] else np.nan
                scores.append(1 - np.mean((found - pressures) ** 2) / pressures.var())
        if not all(results):
            failures += 1
            continue
        squares.append(scores)
        novel += any(warning["code"] == "outside_training" for warning in results[0]["warnings"])
        for lesions in zip(*(result["lesions"] for result in [truth, *results]), strict=True):
            if lesions[0]["ffr"] is not None:
                rows.append([lesion["ffr"] for lesion in lesions])
                interval = lesions[1]["ffr_3d_interval"] or {"low": np.nan, "high": np.nan}
                margins.append([interval["low"], interval["high"]])
    table, (low, high) = np.array(rows), np.array(margins).T
    exact, has_interval = table[:, 0], ~np.isnan(low)
    print(f"{len(squares)} of {len(sources)} compared; {failures} failed; {novel} outside the training range")
    for title, chosen in (("lesions", exact > 0), ("with a 3D FFR of 0.70 to 0.90", abs(exact - 0.8) <= 0.1)):
        print(f"FFR less the 3D model's, at {chosen.sum()} {title}:")
        for column, name in enumerate(MODELS, 1):
            describe(name, (table[:, column] - exact)[chosen])
    print("Mean R2 of a case's pressures:", dict(zip(MODELS, np.mean(squares, axis=0).round(4), strict=True)))
    held = ((low <= exact) & (exact <= high))[has_interval]
    print(f"90% intervals held {held.sum()} of {len(held)}; mean half width {np.nanmean(high - low) / 2:.4f}")


def compare_tubes(build: Path, work: Path, data: Path) -> None:
    """Against OpenFOAM's drops to 20 and 60 mm past the throat, as shares of them or of 5 mmHg."""
    errors: dict[str, list[float]] = {"learned": [], "1D, rigid": []}
    z, ends = np.arange(-15, 65.25, 0.5), work / "ends.csv"
    for tube in np.genfromtxt(data / "stenosis/axisymmetric.csv", delimiter=",", names=True):
        bump = (1 + np.cos(np.pi * np.clip(2 * z / tube["length_mm"], -1, 1))) / 2
        widths = tube["diameter_mm"] * (1 - tube["stenosis_pct"] / 100 * bump)
        rows = [f"{n},{n - 1},0,0,{z[n]},{width}" for n, width in enumerate(widths)]
        (work / "tube.csv").write_text("\n".join(["point,parent,x_mm,y_mm,z_mm,diameter_mm", *rows]))
        ends.write_text("x_mm,y_mm,z_mm,flow_ml_s\n0,0,-15,{0}\n0,0,65,{0}\n".format(tube["flow_ml_s"]))
        for name, found in errors.items():
            ffr(
                build,
                work / "tube.csv",
                work / "tube",
                "--ends",
                str(ends),
                "--viscosity",
                "4",
                *MODELS[name],
            )
            points = read_points(work / "tube")
            drops = points["pressure_mmhg"][0] - np.interp([20, 60], points["z_mm"], points["pressure_mmhg"])
            exact = np.array([tube["drop_at_20mm_mmhg"], tube["drop_at_60mm_mmhg"]])
            found += list((drops - exact) / np.maximum(exact, 5))
    for name, found in errors.items():
        describe(name, np.array(found))


def main(build: Path, work: Path, kind: str, *rest: str) -> None:
    work.mkdir(parents=True, exist_ok=True)
    if kind == "tubes":
        compare_tubes(build, work, Path(rest[0]))
    elif kind == "real":
        compare(build, list(real_cases(build, work, Path(rest[0]), int(rest[1]))))
    else:
        compare(build, list(phantom_cases(build, work, int(rest[0]), int(rest[1]))))


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), *sys.argv[3:])
