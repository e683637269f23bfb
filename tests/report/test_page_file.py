"""What report.html holds, read without a browser."""

import base64
import html.parser
import io
import json
import shutil

import dicom_files
import nibabel as nib
import numpy as np
import pytest
from PIL import Image
from scipy.spatial import cKDTree

from study import shapes

MAX_BYTES = 3e6
NO_POINT = 0xFFFF


class Page(html.parser.HTMLParser):
    def __init__(self, result):
        super().__init__()
        self.bytes = (result.folder / "report.html").read_bytes()
        self.tags, self.scripts = [], {}
        self.feed(self.bytes.decode())
        self.result = json.loads(self.scripts["json-result"])

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        if self.cdata_elem == "script":
            self.scripts[self.tags[-1][1].get("id")] = data

    def markup(self):
        return [(tag, pairs) for tag, pairs in self.tags if pairs.get("type") != "text/plain"]

    def array(self, name, kind=np.float32):
        return np.frombuffer(base64.b64decode(self.scripts[f"array-{name}"], validate=True), kind)

    def wall(self):
        *origin, step = self.array("wall_placing_mm", np.float64)
        points = np.array(origin) + step * self.array("wall_positions", np.uint16).reshape(-1, 3)
        return points, self.array("wall_triangles", np.uint16).reshape(-1, 3)


def volume(points, triangles):
    return np.linalg.det((points - points.mean(axis=0))[triangles]).sum() / 6


def assert_same_wall(page, result, tolerance):
    surface = shapes.load_vtp(result.folder / "surface.vtp")
    true_points, (points, triangles) = shapes.points_of(surface), page.wall()
    assert volume(points, triangles) == pytest.approx(
        volume(true_points, shapes.triangles_of(surface)), rel=tolerance
    )
    assert cKDTree(points).query(true_points[::7])[0].max() < 1.2


def test_it_holds_the_results(baseline):
    page = Page(baseline)
    assert "report.html" in baseline.json["files"]
    for key in ("lesions", "vessels", "trees", "warnings"):
        assert page.result[key] == baseline.json[key]
    for name in ("x_mm", "distance_mm", "diameter_mm", "ffr", "resting_pd_pa"):
        np.testing.assert_allclose(page.array(name), baseline.column(name), atol=1e-3)
    assert_same_wall(page, baseline, 0.005)
    owners = page.array("wall_points", np.uint16)
    reach = np.linalg.norm(page.wall()[0] - baseline.positions()[owners], axis=1)
    assert np.median(2 * reach / baseline.column("diameter_mm")[owners]) == pytest.approx(1, abs=0.05)


def test_it_stands_alone(baseline):
    page = Page(baseline)
    links = [value for _, pairs in page.tags for key, value in pairs.items() if key in ("src", "href")]
    assert links == ["data:,"]
    assert any("default-src 'none'" in pairs.get("content", "") for _, pairs in page.tags)
    assert b"three.js authors" in page.bytes


def test_it_is_the_same_on_any_number_of_threads(ostium, patient):
    one, two = (Page(ostium.ffr(patient.folder / "mask.nii.gz", "--threads", n)).scripts for n in (1, 2))
    assert [name for name in one if one[name] != two[name]] == ["json-result"]  # it states the count


def test_no_name_of_a_file_or_segment_is_copied_in(ostium, patient, baseline, tube, tmp_path):
    folder = tmp_path / "JaneDoe"
    folder.mkdir()
    image = nib.load(patient.folder / "mask.nii.gz")
    shifted = image.affine + np.outer([9, 0, 0, 0], [0, 0, 0, 1])
    image.set_qform(shifted, 1, update_affine=False)
    image.header["descrip"] = "JaneDoe"
    nib.save(image, folder / "JaneDoe <img src=x><!--<script>.nii")
    header = (
        "NRRD0004\ntype: uint8\ndimension: 3\nspace: left-posterior-superior\nsizes: 20 20 80\n"
        "space directions: (0.4,0,0) (0,0.4,0) (0,0,0.4)\nspace origin: (0,0,0)\nencoding: raw\n"
        "Segment0_Name:=JaneDoe</script>\nSegment0_LabelValue:=1\nSegment0_Layer:=0\n"
        "Segment1_Name:=JaneDoe2\nSegment1_LabelValue:=2\nSegment1_Layer:=0\n\n"
    )
    z, y, x = np.indices((80, 20, 20))
    labels = ((np.hypot(x - 9.5, y - 9.5) < 4) & (z > 3) & (z < 76)) + 2 * (x == 0)
    (folder / "JaneDoe.seg.nrrd").write_bytes(header.encode() + labels.astype(np.uint8).tobytes())
    runs = [
        ostium.ffr(next(folder.glob("*.nii"))),
        ostium.ffr(folder / "JaneDoe.seg.nrrd", "--label", "JaneDoe</script>"),
        ostium.ffr(tube[0], "--ends", shutil.copy(tube[2], folder / "JaneDoe.csv")),
    ]
    assert "nifti_forms_differ" in runs[0].warnings and "labels_chosen" in runs[1].notes
    for result in runs:
        page = Page(result)
        assert "JaneDoe" in json.dumps(result.json) and b"JaneDoe" not in page.bytes
        assert page.markup() == Page(baseline).markup()
        assert len(page.result["warnings"]) == len(result.json["warnings"])


def test_a_million_triangles_fit_and_keep_their_throat(ostium, tmp_path):
    z = np.linspace(-40, 40, 2000)
    points, triangles = shapes.tube(z, shapes.lesion_radius(z, 4, 0.8, 10), sides=256)
    result = ostium.ffr(shapes.save_surface(tmp_path / "fine.stl", points, triangles))
    page = Page(result)
    assert len(triangles) > 1e6 and len(page.bytes) < MAX_BYTES
    assert_same_wall(page, result, 0.01)  # chords of 0.32 mm on a 2 mm radius lose 0.6%
    local = page.wall()[0] @ shapes.TILT
    throat = np.hypot(*local[abs(local[:, 2]) < 0.2, :2].T)
    assert len(throat) > 30 and np.allclose(throat, 0.4, atol=0.02)


def test_a_tree_of_many_vessels_fits_and_says_that_it_is_abridged(ostium, tmp_path):
    rows = [(p, p - 1, 0.5 * p, 0, 0, 4) for p in range(1300)]
    for fork in range(10, 1290, 5):
        for k in range(1, 41):
            out, turn = 0.5 * k, 0.48 * fork
            place = (0.5 * fork, out * np.cos(turn), out * np.sin(turn))
            rows.append(
                (len(rows), fork if k == 1 else len(rows) - 1, *place, 1 if k == 21 and fork < 30 else 2)
            )
    names = "point,parent,x_mm,y_mm,z_mm,diameter_mm"
    np.savetxt(tmp_path / "comb.csv", rows, "%g", ",", header=names, comments="")
    result = ostium.ffr(tmp_path / "comb.csv", "--samples", 0)
    page = Page(result)
    listed = page.result["listed_at_most"]
    assert len(page.bytes) < MAX_BYTES
    assert len(result.vessels) > listed == len(page.result["vessels"])
    vessel, diameter = page.array("vessel", np.uint16), page.array("diameter_mm")
    assert len(vessel) < 7000
    for index, name in enumerate(list(result.vessels)[:listed]):
        narrowest = result.column("diameter_mm", name).min()
        assert diameter[vessel == index].min() == pytest.approx(narrowest, abs=1e-3)
    owners = page.array("wall_points", np.uint16)
    assert owners[owners != NO_POINT].max() < len(vessel)


@pytest.mark.parametrize("name", ["masks/imagecas_10018985.label.nii.gz", "narco119/narco119.stl"])
def test_real_anatomy_fits(ostium, reference, name):
    result = ostium.ffr(reference / name)
    page = Page(result)
    assert len(page.bytes) < MAX_BYTES
    assert_same_wall(page, result, 0.01)


def picture(url, window):
    grey = np.array(Image.open(io.BytesIO(base64.b64decode(url.removeprefix("data:image/png;base64,")))))
    return np.interp(grey, [0, 255], window)


def test_outlines_lie_on_the_contrast(scanned):
    views = json.loads(Page(scanned).scripts["json-scan"])
    [lesion], [vessel] = views["lesions"], views["vessels"]
    assert len(lesion["sections"]) == 7
    assert [s["diameter_mm"] for s in lesion["sections"] if s["is_throat"]] == [
        scanned.json["lesions"][0]["mld_mm"]
    ]
    for section in lesion["sections"]:
        bright = picture(section["picture"], views["window"]) > 200
        right = 100 * lesion["side_mm"] * ((np.arange(len(bright)) + 0.5) / len(bright) - 0.5)
        contrast = (right - 1j * right[:, None])[bright]
        outline = np.array(section["outline"]) @ [1, 1j]
        area = abs((outline.conj() * np.roll(outline, 1)).imag.sum()) / 2e4
        assert np.sqrt(4 / np.pi * area) == pytest.approx(section["diameter_mm"], abs=0.15)
        if section["diameter_mm"] < 3:  # flattened, so the two must be long in one direction
            assert abs(np.angle((contrast**2).sum() / (outline**2).sum(), deg=True)) / 2 < 12
    planes = np.split(picture(vessel["picture"], views["window"]) > 200, 2)
    for bright, edges in zip(planes, np.array(vessel["edges"], float).reshape(2, 2, -1), strict=True):
        widths = 2 * views["half_width_mm"] * bright.mean(axis=0)
        assert np.nanmean(abs(widths - (edges[0] - edges[1]) / 100)) < 0.25


def test_nothing_from_a_pacs_names_the_patient(scanned):
    assert [given["file"] for given in scanned.json["inputs"]] == ["the DICOM file", "the DICOM folder"]
    page = Page(scanned)
    for text in (scanned.folder / "result.json").read_text(), page.scripts["json-result"]:
        assert dicom_files.is_anonymous(text)
