#include "report/lesion_table.h"

#define PATIENT_COLUMNS                                                                                      \
    "aortic_pressure_mmhg", "cardiac_output_l_min", "haematocrit", "viscosity_mpa_s", "heart_rate_per_min",  \
        "pulse_pressure_mmhg"

const char *const ost_patient_columns[] = {PATIENT_COLUMNS, NULL};

// clang-format off
const char *const ost_lesion_columns[] = {
    "case", "lesion", "tree", "vessel", "ffr", "refined_ffr",
    "steady_ffr", "mld_distal_pressure_ratio", "ffr_drop", "vessel_end_ffr", "resting_pd_pa", "flow_ml_s",
    "throat_velocity_m_s",
    "mld_mm", "reference_diameter_mm", "diameter_stenosis_pct", "length_mm", "distance_mm", "reading_distance_mm",
    "wire_distance_mm", "ostial", "bifurcation", "serial", "diffuse",
    PATIENT_COLUMNS, "simulation", NULL};
// clang-format on

static void set(json_t *row, const char *key, double value) {
    json_object_set_new(row, key, ost_json_number(value, 4));
}

static void add_flow(const ost_findings *findings, const ost_lesion *lesion, const ost_solution *steady,
                     json_t *row) {
    const ost_tree *tree = &findings->anatomy.tree;
    const double *ffr = findings->ffr, flow = findings->hyperaemia->flow_ml_s[lesion->throat];
    if (isnan(ffr[lesion->reading])) {
        return;
    }
    double before = tree->points[lesion->first].parent < 0 ? 1 : ffr[lesion->first];
    set(row, "steady_ffr", steady ? ost_ratio_at(tree, steady, lesion->reading) : NAN);
    set(row, "mld_distal_pressure_ratio", ffr[lesion->throat] / ffr[lesion->reading]);
    set(row, "ffr_drop", before - ffr[lesion->reading]);
    set(row, "vessel_end_ffr", ffr[tree->vessels[lesion->vessel].last]);
    set(row, "flow_ml_s", flow);
    set(row, "throat_velocity_m_s", flow / tree->points[lesion->throat].area_mm2); // mL/s over mm² is m/s
}

json_t *ost_lesion_rows(const ost_findings *findings, const json_t *lesions,
                        const ost_lesion_context *context) {
    json_t *rows = json_array();
    for (size_t l = 0; l < json_array_size(lesions); l++) {
        const ost_lesion *lesion = &findings->anatomy.tree.lesions[l];
        json_t *row = json_deep_copy(json_array_get(lesions, l));
        json_object_update_new(row,
                               json_pack("{so ss si si si si ss}", "case", ost_json_text(context->name),
                                         "lesion", lesion->id, "ostial", lesion->is_ostial, "bifurcation",
                                         lesion->is_at_bifurcation, "serial", lesion->is_serial, "diffuse",
                                         lesion->is_diffuse, "simulation", context->simulation));
        if (context->has_wire[l]) {
            json_object_set(row, "wire_distance_mm", json_object_get(row, "reading_distance_mm"));
        }
        for (const char *const *key = ost_patient_columns; *key; key++) {
            const json_t *value = json_object_get(context->settings, *key);
            set(row, *key, json_is_number(value) ? json_number_value(value) : NAN);
        }
        add_flow(findings, lesion, context->steady, row);
        json_array_append_new(rows, row);
    }
    return rows;
}
