"""report.html as a reader meets it, in headless Chromium."""

import base64
import csv
import io
import json
import re
import shutil
import subprocess

import numpy as np
import pytest

from study import shapes

pytestmark = pytest.mark.skipif(
    not (shutil.which("chromium") and shutil.which("chromedriver")), reason="chromium is not on PATH"
)


class Reader:
    def __init__(self, *flags):
        from report_open import load, start_browser  # it needs Selenium

        self.browser, self.load = start_browser(*flags), load

    def open(self, folder):
        self.load(self.browser, folder / "report.html")

    def find(self, selector):
        return self.browser.find_elements("css selector", selector)

    def texts(self, selector):
        script = (
            "return [...document.querySelectorAll(arguments[0])].map((e) => e.innerText ?? e.textContent)"
        )
        return [" ".join(text.split()) for text in self.browser.execute_script(script, selector)]

    def text(self, selector):
        return " ".join(self.texts(selector))

    def press(self, group, label):
        self.find(f"{group} button")[self.texts(f"{group} button").index(label)].click()
        self.settle()

    def settle(self):
        self.browser.execute_async_script("requestAnimationFrame(() => setTimeout(arguments[0]))")

    def mouse(self, kind, x, y):
        event = {"type": f"mouse{kind}", "x": x, "y": y, "button": "left", "clickCount": 1}
        self.browser.execute_cdp_cmd("Input.dispatchMouseEvent", event)

    def centre(self, element):
        box = self.browser.execute_script("return arguments[0].getBoundingClientRect()", element)
        return np.array([box["x"] + box["width"] / 2, box["y"] + box["height"] / 2])

    def anchor(self, name):
        """Where the 3D view marks a lesion or an ostium."""
        index = [text.startswith(name) for text in self.texts("#overlay g:has(> rect):has(> circle)")]
        return self.centre(self.find("#overlay g:has(> rect) > circle")[index.index(True)])

    def colour(self, place):
        from PIL import Image

        clip = {"x": place[0], "y": place[1], "width": 1, "height": 1, "scale": 1}
        self.browser.execute_script("document.getElementById('overlay').style.opacity = 0")
        shot = self.browser.execute_cdp_cmd("Page.captureScreenshot", {"clip": clip})
        return Image.open(io.BytesIO(base64.b64decode(shot["data"]))).getpixel((0, 0))[:3]

    def depths(self, selector):
        """How far down each point of a curve is."""
        return np.array(re.findall(r" ([\d.]+)", self.find(selector)[0].get_attribute("d")), float)

    def errors(self):
        return [entry for entry in self.browser.get_log("browser") if entry["level"] == "SEVERE"]


@pytest.fixture(scope="module")
def shared_reader():
    reader = Reader()
    with reader.browser:
        yield reader


@pytest.fixture
def reader(shared_reader):
    yield shared_reader
    assert not re.search(r"NaN|undefined|null|\[object|Infinity", shared_reader.text("body"))
    assert shared_reader.errors() == []


def assert_figures(reader, result):
    for lesion, row in zip(result.json["lesions"], reader.texts("#lesions tbody"), strict=True):
        assert row.startswith(lesion["id"]) and lesion["main_uncertainty"] in row
        shown = [float(number) for number in re.findall(r"\d\.\d\d", row)]
        interval = lesion["ffr_interval"]
        assert shown[:3] == pytest.approx([lesion["ffr"], interval["low"], interval["high"]], abs=0.0051)
        assert min(abs(np.array(shown[3:]) - lesion["if_treated"]["ffr"])) < 0.0051
    shown = {row.split()[0]: float(row.split()[1]) for row in reader.texts("#vessels tbody")}
    assert shown == pytest.approx({name: v["ffr"] for name, v in result.vessels.items()}, abs=0.0051)
    assert {"Pullback", "Diameter, mm", "healthy reference", "LAD-1"} <= set(reader.texts("#curves text"))
    assert "not a medical device" in reader.text("header")


def assert_waveform(reader, result, *names):
    """The pressure drawn is that of the rows of waveforms.csv with these names in them."""
    with open(result.folder / "waveforms.csv") as file:
        rows = [row for row in csv.DictReader(file) if set(names) <= set(row.values())]
    pressures = [float(row["pressure_mmhg"]) for row in rows]
    assert np.corrcoef(reader.depths("#waveforms path.first"), pressures)[0, 1] < -0.999


def edited(result, folder, **changes):
    """A copy of the page with other results in it."""
    before, text, after = re.split(
        r'(?<=id="json-result">)(.*?)(?=</script>)', (result.folder / "report.html").read_text(), maxsplit=1
    )
    text = json.dumps(json.loads(text) | changes).replace("<", "\\u003c")
    (folder / "report.html").write_text(before + text + after)
    return folder


def test_the_figures_are_those_of_the_result(reader, baseline):
    reader.open(baseline.folder)
    assert_figures(reader, baseline)
    assert reader.texts(".card b") == ["LM", "LAD", "LCx", "RCA"]
    assert "aortic-pressure 90 mmHg" in reader.texts("#settings div")
    assert "†" not in reader.text("#lesion-section")


def test_the_views_are_those_of_a_c_arm(reader, baseline):
    reader.open(baseline.folder)
    apart = baseline.lesions["LAD-1"]["position_mm"] - baseline.ostia["right"]
    root = np.sqrt(0.5)
    # The screen's right and up, in LPS. From the front, the patient's left is on the right.
    frames = {
        "AP": ([1, 0, 0], [0, 0, 1]),
        "LAO 45": ([root, root, 0], [0, 0, 1]),
        "AP CRA 35": ([1, 0, 0], [0, np.sin(np.radians(35)), np.cos(np.radians(35))]),
    }
    for view, (right, up) in frames.items():
        reader.press("#views", view)
        mm_per_pixel = (
            float(reader.text("#overlay .ruler").split()[0]) / reader.find(".ruler path")[0].rect["width"]
        )
        seen = (reader.anchor("LAD-1") - reader.anchor("right ostium")) * mm_per_pixel
        assert seen == pytest.approx([apart @ right, -apart @ up], abs=1.5)
    x, y = reader.centre(reader.find("#canvas")[0])
    for kind, dx in (("Pressed", 0), ("Moved", 60), ("Released", 60)):
        reader.mouse(kind, x + dx, y)
    reader.settle()
    assert re.fullmatch(r"RAO \d+ CRA 35", reader.text("#angles"))
    reader.press("#trees", "Right")
    assert "LAD" not in " ".join(reader.texts("#overlay .vessel"))


def test_the_probe_links_the_wall_and_the_curves(reader, baseline):
    reader.open(baseline.folder)
    lesion = baseline.lesions["RCA-1"]
    place = reader.anchor("RCA-1")
    reader.mouse("Pressed", *place)
    reader.mouse("Released", *place)
    name, distance, ffr = re.match(r"(\w+) at (\S+) mm FFR (\S+)", reader.text("#readout")).groups()
    assert (name, reader.text("#route")) == ("RCA", "RCA")
    assert float(distance) == pytest.approx(lesion["distance_mm"], abs=2)
    truth = np.interp(float(distance), baseline.column("distance_mm", "RCA"), baseline.column("ffr", "RCA"))
    assert float(ffr) == pytest.approx(truth, abs=0.007)
    red, _, blue = reader.colour(place)
    assert blue > red + 60

    reader.press("#vessel-choice", "LAD")
    band = reader.find("#curves .lesion")[0]
    reader.browser.execute_script("arguments[0].scrollIntoView({block: 'center'})", band)
    reader.mouse("Moved", *reader.centre(band))
    assert np.linalg.norm(reader.centre(reader.find(".probe")[0]) - reader.anchor("LAD-1")) < 12


@pytest.mark.parametrize(
    ("ffr", "headline"),
    [
        (0.8049, "FFR is 0.80 or less past LAD-1 (0.80)."),
        (0.8051, "FFR is above 0.80 but in the grey zone past LAD-1 (0.81)."),
        (0.86, "FFR is above 0.80 in every vessel."),
    ],
)
def test_the_headline_goes_by_the_printed_value(reader, baseline, tmp_path, ffr, headline):
    vessels = [vessel | {"ffr": 0.9} for vessel in baseline.json["vessels"]]
    reader.open(
        edited(baseline, tmp_path, vessels=vessels, lesions=[baseline.lesions["LAD-1"] | {"ffr": ffr}])
    )
    assert reader.text("#finding h2") == headline


def test_text_stays_text(reader, baseline, tmp_path):
    markup = "</script><img src=x><!--"
    lesion = baseline.lesions["LAD-1"] | {"id": markup, "main_uncertainty": markup}
    reader.open(edited(baseline, tmp_path, warnings=[{"code": "x", "message": markup}], lesions=[lesion]))
    assert reader.texts("#warnings li") == [markup] and reader.find("img") == []


def test_a_gap_gets_a_warning_and_no_number(reader, ostium, patient, tmp_path):
    mask = shapes.Mask(patient.folder / "mask.nii.gz").paint(patient.at("LAD", 72), 2.5, 0)
    result = ostium.ffr(mask.save(tmp_path / "gap.nii.gz"))
    reader.open(result.folder)
    assert reader.texts("#warnings li") == [warning["message"] for warning in result.json["warnings"]] != []
    assert reader.centre(reader.find("#warnings")[0])[1] < reader.centre(reader.find("#finding")[0])[1]
    assert reader.text("#finding h2").startswith("FFR cannot be known in LAD")
    assert reader.text(".card.unknown").startswith("LAD ?")
    assert "100%" not in reader.text("#lesions") and "FFR ?" in reader.text("#readout")


def test_a_stent_is_stated_and_drawn(reader, ostium, patient, baseline):
    reader.open(ostium.ffr(patient.folder / "mask.nii.gz", "--stent", "LAD:20-38").folder)
    assert "after virtual stenting of LAD 20–38 mm" in reader.text("#finding")
    before = float(re.search(r"(\S+) untreated", reader.texts(".card")[1])[1])
    assert before == pytest.approx(baseline.vessels["LAD"]["ffr"], abs=0.0051)
    assert reader.find("#curves .stent") and reader.find("#curves .before") and reader.find(".struts")


def test_the_pulsatile_model_shows_its_waveforms(reader, ostium, patient):
    result = ostium.ffr(patient.folder / "mask.nii.gz", "--model", "pulsatile")
    reader.open(result.folder)
    reader.press("#lesions", "LAD-1")
    assert {"aorta", "past LAD-1", "at rest", "systole"} <= set(reader.texts("#waveforms text"))
    assert "anchored" in reader.text("#lesion-footnote") and "90% interval†" in reader.text("#lesions")
    assert_waveform(reader, result, "LAD-1", "hyperaemia")
    assert reader.depths("#waveforms path.aortic").mean() < reader.depths("#waveforms path.first").mean()


def test_the_3d_model_shows_wall_shear_stress_and_waveforms(reader, ostium, tube):
    result = ostium.ffr(*tube, "--model", "3d", "--accuracy", "quick", "--cycles", 1, "--cycle-steps", 20)
    reader.open(result.folder)
    assert "Flows were prescribed" in reader.text("#finding")
    reader.press("#colourings", "Wall shear stress")
    place = reader.anchor("V1-1")
    reader.mouse("Pressed", *place)
    reader.mouse("Released", *place)
    wall = shapes.load_vtp(result.folder / "wall.vtp")
    shear = np.linalg.norm(shapes.array(wall.GetPointData().GetArray("wall_shear_stress_pa")), axis=1)
    at_throat = shear[abs(shapes.points_of(wall) @ shapes.TILT[:, 2]) < 1]
    assert at_throat.min() < float(re.search(r"Shear (\S+) Pa", reader.text("#readout"))[1]) < at_throat.max()
    _, green, blue = reader.colour(place)
    assert green > blue + 40 and "Wall shear stress" in reader.text("#legend")
    assert_waveform(reader, result, "V1")


def test_a_narrow_window_needs_no_sideways_scrolling(reader, baseline):
    reader.open(baseline.folder)
    widest = "return Math.max(...[...document.querySelectorAll('html, #lesions, #vessels')].map((e) => "
    for width in (360, 780, 1200):
        screen = {"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": False}
        reader.browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)
        reader.settle()
        overflow = reader.browser.execute_script(widest + "e.scrollWidth - e.clientWidth))")
        reader.browser.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})
        assert overflow == 0, width


@pytest.mark.skipif(not shutil.which("pdftotext"), reason="pdftotext is not on PATH")
def test_it_prints_with_the_tree_and_every_main_vessel(reader, baseline, tmp_path):
    from PIL import Image

    reader.open(baseline.folder)
    pdf = tmp_path / "report.pdf"
    pdf.write_bytes(base64.b64decode(reader.browser.execute_cdp_cmd("Page.printToPDF", {})["data"]))
    pages = subprocess.check_output(["pdftotext", pdf, "-"], text=True).split("\f")[:-1]
    assert len(pages) <= 4 and all("not a medical device" in page for page in pages)
    assert "LAD-1" in pages[0] and "".join(pages).count("Pullback") == 3 and "Drag" not in "".join(pages)
    listing = subprocess.check_output(["pdfimages", "-list", pdf], text=True)
    assert listing.splitlines()[2].split()[12:14] == ["192", "192"]  # unscaled, so under its labels
    subprocess.run(["pdfimages", "-png", pdf, tmp_path / "image"], check=True)
    images = [np.asarray(Image.open(path).convert("RGB"), int) for path in tmp_path.glob("*.png")]
    assert max((pixels[..., 2] > pixels[..., 0] + 60).sum() for pixels in images) > 10000  # the blue wall


def test_without_webgl_the_tables_and_curves_show(baseline):
    reader = Reader("--disable-3d-apis")
    with reader.browser:
        reader.open(baseline.folder)
        assert_figures(reader, baseline)
        assert reader.find("#without-webgl")[0].is_displayed() and not reader.find(".tree")[0].is_displayed()
        reader.press("#vessel-choice", "RCA")
        assert reader.text("#readout").startswith("RCA") and reader.errors() == []


def test_the_ct_is_shown_where_there_is_one(reader, scanned, baseline):
    reader.open(scanned.folder)
    assert len(reader.find("#curves image")) == 2 and len(reader.find(".sections image")) == 7
    assert reader.text(".throat").startswith(f"{scanned.json['lesions'][0]['mld_mm']:.2f} mm")
    assert reader.find(".throat .outline")[0].is_displayed()
    reader.press("#scan .choices", "Lumen outline")
    assert not reader.find(".throat .outline")[0].is_displayed()
    reader.open(baseline.folder)
    assert not reader.find("image") and not reader.find("#scan")[0].is_displayed()
