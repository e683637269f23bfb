"""The scores of `segment --compare`, on tubes whose overlap and distance are known."""

import json
import subprocess

import nibabel as nib
import numpy as np
import pytest

TRUNK = ((0, 0, 0), (2.9, 2.3, 50))
BRANCH = ((1.16, 0.92, 20), (17, 0, 36))


def save(path, tubes, spacing=0.3, shift=0):
    """Each tube is its two ends and its radius. Returns the voxels inside."""
    origin = np.array([-5.1, -5.05, -5.07])
    places = np.stack(np.meshgrid(*map(np.arange, origin, [21, 5, 55], [spacing] * 3), indexing="ij"), -1)
    depth = np.full(places.shape[:3], -np.inf)
    for (start, end), radius in tubes:
        span = np.subtract(end, start)
        along = np.clip((places - start) @ span / (span @ span), 0, 1)
        depth = np.maximum(depth, radius - np.linalg.norm(places - start - along[..., None] * span, axis=-1))
    shares = np.clip(0.5 + depth / (2 * spacing), 0, 1).astype(np.float32)
    image = nib.Nifti1Image(shares, nib.affines.from_matvec(spacing * np.eye(3), origin + shift))
    image.header.set_xyzt_units("mm")
    nib.save(image, path)
    return shares >= 0.5


@pytest.fixture
def compare(build, tmp_path):
    def scores():
        command = [build / "tests/probe_compare", tmp_path / "found.nii", tmp_path / "given.nii"]
        return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)

    return scores


@pytest.mark.parametrize("spacing", [0.3, 0.41])
def test_a_tube_drawn_too_wide(compare, tmp_path, spacing):
    found = save(tmp_path / "found.nii", [(TRUNK, 1.9)])
    given = save(tmp_path / "given.nii", [(TRUNK, 1.6)], spacing)
    scores = compare()
    if found.shape == given.shape:
        assert scores["dice"] == pytest.approx(2 * given.sum() / (found.sum() + given.sum()), abs=1e-4)
    assert scores["dice_from_1_5_mm"] == pytest.approx(2 * 1.6**2 / (1.6**2 + 1.9**2), abs=0.025)
    assert scores["wall_distance_mm"] == pytest.approx({"mean": 0.3, "p95": 0.3, "bias": 0.3}, abs=0.04)
    assert scores["missed"] == scores["extra"] == [] and not scores["apart"]


@pytest.mark.parametrize("lacking, key, other", [("found", "missed", "extra"), ("given", "extra", "missed")])
def test_a_thin_branch_in_one_mask_only(compare, tmp_path, lacking, key, other):
    for name in "found", "given":
        save(tmp_path / f"{name}.nii", [(TRUNK, 1.6)] + [(BRANCH, 0.6)] * (name != lacking))
    scores = compare()
    [branch] = scores[key]
    assert branch["reference_diameter_mm"] == pytest.approx(1.2, abs=0.15) and scores[other] == []
    assert f"{branch['name']} (1." in scores["text"]
    assert scores["dice_vessels"] == pytest.approx(0.972, abs=0.01) and scores["dice_from_1_5_mm"] > 0.995
    assert scores["wall_distance_mm"]["mean"] < 0.03


def test_masks_of_different_scans(compare, tmp_path):
    save(tmp_path / "found.nii", [(TRUNK, 1.6)], 0.5)
    save(tmp_path / "given.nii", [(TRUNK, 1.6)], 0.5, shift=100)
    scores = compare()
    assert scores["apart"] and scores["dice"] == scores["centerline_found_pct"] == 0
    assert scores["wall_distance_mm"]["mean"] is None and "? mm apart" in scores["text"]
