"""`ostium ffr --model learned`, and training the physics network."""

import json
from pathlib import Path

import numpy as np
import pytest
from shapes import lesion_radius, save_ends

STORED = Path(__file__).parent / "stored_physics_model/1"


def save_tube(path, diameter=3.2, stenosis=0.55, length=12, end=35):
    z = np.arange(-15, end + 0.25, 0.5)
    widths = 2 * lesion_radius(z, diameter, stenosis, length)
    rows = [f"{n},{n - 1},0,0,{z[n]},{width}" for n, width in enumerate(widths)]
    path.write_text("\n".join(["point,parent,x_mm,y_mm,z_mm,diameter_mm", *rows]))
    return path


@pytest.fixture(scope="module")
def learned(ostium, patient):
    return ostium.ffr(patient.folder / "mask.nii.gz", "--model", "learned", "--threads", 1)


def test_the_shipped_model_is_nearer_to_3d_flow_than_the_1d_law(learned, baseline):
    """At the vessels' ends, against `ostium ffr --model 3d` on this phantom, which was not trained on."""
    exact = dict(LAD=0.8102, LCx=0.942, OM1=0.9396, D1=0.7951, D2=0.804, RCA=0.8184, RV2=0.9368, PDA=0.8049)
    errors = [
        np.sqrt(np.mean([(result.vessels[name]["ffr"] - ffr) ** 2 for name, ffr in exact.items()]))
        for result in (learned, baseline)
    ]
    assert errors[0] < min(errors[1], 0.01)
    assert (learned.json["network"], learned.warnings) == ("physics", baseline.warnings)
    for lesion in learned.lesions.values():
        own, whole = lesion["ffr_3d_interval"], lesion["ffr_interval"]
        assert whole["low"] < own["low"] < lesion["ffr"] < own["high"] < whole["high"]


def test_a_stent_raises_flow_and_leaves_the_other_tree(ostium, patient, learned):
    lesion = learned.lesions["LAD-1"]
    stent = f"LAD:{lesion['start_distance_mm'] - 2}-{lesion['end_distance_mm'] + 2}"
    after = ostium.ffr(patient.folder / "mask.nii.gz", "--model", "learned", "--stent", stent, "--samples", 0)
    assert after.lesions["LAD-1"]["ffr_before"] == lesion["ffr"]
    assert after.lesions["LAD-1"]["ffr"] == pytest.approx(lesion["if_treated"]["ffr"], abs=0.01)
    assert after.vessels["LAD"]["flow_ml_s"] > learned.vessels["LAD"]["flow_ml_s"]
    assert np.array_equal(after.column("ffr", "RCA"), learned.column("ffr", "RCA"))


def test_outside_its_training_it_says_so_and_falls_back_on_the_1d_law(ostium, tmp_path):
    aorta = save_tube(tmp_path / "aorta.csv", 15, 0.38, 20, 135)
    options = ("--ends", save_ends(tmp_path / "ends.csv", (0, 0, -15), (0, 0, 135), 60), "--units", "mm")
    result, plain = ostium.ffr(aorta, "--model", "learned", *options), ostium.ffr(aorta, *options)
    assert "outside_training" in result.warnings
    assert [lesion["ffr_3d_interval"] for lesion in result.lesions.values()] == [None]
    assert result.column("pressure_mmhg") == pytest.approx(plain.column("pressure_mmhg"), abs=1e-3)


def test_a_stored_model_gives_what_it_gave(ostium, tmp_path):
    tube = save_tube(tmp_path / "tube.csv")
    result = ostium.ffr(tube, "--model", "learned", "--weights", STORED / "model.safetensors")
    assert result.lesions["V1-1"]["ffr"] == pytest.approx(0.8616, abs=3e-4)
    assert result.json["inputs"][-1]["kind"] == "weights"
    assert "--model learned" in ostium.refusal(
        "ffr", tube, "--weights", STORED / "model.safetensors", status=2
    )
    (tmp_path / "cut.safetensors").write_bytes((STORED / "model.safetensors").read_bytes()[:9000])
    assert "cut.safetensors" in ostium.refusal(
        "ffr", tube, "--model", "learned", "--weights", tmp_path / "cut.safetensors"
    )


def test_training_learns_a_law_that_the_1d_model_lacks(ostium, tmp_path):
    """The labels come from the angiography paper's law, whose losses are twice as high."""
    random, rows = np.random.default_rng(1), ["mask,pressures,split"]
    for n, split in enumerate(["train"] * 6 + ["validation", "test"]):
        stenosis = random.uniform(0.4, 0.6) if split == "train" else 0.5
        tube = save_tube(tmp_path / f"{n}.csv", stenosis=stenosis, length=12 + n / 10)
        ends = save_ends(tmp_path / "ends.csv", (0, 0, -15), (0, 0, 35), 2)
        truth = ostium.ffr(tube, "--ends", ends, "--method", "published", "--viscosity", 3.5)
        rows.append(f"{tube},{truth.folder},{split}")
    (tmp_path / "cases.csv").write_text("\n".join(rows))
    dataset = ostium.make("dataset", tmp_path / "cases.csv")
    runs = [
        ostium.make("train", dataset, "--steps", 80, "--batch", 2, "--threads", threads) for threads in (1, 2)
    ]
    assert (runs[0] / "model.safetensors").read_bytes() == (runs[1] / "model.safetensors").read_bytes()
    assert "not_calibrated" in str(json.loads((runs[0] / "training.json").read_text())["warnings"])
    options = ("--ends", ends, "--viscosity", 3.5, "--samples", 0)
    trained = ostium.ffr(tube, "--model", "learned", "--weights", runs[0] / "model.safetensors", *options)
    misses = [
        abs(result.column("ffr")[-1] - truth.column("ffr")[-1])
        for result in (trained, ostium.ffr(tube, *options))
    ]
    assert misses[0] < misses[1] / 5
    assert trained.lesions["V1-1"]["ffr_3d_interval"] is None
