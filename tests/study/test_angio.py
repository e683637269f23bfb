"""`ostium angio`, on X-rays that Ostium did not make, on its own phantom, and on real ones."""

import base64
import io
import json
import pathlib
import re
import shutil

import numpy as np
import pytest
from PIL import Image, ImageDraw
from scipy.spatial import cKDTree
from study.conftest import Result

from study import xray

STORED = pathlib.Path(__file__).parent / "stored_hints"
WHOLE = ["trunk", "branch", "catheter"]


def angio(ostium, *arguments):
    return Result(ostium.make("angio", *arguments, "--threads", 1, "--samples", 0))


def distances(result, truth):
    """From each point to the true centerlines, once the unknown depth of the table is allowed for."""
    places, index = result.positions(), cKDTree(truth)
    places += truth[0] - places[0]
    for _ in range(30):
        places += np.median(truth[index.query(places)[1]] - places, axis=0)
    return index.query(places)[0]


def only_lesion(result):
    (lesion,) = result.lesions.values()
    return lesion


@pytest.fixture(scope="module")
def frames(tmp_path_factory):
    return xray.save(tmp_path_factory.mktemp("frames"), [WHOLE, WHOLE])


@pytest.fixture(scope="module")
def found(ostium, frames):
    return angio(ostium, *frames, "--side", "left")


def test_tree_lesion_and_ffr_are_the_true_ones(ostium, found, tmp_path):
    truth = ostium.ffr(xray.save_truth(tmp_path / "truth.csv"), "--side", "left")
    error = distances(found, np.vstack([xray.vessels()[name][0] for name in WHOLE[:2]]))
    assert error.mean() < 0.3 and error.max() < 2.5  # so none of the catheter is in it
    lengths = [{name: v["length_mm"] for name, v in result.vessels.items()} for result in (found, truth)]
    assert lengths[0] == pytest.approx(lengths[1], abs=5)
    assert only_lesion(found)["mld_mm"] == pytest.approx(xray.MLD_MM, abs=0.08)
    assert only_lesion(found)["ffr"] == pytest.approx(only_lesion(truth)["ffr"], abs=0.025)
    assert found.json["angiography"]["left_out"] == []
    assert found.json["files"] == truth.json["files"]


def test_corrected_projections_put_the_throat_on_its_shadow(found):
    for view, told in enumerate(found.json["angiography"]["views"]):
        x, y, depth = np.array(told["projection"]) @ [*only_lesion(found)["position_mm"], 1]
        true = xray.project(xray.vessels()["trunk"][0][300], view)
        assert (x / depth, y / depth) == pytest.approx(true[:2], abs=3)


def test_no_name_reaches_the_page(ostium, frames, tmp_path):
    frame = Image.open(frames[0])
    ImageDraw.Draw(frame).text((20, 350), "DOE, JANE", 65535)
    frame.save(tmp_path / frames[0].name)
    result = angio(
        ostium, tmp_path / frames[0].name, frames[1], "--geometry", frames[0].parent / "geometry.csv"
    )
    page = (result.folder / "report.html").read_text()
    assert "Jane Doe" not in page
    shown = np.array(
        Image.open(io.BytesIO(base64.b64decode(re.search('"picture":"[^,]*,([^"]*)', page)[1]))), int
    )
    assert shown[345:365, 15:85].max() <= shown[315:335, 15:85].max() + 8


def test_threads_change_nothing_and_other_models_run(ostium, frames, found):
    other = Result(
        ostium.make(
            "angio", *frames, "--side", "left", "--threads", 3, "--model", "pulsatile", "--samples", 0
        )
    )
    assert np.array_equal(other.positions(), found.positions())
    assert only_lesion(other)["ffr"] == pytest.approx(only_lesion(found)["ffr"], abs=0.04)


def test_a_branch_in_one_view_is_listed_and_not_invented(ostium, tmp_path, found):
    result = angio(ostium, *xray.save(tmp_path, [[*WHOLE, "stray"], WHOLE]), "--side", "left")
    assert result.vessels.keys() == found.vessels.keys()
    (stray,) = result.json["angiography"]["left_out"]
    tip = xray.project(xray.vessels()["stray"][0][-1], 0)[:2]
    assert (
        stray["view"] == 1
        and min(np.linalg.norm(np.subtract(stray[end], tip)) for end in ("from_px", "to_px")) < 8
    )
    assert "branches_left_out" in result.warnings


def test_a_tree_without_its_lcx_has_no_ffr_until_it_is_marked(ostium, tmp_path):
    views = xray.save(tmp_path, [WHOLE, ["trunk", "catheter"]])
    result = angio(ostium, *views, "--side", "left")
    assert "tree_unconfirmed" in result.warnings and np.isnan(result.column("ffr")).all()
    hints = json.loads((STORED / "1/hints.json").read_text())
    (tmp_path / "hints.json").write_text(json.dumps({"hints_version": 1, "points": hints["points"][:1]}))
    marked = angio(ostium, *views, "--side", "left", "--hints", tmp_path / "hints.json")
    assert np.isfinite(marked.column("ffr")).all()


def test_missing_spacing_is_asked_for_or_taken_from_the_catheter(ostium, tmp_path):
    jpegs = xray.save(tmp_path, [WHOLE, WHOLE], "jpg", spacing="")
    assert re.search("view 1.*ImagerPixelSpacing.*--catheter", ostium.refusal("angio", *jpegs))
    result = angio(ostium, *jpegs, "--catheter", 6, "--side", "left")
    spacings = [view["pixel_spacing_mm"] for view in result.json["angiography"]["views"]]
    assert spacings == pytest.approx([xray.PIXEL_MM] * 2, rel=0.08)
    assert "calibrated_from_catheter" in result.warnings


@pytest.mark.parametrize(
    ("second", "cause"),
    [
        ("2,,25,1000,720,0.42", "view 2.*PositionerPrimaryAngle"),
        ("2,-15,-12,1000,720,0.42", "too close in angle.* 16 degrees"),
        ("2,150,20,1000,720,0.42", "too close in angle"),
        ("2,25,25,100,72,0.42", "DistanceSourceToDetector is 100"),
        ("2,25,25,720,1000,0.42", "not less than"),
        ("1,25,25,1000,720,0.42", "line 3"),
    ],
)
def test_bad_geometry_is_refused_by_name(ostium, frames, tmp_path, second, cause):
    path = tmp_path / "views.csv"
    path.write_text(f"{xray.COLUMNS},pixel_spacing_mm\n1,-30,-20,1000,720,0.42\n{second}\n")
    assert re.search(cause, ostium.refusal("angio", *frames, "--geometry", path))


def test_one_view_and_damaged_frames_are_refused(ostium, frames, tmp_path):
    assert "only one view" in ostium.refusal("angio", frames[0])
    cut = tmp_path / frames[1].name
    cut.write_bytes(frames[1].read_bytes()[:9000])
    assert "view 2: it is damaged" in ostium.refusal("angio", frames[0], cut)


@pytest.mark.parametrize("second", [["catheter"], []])
def test_an_empty_artery_gives_a_page_to_mark_and_no_ffr(ostium, tmp_path, second):
    done = ostium.run("angio", *xray.save(tmp_path, [WHOLE, second]), "-o", tmp_path / "out")
    assert done.returncode == 1 and "hints.html" in done.stderr
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["hints.html"]


@pytest.mark.parametrize("folder", sorted(STORED.iterdir()), ids=lambda path: path.name)
def test_stored_hints_set_the_ostium_an_end_and_a_lesion(ostium, frames, found, folder):
    result = angio(ostium, *frames, "--side", "left", "--hints", folder / "hints.json")
    lost = {
        name: vessel["length_mm"] - result.vessels[name]["length_mm"]
        for name, vessel in found.vessels.items()
    }
    assert lost == pytest.approx({"LM": 5, "LAD": 0, "LCx": 17}, abs=3.5)
    lesion = result.lesions["LAD-1"]
    assert (lesion["mld_mm"], lesion["diameter_stenosis_pct"]) == pytest.approx((0.9, 70), abs=0.005)
    assert lesion["reference_diameter_mm"] == pytest.approx(0.9 / (1 - 0.70), abs=0.005)  # equation 8
    assert lesion["ffr"] < only_lesion(found)["ffr"] - 0.1
    assert result.lesions["LCx-1"]["diameter_stenosis_pct"] == pytest.approx(50, abs=0.05)
    assert "hint_not_met" not in result.warnings


@pytest.mark.parametrize(
    ("hints", "cause"),
    [
        ({"hints_version": 2}, "reads up to 1"),
        ({"point": []}, '"point"'),
        ({"views": [{"view": 1, "frame": 2}]}, "frame 2, and it has 1"),
        ({"views": [{"view": 2, "checksum": "0"}]}, "another file than view 2"),
        ({"points": [{"kind": "ostium", "at": [{"view": 1, "x": 5, "y": 5}]}]}, "two views"),
        ({"points": [{"kind": "end", "at": [{"view": 3, "x": 5, "y": 5}]}]}, "no view 3"),
        ({"points": [{"kind": "end", "at": [{"view": 1, "x": 500, "y": 5}]}]}, "outside"),
        ({"lesions": [{"id": "LAD-1", "diameter_stenosis_pct": 0.7}]}, "from 5 to 95"),
        ({"lesions": [{"id": "RCA-1", "mld_mm": 1}]}, "those found are: LAD-1"),
    ],
)
def test_bad_hints_are_refused(ostium, frames, tmp_path, hints, cause):
    path = tmp_path / "hints.json"
    path.write_text(json.dumps({"hints_version": 1} | hints))
    assert cause in ostium.refusal("angio", *frames, "--side", "left", "--hints", path)


def test_a_phantom_s_study_folder(ostium, gdcm, tmp_path):
    truth = ostium.phantom("--seed", 118, "--images", "angiograms", "--views", 3)
    for run in truth.folder.glob("*.dcm"):
        shutil.copy(run, tmp_path)
    result = angio(ostium, tmp_path)
    views = result.json["angiography"]["views"]
    assert sorted(view["role"] for view in views) == ["matched", "matched", "measured"]
    assert all(5 <= view["frame"] <= 13 for view in views)  # the tree fills and clears outside these
    is_left = [row["tree"] == "left" for row in truth.rows]
    assert distances(result, truth.positions()[is_left]).mean() < 0.5
    for key, tolerance in (("mld_mm", 0.12), ("ffr", 0.03)):
        assert result.lesions["LAD-1"][key] == pytest.approx(truth.lesions["LAD-1"][key], abs=tolerance)


def test_real_phantom_lies_on_a_third_view(ostium, reference, gdcm):
    runs = [reference / f"angiograms/phantom/IM{n}.dcm" for n in (5, 7, 1)]
    assert "view 3: it lacks ImagerPixelSpacing" in ostium.refusal("angio", *runs)
    result = angio(ostium, *runs, "--pixel-spacing", 200 / 512)
    assert sum(vessel["length_mm"] for vessel in result.vessels.values()) > 450
    assert all(view["reprojection_error_mm"] < 1.5 for view in result.json["angiography"]["views"])
