// The reviewer's tools: choose one, then click the 3D view or a curve.
import { positionOf, vesselAt } from "./anatomy.js";
import { save, verdictControls } from "./corrections.js";
import { result, setting } from "./data.js";
import { button, fill, html, part, press, svg } from "./dom.js";
import { selection } from "./selection.js";
import { fixed } from "./values.js";

/** @import {Contents, Edit} from "./corrections.js" */
/** @import {Scene} from "./scene.js" */
/** @import {Position} from "./types.js" */

/** @typedef {{kind: string, label: string, steps: string[], takesWall?: boolean}} Tool */

/** @type {Tool[]} */
const TOOLS = [
  { kind: "ostium", label: "Ostium", steps: ["Click where blood enters the artery."], takesWall: true },
  {
    kind: "cut",
    label: "Cut",
    steps: ["Click a vessel to drop all past it, or a loose piece."],
    takesWall: true,
  },
  {
    kind: "bridge",
    label: "Bridge",
    steps: ["Click one side of the gap.", "Click the other side."],
    takesWall: true,
  },
  { kind: "rename", label: "Rename", steps: ["Type the name, then click the vessel near its far end."] },
  {
    kind: "lesion",
    label: "Lesion limits",
    steps: ["Click where the lesion starts.", "Click where it ends."],
  },
  { kind: "no_lesion", label: "No lesion", steps: ["Click inside the lesion that is none."] },
  { kind: "wire", label: "Wire", steps: ["Click where the pressure sensor sat."] },
];
const SAME_OSTIUM_MM = 1;

// The page holds no name, but a batch puts it in a folder that has the case's.
const folder = decodeURIComponent(/\/cases\/([^/]+)\/report\.html$/.exec(location.pathname)?.[1] ?? "");
const applied = result.corrections?.edits ?? [];
const draftKey = JSON.stringify([location.pathname, result.inputs[0].checksum, applied]);
const name = html("input", {
  "aria-label": "New name",
  required: "",
  pattern: "[A-Za-z][A-Za-z0-9.\\-]{0,11}",
});

/** @type {Edit[]} */
let edits = applied;
/** @type {Tool | undefined} */
let tool;
/** @type {Position[]} */
let clicks = [];

const placesOf = (/** @type {Edit} */ edit) =>
  [edit.at_mm, edit.from_mm, edit.to_mm].flatMap((p) => (p ? [p] : []));
const labelOf = (/** @type {Edit} */ edit) =>
  `${TOOLS.find(({ kind }) => kind === edit.kind)?.label}${edit.name ? ` to ${edit.name}` : ""}`;

/**
 * Until the case is run again, its edits outlast the page, so that a second visit adds to them.
 * @param {Edit[]} [changed]
 */
function syncDraft(changed) {
  edits = changed ?? edits;
  try {
    if (changed) {
      localStorage.setItem(draftKey, JSON.stringify(changed));
    }
    edits = JSON.parse(localStorage.getItem(draftKey) ?? JSON.stringify(edits));
  } catch {
    // A browser may refuse storage to files.
  }
}

/**
 * @param {Edit} edit
 * @param {number} index
 */
function editItem(edit, index) {
  const where = placesOf(edit).map((place) => `(${place.map((mm) => fixed(mm, 1)).join(", ")})`);
  const isApplied = applied.some((other) => JSON.stringify(other) === JSON.stringify(edit));
  const remove = button("Remove", () => {
    syncDraft(edits.filter((_, other) => other !== index));
    show();
  });
  const text = ` at ${where.join(" to ")} mm; ${isApplied ? "in this result" : "not yet run"}. `;
  return html("li", {}, html("b", {}, labelOf(edit)), text, remove);
}

/** @param {string} [news] */
function show(news) {
  const idle = edits.length
    ? "Save when you are done."
    : "Choose a correction, then click the 3D view or a curve.";
  press(part("tools"), tool?.label ?? "");
  fill(part("instruction"), news ?? tool?.steps[clicks.length] ?? idle, tool?.kind === "rename" && name);
  fill(part("edits"), ...edits.map(editItem));
  dispatchEvent(new Event("edited"));
}

/**
 * A file's ostia replace all that were given, so the first brings along those of the other trees.
 * @param {Edit} edit
 * @param {number | undefined} point
 */
function withOstium(edit, point) {
  const own = result.trees.find((tree) => point !== undefined && tree.name === vesselAt(point).tree);
  const gap = (/** @type {Position} */ a, /** @type {Position} */ b) =>
    Math.hypot(...a.map((mm, i) => mm - b[i]));
  const treeOf = (/** @type {Position} */ place) =>
    result.trees.reduce((best, tree) =>
      gap(tree.ostium_mm, place) < gap(best.ostium_mm, place) ? tree : best,
    );
  const given = edits.some(({ kind }) => kind === "ostium")
    ? []
    : /** @type {Position[]} */ (setting("ostium"));
  const isReplaced = (/** @type {Edit} */ { kind, at_mm: at }) =>
    kind === "ostium" && at && (treeOf(at) === own || gap(at, placesOf(edit)[0]) < SAME_OSTIUM_MM);
  const all = [...edits, ...given.map((at) => ({ kind: "ostium", at_mm: at }))];
  return [...all.filter((other) => !isReplaced(other)), edit];
}

/**
 * Takes a click for the tool in hand, if any.
 * @param {Position} place On the wall.
 * @param {number} [point] The centerline's point there; a loose piece has none.
 */
export function mark(place, point) {
  if (
    !tool ||
    (point === undefined && !tool.takesWall) ||
    (tool.kind === "rename" && !name.reportValidity())
  ) {
    return;
  }
  const [x, y, z] = (point === undefined || tool.kind === "bridge" ? place : positionOf(point)).map((mm) =>
    Number(mm.toFixed(2)),
  );
  clicks.push([x, y, z]);
  if (clicks.length === tool.steps.length) {
    const { kind } = tool;
    /** @type {Edit} */
    const edit =
      clicks.length === 1 ? { kind, at_mm: clicks[0] } : { kind, from_mm: clicks[0], to_mm: clicks[1] };
    const named = kind === "rename" ? { ...edit, name: name.value } : edit;
    syncDraft(kind === "ostium" ? withOstium(edit, point) : [...edits, named]);
    [tool, clicks] = [undefined, []];
  }
  show();
}

/** @param {Scene} scene */
export function editMarks(scene) {
  const cross = (/** @type {Position} */ place) => {
    const [x, y] = scene.project(place);
    return svg("path", { class: "edit", d: `M${x - 5} ${y - 5}l10 10m0 -10l-10 10` });
  };
  const marks = edits.flatMap((edit, index) => {
    const [x, y] = scene.project(placesOf(edit)[0]);
    return [
      ...placesOf(edit).map(cross),
      svg("text", { class: "edit", x: x + 9, y: y - 7 }, `${index + 1} ${labelOf(edit)}`),
    ];
  });
  return [...marks, ...clicks.map(cross)];
}

/** @param {Contents} verdict */
function saveWith(verdict) {
  const file = save(folder, { input: result.inputs[0].checksum, ...verdict, edits });
  tool = undefined;
  show(
    `Saved ${file}. Run the same command with --corrections and ${folder ? "the folder it is in" : "that file"}.`,
  );
}

export function showReview() {
  const choose = (/** @type {Tool} */ chosen) => {
    [tool, clicks] = [tool === chosen ? undefined : chosen, []];
    show();
    name.focus();
  };
  fill(part("tools"), ...TOOLS.map((item) => button(item.label, () => choose(item))));
  fill(
    part("verdict"),
    button("Save corrections", () => saveWith({}), { class: "main" }),
    ...verdictControls(saveWith),
  );
  part("curves").addEventListener("click", () => mark(positionOf(selection.point), selection.point));
  syncDraft();
  show();
}
