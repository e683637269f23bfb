"""The command's fixtures, and runs that both the file's and the browser's tests use."""

import dicom_files
import numpy as np
import pytest
from scipy.ndimage import gaussian_filter
from study.conftest import baseline, ostium, patient  # noqa: F401

from study import shapes


@pytest.fixture(scope="session")
def tube(tmp_path_factory):
    """The arguments for a 3 mm tube with a 50% narrowing, at 1 mL/s."""
    folder, z = tmp_path_factory.mktemp("tube"), np.linspace(-7, 9, 65)
    points, triangles = shapes.tube(z, shapes.lesion_radius(z, 3, 0.5, 8), sides=32)
    ends = shapes.save_ends(folder / "ends.csv", z[0] * shapes.TILT[:, 2], z[-1] * shapes.TILT[:, 2], 1)
    return [shapes.save_surface(folder / "tube.stl", points, triangles), "--ends", ends]


@pytest.fixture(scope="session")
def scanned(ostium, gdcm, tmp_path_factory):  # noqa: F811
    """A run on a CT in DICOM of a slanting vessel, whose lesion is flattened and twisted."""
    folder = tmp_path_factory.mktemp("scanned")
    x, y, z = np.ogrid[-12:12:0.4, -12:12:0.5, -6:48:0.75]
    x, pinch = x - 0.1 * z + 2, np.exp(-(((z - 20) / 4) ** 2))
    turned = (x + 1j * y) * np.exp(0.1j * z)
    lumen = (np.hypot(turned.real / (1 - 0.65 * pinch), turned.imag / (1 - 0.15 * pinch)) < 2.2) & (z > -3)
    values = gaussian_filter(500.0 * lumen, (1, 0.8, 0.5)) + np.random.default_rng(1).normal(
        -50, 10, lumen.shape
    )
    dicom_files.export(folder / dicom_files.NAME, dicom_files.slices(values.astype(np.int16)))
    mask = dicom_files.segmentation({"lumen": lumen & (z < 42)})
    return ostium.ffr(
        dicom_files.save(mask, folder / f"{dicom_files.NAME}.dcm"), "--ct", folder / dicom_files.NAME
    )
