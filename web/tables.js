// The tables of lesions and vessels. A column appears only if the run gave its values.
import { branchesOf, MAIN_VESSELS } from "./anatomy.js";
import { result } from "./data.js";
import { button, fill, html, part } from "./dom.js";
import { gauge, gaugeAxis } from "./gauge.js";
import { follow, selectLesion, selectVessel } from "./selection.js";
import { badge, chance, fixed, isGap, isKnown, stenosis } from "./values.js";

/** @import {Child} from "./dom.js" */
/** @import {Lesion, Vessel} from "./types.js" */

/**
 * @template T
 * @typedef {object} Column
 * @property {string} title
 * @property {Child} [under] A second line for the heading.
 * @property {(item: T) => Child[]} cell
 * @property {(item: T) => number | null | undefined} [needs] It is shown if this is known for any row.
 */

const small = (/** @type {Child} */ text) => text && html("small", {}, text);

/**
 * The first column names the item. Each item is a row, and may have a line of text under it.
 * @template T
 * @param {T[]} items
 * @param {object} plan
 * @param {Column<T>[]} plan.columns
 * @param {(item: T) => Child[]} [plan.describe]
 * @param {(item: T) => void} plan.choose
 * @param {(item: T) => string} plan.vesselOf
 */
function table(items, { columns, describe, choose, vesselOf }) {
  const shown = columns.filter(({ needs }) => !needs || items.some((item) => isKnown(needs(item))));
  const groups = items.map((item) => {
    const cells = shown.map(({ title, cell }, c) =>
      c ? html("td", { "data-title": title }, ...cell(item)) : html("th", { scope: "row" }, ...cell(item)),
    );
    const line = describe && html("td", { class: "description", colspan: shown.length }, ...describe(item));
    const group = html("tbody", {}, html("tr", {}, ...cells), line && html("tr", {}, line));
    group.addEventListener("click", () => choose(item));
    follow(({ vessel }) => group.classList.toggle("chosen", vessel.name === vesselOf(item)));
    return group;
  });
  const headings = shown.map(({ title, under }) => html("th", { scope: "col" }, title, small(under)));
  return html("table", {}, html("thead", {}, html("tr", {}, ...headings)), ...groups);
}

/** Its click reaches the row; it is there for the keyboard. */
const rowName = (/** @type {string} */ name) => button(name, () => {}, { class: "name" });

/** @type {Column<Lesion | Vessel>} */
const BEFORE = {
  title: "Before",
  under: "stenting",
  needs: (item) => item.ffr_before,
  cell: (item) => [fixed(item.ffr_before)],
};

/** @type {Column<Lesion | Vessel>} */
const RESTING = {
  title: "Pd/Pa",
  under: result.vessels.some((vessel) => isKnown(vessel.diastolic_pd_pa)) ? "rest (diastole)" : "at rest",
  needs: (item) => item.resting_pd_pa,
  cell: ({ resting_pd_pa: whole, diastolic_pd_pa: diastolic }) => [
    fixed(whole),
    small(isKnown(diastolic) && `(${fixed(diastolic)})`),
  ],
};

/** @param {Lesion} lesion */
function describeLesion(lesion) {
  const doubt = (/** @type {string} */ text) => html("span", { class: "doubt" }, text);
  const segment = lesion.scct_segment ? ` in segment ${lesion.scct_segment}` : "";
  const place = `At ${fixed(lesion.distance_mm, 0)} mm${segment}`;
  if (isGap(lesion)) {
    return [`${place}. `, doubt("Possible occlusion, or a gap in the input.")];
  }
  const isStented = result.stents?.some(
    (stent) =>
      stent.vessel === lesion.vessel &&
      stent.from_mm <= lesion.distance_mm &&
      lesion.distance_mm <= stent.to_mm,
  );
  return [
    isStented && html("b", {}, "Stented. "),
    `${place}; ${lesion.features.join(", ")}; ${fixed(lesion.length_mm, 0)} mm long; `,
    `MLD ${fixed(lesion.mld_mm, 1)} of ${fixed(lesion.reference_diameter_mm, 1)} mm. `,
    result.wires?.some((wire) => wire.lesion === lesion.id) &&
      `Read at the wire, at ${fixed(lesion.reading_distance_mm, 0)} mm. `,
    lesion.main_uncertainty && `Main uncertainty: ${lesion.main_uncertainty}. `,
    isKnown(lesion.ffr_grid_error) && `Grid error ${fixed(Math.abs(lesion.ffr_grid_error), 3)}. `,
    lesion.throat_resolved === false && doubt("The throat is too narrow for the image to resolve."),
  ];
}

/** @returns {Column<Lesion>[]} */
function lesionColumns() {
  const mark = result.estimates?.anchored ? "†" : "";
  return [
    { title: "Lesion", cell: (lesion) => [rowName(lesion.id)] },
    {
      title: "FFR",
      under: result.lesions.some((lesion) => lesion.ffr_interval) && `90% interval${mark}`,
      cell: ({ ffr, ffr_interval: range }) => [
        badge(ffr),
        small(range && `${fixed(range.low)}–${fixed(range.high)}`),
      ],
    },
    { title: "", under: gaugeAxis(), cell: (lesion) => [gauge(lesion.ffr, lesion.ffr_interval)] },
    {
      title: "Refined",
      under: "FFR",
      needs: (lesion) => lesion.refined_ffr,
      cell: (lesion) => [fixed(lesion.refined_ffr)],
    },
    {
      title: `P(≤ 0.80)${mark}`,
      under: "chance",
      needs: (lesion) => lesion.probability_ischaemic,
      cell: (lesion) => [chance(lesion.probability_ischaemic)],
    },
    BEFORE,
    {
      title: `If stented${mark}`,
      under: "(at vessel end)",
      needs: (lesion) => lesion.if_treated?.ffr,
      cell: ({ if_treated: after }) => [fixed(after?.ffr), small(after && `(${fixed(after.vessel_ffr)})`)],
    },
    RESTING,
    { title: "Stenosis", under: "diameter", cell: (lesion) => [stenosis(lesion)] },
  ];
}

/** @param {Vessel} vessel */
function vesselName(vessel) {
  return [
    html("span", { class: MAIN_VESSELS.includes(vessel) ? "" : "branch" }, rowName(vessel.name)),
    vessel.cut_off && html("small", { class: "doubt" }, "cut off"),
  ];
}

/** @returns {Column<Vessel>[]} */
function vesselColumns() {
  return [
    { title: "Vessel", cell: vesselName },
    { title: "FFR", under: "at its end", cell: (vessel) => [badge(vessel.ffr)] },
    { title: "", under: gaugeAxis(), cell: (vessel) => [gauge(vessel.ffr)] },
    BEFORE,
    {
      title: "Pattern",
      under: "PPG index",
      needs: (vessel) => vessel.pullback_gradient_index,
      cell: ({ disease_pattern: pattern, pullback_gradient_index: index }) => [
        isKnown(index) ? `${pattern ?? ""} ${fixed(index)}` : "–",
      ],
    },
    RESTING,
    { title: "Flow", under: "mL/s", cell: (vessel) => [fixed(vessel.flow_ml_s)] },
    { title: "Length", under: "mm", cell: (vessel) => [fixed(vessel.length_mm, 0)] },
    { title: "Calibre", under: "mm", cell: (vessel) => [fixed(vessel.reference_diameter_mm, 1)] },
  ];
}

function lesionFootnote() {
  const { estimates, refinement, wires } = result;
  return [
    "FFR is read 20 mm past the throat, or sooner at the next lesion or the tip.",
    wires && "Where a wire’s place was given, it is read there.",
    refinement &&
      `“Refined” adds a fitted correction, which ${refinement.verdict} on ${refinement.patients} patients of its ` +
        `cohort (RMSE ${fixed(refinement.rmse_before, 3)} before, ${fixed(refinement.rmse_after, 3)} after). ` +
        "All else here is the physical FFR.",
    estimates && "“If stented” treats that lesion alone.",
    estimates?.samples &&
      `Intervals and chances come from ${estimates.samples} samples of lumen, physiology and model error.`,
    estimates?.anchored && "† From steady 1D solves anchored to this model’s result.",
  ]
    .filter(Boolean)
    .join(" ");
}

export function showTables() {
  const vessels = MAIN_VESSELS.flatMap((main) => [main, ...branchesOf(main)]);
  part("lesion-section").hidden = result.lesions.length === 0;
  fill(
    part("lesions"),
    table(result.lesions, {
      columns: lesionColumns(),
      describe: describeLesion,
      choose: selectLesion,
      vesselOf: (lesion) => lesion.vessel,
    }),
  );
  fill(part("lesion-footnote"), lesionFootnote());
  fill(
    part("vessels"),
    table(vessels, { columns: vesselColumns(), choose: selectVessel, vesselOf: (vessel) => vessel.name }),
  );
  part("pattern-footnote").hidden = !vessels.some((vessel) => isKnown(vessel.pullback_gradient_index));
}
