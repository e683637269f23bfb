// What src/report/page_frames.c puts into the page. Places are the file's own pixels, as [column, row].

/**
 * @typedef {object} FrameView
 * @property {number} view From 1.
 * @property {"matched" | "measured" | "compared"} role
 * @property {string} checksum
 * @property {number} frame From 1.
 * @property {number} frame_count
 * @property {number} width
 * @property {number} height
 * @property {number} primary_angle_deg
 * @property {number} secondary_angle_deg
 * @property {number} source_to_patient_mm
 * @property {number[]} source_mm
 * @property {number[][]} projection
 * @property {number | null} reprojection_error_mm
 * @property {string} picture
 * @property {string | null} strip Small pictures of the run, one above the other.
 * @property {number} strip_stride Frames from each of those to the next.
 * @property {{name: string, axis: number[][], walls: number[][][]}[]} vessels
 * @property {number[][][]} left_out
 */

/** @typedef {{view: number, x: number, y: number}} HintPlace */
/** @typedef {{kind: "ostium" | "landmark" | "end", at: HintPlace[]}} HintPoint */

/**
 * @typedef {object} Hints
 * @property {{view: number, frame: number, checksum: string}[]} views
 * @property {HintPoint[]} points
 * @property {{id?: string, mld_mm?: number, diameter_stenosis_pct?: number}[]} lesions
 */

/** @typedef {{views: FrameView[], hints: Omit<Hints, "views">}} Frames */

/**
 * @typedef {object} Angiography As in result.json.
 * @property {{vessel: string, reprojection_error_mm: (number | null)[]}[]} vessels
 * @property {{view: number, from_px: number[], length_mm: number, diameter_mm: number}[]} left_out
 */

export {};
