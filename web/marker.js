// Making a hints file by clicking on the frames. docs/angio.md describes the file.
import { assign, button, fill, html, polyline, press, svg } from "./dom.js";

/** @import {Frames, FrameView, HintPlace, HintPoint, Hints} from "./frame_types.js" */

/** @type {Record<string, HintPoint["kind"]>} */
const KINDS = { Ostium: "ostium", Landmark: "landmark", "Branch end": "end" };
const REACH_MM = 150; // along a ray, on each side of the isocentre

const dot = (/** @type {number[]} */ a, /** @type {number[]} */ b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];

/**
 * Where a place in one view may lie in another.
 * @param {FrameView} from
 * @param {HintPlace} place
 * @param {FrameView} to
 */
function epipolarLine(from, place, to) {
  const [a, b] = [place.x, place.y].map((at, row) =>
    from.projection[row].map((v, i) => v - at * from.projection[2][i]),
  );
  const ray = [0, 1, 2].map((i) => a[(i + 1) % 3] * b[(i + 2) % 3] - a[(i + 2) % 3] * b[(i + 1) % 3]);
  return [-REACH_MM, REACH_MM].map((mm) => {
    const depth = (from.source_to_patient_mm + mm) / dot(ray, from.projection[2]);
    const point = from.source_mm.map((start, i) => start + depth * ray[i]);
    const [x, y, w] = to.projection.map((row) => dot(row, point) + row[3]);
    return [x / w, y / w];
  });
}

export class Marker {
  /**
   * @param {Frames} frames
   * @param {string[]} lesions
   */
  constructor(frames, lesions) {
    this.views = frames.views;
    this.lesions = lesions;
    /** @type {Hints} */
    this.hints = {
      ...frames.hints,
      views: frames.views.map(({ view, frame, checksum }) => ({ view, frame, checksum })),
    };
    /** @type {HintPoint["kind"]} */
    this.kind = "ostium";
    /** @type {HintPoint | undefined} The one that waits for its second place. */
    this.open = undefined;
    /** @type {Map<FrameView, SVGElement>} */
    this.layers = new Map();
    this.details = html("details", { id: "marker", class: "screen" });
    this.status = html("p", { id: "marker-status", role: "status" });
    this.text = html("pre", { id: "hints-text" });
    this.link = html("a", { id: "hints-save", download: "hints.json" }, "Save hints.json");
  }

  /**
   * @param {FrameView} view
   * @param {string} caption
   * @param {SVGElement} drawing
   */
  figure(view, caption, drawing) {
    const box = { x: -0.5, y: -0.5, width: view.width, height: view.height, preserveAspectRatio: "none" };
    const marks = svg("g", { class: "marks" });
    const preview = svg("image", { ...box, class: "preview", href: view.strip ?? "data:," });
    const canvas = svg(
      "svg",
      { viewBox: `-0.5 -0.5 ${view.width} ${view.height}`, role: "img", "aria-label": caption },
      svg("image", { ...box, href: view.picture }),
      drawing,
      marks,
      preview,
    );
    canvas.style.fontSize = `${view.width / 42}px`;
    canvas.addEventListener("click", ({ clientX, clientY }) => {
      const at = new DOMPoint(clientX, clientY).matrixTransform(canvas.getScreenCTM()?.inverse());
      const pixel = (/** @type {number} */ value, /** @type {number} */ size) =>
        Math.round(10 * Math.min(Math.max(value, 0), size - 1)) / 10;
      if (this.details.open && !canvas.classList.contains("other-frame")) {
        this.mark({ view: view.view, x: pixel(at.x, view.width), y: pixel(at.y, view.height) });
      }
    });
    this.layers.set(view, marks);
    const number = html("span", {}, `frame ${view.frame} of ${view.frame_count}`);
    const slider = html("input", {
      type: "range",
      class: "screen",
      min: 1,
      max: view.frame_count,
      value: view.frame,
      "aria-label": `Frame of view ${view.view}`,
    });
    slider.addEventListener("input", () => {
      const [frame, count] = [slider.valueAsNumber, Math.ceil(view.frame_count / view.strip_stride)];
      assign(preview, {
        y: -0.5 - Math.floor((frame - 1) / view.strip_stride) * view.height,
        height: count * view.height,
      });
      canvas.classList.toggle("other-frame", frame !== view.frame);
      fill(number, `frame ${frame} of ${view.frame_count}`);
      this.hints.views[this.views.indexOf(view)].frame = frame;
      this.details.open = true;
      this.update();
    });
    return html("figure", {}, canvas, html("figcaption", {}, `${caption} · `, number), view.strip && slider);
  }

  /** @param {HintPlace} place */
  mark(place) {
    if (!this.open) {
      this.hints.points = this.hints.points.filter(({ kind }) => kind !== "ostium" || this.kind !== "ostium");
      this.open = { kind: this.kind, at: [] };
      this.hints.points.push(this.open);
    }
    this.open.at = [...this.open.at.filter(({ view }) => view !== place.view), place];
    this.open = this.open.at.length < 2 ? this.open : undefined;
    this.update();
  }

  /** What the command would accept: places on the frames that it will use, and no half-made pair. */
  file() {
    const moved = this.views
      .filter((view, v) => view.frame !== this.hints.views[v].frame)
      .map(({ view }) => view);
    const points = this.hints.points
      .map(({ kind, at }) => ({ kind, at: at.filter(({ view }) => !moved.includes(view)) }))
      .filter(({ kind, at }) => at.length > (kind === "end" ? 0 : 1));
    const lesions = this.hints.lesions.filter((item) => "mld_mm" in item || "diameter_stenosis_pct" in item);
    return { moved, text: JSON.stringify({ ...this.hints, points, lesions }, null, 1) };
  }

  update() {
    const first = this.open?.at[0];
    const from = this.views.find(({ view }) => view === first?.view);
    for (const [view, layer] of this.layers) {
      const marks = this.hints.points.flatMap(({ kind, at }, index) =>
        at
          .filter((place) => place.view === view.view)
          .flatMap(({ x, y }) => [
            svg("circle", { cx: x, cy: y, r: view.width / 100 }),
            svg("text", { x: x + view.width / 70, y: y - view.width / 100 }, `${index + 1} ${kind}`),
          ]),
      );
      const guide =
        first && from && from !== view && svg("path", { d: polyline(epipolarLine(from, first, view)) });
      fill(layer, guide, ...marks);
    }
    const { moved, text } = this.file();
    fill(
      this.status,
      moved.length
        ? "Another frame is chosen, and marks on the old one are dropped. Save, run again, and mark the new frame."
        : first
          ? "Now click the same place in another view. It should lie near the line."
          : "Choose what to mark, then click it in one view and in another.",
    );
    fill(this.text, text);
    this.link.href = `data:application/json,${encodeURIComponent(text)}`;
  }

  /** @param {string} id */
  readingRow(id) {
    const old = this.hints.lesions.find((item) => item.id?.toLowerCase() === id.toLowerCase());
    const reading = old ?? this.hints.lesions[this.hints.lesions.push({ id }) - 1];
    const field = (/** @type {"mld_mm" | "diameter_stenosis_pct"} */ key, /** @type {string} */ label) => {
      const input = html("input", { type: "number", step: "any", name: key, value: reading[key] ?? "" });
      input.addEventListener("input", () => {
        reading[key] = input.valueAsNumber;
        if (Number.isNaN(input.valueAsNumber)) {
          delete reading[key];
        }
        this.update();
      });
      return html("label", {}, ` ${label} `, input);
    };
    return html(
      "p",
      {},
      `A physician’s reading of ${id}:`,
      field("mld_mm", "MLD, mm"),
      field("diameter_stenosis_pct", "stenosis, %"),
    );
  }

  /** @param {boolean} isOpen */
  panel(isOpen) {
    const kinds = html("div", { id: "marker-kinds", class: "choices", role: "group", "aria-label": "Mark" });
    const choose = (/** @type {string} */ label) => {
      this.hints.points = this.hints.points.filter((point) => point !== this.open || point.kind === "end");
      this.open = undefined;
      this.kind = KINDS[label];
      press(kinds, label);
      this.update();
    };
    const undo = () => {
      this.hints.points.pop();
      this.open = undefined;
      this.update();
    };
    fill(
      kinds,
      ...Object.keys(KINDS).map((label) => button(label, () => choose(label))),
      button("Remove last", undo),
    );
    fill(
      this.details,
      html("summary", {}, "Correct the tree with hints"),
      kinds,
      this.status,
      ...this.lesions.map((id) => this.readingRow(id)),
      html(
        "p",
        {},
        this.link,
        ", then run the same command with ",
        html("code", {}, "--hints hints.json"),
        ".",
      ),
      this.text,
    );
    this.details.open = isOpen;
    choose("Ostium");
    return this.details;
  }
}
