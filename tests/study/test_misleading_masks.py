"""Masks whose flaws could make a significant lesion read normal."""

import nibabel as nib
import numpy as np
import pytest
from shapes import Mask, assert_same_ffr, lesion_radius, save_ends


@pytest.fixture
def mask(patient):
    return Mask(patient.folder / "mask.nii.gz")


def erase(mask, patient, vessel, start_mm, end_mm, radius):
    for distance_mm in np.arange(start_mm, end_mm + 0.1, 0.5):
        mask.paint(patient.at(vessel, distance_mm), radius, 0)
    return mask


def tightest_ffr(result, vessel):
    return min(
        (each for each in result.lesions.values() if each["vessel"] == vessel),
        key=lambda each: each["mld_mm"],
    )["ffr"]


@pytest.mark.parametrize("radius", [3.5, 6])
def test_a_piece_of_aorta_at_the_ostium_takes_no_flow(ostium, mask, patient, baseline, tmp_path, radius):
    for vessel in ("LM", "RCA"):
        start, onward = patient.at(vessel, 0), patient.at(vessel, 2)
        mask.paint(start - (onward - start) / 2 * (radius - 1.5), radius, 1)
    result = ostium.ffr(mask.save(tmp_path / "cuff.nii"))
    for vessel in ("LAD", "RCA"):
        assert tightest_ffr(result, vessel) == pytest.approx(tightest_ffr(baseline, vessel), abs=0.025)


@pytest.mark.parametrize(("thickness", "radius"), [(1, 6), (1.2, 10), (2, 8), (4, 9)])
def test_a_patch_of_aortic_wall_is_no_branch(ostium, mask, patient, baseline, tmp_path, thickness, radius):
    for vessel in ("LM", "RCA"):
        start, onward = patient.at(vessel, 0), patient.at(vessel, 0.6)
        axis = start - 15 * (onward - start) / np.linalg.norm(onward - start)

        def in_wall(positions, axis=axis):
            return abs(np.linalg.norm(positions - axis, axis=1) - 15.2 + thickness / 2) < thickness / 2

        mask.paint(start, radius, 1, in_wall)
    result = ostium.ffr(mask.save(tmp_path / "patch.nii"))
    assert "sheet_cut" in result.notes and result.vessels.keys() == baseline.vessels.keys()
    for vessel in ("LAD", "RCA"):
        assert tightest_ffr(result, vessel) == pytest.approx(tightest_ffr(baseline, vessel), abs=0.02)


def test_an_inlet_is_cut_past_a_wide_conus_branch(ostium):
    capped = ostium.tree(ostium.phantom("--seed", 40054).folder / "mask.nii.gz")
    assert [face["vessel"] for face in capped.json["faces"] if face["kind"] == "inlet"] == ["LM", "RCA"]


def test_ectasia_takes_no_flow(ostium, mask, patient, baseline, tmp_path):
    result = ostium.ffr(
        mask.join(patient.at("RCA", 10), patient.at("RCA", 17), 3.5).save(tmp_path / "wide.nii")
    )
    assert tightest_ffr(result, "RCA") == pytest.approx(tightest_ffr(baseline, "RCA"), abs=0.025)


def test_a_left_main_that_is_narrow_throughout_is_no_branch(ostium, mask, patient, tmp_path):
    erase(mask, patient, "LM", 0, 11, 2.8)
    for distance_mm in range(14):
        mask.join(patient.at("LM", distance_mm), patient.at("LM", distance_mm + 1), 0.9)
    result = ostium.ffr(mask.save(tmp_path / "thin.nii"))
    assert np.linalg.norm(result.ostia["left"] - patient.ostia["left"]) < 2
    assert result.lesions["LM-1"]["ffr"] < 0.8


def test_a_vessel_that_stays_narrow_to_its_tip_is_diseased(ostium, tmp_path):
    rows = ["0,-1,0,0,0,3.5", "1,0,0,0,40,3.4", "2,1,0,0,43,1.5", "3,2,0,0,100,1.5"]
    (tmp_path / "tree.csv").write_text("\n".join(["point,parent,x_mm,y_mm,z_mm,diameter_mm", *rows]))
    lesion = ostium.ffr(tmp_path / "tree.csv").lesions["V1-1"]
    assert "diffuse" in lesion["features"] and lesion["diameter_stenosis_pct"] > 45 and lesion["ffr"] < 0.9


@pytest.mark.parametrize(("vessel", "side"), [("LM", "left"), ("RCA", "right")])
def test_a_gap_just_past_the_ostium_takes_the_ffr_from_the_whole_tree(
    ostium, mask, patient, tmp_path, vessel, side
):
    result = ostium.ffr(erase(mask, patient, vessel, 6, 7, 2.8).save(tmp_path / "gap.nii"))
    assert "disconnected_piece" in result.warnings
    for found in result.vessels.values():
        assert (found["ffr"] is None) == (found["tree"] == side)


def test_a_branch_lost_at_its_origin_is_still_listed(ostium, mask, patient, tmp_path):
    origin_mm = patient.vessels["LCx"]["origin_distance_mm"]
    result = ostium.ffr(
        erase(mask, patient, "LCx", origin_mm + 4.5, origin_mm + 6, 2.2).save(tmp_path / "flush.nii")
    )
    assert result.vessels["LCx"]["ffr"] is None and result.vessels["LM"]["ffr"] > 0.9


def test_a_result_with_a_gap_gives_no_ffr_when_read_back(ostium, mask, patient, tmp_path):
    first = ostium.ffr(erase(mask, patient, "LAD", 55, 55, 2.4).save(tmp_path / "gap.nii"))
    for name in ("points.csv", "tree.vtp"):
        again = ostium.ffr(first.folder / name)
        assert "earlier_gap" in again.warnings and again.vessels["LAD"]["ffr"] is None
        assert again.vessels["RCA"]["ffr"] == pytest.approx(first.vessels["RCA"]["ffr"], abs=0.005)


@pytest.mark.parametrize(
    ("signs", "code"), [([-1, -1, 1], "frame_looks_ras"), ([-1, 1, 1], "frame_looks_mirrored")]
)
def test_a_mirrored_mask_keeps_its_names(ostium, mask, baseline, tmp_path, signs, code):
    mask.affine = np.diag([*signs, 1]) @ mask.affine
    result = ostium.ffr(mask.save(tmp_path / "mirrored.nii"))
    assert code in result.warnings
    assert_same_ffr(result, baseline, 0.015)


@pytest.mark.parametrize("length_mm", [15, 80])
def test_a_tube_that_lies_symmetrically_between_voxels_is_one_vessel(ostium, tmp_path, length_mm):
    across, along = (np.arange(24) - 11.5) * 0.2, np.arange(0, length_mm, 0.2)
    inside = np.hypot(*np.meshgrid(across, across))[..., None] < lesion_radius(along - 8, 3, 0.5, 8)
    affine = np.array([[-0.2, 0, 0, 2.3], [0, -0.2, 0, 2.3], [0, 0, 0.2, 0], [0, 0, 0, 1]])
    nib.save(nib.Nifti1Image(inside.astype(np.uint8), affine), tmp_path / "tube.nii")
    result = ostium.ffr(
        tmp_path / "tube.nii", "--ends", save_ends(tmp_path / "e.csv", (0, 0, 0), (0, 0, length_mm), 1)
    )
    assert list(result.vessels) == ["V1"] and not result.warnings
    assert result.lesions["V1-1"]["mld_mm"] == pytest.approx(1.5, abs=0.08)


def test_a_stubby_shape_is_doubted(ostium, tmp_path):
    nib.save(nib.Nifti1Image(np.pad(np.ones((40, 24, 16), np.uint8), 2), np.eye(4)), tmp_path / "block.nii")
    assert "not_tubular" in ostium.ffr(tmp_path / "block.nii", "--units", "mm").warnings
