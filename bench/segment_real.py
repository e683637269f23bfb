"""Places the wall in two real MR angiograms, and measures it against the segmentations that came with them.

python3 bench/segment_real.py build/ostium $OSTIUM_REFERENCE_DATA OUTPUT_FOLDER
"""

import json
import subprocess
import sys
from pathlib import Path
from typing import Any

import numpy as np
import vtk
from scipy.ndimage import binary_dilation
from vtk.util.numpy_support import vtk_to_numpy

# The image, its segmentation, that one's sign inside, and a place in the vessel in LPS mm.
CASES = {
    "vmtk_aorta": ("aorta.mha", "aorta-final-levelset.mha", -1, "-221,-178,21.5"),
    "simvascular_cm": ("0066_0001_images.mha", "0066_0001_truths.mha", 1, "0,57.8,47.6"),
}


def values_of(path: Path) -> Any:
    reader = vtk.vtkMetaImageReader()
    reader.SetFileName(str(path))
    reader.Update()
    image = reader.GetOutput()
    return vtk_to_numpy(image.GetPointData().GetScalars()).reshape(image.GetDimensions()[::-1])


def write_like(model: Path, mask: Any, path: Path) -> Path:
    lines = model.read_bytes().split(b"ElementType")[0].decode().splitlines()
    header = [line for line in lines if not line.startswith("Compressed")]
    header += ["ElementType = MET_UCHAR", "ElementDataFile = LOCAL", ""]
    path.write_bytes("\n".join(header).encode() + mask.astype(np.uint8).tobytes())
    return path


def trunk(folder: Path) -> Any:
    """The positions and diameters along the first vessel."""
    points: Any = np.genfromtxt(
        folder / "points.csv", delimiter=",", names=True, dtype=None, encoding="utf-8"
    )
    points = points[points["vessel"] == points["vessel"][0]]
    return np.column_stack([points[name] for name in ("x_mm", "y_mm", "z_mm", "diameter_mm")])


def main() -> None:
    ostium, data, output = (Path(word) for word in sys.argv[1:])
    output.mkdir(parents=True, exist_ok=True)
    for name, (image_name, mask_name, sign, ostium_mm) in CASES.items():
        image, given = (data / "formats" / name / each for each in (image_name, mask_name))
        inside = sign * values_of(given).astype(float) > 0
        mask = write_like(given, inside, output / f"{name}.mha")
        wide = write_like(given, binary_dilation(inside, np.ones((1, 3, 3))), output / f"{name}_wide.mha")
        runs: dict[str, list[object]] = {
            "given": [mask],
            "drawn wide": [wide],
            "given, --ct": [mask, "--ct", image],
            "drawn wide, --ct": [wide, "--ct", image],
            "image, --ostium": [image],
        }
        for number, (label, inputs) in enumerate(runs.items()):
            folder = output / f"{name}_{number}"
            command = [ostium, "tree", *inputs, f"--ostium={ostium_mm}", "-o", folder]
            done = subprocess.run([*map(str, command)], capture_output=True, text=True, check=False)
            if done.returncode:
                print(f"{name}, {label}: {done.stderr.splitlines()[-1]}")
                continue
            reference, found = trunk(output / f"{name}_0"), trunk(folder)
            apart = np.linalg.norm(reference[:, None, :3] - found[None, :, :3], axis=2)
            is_found = apart.min(axis=1) < reference[:, 3] / 4
            error = (found[apart.argmin(axis=1), 3] - reference[:, 3])[is_found]
            print(f"{name}, {label}: {is_found.mean():.0%} of the trunk", end="")
            if is_found.any():
                print(f"; diameter {error.mean():+.2f} mm, RMS {np.sqrt(np.mean(error**2)):.2f}", end="")
            warnings = json.loads((folder / "result.json").read_text())["warnings"]
            print(";", *sorted({each["code"] for each in warnings}))


if __name__ == "__main__":
    main()
