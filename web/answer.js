// The top of the page: the warnings, the finding in a sentence, and each main vessel's FFR.
import { branchesOf, MAIN_VESSELS } from "./anatomy.js";
import { result, setting } from "./data.js";
import { assign, fill, html, part } from "./dom.js";
import { follow, selectVessel } from "./selection.js";
import {
  capitalised,
  chance,
  fixed,
  isGrey,
  isKnown,
  isLow,
  worstFirst,
  zone,
  zoneInWords,
} from "./values.js";

/** @import {Lesion, Vessel} from "./types.js" */

const MOST_NAMED = 5;
const MOST_CARDS = 6;
const NOTABLE_CHANCE = 0.1;

/** @param {string[]} names */
function listed(names) {
  const shown = names.length > MOST_NAMED ? [...names.slice(0, MOST_NAMED - 1), "others"] : names;
  return [shown.slice(0, -1).join(", "), shown.at(-1)].filter(Boolean).join(" and ");
}

/** @param {(Lesion | Vessel)[]} items */
function withValues(items) {
  return listed(
    worstFirst(items).map((item) => `${"id" in item ? item.id : item.name}\u00a0(${fixed(item.ffr)})`),
  );
}

/**
 * The lesions whose FFR passes a test, or failing those, the vessels.
 * @param {(ffr: number | null) => boolean} test
 */
function places(test) {
  const lesions = result.lesions.filter((lesion) => test(lesion.ffr));
  const vessels = result.vessels.filter((vessel) => test(vessel.ffr));
  return lesions.length
    ? `past ${withValues(lesions)}`
    : vessels.length && `at the end of ${withValues(vessels)}`;
}

/** What was found, the gravest first. Nothing reassures while something cannot be known. */
function findings() {
  const { lesions, vessels } = result;
  const unknown = vessels.filter((vessel) => !isKnown(vessel.ffr)).map((vessel) => vessel.name);
  const low = places(isLow);
  const grey = places((ffr) => isGrey(ffr) && !isLow(ffr));
  const lowEnds = lesions.some((lesion) => isLow(lesion.ffr))
    ? vessels.filter((vessel) => isLow(vessel.ffr))
    : [];
  const chances = lesions
    .filter((lesion) => !isLow(lesion.ffr) && (lesion.probability_ischaemic ?? 0) >= NOTABLE_CHANCE)
    .map((lesion) => `${chance(lesion.probability_ischaemic)} past ${lesion.id}`);
  const lowIfRefined = lesions
    .filter((lesion) => !isLow(lesion.ffr) && isLow(lesion.refined_ffr ?? null))
    .map((lesion) => `${lesion.id}\u00a0(${fixed(lesion.refined_ffr)})`);
  const [lowest] = worstFirst(vessels.filter((vessel) => isKnown(vessel.ffr)));
  const gravest = [
    unknown.length && `FFR cannot be known in ${listed(unknown)}, which may be occluded.`,
    low && `FFR is 0.80 or less ${low}.`,
  ].filter(Boolean);
  const inGreyZone = grey && `FFR is above 0.80 but in the grey zone ${grey}.`;
  const clear = `FFR is above 0.80 in every vessel${result.listed_at_most ? " listed" : ""}.`;
  return {
    headline: gravest.join(" ") || inGreyZone || clear,
    details: [
      lowEnds.length &&
        `It is also 0.80 or less at the end of ${listed(lowEnds.map((vessel) => vessel.name))}.`,
      gravest.length && inGreyZone,
      !low && isGrey(lowest?.ffr) && `The lowest at a vessel’s end is in ${withValues([lowest])}.`,
      chances.length && `The chance of 0.80 or less is ${listed(chances)}.`,
      lowIfRefined.length && `The refined FFR is 0.80 or less past ${listed(lowIfRefined)}.`,
      !lesions.length && "No lesion was found.",
    ]
      .filter(Boolean)
      .join(" "),
  };
}

function conditions() {
  const stents = (result.stents ?? []).map(
    ({ vessel, from_mm, to_mm, diameter_mm }) =>
      `${vessel} ${fixed(from_mm, 0)}–${fixed(to_mm, 0)} mm` +
      (isKnown(diameter_mm) ? ` (${fixed(diameter_mm, 1)} mm wide)` : ""),
  );
  return [
    stents.length > 0 && `All values are after virtual stenting of ${stents.join(", ")}.`,
    setting("ends") === "given" &&
      "Flows were prescribed, so “FFR” here is the pressure ratio at those flows.",
  ].map((text) => text && html("p", { class: "condition" }, text));
}

function showWarnings() {
  const messages = result.warnings.map((warning) => capitalised(warning.message));
  if (result.listed_at_most) {
    messages.unshift(
      `Only the first ${result.listed_at_most} vessels, lesions and remarks are on this page, ` +
        "and worse ones may follow. result.json has them all.",
    );
  }
  part("warnings").hidden = messages.length === 0;
  fill(
    part("warnings"),
    html("h2", {}, messages.length > 1 ? `${messages.length} warnings` : "Warning"),
    html("ul", {}, ...messages.map((message) => html("li", {}, message))),
  );
}

/** @param {Vessel} vessel */
function card(vessel) {
  const [branch] = worstFirst(branchesOf(vessel)).filter(
    ({ ffr }) => zone(ffr) !== "high" && (ffr ?? 0) < (vessel.ffr ?? 2),
  );
  const isChanged = isKnown(vessel.ffr_before) && fixed(vessel.ffr_before) !== fixed(vessel.ffr);
  const element = html(
    "button",
    { type: "button", class: `card ${zone(vessel.ffr)}` },
    html("b", {}, vessel.name),
    html("strong", {}, fixed(vessel.ffr)),
    html("small", {}, zoneInWords(vessel.ffr)),
    isChanged && html("small", {}, `${fixed(vessel.ffr_before)} untreated`),
    branch && html("small", { class: "branch" }, `${branch.name}: ${fixed(branch.ffr)}`),
  );
  element.addEventListener("click", () => selectVessel(vessel));
  follow((chosen) => assign(element, { "aria-pressed": String(chosen.vessel === vessel) }));
  return element;
}

export function showAnswer() {
  const { headline, details } = findings();
  showWarnings();
  fill(part("finding"), ...conditions(), html("h2", {}, headline), html("p", {}, details));
  fill(part("cards"), ...MAIN_VESSELS.slice(0, MOST_CARDS).map(card));
}
