// The 3D view's controls: angiographic views, which tree to show, and what to colour it by.
import { vesselAt } from "./anatomy.js";
import { FFR_SCALE, SHEAR_SCALE, legend } from "./colours.js";
import { points, result } from "./data.js";
import { assign, button, fill, html, part, press, svg } from "./dom.js";
import { probeMarks, viewMarks } from "./overlay.js";
import { editMarks, mark } from "./review.js";
import { Scene } from "./scene.js";
import { follow, probe } from "./selection.js";
import { capitalised } from "./values.js";

/** @import {Angles} from "./scene.js" */

/** @type {(Angles & {use: string})[]} */
const VIEWS = [
  { lao: 30, cranial: 25, use: "LAD and diagonals; distal RCA" },
  { lao: 0, cranial: 35, use: "Mid LAD; the crux" },
  { lao: -30, cranial: 30, use: "Mid and distal LAD" },
  { lao: -30, cranial: -25, use: "LCx and marginals" },
  { lao: 45, cranial: -30, use: "Spider view: LM and its bifurcation" },
  { lao: 45, cranial: 0, use: "Proximal and mid RCA" },
  { lao: -30, cranial: 0, use: "Mid RCA and PDA" },
  { lao: 0, cranial: 0, use: "From the front" },
];
// It fits A4 and Letter unscaled. Chromium rounds the scale of a printed canvas, which would shift the labels.
const PRINTED_SIZE = [680, 390];
const PRINTED_SHARPNESS = 2;
const CLICK_SLACK_PX = 4;
const MOST_TREE_BUTTONS = 4;

/** @param {Angles} angles */
function viewName({ lao, cranial }) {
  const [turn, tilt] = [Math.round(lao), Math.round(cranial)];
  const side = turn ? `${turn > 0 ? "LAO" : "RAO"} ${Math.abs(turn)}` : "AP";
  return tilt ? `${side} ${tilt > 0 ? "CRA" : "CAU"} ${Math.abs(tilt)}` : side;
}

/**
 * Fills a group with buttons of which one is pressed, and takes the first. One alone is no choice.
 * @param {string} id
 * @param {[string, () => void][]} choices
 */
function offer(id, choices) {
  const buttons = choices.map(([label, act]) =>
    button(label, () => {
      press(part(id), label);
      act();
    }),
  );
  fill(part(id), ...buttons).hidden = buttons.length < 2;
  buttons[0].click();
}

/**
 * A click, unlike a drag, puts the probe on the wall.
 * @param {HTMLCanvasElement} canvas
 * @param {Scene} scene
 */
function probeOnClick(canvas, scene) {
  let pressed = [0, 0];
  canvas.addEventListener("pointerdown", ({ offsetX, offsetY }) => (pressed = [offsetX, offsetY]));
  canvas.addEventListener("pointerup", ({ offsetX: x, offsetY: y }) => {
    if (Math.hypot(x - pressed[0], y - pressed[1]) >= CLICK_SLACK_PX) {
      return;
    }
    const [hit, place] = [scene.pick(x, y), scene.place(x, y)];
    if (hit) {
      probe(hit.point, hit.shear);
    }
    if (place) {
      mark(place, hit?.point);
    }
  });
}

/**
 * Copies the view at the paper's own size, since a WebGL canvas may print blank, and then puts it back.
 * @param {Scene} scene
 */
function drawForPaper(scene) {
  const [width, height] = PRINTED_SIZE;
  const [before, sharpness] = [scene.size.clone(), scene.renderer.getPixelRatio()];
  const copy = html("canvas", { width: width * PRINTED_SHARPNESS, height: height * PRINTED_SHARPNESS });
  scene.controls.saveState();
  scene.resize(width, height, PRINTED_SHARPNESS);
  scene.look(scene.angles());
  scene.render();
  copy.getContext("2d")?.drawImage(scene.renderer.domElement, 0, 0);
  const marks = svg("svg", { class: "overlay", viewBox: `0 0 ${width} ${height}` }, ...viewMarks(scene));
  assign(fill(part("printed-tree"), copy, marks), { style: `width: ${width}px; height: ${height}px` });
  scene.resize(before.x, before.y, sharpness);
  scene.controls.reset();
}

/**
 * Returns what redraws the view for paper.
 * @param {HTMLCanvasElement} canvas
 */
function start(canvas) {
  const [fixedLayer, probeLayer] = [svg("g"), svg("g")];
  let frame = 0;
  const redraw = () => (frame ||= requestAnimationFrame(draw));
  const scene = new Scene(canvas, redraw);

  function draw() {
    cancelAnimationFrame(frame);
    frame = 0;
    scene.render();
    fill(fixedLayer, ...viewMarks(scene), ...editMarks(scene));
    fill(probeLayer, ...probeMarks(scene));
    fill(part("angles"), viewName(scene.angles()));
    press(part("views"), viewName(scene.angles()));
  }

  /** @param {Angles} angles */
  function look(angles) {
    const { clientWidth: width, clientHeight: height } = canvas;
    if (width !== scene.size.x || height !== scene.size.y) {
      scene.resize(width, height, Math.min(devicePixelRatio, 2));
      assign(part("overlay"), { viewBox: `0 0 ${width} ${height}` });
    }
    scene.look(angles);
    redraw();
  }

  /** @param {string} [name] All, if none is given. */
  function showTree(name) {
    const angles = scene.shown.length ? scene.angles() : VIEWS[0];
    scene.show([...points.vessel.keys()].filter((point) => !name || vesselAt(point).tree === name));
    look(angles);
  }

  /** @param {boolean} byShear */
  function colour(byShear) {
    scene.paint(byShear);
    fill(part("legend"), ...legend(byShear ? SHEAR_SCALE : FFR_SCALE));
    redraw();
  }

  fill(part("overlay"), probeLayer, fixedLayer);
  fill(part("views"), ...VIEWS.map((view) => button(viewName(view), () => look(view), { title: view.use })));
  /** @type {[string, () => void][]} */
  const colourings = [
    ["FFR", () => colour(false)],
    ["Wall shear stress", () => colour(true)],
  ];
  offer("colourings", colourings.slice(0, scene.wall.shear.length ? 2 : 1));
  /** @type {[string, () => void][]} */
  const trees = result.trees
    .slice(0, MOST_TREE_BUTTONS)
    .map(({ name }) => [capitalised(name), () => showTree(name)]);
  offer("trees", [
    [trees.length === 2 ? "Both" : "All", () => showTree()],
    ...(trees.length > 1 ? trees : []),
  ]);
  look(VIEWS[0]);
  draw();
  probeOnClick(canvas, scene);
  follow(() => fill(probeLayer, ...probeMarks(scene)));
  addEventListener("edited", redraw);
  addEventListener("resize", () => canvas.clientWidth && look(scene.angles()));
  return () => {
    drawForPaper(scene);
    draw();
  };
}

/** Returns what redraws the view for paper. */
export function showTreePanel() {
  const canvas = /** @type {HTMLCanvasElement} */ (part("canvas"));
  const context = canvas.getContext("webgl", { antialias: true });
  if (context) {
    return start(canvas);
  }
  document.body.classList.add("no-webgl");
  dispatchEvent(new Event("resize"));
  return () => {};
}
