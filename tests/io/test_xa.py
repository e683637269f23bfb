"""Angiograms in DICOM, against pydicom."""

import numpy as np
import pydicom
import pytest
from dicom_files import NAME, XA, compress, dataset, export, is_anonymous, item, save, slices

pytestmark = pytest.mark.usefixtures("gdcm")

PIXELS = np.random.default_rng(4).integers(0, 1024, (4, 15, 21)).astype(np.uint16)


def run(**values):
    return dataset(XA, "XA", PIXELS, BitsStored=10, HighBit=9, **values)


@pytest.mark.parametrize("name", ["IM1", "IM6"])
def test_real_runs(xa_probe, reference, tmp_path, name):
    path = reference / f"angiograms/phantom/{name}.dcm"
    [read], given = xa_probe(path, tmp_path / "copy"), pydicom.dcmread(path)
    np.testing.assert_array_equal(pydicom.dcmread(tmp_path / "copy").pixel_array, given.pixel_array)
    assert read["pixel"] == list(given.get("ImagerPixelSpacing", [None, None]))
    assert read["distances"] == [given.DistanceSourceToDetector, given.DistanceSourceToPatient]
    assert read["frames"][1] == [
        given.FrameTime,
        given.PositionerPrimaryAngle,
        given.PositionerSecondaryAngle,
        0,
    ]


def test_a_turning_run_is_read_and_written(xa_probe, tmp_path):
    made = run(
        PhotometricInterpretation="MONOCHROME1",
        ImagerPixelSpacing=[0.2, 0.3],
        DistanceSourceToDetector=1100,
        DistanceSourceToPatient=0,
        PositionerMotion="DYNAMIC",
        PositionerPrimaryAngle=-30,
        PositionerPrimaryAngleIncrement=2,
        PositionerSecondaryAngle=10,
        PositionerSecondaryAngleIncrement=[0, 1, 3, 6],
        TableLateralIncrement=[0, 0, 0, 5],
        FrameTimeVector=[0, 30, 40, 50],
        RWavePointer=[3],
        ShutterLeftVerticalEdge=3,
        ShutterLowerHorizontalEdge=10,
    )
    compress(save(made, tmp_path / "run"), "--jpeg")
    [read] = xa_probe(tmp_path / "run", tmp_path / "copy")
    assert read["frames"] == [[0, -30, 10, 0], [30, -28, 11, 0], [70, -26, 13, 0], [120, -24, 16, 1]]
    assert (read["pixel"], read["distances"], read["r_waves"]) == ([0.3, 0.2], [1100, None], [70])
    assert read["shown"] == 19 * 10
    written = pydicom.dcmread(tmp_path / "copy")
    np.testing.assert_array_equal(written.pixel_array, 1023 - PIXELS)
    assert written.ImagerPixelSpacing == [0.2, 0.3] and written.PositionerPrimaryAngleIncrement == [
        0,
        2,
        4,
        6,
    ]
    assert written.FrameTimeVector == [0, 30, 40, 50] and written.RWaveTimeVector == 70
    assert is_anonymous(str(written))


def test_an_enhanced_run(xa_probe, tmp_path):
    shared = item(
        XRayGeometrySequence=[item(DistanceSourceToIsocenter=750, DistanceSourceToDetector=1000)],
        FramePixelDataPropertiesSequence=[item(ImagerPixelSpacing=[0.25, 0.25])],
    )
    frames = [
        item(
            PositionerPositionSequence=[item(PositionerPrimaryAngle=f, PositionerSecondaryAngle=20)],
            FrameContentSequence=[item(FrameAcquisitionDateTime=f"20200101{time}")],
        )
        for f, time in enumerate(["095959.5", "095959.75", "100000", "100000.25"])
    ]
    made = run(SharedFunctionalGroupsSequence=[shared], PerFrameFunctionalGroupsSequence=frames)
    [read] = xa_probe(save(made, tmp_path / "run"), tmp_path / "copy")
    assert read["frames"] == [[250 * f, f, 20, 0] for f in range(4)]
    assert (read["pixel"], read["distances"]) == ([0.25, 0.25], [1000, 750])


def test_a_folder_lists_each_run_once(xa_probe, tmp_path):
    runs = [run(InstanceNumber=n) for n in (3, 1, 2)]
    paths = export(tmp_path / NAME, runs + runs[:1] + slices(PIXELS)[:1])
    listed = xa_probe(tmp_path / NAME)
    assert [read["instance"] for read in listed] == [1, 2, 3]
    assert listed[0]["frames"][1] == [None, None, None, 0]
    assert xa_probe.refusal(paths[-1], tmp_path / "copy").startswith("view 1: it is not a grey X-ray")
