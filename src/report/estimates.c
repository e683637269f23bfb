#include "report/estimates.h"

#include "anatomy/doubts.h"
#include "report/findings.h"

// Collet et al., J Am Coll Cardiol 2019;74:1772.
#define PULLBACK_WINDOW_MM 20.0
#define DISEASED_PER_MM 0.0015
#define LEAST_LOSS 0.05

// No limits are agreed on. These part the scale about as that study's patients fell into thirds.
#define FOCAL_FROM 0.65
#define DIFFUSE_UP_TO 0.47

#define SLOPE_MM 2.0 // the length over which a gradient is read

double ost_pullback_index(ost_arena *arena, const ost_tree *tree, const double *ffr,
                          const ost_vessel *vessel) {
    double *curve = OST_NEW(arena, double, tree->point_count),
           *distance = OST_NEW(arena, double, tree->point_count);
    double loss = 1 - ffr[vessel->last];
    if (arena->failed || !(loss >= LEAST_LOSS)) {
        return NAN;
    }
    // From the tip back. The dip in a throat that is regained further on is no loss.
    int count = 0;
    for (int p = vessel->last; p >= 0; p = tree->points[p].parent, count++) {
        curve[count] = count && !(ffr[p] > curve[count - 1]) ? curve[count - 1] : ffr[p];
        distance[count] = tree->points[p].distance_mm;
    }
    curve[count - 1] = 1;
    double steepest = 0, diseased_mm = 0;
    for (int i = 0, window = 0, slope = 0; i + 1 < count; i++) {
        while (window + 1 < count && distance[i] - distance[window + 1] <= PULLBACK_WINDOW_MM) {
            window++;
        }
        while (slope + 1 < count && distance[i] - distance[slope] < SLOPE_MM) {
            slope++;
        }
        steepest = ost_max(steepest, curve[window] - curve[i]);
        diseased_mm += curve[slope] - curve[i] >= DISEASED_PER_MM * (distance[i] - distance[slope])
                           ? distance[i] - distance[i + 1]
                           : 0;
    }
    return (steepest / loss + 1 - diseased_mm / distance[0]) / 2;
}

static json_t *interval_json(double low, double high, int decimals) {
    return isnan(low) ? json_null()
                      : json_pack("{so so}", "low", ost_json_number(low, decimals), "high",
                                  ost_json_number(high, decimals));
}

static void describe_lesion(const ost_findings *findings, int index, json_t *object) {
    const ost_estimates *estimates = findings->estimates;
    const ost_lesion_estimate *estimate = &estimates->lesions[index];
    const ost_lesion *lesion = &findings->anatomy.tree.lesions[index];
    bool is_known = isfinite(findings->ffr[lesion->reading]);
    json_object_set_new(object, "throat_resolved",
                        json_boolean(ost_throat_is_resolved(&findings->anatomy, lesion)));
    json_object_set_new(object, "if_treated",
                        !is_known
                            ? json_null()
                            : json_pack("{so so}", "ffr", ost_json_number(estimate->treated_ffr, 4),
                                        "vessel_ffr", ost_json_number(estimate->treated_vessel_ffr, 4)));
    if (findings->learned) {
        double ffr = findings->ffr[lesion->reading], margin = findings->learned->margins[lesion->reading];
        json_object_set_new(object, "ffr_3d_interval",
                            interval_json(ffr - margin, ost_min(ffr + margin, 1), 4));
    }
    if (estimates->sample_count) {
        json_object_set_new(object, "ffr_interval", interval_json(estimate->low, estimate->high, 3));
        json_object_update_new(object, json_pack("{so ss?}", "probability_ischaemic",
                                                 ost_json_number(estimate->probability_ischaemic, 3),
                                                 "main_uncertainty", estimate->main_uncertainty));
    }
    if (estimates->ffr_before) {
        json_object_set_new(object, "ffr_before", ost_json_number(estimates->ffr_before[lesion->reading], 4));
    }
}

static void describe_vessel(const ost_findings *findings, const ost_vessel *vessel, json_t *object) {
    OST_SCRATCH(scratch);
    double index = ost_pullback_index(scratch, &findings->anatomy.tree, findings->ffr, vessel);
    const char *pattern = isnan(index)             ? NULL
                          : index >= FOCAL_FROM    ? "focal"
                          : index <= DIFFUSE_UP_TO ? "diffuse"
                                                   : "mixed";
    json_object_update_new(object, json_pack("{so ss?}", "pullback_gradient_index", ost_json_number(index, 3),
                                             "disease_pattern", pattern));
    if (findings->estimates->ffr_before) {
        json_object_set_new(object, "ffr_before",
                            ost_json_number(findings->estimates->ffr_before[vessel->last], 4));
    }
}

void ost_estimates_json(const ost_run *run, const ost_findings *findings, json_t *result) {
    const ost_tree *tree = &findings->anatomy.tree;
    for (int l = 0; l < tree->lesion_count; l++) {
        describe_lesion(findings, l, json_array_get(json_object_get(result, "lesions"), (size_t)l));
    }
    for (int v = 0; v < tree->vessel_count; v++) {
        describe_vessel(findings, &tree->vessels[v],
                        json_array_get(json_object_get(result, "vessels"), (size_t)v));
    }
    json_object_set_new(result, "estimates",
                        json_pack("{si sb}", "samples", findings->estimates->sample_count, "anchored",
                                  findings->estimates->is_anchored));
    json_t *stents = json_array();
    for (const ost_stent *stent = run->options.stents.at;
         stent < run->options.stents.at + run->options.stents.count; stent++) {
        json_array_append_new(
            stents, json_pack("{ss sf sf so}", "vessel", stent->vessel, "from_mm", stent->from_mm, "to_mm",
                              stent->to_mm, "diameter_mm",
                              stent->diameter_mm > 0 ? json_real(stent->diameter_mm) : json_null()));
    }
    if (json_array_size(stents)) {
        json_object_set(result, "stents", stents);
    }
    json_decref(stents);
}
