"""Grey-level volumes, and masks written for them, against nibabel."""

import itertools

import nibabel as nib
import numpy as np
import pytest

AFFINE = np.array([[0.4, 0.02, 0, -30], [-0.02, 0.5, 0.1, 12], [0, 0, 0.7, 100], [0, 0, 0, 1]])
VALUES = np.random.default_rng(1).integers(-1024, 2000, (13, 11, 9))


def save(path, values, affine=AFFINE, unit="mm"):
    image = nib.Nifti1Image(values, affine)
    image.header.set_xyzt_units(unit)
    nib.save(image, path)
    return path


@pytest.mark.parametrize("order", list(itertools.permutations(range(3))))
@pytest.mark.parametrize("signs", [(1, 1, 1), (-1, -1, 1), (1, -1, -1)])
def test_what_is_written_has_the_grid_of_the_source(image_probe, tmp_path, order, signs):
    turned = nib.Nifti1Image(VALUES.astype(np.int16), AFFINE).as_reoriented(np.c_[order, signs])
    values = np.asarray(turned.dataobj)
    read = image_probe(
        save(tmp_path / "a.nii", values, turned.affine), tmp_path / "b.nii.gz", tmp_path / "m.nii"
    )
    assert read["size"] == list(VALUES.shape) and read["first"] == VALUES[-1, -1, 0] and read["is_image"]
    for name, expected in ("b.nii.gz", values), ("m.nii", values > 0):
        written = nib.load(tmp_path / name)
        np.testing.assert_array_equal(written.dataobj, expected)
        np.testing.assert_allclose(written.affine, turned.affine, atol=1e-5)


@pytest.mark.parametrize("kind", ["u1", "<u2", ">i2", "i4", "f4", "f8"])
def test_values_are_rescaled_and_rounded(image_probe, tmp_path, kind):
    image = nib.Nifti1Image(VALUES * 1.01, AFFINE, nib.Nifti1Header(endianness=">" if ">" in kind else "<"))
    image.set_data_dtype(np.dtype(kind))
    nib.save(image, tmp_path / "a.nii.gz")
    image_probe(tmp_path / "a.nii.gz", tmp_path / "b.nii")
    error = nib.load(tmp_path / "b.nii").get_fdata() - nib.load(tmp_path / "a.nii.gz").get_fdata()
    assert abs(error).max() <= 0.5001


@pytest.mark.parametrize("unit, mm", [("meter", 1000), ("unknown", 10), ("unknown", 1)])
def test_lengths_are_held_in_mm_and_written_as_they_were(image_probe, tmp_path, unit, mm):
    affine = np.diag([1 / mm] * 3 + [1]) @ AFFINE
    read = image_probe(save(tmp_path / "a.nii", VALUES.astype(np.int16), affine, unit), tmp_path / "b.nii")
    assert read["columns"][0][0] == pytest.approx(0.4)
    assert ("image_units" in read["remarks"]) == (mm == 10)
    np.testing.assert_allclose(nib.load(tmp_path / "b.nii").affine, affine, atol=1e-5)


@pytest.mark.parametrize("scale", [1, 255, 1000])
def test_a_mask_is_not_an_image(image_probe, tmp_path, tube, scale):
    assert not image_probe(save(tmp_path / "a.nii", tube.astype(np.int16) * scale))["is_image"]


def test_a_truncated_image_is_refused(image_probe, tmp_path):
    path = save(tmp_path / "a.nii", VALUES.astype(np.int16))
    path.write_bytes(path.read_bytes()[:-2])
    assert "truncated" in image_probe.refusal(path)


def test_the_unit_and_frame_of_a_lumen_leave_its_ct_alone(image_probe, tmp_path):
    files = save(tmp_path / "a.nii", VALUES.astype(np.int16)), tmp_path / "b.nii", tmp_path / "m.nii"
    options = "units", "cm", "frame", "ras"
    assert image_probe(*files, *options)["columns"][0][0] == pytest.approx(4)
    assert image_probe(*files, *options, "ct", files[0]) == image_probe(*files)
