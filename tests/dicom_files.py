"""Writes DICOM with pydicom, and compresses it with GDCM's own tool."""

import subprocess

import numpy as np
import pydicom
from pydicom.dataset import Dataset, FileMetaDataset
from pydicom.uid import UID, ExplicitVRLittleEndian, generate_uid

NAME = "Roe"
UID_ROOT = "1.2.3.987654."
CT, ENHANCED_CT, XA, SEG = (f"1.2.840.10008.5.1.4.1.1.{end}" for end in ("2", "2.1", "12.1", "66.4"))

# From (column, row, slice) to LPS.
GRID = np.array([[0.4, 0, 0, -31.5], [0, 0.5, 0, -120.25], [0, 0, 0.75, 88], [0, 0, 0, 1]])
TO_RAS = np.diag([-1, -1, 1, 1])


def item(**values):
    made = Dataset()
    made.update(values)
    return made


def decimals(values):
    return [f"{value:.8g}" for value in values]


def dataset(sop_class, modality, pixels, **values):
    """`pixels` is [row][column], or has frames before those."""
    bits = 8 * pixels.itemsize
    made = item(
        SOPClassUID=sop_class,
        SOPInstanceUID=generate_uid(UID_ROOT),
        StudyInstanceUID=UID_ROOT + "1",
        SeriesInstanceUID=f"{UID_ROOT}2.{values.get('SeriesNumber', 5)}",
        SeriesNumber=5,
        SeriesDescription=f"CTA {NAME}",
        PatientName=f"{NAME}^Jane",
        PatientID=NAME + "123",
        Modality=modality,
        Rows=pixels.shape[-2],
        Columns=pixels.shape[-1],
        SamplesPerPixel=1,
        PhotometricInterpretation="MONOCHROME2",
        BitsAllocated=bits,
        BitsStored=bits,
        HighBit=bits - 1,
        PixelRepresentation=int(pixels.dtype.kind == "i"),
        PixelData=np.ascontiguousarray(pixels).tobytes(),
    )
    if pixels.ndim == 3:
        made.NumberOfFrames = len(pixels)
    made.update(values)
    return made


def save(made, path, syntax=ExplicitVRLittleEndian):
    made.file_meta = FileMetaDataset()
    made.file_meta.TransferSyntaxUID = syntax
    made.is_little_endian, made.is_implicit_VR = True, UID(syntax).is_implicit_VR
    path.parent.mkdir(parents=True, exist_ok=True)
    pydicom.dcmwrite(path, made, write_like_original=False)
    return path


def compress(path, *options):
    subprocess.run(["gdcmconv", *options, path, f"{path}.new"], check=True)
    path.with_name(path.name + ".new").replace(path)


def plane(grid):
    lengths = np.linalg.norm(grid[:3, :2], axis=0)
    return decimals((grid[:3, :2] / lengths).T.ravel()), decimals(lengths[::-1])


def position(grid, k):
    return decimals((grid @ [0, 0, k, 1])[:3])


def slices(stored, grid=GRID, first_number=1, **values):
    """`stored` is [column][row][slice]."""
    orientation, spacing = plane(grid)
    return [
        dataset(
            CT,
            "CT",
            stored[:, :, k].T,
            InstanceNumber=first_number + k,
            ImagePositionPatient=position(grid, k),
            ImageOrientationPatient=orientation,
            PixelSpacing=spacing,
            **values,
        )
        for k in range(stored.shape[2])
    ]


def export(folder, files, syntax=ExplicitVRLittleEndian):
    """As a PACS might: nested, named after the patient, and in no order."""
    names = np.random.default_rng(len(files)).permutation(len(files))
    return [
        save(made, folder / f"{NAME}{n % 3}" / f"{UID_ROOT}{n}", syntax)
        for made, n in zip(files, names, strict=True)
    ]


def functional_groups(grid, places):
    orientation, spacing = plane(grid)
    shared = item(
        PlaneOrientationSequence=[item(ImageOrientationPatient=orientation)],
        PixelMeasuresSequence=[item(PixelSpacing=spacing)],
    )
    frames = [item(PlanePositionSequence=[item(ImagePositionPatient=position(grid, k))]) for k in places]
    return {"SharedFunctionalGroupsSequence": [shared], "PerFrameFunctionalGroupsSequence": frames}


def segmentation(segments, kind="BINARY", grid=GRID):
    """`segments` maps names to [column][row][slice]. Frames run downwards, without empty ones."""
    listed = [
        (number, k, values[:, :, k].T)
        for number, values in enumerate(segments.values(), 1)
        for k in reversed(range(values.shape[2]))
        if values[:, :, k].any()
    ]
    numbers, places, frames = zip(*listed, strict=True)
    pixels = np.array(frames, np.uint8)
    made = dataset(SEG, "SEG", pixels, SegmentationType=kind, **functional_groups(grid, places))
    made.SegmentSequence = [item(SegmentNumber=n, SegmentLabel=name) for n, name in enumerate(segments, 1)]
    for frame, number in zip(made.PerFrameFunctionalGroupsSequence, numbers, strict=True):
        frame.SegmentIdentificationSequence = [item(ReferencedSegmentNumber=number)]
    if kind == "BINARY":
        packed = np.packbits(pixels.ravel(), bitorder="little").tobytes()
        made.update({"BitsAllocated": 1, "BitsStored": 1, "HighBit": 0, "PixelData": packed})
    else:
        made.MaximumFractionalValue = 200
    return made


def is_anonymous(text):
    return NAME not in text and UID_ROOT not in text
