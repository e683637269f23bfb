"""A review as it is done: from the index to a report, clicks there, and the run that takes them in."""

import json
import shutil

import numpy as np
from report.test_page_browser import pytestmark, reader, shared_reader  # noqa: F401
from study.test_batch import Batch, review, wait_for, write
from study.test_corrections import erase


def test_the_index_ranks_and_the_report_corrects(ostium, patient, baseline, reader, tmp_path):  # noqa: F811
    mask, downloads, hostile = patient.folder / "mask.nii.gz", tmp_path / "downloads", "<img src=x>#1"
    erase(mask, tmp_path / "gap.nii", baseline.at("RCA", 52), 3)
    shutil.copy(baseline.folder / "points.csv", tmp_path)
    listed = write(
        tmp_path / "list.csv", "case,mask", f"{hostile},points.csv", "b,points.csv", "gap,gap.nii", "z,no.nii"
    )
    review(tmp_path / "out/corrections/b.corrections.json", verdict="exclude", reason="</script><b>motion")
    out = Batch(ostium, tmp_path / "out", listed).folder
    downloads.mkdir()
    reader.browser.execute_cdp_cmd(
        "Browser.setDownloadBehavior", {"behavior": "allow", "downloadPath": str(downloads)}
    )

    def click(selector, index=0):
        element = reader.find(selector)[index]
        reader.browser.execute_script("arguments[0].scrollIntoView({block: 'center'})", element)
        element.click()
        reader.settle()

    def click_at(place):
        for kind in "Moved", "Pressed", "Released":
            reader.mouse(kind, *place)
        reader.settle()

    reader.browser.get((out / "index.html").as_uri())
    assert reader.texts("tbody .status") == ["failed", "doubtful", "unflagged", "excluded"]
    assert [text.rsplit(" ", 1)[0] for text in reader.texts("tbody th")] == ["z", "gap", hostile, "b"]
    assert "</script><b>motion" in reader.text("tbody") and not reader.find("main img")
    assert f"{baseline.vessels['LAD']['ffr']:.2f}" in reader.texts("tbody")[2]
    click("tbody:nth-of-type(1) button")
    reader.find("tbody input")[0].send_keys("no file")
    click("tbody:nth-of-type(1) button")
    click("tbody:nth-of-type(3) button")
    reader.press("#filters", "disconnected piece · 1")
    assert reader.texts("tbody .status") == ["doubtful"]
    assert reader.find("tbody th a")[0].get_attribute("href") == (out / "cases/gap/report.html").as_uri()

    # The view is a parallel projection, so the ostia's marks give its scale and place.
    reader.open(out / "cases/gap")
    reader.press("#trees", "Right")
    reader.press("#views", "AP")
    result = json.loads((out / "cases/gap/result.json").read_text())
    flat = np.diag([1, -1]) @ np.eye(3)[[0, 2]]
    known = [flat @ lesion["position_mm"] for lesion in result["lesions"] if lesion["vessel"] == "RCA"]
    click("#tools button", 2)
    marks = [reader.anchor(name) for name in ("RCA-1", "RCA-2")]
    scale = np.linalg.norm(marks[1] - marks[0]) / np.linalg.norm(known[1] - known[0])
    for distance_mm in 47, 57:
        click_at(marks[0] + scale * (flat @ baseline.at("RCA", distance_mm) - known[0]))
    reader.press("#vessel-choice", "LAD")
    click("#tools button", 6)
    click("#curves .chart")
    wire_mm = float(reader.text("#readout").split()[2])
    reader.open(out / "cases/gap")
    assert [text.split()[0] for text in reader.texts("#edits li")] == ["Bridge", "Wire"]
    click("#verdict button", 1)
    wait_for(lambda: len(list(downloads.glob("*.json"))) == 3)

    batch = Batch(ostium, out, listed, "--corrections", downloads)
    assert batch.status == {hostile: "accepted", "b": "excluded", "gap": "accepted", "z": "excluded"}
    assert (batch.made, batch.exclusions["z"]) == (1, "no file")
    mended = {row["lesion"]: row for row in batch.lesions if row["case"] == "gap"}
    assert abs(float(mended["RCA-2"]["ffr"]) - baseline.lesions["RCA-2"]["ffr"]) < 0.01
    assert abs(float(mended["LAD-1"]["wire_distance_mm"]) - wire_mm) < 0.1
    reader.open(out / "cases/gap")
    assert reader.text("#edits").count("in this result") == 2


def test_a_long_index_lists_more_as_it_is_scrolled(ostium, baseline, reader, tmp_path):  # noqa: F811
    missing = (f"m{number},none.nii" for number in range(499))
    listed = write(tmp_path / "list.csv", "case,mask", f"a,{baseline.folder}/points.csv", *missing)
    reader.browser.get((Batch(ostium, tmp_path / "out", listed).folder / "index.html").as_uri())
    assert len(reader.find("tbody")) < 100
    scroll = "scrollTo(0, 1e9); return document.querySelectorAll('tbody').length"
    wait_for(lambda: reader.browser.execute_script(scroll) == 500)
    reader.find("#search")[0].send_keys("m498")
    assert reader.texts("tbody th") == ["m498"]
