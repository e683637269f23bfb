// The angiograms, with the reprojected tree and its contours.
import { fill, html, polyline, press, button, svg } from "./dom.js";
import { Marker } from "./marker.js";
import { fixed, isKnown } from "./values.js";

/** @import {Angiography, Frames, FrameView} from "./frame_types.js" */

const GOOD_MM = 0.5;
const POOR_MM = 1.5;

/** @param {number | null | undefined} error */
const grade = (error) =>
  !isKnown(error) ? "unmeasured" : error < GOOD_MM ? "good" : error < POOR_MM ? "fair" : "poor";

/** @param {FrameView} view */
function caption(view) {
  const [primary, secondary] = [view.primary_angle_deg, view.secondary_angle_deg];
  const angles =
    `${primary < 0 ? "RAO" : "LAO"} ${fixed(Math.abs(primary), 0)}°, ` +
    `${secondary < 0 ? "CAU" : "CRA"} ${fixed(Math.abs(secondary), 0)}°`;
  const error = view.reprojection_error_mm;
  const role = view.role === "compared" ? "not used; " : "";
  return `View ${view.view} · ${angles}${view.vessels.length ? ` · ${role}off by ${fixed(error)} mm` : ""}`;
}

/**
 * @param {FrameView} view
 * @param {Angiography | undefined} found
 */
function drawing(view, found) {
  const lines = view.vessels.flatMap(({ name, axis, walls }) => {
    const error = found?.vessels.find((item) => item.vessel === name)?.reprojection_error_mm[view.view - 1];
    const [x, y] = axis[Math.floor(axis.length * 0.85)];
    return [
      ...walls.map((wall) => svg("path", { class: "wall", d: polyline(wall) })),
      svg("path", { class: `axis ${grade(error)}`, d: polyline(axis) }),
      svg("text", { x: x + view.width / 70, y }, name, isKnown(error) && ` ${fixed(error)}`),
    ];
  });
  const leftOut = view.left_out.map((line) => svg("path", { class: "left-out", d: polyline(line) }));
  return svg("g", { class: "found" }, ...leftOut, ...lines);
}

/**
 * @param {Angiography} found
 * @param {FrameView[]} views
 */
function errorTable(found, views) {
  const fitted = views.filter((view) => view.role !== "compared");
  const rows = fitted.map(({ view }) =>
    html(
      "tr",
      {},
      html("th", { scope: "row" }, `View ${view}`),
      ...found.vessels.map((vessel) => html("td", {}, fixed(vessel.reprojection_error_mm[view - 1]))),
    ),
  );
  const names = found.vessels.map(({ vessel }) => html("th", { scope: "col" }, vessel));
  const head = html("thead", {}, html("tr", {}, html("th", { scope: "col" }, "Error, mm"), ...names));
  return html("div", { class: "errors" }, html("table", {}, head, html("tbody", {}, ...rows)));
}

/** @param {Angiography} found */
function leftOutList(found) {
  const items = found.left_out.map(({ view, length_mm, diameter_mm, from_px }) =>
    html(
      "li",
      {},
      `Left out: ${length_mm} mm of a ${fixed(diameter_mm, 1)} mm vessel in view ${view}, ` +
        `from (${from_px.map((px) => fixed(px, 0)).join(", ")}).`,
    ),
  );
  return html("ul", { id: "left-out" }, ...items);
}

/**
 * @param {HTMLElement} section
 * @param {Frames} frames
 * @param {Angiography} [found] Absent if the views could not be matched.
 * @param {string[]} [lesions] Their ids.
 */
export function showFrames(section, frames, found, lesions = []) {
  const marker = new Marker(frames, lesions);
  const figures = frames.views.map((view) => marker.figure(view, caption(view), drawing(view, found)));
  const choices = html("div", {
    id: "frame-layers",
    class: "choices screen",
    role: "group",
    "aria-label": "Show",
  });
  const layers = ["Tree and contours", "Frames alone"].map((label, isBare) =>
    button(label, () => {
      section.classList.toggle("bare", Boolean(isBare));
      press(choices, label);
    }),
  );
  press(fill(choices, ...layers), "Tree and contours");
  const key =
    "Each centerline is the 3D tree, reprojected, with its error in mm: " +
    `blue under ${GOOD_MM}, yellow under ${POOR_MM}, and red above. White lines are the measured contours. ` +
    "Dashed vessels could not be matched, and are not in the tree. A small error does not prove that a vessel " +
    "has the right partner, so check that each name lies on the same vessel in every view.";
  fill(
    section,
    html("h2", {}, "On the angiograms"),
    found && choices,
    html("div", { class: "frames" }, ...figures),
    found && html("p", { class: "footnote" }, key),
    found && errorTable(found, frames.views),
    found && leftOutList(found),
    marker.panel(!found),
  );
  section.hidden = false;
}
