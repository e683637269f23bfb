// The chosen vessel's curves with the probe on them, and the curves that go on paper.
import { legsTo, MAIN_VESSELS, nearestOn, vesselAt } from "./anatomy.js";
import { vesselCharts } from "./curves.js";
import { points, result } from "./data.js";
import { assign, button, fill, html, part, press, svg } from "./dom.js";
import { straightenedCharts } from "./scan.js";
import { follow, probe, selectVessel, selection } from "./selection.js";
import { fixed, isKnown } from "./values.js";
import { siteNear, waveformCharts } from "./waveforms.js";

/** @import {Chart} from "./chart.js" */
/** @import {Vessel} from "./types.js" */

const PRINTED_WIDTH = 380;
const MOST_PRINTED = 12;
const TWO_ABREAST = 560;

const route = (/** @type {Vessel} */ vessel) =>
  legsTo(vessel)
    .map((leg) => leg.vessel.name)
    .join(" › ");

/**
 * Lets the pointer move the probe along a chart. Returns what draws the probe there.
 * @param {Chart} chart
 * @param {number[]} path
 * @param {Float32Array} [values] Where on the line to put a dot.
 */
function addCursor(chart, path, values) {
  const line = chart.add(svg("path", { class: "cursor" }));
  const dot = values && chart.add(svg("circle", { class: "cursor", r: 5.5 }));
  const move = (/** @type {PointerEvent} */ event) => probe(nearestOn(path, chart.valueAt(event)));
  chart.element.addEventListener("pointermove", move);
  chart.element.addEventListener("pointerdown", move);
  return (/** @type {number} */ point) => {
    const x = chart.x(points.distance[point]);
    assign(line, { d: `M${x} ${chart.top}V${chart.bottom}` });
    if (dot) {
      assign(dot, { cx: x, cy: isKnown(values[point]) ? chart.y(values[point]) : chart.bottom });
    }
  };
}

/**
 * @param {Vessel} vessel
 * @param {number} width
 */
function draw(vessel, width) {
  const { path, pullback, diameter } = vesselCharts(vessel, width);
  const cursors = [addCursor(pullback, path, points.ffr), addCursor(diameter, path, points.diameter)];
  const straightened = straightenedCharts(vessel, diameter.across, width);
  cursors.push(...straightened.map((chart) => addCursor(chart, path)));
  fill(part("curves"), ...[pullback, diameter, ...straightened].map((chart) => chart.element));
  fill(part("route"), route(vessel));
  press(part("vessel-choice"), vessel.name);
  return { vessel, width, path, cursors };
}

function showReadout() {
  const { point, shear } = selection;
  /** @type {[string, string | false][]} */
  const items = [
    [vesselAt(point).name, `at ${fixed(points.distance[point], 1)} mm`],
    ["FFR", fixed(points.ffr[point])],
    ["Pressure", isKnown(points.ffr[point]) && `${fixed(points.pressure[point], 1)} mmHg`],
    ["Flow", `${fixed(points.flow[point])} mL/s`],
    ["Diameter", `${fixed(points.diameter[point])} mm`],
    ["Shear", isKnown(shear) && `${fixed(shear, 1)} Pa`],
  ];
  fill(
    part("readout"),
    ...items.map(([name, value]) => value && html("span", {}, `${name} `, html("b", {}, value))),
  );
}

/** Paper has no choosing, so it gets every main vessel and every one with a lesion or a stent. */
function drawForPaper() {
  const treated = [...result.lesions, ...(result.stents ?? [])].map((item) => item.vessel);
  const mains = MAIN_VESSELS.filter((vessel) => vessel.name !== "LM");
  const others = result.vessels.filter((vessel) => treated.includes(vessel.name));
  const figures = [...new Set([...mains, ...others])].slice(0, MOST_PRINTED).map((vessel) => {
    const { path, pullback, diameter } = vesselCharts(vessel, PRINTED_WIDTH, 0.85);
    const charts = [
      pullback.element,
      diameter.element,
      ...straightenedCharts(vessel, diameter.across, PRINTED_WIDTH, 0.6).map((chart) => chart.element),
      ...waveformCharts(siteNear(vessel, points.distance[path[path.length - 1]]), PRINTED_WIDTH),
    ];
    return html("figure", {}, html("h3", {}, route(vessel)), ...charts);
  });
  fill(part("printed-curves"), ...figures);
}

export function showVesselPanel() {
  const curves = part("curves");
  fill(
    part("vessel-choice"),
    ...result.vessels.map((vessel) => button(vessel.name, () => selectVessel(vessel))),
  );
  let drawn = draw(selection.vessel, curves.clientWidth);
  const update = () => {
    const width = curves.clientWidth || drawn.width;
    if (drawn.vessel !== selection.vessel || drawn.width !== width) {
      drawn = draw(selection.vessel, width);
    }
    drawn.cursors.forEach((place) => place(selection.point));
    const site = siteNear(selection.vessel, points.distance[selection.point]);
    fill(part("waveforms"), ...waveformCharts(site, width < TWO_ABREAST ? width : width / 2));
    part("waveforms").classList.toggle("abreast", width >= TWO_ABREAST);
    showReadout();
  };
  follow(update);
  addEventListener("resize", update);
  addEventListener("beforeprint", drawForPaper);
  curves.addEventListener("keydown", ({ key }) => {
    const step = Number(key === "ArrowRight") - Number(key === "ArrowLeft");
    probe(drawn.path[drawn.path.indexOf(selection.point) + step] ?? selection.point);
  });
}
