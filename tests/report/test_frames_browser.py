"""The report's angiograms, and making hints on them, in headless Chromium."""

import json
import urllib.parse

import numpy as np
import pytest
from report.test_page_browser import pytestmark, reader, shared_reader  # noqa: F401
from study.conftest import Result

from study import xray


def click(reader, view, place):  # noqa: F811
    script = """
    const [view, x, y] = arguments;
    const frame = document.querySelectorAll(".frames svg")[view];
    frame.scrollIntoView({block: "center"});
    const at = new DOMPoint(x, y).matrixTransform(frame.getScreenCTM());
    return [at.x, at.y];"""
    x, y = reader.browser.execute_script(script, view, *map(float, xray.project(place, view)[:2]))
    reader.mouse("Pressed", x, y)
    reader.mouse("Released", x, y)


def test_clicks_make_hints_that_the_command_follows(reader, ostium, tmp_path):  # noqa: F811
    arguments = [
        "angio",
        *xray.save(tmp_path, [["trunk", "branch", "stray"], ["trunk", "branch"]]),
        "--side",
        "left",
    ]
    before = Result(ostium.make(*arguments))
    reader.open(before.folder)
    assert (
        len(reader.find(".frames .axis")) == 2 * len(before.vessels) == len(reader.find(".frames .wall")) / 2
    )
    assert len(reader.find(".frames .left-out")) == 1 and "in view 1" in reader.text("#left-out")

    reader.find("#marker summary")[0].click()
    reader.press("#marker-kinds", "Branch end")
    end = xray.vessels()["branch"][0][400]
    click(reader, 0, end)
    guide = reader.find(".frames .marks path")[0].get_attribute("d")
    a, b = (np.array(part.split(), float) for part in guide[1:].split("L"))
    assert abs(np.cross(b - a, xray.project(end, 1)[:2] - a)) / np.linalg.norm(b - a) < 3
    click(reader, 1, end)
    reader.find("#marker input[name=mld_mm]")[0].send_keys("1.05")

    text = urllib.parse.unquote(reader.find("#hints-save")[0].get_attribute("href").split(",", 1)[1])
    (point,) = json.loads(text)["points"]
    assert [point["at"][1][axis] for axis in "xy"] == pytest.approx(xray.project(end, 1)[:2], abs=1.5)
    (tmp_path / "hints.json").write_text(text)
    after = Result(ostium.make(*arguments, "--hints", tmp_path / "hints.json"))
    assert before.vessels["LCx"]["length_mm"] - after.vessels["LCx"]["length_mm"] > 12
    assert after.lesions["LAD-1"]["mld_mm"] == pytest.approx(1.05, abs=0.005)
