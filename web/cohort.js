// The viewer of a batch's index.html, which src/study/batch_tables.c fills.
import { save, verdictControls } from "./corrections.js";
import { assign, button, fill, html, part, press, svg } from "./dom.js";
import { badge, capitalised } from "./values.js";

/** @import {Remark} from "./types.js" */

/**
 * @typedef {object} Case
 * @property {Record<string, string | number | null | undefined>} row As in cases.csv.
 * @property {Remark[]} warnings
 * @property {number} edits
 * @property {string} [page] The file in its folder to open.
 * @property {string} [sketch]
 * @property {string} [input] Its checksum.
 */

/** @type {{version: string, cases: Case[], warnings: Remark[]}} */
const cohort = JSON.parse(part("json-cohort").textContent ?? "");

// In the order of the list, each with its colour and meaning.
const STATUSES = [
  ["failed", "low", "no result"],
  ["doubtful", "grey", "with warnings, not yet reviewed"],
  ["unflagged", "high", "no warning, not yet reviewed"],
  ["accepted", "accepted", "by a reviewer"],
  ["excluded", "unknown", "by a reviewer"],
];
// No correction answers these, so they rank below a doubt about the tree itself.
const MILD = [
  "calibre_wide",
  "calibre_narrow",
  "throat_unresolved",
  "dominance_unknown",
  "flow_limited_by_calibre",
];
const VESSELS = ["LM", "LAD", "LCx", "RCA"];
const MOST_MESSAGES = 3;
const ROWS_AT_ONCE = 60;

const isMild = (/** @type {Remark} */ warning) => MILD.includes(warning.code);
const rank = (/** @type {Case} */ item) => STATUSES.findIndex(([status]) => status === item.row.status);
const doubt = (/** @type {Case} */ item) =>
  item.warnings.reduce((sum, warning) => sum + (isMild(warning) ? 1 : 1000), 0);
const cases = [...cohort.cases].sort((a, b) => rank(a) - rank(b) || doubt(b) - doubt(a));
const filter = { status: "", code: "", text: "" };

/** @param {string} text */
function sketch(text) {
  const vessels = text.split(";").map((vessel) => vessel.split(":"));
  const ostia = vessels.filter(([, start]) => start).map(([, , path]) => path.slice(1).split(" "));
  return svg(
    "svg",
    { class: "sketch", viewBox: "-6 -6 112 112", role: "img", "aria-label": "The centerlines" },
    ...vessels.reverse().map(([name, , d]) => svg("path", { d, class: VESSELS.includes(name) ? name : "" })),
    ...ostia.map(([cx, cy]) => svg("circle", { cx, cy, r: 3.2 })),
  );
}

/** @param {Case} item */
function reasons({ row, warnings, page }) {
  const sorted = [...warnings].sort((a, b) => Number(isMild(a)) - Number(isMild(b)));
  const more = sorted.length - MOST_MESSAGES;
  return [
    typeof row.reason === "string" && html("p", {}, html("b", {}, capitalised(row.reason))),
    page === "hints.html" && html("p", {}, "Its link opens the frames, on which to mark matching places."),
    ...sorted
      .slice(0, MOST_MESSAGES)
      .map((item) => html("p", { class: isMild(item) ? "mild" : "" }, item.message)),
    more > 0 && html("p", { class: "mild" }, `And ${more} more, in its report.`),
  ];
}

/** @param {Case} item */
function caseRow(item) {
  const { row, page, edits, input } = item;
  const folder = String(row.folder);
  const href = `cases/${encodeURIComponent(folder)}/${page}`;
  const link = (/** @type {Node | string} */ child) =>
    page ? html("a", { href, target: "case" }, child) : child;
  const facts = [row.kind, edits > 0 && `${edits} correction${edits > 1 ? "s" : ""}`].filter(Boolean);
  const figure = (/** @type {string} */ title, /** @type {string} */ key) =>
    html(
      "td",
      { "data-title": title },
      row[key] !== undefined && badge(/** @type {number | null} */ (row[key])),
    );
  const note = html("small");
  const controls = verdictControls((verdict) => {
    save(folder, { input, ...verdict });
    fill(note, html("b", {}, `Saved: ${verdict.verdict}`));
  }, page === "report.html");
  const cells = [
    html("td", {}, item.sketch && link(sketch(item.sketch))),
    html("th", {}, link(String(row.case)), html("small", {}, facts.join(" · "))),
    html("td", {}, html("span", { class: `badge status ${STATUSES[rank(item)][1]}` }, String(row.status))),
    ...VESSELS.map((name) => figure(name, `${name.toLowerCase()}_ffr`)),
    figure("Lesion", "lowest_lesion_ffr"),
    html("td", { class: "why" }, ...reasons(item)),
    html("td", { class: "screen" }, html("div", { class: "choices" }, ...controls), note),
  ];
  return html("tbody", {}, html("tr", {}, ...cells));
}

/** Rows are made once, and only when they near the screen, so that thousands of cases open at once. */
const rows = new Map();
let shown = cases;
let listed = 0;
const nearEnd = new IntersectionObserver(([end]) => end.isIntersecting && listMore(ROWS_AT_ONCE), {
  rootMargin: "1500px",
});

/** @param {number} count */
function listMore(count) {
  for (const item of shown.slice(listed, listed + count)) {
    rows.set(item, rows.get(item) ?? caseRow(item));
    part("cases").append(rows.get(item));
    listed++;
  }
  fill(part("shown"), `${shown.length} of ${cases.length} cases.`);
  nearEnd.disconnect(); // It reports only changes, and the end may still be near.
  if (listed < shown.length) {
    nearEnd.observe(part("shown"));
  }
}

function list() {
  const words = (/** @type {Case} */ { row, warnings }) =>
    [row.case, row.reason, ...warnings.map(({ message }) => message)].join(" ").toLowerCase();
  shown = cases.filter(
    (item) =>
      (!filter.status || item.row.status === filter.status) &&
      (!filter.code || item.warnings.some(({ code }) => code === filter.code)) &&
      words(item).includes(filter.text),
  );
  const titles = [
    ...["Tree", "Case", "Status"].map((title) => html("th", {}, title)),
    ...VESSELS.map((name) => html("th", { class: name }, name)),
    ...["Lesion", "Why"].map((title) => html("th", {}, title)),
    html("th", { class: "screen" }, "Review"),
  ];
  fill(part("cases"), html("thead", {}, html("tr", {}, ...titles)));
  listed = 0;
  listMore(ROWS_AT_ONCE);
}

function showCards() {
  const cards = STATUSES.map(([status, colour, meaning]) => {
    const count = cases.filter(({ row }) => row.status === status).length;
    const card = button("", () => {
      filter.status = filter.status === status ? "" : status;
      cards.forEach((other, s) =>
        assign(other, { "aria-pressed": String(STATUSES[s][0] === filter.status) }),
      );
      list();
    });
    assign(card, { class: `card ${count ? colour : "unknown"}` });
    return fill(
      card,
      html("b", {}, capitalised(status)),
      html("strong", {}, String(count)),
      html("small", {}, meaning),
    );
  });
  fill(part("cards"), ...cards);
}

function showFilters() {
  const search = html("input", {
    id: "search",
    type: "search",
    placeholder: "Find a case or a word",
    "aria-label": "Find",
  });
  search.addEventListener("input", () => {
    filter.text = search.value.trim().toLowerCase();
    list();
  });
  /** @type {Map<string, number>} */
  const counts = new Map();
  for (const code of cases.flatMap((item) => [...new Set(item.warnings.map((warning) => warning.code))])) {
    counts.set(code, (counts.get(code) ?? 0) + 1);
  }
  const choices = [...counts].map(([code, count]) => {
    const label = `${code.replaceAll("_", " ")} · ${count}`;
    return button(label, () => {
      filter.code = filter.code === code ? "" : code;
      press(part("filters"), filter.code && label);
      list();
    });
  });
  fill(part("filters"), search, ...choices);
}

function showWarnings() {
  const items = cohort.warnings
    .filter(({ code }) => code !== "case_failed")
    .map(({ message }) => html("li", {}, message));
  fill(part("warnings"), html("h2", {}, "About this batch"), html("ul", {}, ...items)).hidden =
    items.length === 0;
}

fill(part("facts"), `${cases.length} case${cases.length > 1 ? "s" : ""} · Ostium ${cohort.version}`);
showWarnings();
showCards();
showFilters();
list();
addEventListener("beforeprint", () => listMore(Infinity));
