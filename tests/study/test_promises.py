"""What earlier releases stored still opens."""

import json
import pathlib

import numpy as np
import pytest

ROOT = pathlib.Path(__file__).parents[2]


@pytest.mark.parametrize("name", ["points.csv", "tree.vtp"])
@pytest.mark.parametrize(
    "folder", sorted((ROOT / "tests/study/stored").iterdir()), ids=lambda path: path.name
)
def test_stored_results_open_whole(ostium, folder, name):
    stored = json.loads((folder / "result.json").read_text())
    points = np.genfromtxt(folder / "points.csv", delimiter=",", names=True)
    result = ostium.ffr(folder / name, "--settings", folder / "result.json")
    assert stored["settings"].items() <= result.json["settings"].items()
    for column in ("parent", "z_mm", "diameter_mm"):
        assert result.column(column) == pytest.approx(points[column], abs=1e-4)
