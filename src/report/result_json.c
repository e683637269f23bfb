// The body of result.json. docs/outputs.md describes each key.
#include "anatomy/lesions.h"
#include "report/findings.h"

static json_t *position(ost_vec3 at) {
    return json_pack("[ooo]", ost_json_number(at.x, 4), ost_json_number(at.y, 4), ost_json_number(at.z, 4));
}

static void set(json_t *object, const char *key, double value, int decimals) {
    json_object_set_new(object, key, ost_json_number(value, decimals));
}

static json_t *remarks_json(const ost_run *run, ost_severity severity) {
    json_t *list = json_array();
    for (const ost_remark *remark = run->remarks; remark < run->remarks + run->remark_count; remark++) {
        if (remark->severity == severity) {
            json_array_append_new(
                list, json_pack("{ss so}", "code", remark->code, "message", ost_json_text(remark->message)));
        }
    }
    return list;
}

void ost_remarks_json(const ost_run *run, json_t *result) {
    json_object_set_new(result, "warnings", remarks_json(run, OST_WARNING));
    json_object_set_new(result, "notes", remarks_json(run, OST_NOTE));
}

static void add_ratios(const ost_findings *findings, int point, json_t *object) {
    if (findings->ffr) {
        set(object, "ffr", findings->ffr[point], 4);
        set(object, "resting_pd_pa", findings->resting_ratio ? findings->resting_ratio[point] : NAN, 4);
    }
    if (findings->diastolic_ratio) {
        set(object, "diastolic_pd_pa", findings->diastolic_ratio[point], 4);
    }
}

static json_t *artery_json(const ost_findings *findings, int index) {
    const ost_tree *tree = &findings->anatomy.tree;
    const ost_artery *artery = &tree->arteries[index];
    json_t *object = json_pack("{ss so}", "name", artery->name, "ostium_mm",
                               position(tree->points[artery->first].position));
    if (findings->hyperaemia) {
        set(object, "aortic_pressure_mmhg", findings->hyperaemia->aortic_pressure_mmhg[index], 3);
        set(object, "flow_ml_s", findings->hyperaemia->flow_ml_s[artery->first], 4);
        set(object, "resting_flow_ml_s", findings->rest ? findings->rest->flow_ml_s[artery->first] : NAN, 4);
    }
    return object;
}

static json_t *vessel_json(const ost_findings *findings, const ost_vessel *vessel) {
    const ost_tree *tree = &findings->anatomy.tree;
    const ost_point *first = &tree->points[vessel->first],
                    *start = first->parent < 0 ? first : &tree->points[first->parent];
    json_t *object = json_pack(
        "{ss ss ss? sb}", "name", vessel->name, "tree", tree->arteries[vessel->artery].name, "parent",
        first->parent < 0 ? NULL : tree->vessels[start->vessel].name, "cut_off", vessel->is_cut_off);
    set(object, "origin_distance_mm", start->distance_mm, 2);
    set(object, "length_mm", tree->points[vessel->last].distance_mm - start->distance_mm, 2);
    set(object, "reference_diameter_mm", first->reference_diameter_mm, 3);
    if (findings->hyperaemia) {
        set(object, "flow_ml_s", findings->hyperaemia->flow_ml_s[vessel->first], 4);
    }
    add_ratios(findings, vessel->last, object);
    return object;
}

static json_t *features_json(const ost_findings *findings, int index) {
    const ost_tree *tree = &findings->anatomy.tree;
    const ost_lesion *lesion = &tree->lesions[index];
    if (lesion->is_gap) {
        return json_pack("[s]", "possible occlusion");
    }
    return json_pack("[s s* s* s* s*]", lesion->is_diffuse ? "diffuse" : "focal",
                     lesion->is_ostial ? "ostial" : NULL, lesion->is_at_bifurcation ? "bifurcation" : NULL,
                     lesion->is_serial ? "serial" : NULL,
                     findings->is_eccentric && findings->is_eccentric[index] ? "eccentric" : NULL);
}

static json_t *lesion_json(const ost_findings *findings, int index) {
    const ost_tree *tree = &findings->anatomy.tree;
    const ost_lesion *lesion = &tree->lesions[index];
    const ost_vessel *vessel = &tree->vessels[lesion->vessel];
    const ost_point *throat = &tree->points[lesion->throat];
    double mld = lesion->is_gap ? 0 : ost_point_diameter(throat);
    double from = tree->points[lesion->first].distance_mm, to = tree->points[lesion->last].distance_mm;
    json_t *object = json_pack(
        "{ss ss ss so so so}", "id", lesion->id, "tree", tree->arteries[vessel->artery].name, "vessel",
        vessel->name, "scct_segment", lesion->scct_segment ? json_integer(lesion->scct_segment) : json_null(),
        "features", features_json(findings, index), "position_mm", position(throat->position));
    set(object, "distance_mm", throat->distance_mm, 2);
    set(object, "start_distance_mm", from, 2);
    set(object, "end_distance_mm", to, 2);
    set(object, "reading_distance_mm", tree->points[lesion->reading].distance_mm, 2);
    set(object, "length_mm", to - from, 2);
    set(object, "mld_mm", mld, 3);
    set(object, "reference_diameter_mm", lesion->reference_diameter_mm, 3);
    set(object, "diameter_stenosis_pct", 100 * ost_max(1 - mld / lesion->reference_diameter_mm, 0), 1);
    add_ratios(findings, lesion->reading, object);
    if (findings->three_d && findings->three_d->result.grid_error_mmhg) {
        set(object, "ffr_grid_error",
            findings->three_d->result.grid_error_mmhg[lesion->reading] /
                findings->hyperaemia->aortic_pressure_mmhg[vessel->artery],
            4);
    }
    return object;
}

static json_t *faces_json(const ost_tree *tree, const ost_domain *domain) {
    json_t *list = json_pack("[{si ss}]", "id", ost_face_id(OST_WALL_FACE), "kind", "wall");
    for (int c = 0; c < domain->cap_count; c++) {
        const ost_cap *cap = &domain->caps[c];
        json_array_append_new(list, json_pack("{si ss ss so so so}", "id", ost_face_id(c), "kind",
                                              cap->is_inlet ? "inlet" : "outlet", "vessel",
                                              tree->vessels[tree->points[cap->end].vessel].name, "centre_mm",
                                              position(cap->centre), "normal", position(cap->normal),
                                              "area_mm2", ost_json_number(cap->area_mm2, 4)));
    }
    return list;
}

static json_t *solver_json(const ost_findings *findings, const ost_solution *solution) {
    static const char *const stops[] = {"converged", "time_averaged", "end_time"};
    json_t *solver =
        json_pack("{ss si}", "stop_reason", stops[solution->stop_reason], "iterations", solution->iterations);
    if (findings->pulsatile) {
        set(solver, "cycle_change", findings->pulsatile->cycle_change, 8);
        set(solver, "period_s", findings->pulsatile->traces.period_s, 6);
    }
    if (findings->pulsatile && !findings->network) {
        set(solver, "systole_s", findings->pulsatile->traces.systole_s, 6);
    }
    return solver;
}

static double mean_of(const double *samples, int count) {
    double sum = 0;
    for (int k = 0; k < count; k++) {
        sum += samples[k];
    }
    return sum / count;
}

void ost_network_json(const ost_findings *findings, json_t *result) {
    const ost_traces *traces = &findings->pulsatile->traces;
    double inlet = mean_of(traces->sites[0].pressure_mmhg, traces->sample_count);
    json_t *vessels = json_array();
    for (int s = 0; s < findings->network->segment_count; s++) {
        const ost_site *start = &traces->sites[OST_SITES_PER_SEGMENT * s],
                       *end = start + OST_SITES_PER_SEGMENT - 1;
        double pressure = mean_of(end->pressure_mmhg, traces->sample_count);
        json_t *vessel = json_pack("{ss}", "name", findings->network->segments[s].name);
        set(vessel, "start_pressure_mmhg", mean_of(start->pressure_mmhg, traces->sample_count), 6);
        set(vessel, "end_pressure_mmhg", pressure, 6);
        set(vessel, "flow_ml_s", mean_of(end->flow_ml_s, traces->sample_count), 6);
        set(vessel, "ffr", pressure / inlet, 4);
        json_array_append_new(vessels, vessel);
    }
    json_object_update_new(result, json_pack("{so so}", "vessels", vessels, "solver",
                                             solver_json(findings, &findings->pulsatile->mean)));
}

void ost_findings_json(const ost_run *run, const ost_findings *findings, json_t *result) {
    static const char *const dominances[] = {"unknown", "right", "left", "balanced"};
    const ost_tree *tree = &findings->anatomy.tree;
    json_t *arteries = json_array(), *vessels = json_array(), *lesions = json_array();
    for (int a = 0; a < tree->artery_count; a++) {
        json_array_append_new(arteries, artery_json(findings, a));
    }
    for (int v = 0; v < tree->vessel_count; v++) {
        json_array_append_new(vessels, vessel_json(findings, &tree->vessels[v]));
    }
    for (int l = 0; l < tree->lesion_count; l++) {
        json_array_append_new(lesions, lesion_json(findings, l));
    }
    json_object_update_new(result, json_pack("{ss sb so so so}", "dominance", dominances[tree->dominance],
                                             "has_aorta", findings->anatomy.has_aorta, "trees", arteries,
                                             "vessels", vessels, "lesions", lesions));
    if (findings->hyperaemia) {
        json_object_set_new(result, "solver", solver_json(findings, findings->hyperaemia));
    }
    if (findings->three_d) {
        json_t *solver = json_object_get(result, "solver");
        json_object_set_new(solver, "cells", json_integer(findings->three_d->result.cell_count));
        set(solver, "mass_error", findings->three_d->result.mass_error, 6);
    }
    if (findings->estimates) {
        ost_estimates_json(run, findings, result);
    }
    if (findings->domain) {
        json_object_set_new(result, "faces", faces_json(tree, findings->domain));
    }
}
