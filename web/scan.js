// The CT that the lumen came from: vessels straightened, and sections through the lesions.
import { legsTo } from "./anatomy.js";
import { Chart } from "./chart.js";
import { result, scan } from "./data.js";
import { assign, button, fill, html, part, polyline, svg } from "./dom.js";
import { selectLesion } from "./selection.js";
import { fixed, isGap, stenosis, worstFirst } from "./values.js";

/** @import {Lesion, LesionSections, Scan, Section, Vessel} from "./types.js" */

const CHART_MARGINS = 46; // above and below its plot
const BESIDE_PLOT = 54;
const LESION_WIDTH = 720;
const LEAST_LESION_SPAN_MM = 56;

/**
 * One of the two planes along the way to a vessel's end, with the lumen's edges on it.
 * @param {Scan} views
 * @param {Vessel} vessel
 * @param {number} plane
 * @param {{title: string, size: number[], across: number[]}} plan
 */
function planeChart(views, vessel, plane, plan) {
  const half = views.half_width_mm;
  const chart = new Chart({ ...plan, unit: "mm", up: [-half, half] });
  for (const leg of legsTo(vessel)) {
    const { from_mm, to_mm, picture, edges } = views.vessels[result.vessels.indexOf(leg.vessel)];
    const from = Math.max(from_mm, plan.across[0]);
    const to = Math.min(leg.vessel === vessel ? to_mm : leg.to, plan.across[1]);
    if (to > from) {
      const [x, y] = [Math.floor(chart.x(from)), chart.top];
      const [width, height] = [Math.ceil(chart.x(to)) - x, chart.bottom - y];
      const [left, length] = [chart.x(from_mm), chart.x(to_mm) - chart.x(from_mm)];
      const placing = { x: left, y: y - plane * height, width: length, height: 2 * height };
      const lines = edges.slice(2 * plane, 2 * plane + 2).map((edge) => {
        const places = edge.map((value, c) => [
          left + (length * (c + 0.5)) / edge.length,
          value === null ? NaN : chart.y(value / 100),
        ]);
        return svg("path", { class: "outline", d: polyline(places) });
      });
      const image = svg("image", { href: picture, preserveAspectRatio: "none", ...placing });
      const viewBox = `${x} ${y} ${width} ${height}`;
      chart.add(
        svg("svg", { x, y, width, height, viewBox }, svg("rect", { x, y, width, height }), image, ...lines),
      );
    }
  }
  return chart;
}

/**
 * On the axis of the vessel's curves; none without a CT.
 * @param {Vessel} vessel
 * @param {number[]} across
 * @param {number} width
 * @param {number} [squeeze] A factor on the heights.
 */
export function straightenedCharts(vessel, across, width, squeeze = 1) {
  const size = [width, CHART_MARGINS + 84 * squeeze];
  return ["CT, straightened, mm", "Turned by 90°"].flatMap((title, plane) =>
    scan ? planeChart(scan, vessel, plane, { title, size, across }) : [],
  );
}

/**
 * @param {Section} section
 * @param {number} side In mm.
 */
function sectionFigure({ distance_mm, diameter_mm, is_throat, picture, outline }, side) {
  const [corner, size] = [-50 * side, 100 * side];
  const label = `Section at ${fixed(distance_mm, 1)} mm`;
  const view = svg(
    "svg",
    { viewBox: `${corner} ${corner} ${size} ${size}`, role: "img", "aria-label": label },
    svg("image", { href: picture, x: corner, y: corner, width: size, height: size }),
    svg("polygon", { class: "outline", points: outline.map(([x, y]) => `${x},${-y}`).join(" ") }),
  );
  const place = `${is_throat ? "throat, " : "at "}${fixed(distance_mm, 1)}`;
  return html(
    "div",
    { class: is_throat ? "throat" : "" },
    view,
    `${fixed(diameter_mm)} mm`,
    html("small", {}, place),
  );
}

/**
 * The lesion at true scale, with a tick where each section was cut.
 * @param {Scan} views
 * @param {Lesion} lesion
 * @param {LesionSections} cuts
 */
function lesionFigure(views, lesion, { side_mm, sections }) {
  const span = Math.max(LEAST_LESION_SPAN_MM, 11 * views.half_width_mm, 1.2 * lesion.length_mm);
  const index = result.vessels.findIndex(({ name }) => name === lesion.vessel);
  const centred = (lesion.start_distance_mm + lesion.end_distance_mm - span) / 2;
  const from = Math.max(0, Math.min(centred, (views.vessels[index]?.to_mm ?? 0) - span));
  const height = (2 * views.half_width_mm * (LESION_WIDTH - BESIDE_PLOT)) / span;
  const facts = isGap(lesion) ? "the lumen ends" : `${stenosis(lesion)}, FFR ${fixed(lesion.ffr)}`;
  const plan = {
    title: `${lesion.id}: ${facts}; sections ${side_mm} mm wide`,
    size: [LESION_WIDTH, CHART_MARGINS + height],
    across: [from, from + span],
  };
  const chart = index < 0 ? undefined : planeChart(views, result.vessels[index], 0, plan);
  for (const { distance_mm, is_throat } of sections) {
    chart?.add(
      svg("path", { class: "cut", d: `M${chart.x(distance_mm)} ${chart.bottom}v-${is_throat ? 14 : 7}` }),
    );
  }
  const row = html(
    "div",
    { class: "sections" },
    ...sections.map((section) => sectionFigure(section, side_mm)),
  );
  const figure = html("figure", {}, chart?.element, row);
  figure.addEventListener("click", () => selectLesion(lesion));
  return figure;
}

export function showScan() {
  const views = scan;
  if (!views) {
    return;
  }
  const figures = worstFirst(result.lesions).flatMap((lesion) => {
    const cuts = views.lesions.find(({ id }) => id === lesion.id);
    return cuts ? lesionFigure(views, lesion, cuts) : [];
  });
  const toggle = button("Lumen outline", () =>
    assign(toggle, { "aria-pressed": String(!document.body.classList.toggle("without-outlines")) }),
  );
  const notes = [
    `Black is ${views.window[0]} HU and white ${views.window[1]} HU.`,
    result.stents?.length
      ? "The outline is the lumen with its virtual stents, which the CT does not have."
      : "The outline is the lumen that the FFR rests on: it should follow the contrast, and leave calcium out.",
    "Under each section are its mean diameter and its distance from the ostium.",
    figures.length < result.lesions.length ? `Only the ${figures.length} tightest lesions are shown.` : "",
  ];
  fill(
    part("scan"),
    html("h2", {}, "On the CT"),
    html("div", { class: "choices screen" }, assign(toggle, { "aria-pressed": "true" })),
    ...figures,
    html("p", { class: "footnote" }, notes.join(" ")),
  ).hidden = false;
}
