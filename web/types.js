// The parts of result.json that the viewer reads. A key is absent where it does not apply, and null where
// its value cannot be known.

/** @typedef {[number, number, number]} Position In LPS mm. */

/** @typedef {{code: string, message: string}} Remark */

/**
 * @typedef {object} Tree
 * @property {string} name
 * @property {Position} ostium_mm
 * @property {number} aortic_pressure_mmhg
 * @property {number} flow_ml_s
 */

/**
 * @typedef {object} Vessel
 * @property {string} name
 * @property {string} tree
 * @property {string | null} parent
 * @property {boolean} cut_off
 * @property {number} origin_distance_mm
 * @property {number} length_mm
 * @property {number} reference_diameter_mm
 * @property {number} flow_ml_s
 * @property {number | null} ffr At its end.
 * @property {number | null} resting_pd_pa
 * @property {number | null} [diastolic_pd_pa]
 * @property {number | null} [ffr_before]
 * @property {number | null} [pullback_gradient_index]
 * @property {string | null} [disease_pattern]
 */

/** @typedef {{low: number | null, high: number | null}} Interval */

/**
 * @typedef {object} Lesion
 * @property {string} id
 * @property {string} vessel
 * @property {number | null} scct_segment
 * @property {string[]} features
 * @property {Position} position_mm
 * @property {number} distance_mm
 * @property {number} start_distance_mm
 * @property {number} end_distance_mm
 * @property {number} reading_distance_mm
 * @property {number} length_mm
 * @property {number} mld_mm
 * @property {number} reference_diameter_mm
 * @property {number} diameter_stenosis_pct
 * @property {number | null} ffr
 * @property {number | null} resting_pd_pa
 * @property {number | null} [diastolic_pd_pa]
 * @property {number | null} [ffr_before]
 * @property {number | null} [refined_ffr]
 * @property {number | null} [ffr_grid_error]
 * @property {Interval | null} [ffr_interval]
 * @property {number | null} [probability_ischaemic]
 * @property {string | null} [main_uncertainty]
 * @property {boolean | null} [throat_resolved]
 * @property {{ffr: number | null, vessel_ffr: number | null} | null} [if_treated]
 */

/** @typedef {{vessel: string, from_mm: number, to_mm: number, diameter_mm: number | null}} Stent */

/** @typedef {{name: string, key: string, help: string, default: string, value: unknown}} Setting */

/**
 * @typedef {object} Result
 * @property {import("./frame_types.js").Angiography} [angiography]
 * @property {string} version
 * @property {{kind: string, checksum: string}[]} inputs
 * @property {Setting[]} settings
 * @property {Remark[]} warnings
 * @property {Remark[]} notes
 * @property {string} dominance
 * @property {boolean} has_aorta
 * @property {Tree[]} trees
 * @property {Vessel[]} vessels
 * @property {Lesion[]} lesions
 * @property {{stop_reason: string, cells?: number}} solver
 * @property {{samples: number, anchored: boolean} | null} [estimates]
 * @property {Stent[]} [stents]
 * @property {{lesion: string | null}[]} [wires]
 * @property {{verdict: string, patients: number, rmse_before: number, rmse_after: number}} [refinement]
 * @property {{edits: import("./corrections.js").Edit[], verdict?: string}} [corrections]
 * @property {number | null} listed_at_most Set if a list was cut short to fit the page.
 */

/** @typedef {{kind: string, name: string, point: number}} Site Where a waveform was recorded. */

/** @typedef {{instants: number, step_s: number, systole_s: number, sites: Site[]}} WavePlan */

/**
 * @typedef {object} Straightened
 * @property {number} from_mm
 * @property {number} to_mm
 * @property {string} picture Two planes at right angles, one above the other.
 * @property {(number | null)[][]} edges Each plane's upper and lower edge at each column, in 0.01 mm.
 */

/**
 * @typedef {object} Section
 * @property {number} distance_mm
 * @property {number} diameter_mm
 * @property {boolean} is_throat
 * @property {string} picture
 * @property {number[][]} outline Right and up from the middle, in 0.01 mm.
 */

/** @typedef {{id: string, side_mm: number, sections: Section[]}} LesionSections */

/**
 * @typedef {object} Scan
 * @property {number[]} window The values of black and white.
 * @property {number} half_width_mm
 * @property {Straightened[]} vessels In the order of result.vessels.
 * @property {LesionSections[]} lesions
 */

export {};
