// Reads what src/report/page.c put into the page.

/** @import {Result, Scan, WavePlan} from "./types.js" */

/** @param {string} name */
function bytes(name) {
  const text = atob(document.getElementById(`array-${name}`)?.textContent ?? "");
  const values = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) {
    values[i] = text.charCodeAt(i);
  }
  return values.buffer;
}

/** An array that the run did not give is empty. */
const floats = (/** @type {string} */ name) => new Float32Array(bytes(name));
const shorts = (/** @type {string} */ name) => new Uint16Array(bytes(name));

const json = (/** @type {string} */ name) =>
  JSON.parse(document.getElementById(`json-${name}`)?.textContent ?? "");

/** @type {Result} */
export const result = json("result");

/** Along the centerlines, in the order of result.vessels. NaN is a value that cannot be known. */
export const points = {
  vessel: shorts("vessel"),
  x: floats("x_mm"),
  y: floats("y_mm"),
  z: floats("z_mm"),
  distance: floats("distance_mm"),
  diameter: floats("diameter_mm"),
  reference: floats("reference_diameter_mm"),
  flow: floats("flow_ml_s"),
  pressure: floats("pressure_mmhg"),
  ffr: floats("ffr"),
  resting: floats("resting_pd_pa"),
  before: floats("ffr_before"),
};

/** The arrays are [site][instant]. */
export const waves = {
  .../** @type {WavePlan} */ (json("waves")),
  restingFlow: floats("wave_resting_flow_ml_s"),
  pressure: floats("wave_pressure_mmhg"),
  flow: floats("wave_flow_ml_s"),
};

/** @type {Scan | null} */
export const scan = json("scan");

/** @type {import("./frame_types.js").Frames | null} */
export const frames = json("frames");

/** Marks a vertex of the wall that belongs to no vessel, as on the aorta. */
export const NO_POINT = 0xffff;

export function readWall() {
  const placing = new Float64Array(bytes("wall_placing_mm"));
  const steps = shorts("wall_positions");
  const positions = new Float32Array(steps.length);
  for (let i = 0; i < steps.length; i++) {
    positions[i] = placing[i % 3] + placing[3] * steps[i];
  }
  return {
    positions,
    triangles: shorts("wall_triangles"),
    points: shorts("wall_points"),
    shear: floats("wall_shear_pa"),
  };
}

/** @param {string} name As on the command line. */
export function setting(name) {
  return result.settings.find((item) => item.name === name)?.value;
}
