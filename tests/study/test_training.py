"""`ostium train` with the CT paper's networks, and `ostium ffr` with their models."""

import fcntl
import json
import lzma
import os
import shutil
import signal
import subprocess
import time
from pathlib import Path
from xml.etree import ElementTree

import nibabel as nib
import numpy as np
import pytest
import tensor_files
from test_dataset import AFFINE, OSTIUM, SHAPE, Dataset, draw_tube, manifest, true_mmhg, write_field

STORED = Path(__file__).parent
QUICK = ("--batch", 2, "--score-every", 30, "--threads", 1)
TEST_CASE = "c&d"


@pytest.fixture(scope="module")
def data(build, ostium, tmp_path_factory):
    """Three tubes, in images whose brightness tells the pressure."""
    if not (build / "libostium_nets.so").exists():
        pytest.skip("oneDNN is not installed")
    folder = tmp_path_factory.mktemp("training")
    write_field(folder / "field.vtu", {"pressure_mmhg": lambda p: p})
    brightness = 40 * (true_mmhg(100 + 0.5 * np.arange(SHAPE[2])) - 88)
    rows = []
    for number, (name, split) in enumerate([("a", "train"), ("b", "validation"), ("c", "test")]):
        lumen = nib.load(draw_tube(folder / f"mask{number}.nii", 1.5 + 0.1 * number)).get_fdata()
        values = 400 * lumen + brightness + np.random.default_rng(number).normal(0, 20, SHAPE)
        nib.save(nib.Nifti1Image(values.astype(np.int16), AFFINE), folder / f"ct{number}.nii")
        rows.append(f"{name},mask{number}.nii,ct{number}.nii,field.vtu,{split}")
    made = Dataset(ostium, folder / "dataset", manifest(folder, "case,mask,image,pressures,split", *rows))
    made.cases["c"]["name"] = TEST_CASE  # which the picture must escape
    (made.folder / "cases/c").rename(made.folder / "cases" / TEST_CASE)
    (made.folder / "dataset.json").write_text(json.dumps(made.json))
    return made


def record(folder):
    return json.loads((folder / "training.json").read_text())


@pytest.fixture(scope="module")
def trained(ostium, data):
    settings = ("--steps", 40, "--batch", 6, "--score-every", 4, "--validate-every", 40, "--threads", 1)
    return ostium.make("train", data.folder, "--network", "cnn-mlp", *settings)


def test_a_network_learns_and_is_scored_as_the_paper_defines(data, trained):
    (case,) = record(trained)["cases"]
    table = np.genfromtxt(trained / "predictions.csv", delimiter=",", names=True)
    labels, guesses = table["label_mmhg"], table["network_mmhg"]
    assert labels == pytest.approx(data.points(TEST_CASE)["pressure_mmhg"][::4], abs=1e-4)
    rmse = np.sqrt(np.mean((guesses - labels) ** 2))
    expected = {
        "r2": 1 - rmse**2 / labels.var(),
        "pcc": np.corrcoef(labels, guesses)[0, 1],
        "rmse_mmhg": rmse,
    }
    expected |= {"nrmse_by_mean": rmse / labels.mean(), "nrmse_by_range": rmse / np.ptp(labels)}
    assert case["network"] == pytest.approx(expected, rel=1e-3)
    assert case["network"]["r2"] > 0.5
    picture = ElementTree.parse(trained / "errors.svg")
    assert len(picture.findall(".//{*}path")) == case["points"] == len(labels)
    assert picture.find(".//{*}g/{*}text").text == f"{TEST_CASE}: RMSE {rmse:.2f} mmHg"


def ffr_arguments(data, model):
    mask, image = data.folder.parent / "mask2.nii", data.folder.parent / "ct2.nii"
    return mask, "--ostium", OSTIUM, "--ct", image, "--model", "learned", "--weights", model


def predict(build, model, patches, positions_mm):
    """Pressure over aortic pressure, from the network alone."""
    batch = {"patches": patches.astype("<i2"), "positions_mm": positions_mm, "ratios": np.zeros(len(patches))}
    files = model, tensor_files.write(model.parent / "batch", batch), model.parent / "result"
    subprocess.run([build / "tests/probe_nets", "cpu", "1", "0", "0", "0", "0", *files], check=True)
    return tensor_files.read(files[-1])[0]["ratios"]


def test_the_model_alone_repeats_the_scored_prediction(build, data, trained, tmp_path):
    model = shutil.copy(trained / "model.safetensors", tmp_path / "model")
    patches = np.load(data.folder / "cases" / TEST_CASE / "patches.npy")
    ratios = predict(build, model, patches[::4], data.points(TEST_CASE)["position_mm"][::4])
    table = np.genfromtxt(trained / "predictions.csv", delimiter=",", names=True)
    aortic_mmhg = data.record(TEST_CASE)["physiology"]["aortic_pressure_mmhg"]
    assert aortic_mmhg * ratios == pytest.approx(table["network_mmhg"], abs=1e-3)


def test_ffr_gives_the_networks_pressures_and_warns(build, ostium, data, trained, tmp_path):
    tensors, notes = tensor_files.read(trained / "model.safetensors")
    assert [float(notes[f"voxel_{axis}_mm"]) for axis in "xyz"] == pytest.approx([0.4, 0.4, 0.5])
    model = tensor_files.write(tmp_path / "model", tensors, notes | {"voxel_z_mm": 1})
    result = ostium.ffr(*ffr_arguments(data, model), "--aortic-pressure", 110, "--threads", 1)
    vessel = result.rows[0]["vessel"]  # the lumen is drawn again from this crude image, perhaps in pieces
    positions, pressures = result.positions(vessel)[::4], result.column("pressure_mmhg", vessel)[::4]
    padded = np.pad(nib.load(data.folder.parent / "ct2.nii").get_fdata(), 14, mode="edge")
    indices = nib.affines.apply_affine(np.linalg.inv(AFFINE), positions * (-1, -1, 1))
    misses = []
    for nudge in -0.002, 0.002:  # a printed position may have been rounded into the next voxel
        corners = np.floor(indices + nudge).astype(int) + 1
        patches = np.array([padded[i : i + 28, j : j + 28, k : k + 28][::-1, ::-1].T for i, j, k in corners])
        misses.append(pressures - 110 * predict(build, model, patches, positions))
    assert np.abs(misses).min(0).max() < 1e-3
    assert {"patch_network", "other_voxel_size"} <= result.warnings


@pytest.mark.parametrize(
    ("tensor", "note", "words"),
    [
        ({}, {"format_version": 2}, "update Ostium"),
        ({}, {"network": "transformer"}, "no network"),
        ({}, {"width": 64}, "multiple of 8 up to 16"),
        ({}, {"hu_low": "low"}, "hu_low"),
        ({"head.1.bias": np.float32([np.nan])}, {}, "not finite"),
        ({"head.1.bias": np.float16([0])}, {}, "save it as F32"),
        ({"head.1.bias": np.float32([0, 0])}, {}, "another type or shape"),
    ],
)
def test_a_faulty_model_is_refused(ostium, data, trained, tmp_path, tensor, note, words):
    tensors, notes = tensor_files.read(trained / "model.safetensors")
    model = tensor_files.write(tmp_path / "model", tensors | tensor, notes | note)
    assert words in ostium.refusal("ffr", *ffr_arguments(data, model), "--threads", 1)


def stop_once_saved(ostium, arguments, folder, how):
    process = subprocess.Popen(
        [ostium.program, *map(str, arguments), "-o", folder], stderr=subprocess.DEVNULL
    )
    while not (folder / "checkpoint.safetensors").exists():
        assert process.poll() is None
        time.sleep(0.002)
    process.send_signal(how)
    assert process.wait() != 0


@pytest.mark.parametrize(
    ("network", "batch", "how"), [("cnn-icd", 2, signal.SIGKILL), ("cnn-bilstm", 10, signal.SIGINT)]
)
def test_a_run_that_is_stopped_and_extended_equals_one_that_never_paused(
    ostium, data, tmp_path, network, batch, how
):
    train = ("train", data.folder, "--network", network, *QUICK, "--batch", batch, "--validate-every", 4)
    straight = ostium.make(*train, "--steps", 6)
    stop_once_saved(ostium, [*train, "--steps", 5, "--checkpoint-interval", 0], tmp_path, how)
    for steps, threads in (5, 2), (6, 1):
        assert ostium.run(*train, "--steps", steps, "--threads", threads, "-o", tmp_path).returncode == 0
        assert record(tmp_path)["resumed_from_step"] > 0
    for name in "checkpoint.safetensors", "model.safetensors", "predictions.csv":
        assert (tmp_path / name).read_bytes() == (straight / name).read_bytes()
    assert record(tmp_path)["validations"] == record(straight)["validations"]


def test_early_stopping_keeps_the_best_weights(ostium, data):
    train = ("train", data.folder, "--network", "cnn-mlp", *QUICK, "--validate-every", 1, "--patience", 2)
    stopped = ostium.make(*train)
    result = record(stopped)
    best = min(result["validations"], key=lambda validation: validation["validation_loss"])["step"]
    assert (result["stopped_early"], result["best_step"], result["steps"]) == (True, best, best + 2)
    again = ostium.make(*train, "--steps", best)
    assert (again / "model.safetensors").read_bytes() == (stopped / "model.safetensors").read_bytes()


def test_the_papers_settings_are_selectable(ostium, data):
    folder = ostium.make(
        "train", data.folder, "--method", "published", "--network", "cnn-mlp", "--steps", 1, *QUICK
    )
    expected = {"learning_rate": 1e-5, "weight_decay": 1e-3, "patience": 0, "rate_schedule": "constant"}
    assert expected.items() <= record(folder)["settings"].items()
    assert "multiple of 10" in ostium.refusal(
        "train", data.folder, "--network", "cnn-bilstm", *QUICK, status=2
    )


def test_another_runs_folder_is_left_as_it_is(ostium, data, trained, tmp_path):
    folder = shutil.copytree(trained, tmp_path / "copy")

    def refusal(*more):
        before = {path: path.read_bytes() for path in folder.iterdir()}
        done = ostium.run("train", data.folder, "--settings", folder / "training.json", *more, "-o", folder)
        assert done.returncode == 1 and before == {path: path.read_bytes() for path in folder.iterdir()}
        return done.stderr

    assert "learning-rate was 0.001, not 0.01" in refusal("--learning-rate", 0.01)
    assert "already at step 40" in refusal("--steps", 5)
    lock = os.open(folder, os.O_RDONLY)
    fcntl.flock(lock, fcntl.LOCK_EX)
    assert "another run" in refusal()
    os.close(lock)
    os.truncate(folder / "checkpoint.safetensors", 100000)
    assert "cut short" in refusal()


def unpack(name, folder):
    """The stored files' weights repeat, so that they pack into a few kilobytes."""
    (folder / "stored").write_bytes(lzma.decompress((STORED / name).read_bytes()))
    return folder / "stored"


@pytest.mark.parametrize("network", ["cnn-icd", "resnet50-bilstm"])
def test_a_model_of_version_1_predicts_as_it_did(build, data, tmp_path, network):
    model = unpack(f"stored_patch_model/1/{network}.safetensors.xz", tmp_path)
    patches = (np.arange(5 * 28**3) ** 2 % 1201 - 200).reshape(5, 28, 28, 28)
    ratios = predict(build, model, patches, 9.0 * np.arange(15).reshape(5, 3))
    expected = json.loads((STORED / "stored_patch_model/1/ratios.json").read_text())[network]
    assert ratios == pytest.approx(expected, rel=1e-4)


def test_a_checkpoint_of_version_1_resumes(ostium, data, tmp_path):
    tensors, notes = tensor_files.read(unpack("stored_checkpoint/1/checkpoint.safetensors.xz", tmp_path))
    notes["dataset"] = data.json["fingerprint"]
    train = (
        "train",
        data.folder,
        "--network",
        "cnn-mlp",
        *QUICK,
        "--validate-every",
        2,
        "--steps",
        4,
        "-o",
        tmp_path,
    )
    tensor_files.write(tmp_path / "checkpoint.safetensors", tensors, notes | {"format_version": 2})
    assert "update Ostium" in ostium.run(*train).stderr
    tensor_files.write(tmp_path / "checkpoint.safetensors", tensors, notes)
    assert ostium.run(*train).returncode == 0
    assert (record(tmp_path)["resumed_from_step"], record(tmp_path)["best_step"]) == (3, 2)
    first = tensor_files.read(tmp_path / "model.safetensors")[0]["encoder.0.filter"].ravel()
    assert np.array_equal(first, tensors["best_values"][: first.size])
