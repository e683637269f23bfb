// The viewer of report.html. The figures are put up first, so that they never wait for WebGL.
import { showAnswer } from "./answer.js";
import { frames, result } from "./data.js";
import { part } from "./dom.js";
import { showFrames } from "./frames.js";
import { showRecord } from "./record.js";
import { showReview } from "./review.js";
import { showScan } from "./scan.js";
import { showTables } from "./tables.js";
import { showTreePanel } from "./tree_panel.js";
import { showVesselPanel } from "./vessel_panel.js";

/** @type {(() => void) | undefined} */
let drawTreeForPaper;

function addTree() {
  if (!drawTreeForPaper) {
    drawTreeForPaper = showTreePanel();
    performance.mark("tree");
  }
  return drawTreeForPaper;
}

showAnswer();
showTables();
showRecord();
showVesselPanel();
showScan();
showReview();
if (frames) {
  const lesions = result.lesions.map(({ id }) => id);
  showFrames(part("frames"), frames, result.angiography, lesions);
}
performance.mark("figures");
requestAnimationFrame(() => setTimeout(addTree));
addEventListener("beforeprint", () => addTree()());
