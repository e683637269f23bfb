// Saving a case's corrections file, from its report or from a batch's index. docs/corrections.md describes it.
import { button, html } from "./dom.js";

/** @import {Position} from "./types.js" */

/** @typedef {{kind: string, at_mm?: Position, from_mm?: Position, to_mm?: Position, name?: string}} Edit */

/** @typedef {{input?: string, edits?: Edit[], verdict?: string, reason?: string}} Contents */

const LONGEST_REASON = 250;

/**
 * Returns the file's name.
 * @param {string} folder The case's in its batch, or "" outside one.
 * @param {Contents} contents
 */
export function save(folder, contents) {
  const file = { corrections_version: 1, saved: new Date().toISOString(), ...contents };
  const text = JSON.stringify(file, null, 2).replace(/\[[-\d.,\s]+\]/g, (list) => list.replace(/\s+/g, " "));
  const download = `${folder && `${folder}.`}corrections.json`;
  html("a", { download, href: `data:application/json,${encodeURIComponent(`${text}\n`)}` }).click();
  return download;
}

/**
 * A field for the reason, and the buttons that accept and exclude. An exclusion needs a reason.
 * @param {(contents: Contents) => void} act
 * @param {boolean} canAccept
 */
export function verdictControls(act, canAccept = true) {
  const reason = html("input", { placeholder: "Reason", "aria-label": "Reason", maxlength: LONGEST_REASON });
  reason.addEventListener("input", () => reason.setCustomValidity(""));
  const give = (/** @type {string} */ verdict) => {
    const text = reason.value.trim();
    reason.setCustomValidity(verdict === "exclude" && !text ? "Say why the case is excluded." : "");
    if (reason.reportValidity()) {
      act({ verdict, reason: text || undefined });
    }
  };
  return [
    canAccept && button("Accept", () => give("accept")),
    button("Exclude", () => give("exclude")),
    reason,
  ];
}
