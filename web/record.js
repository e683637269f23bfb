// What the result rests on: the anatomy as found, the notes, the settings and the inputs' checksums.
import { result, setting } from "./data.js";
import { fill, html, part } from "./dom.js";
import { capitalised, fixed } from "./values.js";

/** @import {Setting} from "./types.js" */

/** @type {Record<string, string>} */
const MODELS = { steady: "Steady 1D model", pulsatile: "Pulsatile 1D model", "3d": "3D model" };

// By how a setting's key ends; the first match counts.
const UNITS = [
  ["_ml_mmhg", "mL/mmHg"],
  ["_mmhg", "mmHg"],
  ["_l_min", "L/min"],
  ["_per_min", "/min"],
  ["_mpa_s", "mPa·s"],
  ["_kg_m3", "kg/m³"],
  ["_m_s", "m/s"],
  ["_mm", "mm"],
];

/**
 * @param {unknown} value
 * @returns {string}
 */
function printed(value) {
  if (Array.isArray(value)) {
    return value.map((item) => (Array.isArray(item) ? `(${printed(item)})` : printed(item))).join(", ");
  }
  if (typeof value === "number") {
    return String(Number(value.toPrecision(5)));
  }
  return typeof value === "string" ? value : JSON.stringify(value);
}

/** @param {Setting} item */
function settingRow({ name, key, help, value, default: usual }) {
  const text = printed(value);
  const unit = typeof value !== "string" && text && UNITS.find(([ending]) => key.endsWith(ending))?.[1];
  const isChanged = text !== usual && value !== Number(usual);
  return html(
    "div",
    { title: help },
    html("dt", {}, name),
    html("dd", { class: isChanged ? "changed" : "" }, text || "none", unit && ` ${unit}`),
  );
}

export function showRecord() {
  const model = String(setting("model"));
  const facts = [
    MODELS[model] ?? `${capitalised(model)} model`,
    setting("method") === "published" && "as published",
    result.angiography ? "from angiograms" : `from a ${result.inputs[0].kind.replace(/s$/, " file")}`,
    result.dominance !== "unknown" && `${result.dominance} dominance`,
  ];
  fill(part("facts"), facts.filter(Boolean).join(" · "));

  const trees = result.trees.map(
    (tree) =>
      `Ostium, ${tree.name}: (${tree.ostium_mm.map((mm) => fixed(mm, 1)).join(", ")}) mm in LPS, taking ` +
      `${fixed(tree.flow_ml_s)} mL/s at ${fixed(tree.aortic_pressure_mmhg, 0)} mmHg.`,
  );
  const notes = [...trees, ...result.notes.map((note) => note.message)];
  fill(part("notes"), ...notes.map((text) => html("li", {}, text)));
  fill(part("settings"), ...result.settings.map(settingRow));
  const inputs = result.inputs.map((input) => `${input.kind} ${input.checksum}`).join("; ");
  fill(part("provenance"), `Ostium ${result.version}. Inputs, by checksum: ${inputs}.`);
}
