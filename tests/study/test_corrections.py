"""Corrections files: each edit against the anatomy that it should give, and those that do not fit."""

import json
from pathlib import Path

import nibabel as nib
import numpy as np
import pytest

from study import shapes

STORED = Path(__file__).parent / "stored_corrections"


def at(kind, place, **more):
    return {"kind": kind, "at_mm": list(place), **more}


def between(kind, start, end, **more):
    return {"kind": kind, "from_mm": list(start), "to_mm": list(end), **more}


@pytest.fixture
def saved(tmp_path):
    def save(*edits, **more):
        path = tmp_path / "corrections.json"
        path.write_text(json.dumps({"corrections_version": 1, "edits": edits, **more}))
        return ["--corrections", path, "--threads", 1]

    return save


@pytest.fixture(scope="module")
def mask(patient):
    return patient.folder / "mask.nii.gz"


def erase(mask, path, centre, radius_mm):
    image = nib.load(mask)
    values = np.asarray(image.dataobj).copy()
    voxels = np.argwhere(values)
    places = nib.affines.apply_affine(image.affine, voxels) * (-1, -1, 1)
    values[tuple(voxels[np.linalg.norm(places - centre, axis=1) < radius_mm].T)] = 0
    nib.save(nib.Nifti1Image(values, image.affine), path)
    return path


@pytest.fixture(scope="module")
def broken(mask, baseline, tmp_path_factory):
    """The RCA with a gap of 6 mm between its two lesions."""
    return erase(mask, tmp_path_factory.mktemp("gap") / "gap.nii", baseline.at("RCA", 52), 3)


def end_of(result, vessel, back_mm=5):
    return result.at(vessel, result.column("distance_mm", vessel)[-1] - back_mm)


def test_a_verdict_alone_changes_no_number(ostium, mask, baseline, saved):
    accepted = ostium.ffr(mask, *saved(verdict="accept", input=baseline.json["inputs"][0]["checksum"]))
    assert (accepted.rows, accepted.warnings) == (baseline.rows, baseline.warnings)
    assert accepted.json["corrections"]["verdict"] == "accept"
    assert "corrections_outdated" in ostium.tree(mask, *saved(verdict="accept", input="another")).warnings
    excluded = ostium.ffr(mask, *saved(verdict="exclude", reason="Mrs Roe moved"))
    assert "case_excluded" in excluded.warnings
    assert len((excluded.folder / "lesions.csv").read_text().splitlines()) == 1
    assert "Roe moved" not in (excluded.folder / "report.html").read_text()


def test_a_bridge_restores_the_unbroken_result(ostium, broken, baseline, saved):
    gapped = ostium.ffr(broken)
    assert gapped.vessels["RCA"]["ffr"] is None
    bridge = between("bridge", baseline.at("RCA", 48.5), baseline.at("RCA", 55.5))
    for source in broken, gapped.folder / "surface.vtp":
        mended = ostium.ffr(source, *saved(bridge))
        assert mended.warnings == {"gap_bridged"}
        shapes.assert_same_ffr(mended, baseline, 0.01)
    narrow = ostium.ffr(broken, *saved({**bridge, "diameter_mm": 1.3}))
    assert narrow.lesions["RCA-2"]["mld_mm"] == pytest.approx(1.3, abs=0.15)


def test_a_bridge_joins_centerlines(ostium, baseline, saved, tmp_path):
    lost = {
        row["point"]
        for row in baseline.rows
        if row["vessel"] == "RCA" and 49 < float(row["distance_mm"]) < 55
    }
    columns = ["point", "parent", "x_mm", "y_mm", "z_mm", "diameter_mm"]
    rows = [{**row, "parent": "-1"} if row["parent"] in lost else row for row in baseline.rows]
    lines = [",".join(row[key] for key in columns) for row in rows if row["point"] not in lost]
    (tmp_path / "tree.csv").write_text("\n".join([",".join(columns), *lines]))
    bridge = between("bridge", baseline.at("RCA", 55.5), baseline.at("RCA", 48.5))
    shapes.assert_same_ffr(ostium.ffr(tmp_path / "tree.csv", *saved(bridge)), baseline, 0.01)


def test_cuts_drop_branches_ends_pieces_and_arteries(ostium, mask, broken, baseline, saved):
    cuts = [at("cut", baseline.positions("D2")[4]), at("cut", baseline.at("LCx", 80))]
    cut = ostium.ffr(mask, *saved(*cuts))
    assert set(baseline.vessels) - set(cut.vessels) == {"D2"}
    assert np.linalg.norm(cut.positions("LCx")[-1] - baseline.at("LCx", 80)) < 1
    assert cut.column("diameter_mm", "LCx")[-1] == pytest.approx(
        np.interp(80, baseline.column("distance_mm", "LCx"), baseline.column("diameter_mm", "LCx")), abs=0.15
    )
    assert cut.lesions["LAD-1"]["ffr"] == pytest.approx(baseline.lesions["LAD-1"]["ffr"], abs=0.02)
    short = ostium.ffr(broken, *saved(at("cut", baseline.at("RCA", 100))))
    assert "disconnected_piece" not in short.warnings and short.vessels["RCA"]["ffr"] > 0.9
    assert list(ostium.ffr(mask, *saved(at("cut", baseline.ostia["left"]))).ostia) == ["right"]


def test_a_rename_steers_a_main_vessel_or_relabels_a_branch(ostium, mask, baseline, saved):
    names = {"D2": "lad", "RV1": "RV2", "OM1": "Ramus"}
    renamed = ostium.ffr(
        mask, *saved(*(at("rename", end_of(baseline, old), name=new) for old, new in names.items()))
    )
    for old, new in {"D2": "LAD", "RV1": "RV2", "RV2": "RV1", "OM1": "Ramus", "D1": "D1"}.items():
        assert np.linalg.norm(renamed.positions(new)[-1] - baseline.positions(old)[-1]) < 1, old
    swapped = ostium.ffr(
        mask,
        *saved(
            at("rename", end_of(baseline, "LCx"), name="LAD"),
            at("rename", end_of(baseline, "LAD"), name="LCx"),
        ),
    )
    assert swapped.lesions["LCx-1"]["mld_mm"] == pytest.approx(baseline.lesions["LAD-1"]["mld_mm"], abs=0.03)
    assert swapped.vessels["LCx"]["flow_ml_s"] < baseline.vessels["LAD"]["flow_ml_s"]


def test_lesion_limits_and_wires_move_readings_and_no_pressure(ostium, mask, baseline, saved):
    edits = [
        between("lesion", baseline.at("LAD", 40), baseline.at("LAD", 20)),
        between("lesion", baseline.at("LCx", 30), baseline.at("LCx", 36)),
        at("no_lesion", baseline.lesions["RCA-1"]["position_mm"]),
        at("wire", baseline.at("RCA", 120)),
    ]
    result = ostium.ffr(mask, *saved(*edits), "--wire", "RCA:100,LAD:70")
    assert np.array_equal(result.column("ffr"), baseline.column("ffr"))
    assert list(result.lesions) == ["LAD-1", "LCx-1", "RCA-1"]
    lad, rca = result.lesions["LAD-1"], result.lesions["RCA-1"]
    assert [lad[f"{key}_distance_mm"] for key in ("start", "end", "reading")] == pytest.approx(
        [20, 40, 70], abs=0.3
    )
    assert lad["mld_mm"] == baseline.lesions["LAD-1"]["mld_mm"] and lad["features"] != ["focal", "serial"]
    assert (rca["position_mm"], rca["features"]) == (baseline.lesions["RCA-2"]["position_mm"], ["focal"])
    assert rca["reading_distance_mm"] == pytest.approx(120, abs=0.3)
    assert ostium.ffr(mask, "--settings", result.folder / "result.json").lesions == result.lesions


def test_a_stored_file_fits_a_mask_on_another_grid(ostium, baseline):
    coarse = ostium.phantom("--seed", 2, "--pixel", 0.45, "--slice", 0.6).folder / "mask.nii.gz"
    result = ostium.ffr(coarse, "--corrections", STORED / "1/corrections.json")
    assert result.warnings >= {"corrections_outdated", "bridge_needless"}
    assert "verdict" not in result.json["corrections"]
    assert np.linalg.norm(result.ostia["right"] - baseline.at("RCA", 10)) < 1
    assert "D2" not in result.vessels and "Ramus" in result.vessels
    assert result.lesions["LAD-1"]["length_mm"] == pytest.approx(20, abs=1)
    assert result.json["wires"][0]["distance_mm"] == pytest.approx(70, abs=1)


def test_an_edit_that_does_not_fit_is_named(ostium, baseline, saved):
    lad, lcx, nowhere = baseline.at("LAD", 60), baseline.at("LCx", 60), baseline.at("LAD", 60) + (0, -40, 0)
    for edit, why in [
        (at("cut", nowhere), "from the nearest vessel"),
        (at("wire", nowhere), "from the nearest vessel"),
        (at("ostium", nowhere), "from the nearest vessel"),
        (at("no_lesion", lcx), "no lesion was found"),
        (between("lesion", lad, lcx), "one vessel"),
        (between("bridge", lad, lcx), "at most 30"),
        (between("bridge", baseline.at("LAD", 60), baseline.at("D1", 60)), "loop"),
        (at("rename", lad, name="LM"), "no way"),
    ]:
        message = ostium.refusal("ffr", baseline.folder / "points.csv", *saved(at("wire", lad), edit))
        assert f"correction 2 ({edit['kind']} at " in message and why in message


def test_a_faulty_file_is_refused(ostium, mask, saved):
    for edits, more, why in [
        ([], {"corrections_version": 2}, "update Ostium"),
        ([], {"edit": []}, '"edit"'),
        ([], {"verdict": "exclude", "reason": " "}, 'needs a "reason"'),
        ([], {"verdict": "maybe"}, "accept or exclude"),
        ([at("trim", [1, 2, 3])], {}, "correction 1"),
        ([at("cut", [1, 2])], {}, "[x, y, z]"),
        ([at("cut", [1, 2, 3], name="D1")], {}, '"name"'),
        ([at("rename", [1, 2, 3], name="=1+1")], {}, "start with a letter"),
    ]:
        assert why in ostium.refusal("ffr", mask, *saved(*edits, **more))
