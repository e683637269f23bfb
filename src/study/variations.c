#include "study/variations.h"

#include "anatomy/thin.h"

#include <string.h>

double ost_anchor(double reported, double from, double to) {
    if (ost_min(reported, ost_min(from, to)) < 0.01 ||
        ost_max(reported, from) > 0.999) { // imposed flows can do that
        return reported + to - from;
    }
    double odds = 1 / reported - 1, before = 1 / from - 1, after = 1 / to - 1;
    return 1 / (1 + (after < before ? odds * after / before : odds + after - before));
}

ost_status ost_variation_make(ost_arena *arena, const ost_baseline *baseline, ost_variation *variation,
                              ost_error *error) {
    const ost_tree *tree = &baseline->tree;
    *variation = (ost_variation){.baseline = baseline, .tree = *tree, .physiology = baseline->physiology};
    variation->tree.points = OST_NEW(arena, ost_point, tree->point_count);
    variation->physiology.conductance_ml_s_mmhg = OST_NEW(arena, double, tree->point_count);
    variation->physiology.inflow_ml_s = OST_NEW(arena, double, tree->artery_count);
    OST_TRY(ost_steady_model_make(arena, tree, baseline->options->method, baseline->options->wall,
                                  &variation->model, error));
    OST_TRY(ost_steady_workspace_make(arena, &variation->model, &variation->workspace, error));
    ost_variation_reset(variation);
    return OST_OK;
}

void ost_variation_reset(ost_variation *variation) {
    const ost_tree *tree = &variation->baseline->tree;
    const ost_physiology *physiology = &variation->baseline->physiology;
    memcpy(variation->tree.points, tree->points, tree->point_count * sizeof(ost_point));
    memcpy(variation->physiology.conductance_ml_s_mmhg, physiology->conductance_ml_s_mmhg,
           tree->point_count * sizeof(double));
    memcpy(variation->physiology.inflow_ml_s, physiology->inflow_ml_s, tree->artery_count * sizeof(double));
    variation->physiology.viscosity_mpa_s = physiology->viscosity_mpa_s;
}

ost_status ost_variation_solve(ost_variation *variation, ost_error *error) {
    ost_steady_model_update(&variation->model, &variation->tree);
    return ost_steady_model_solve(&variation->model, &variation->physiology, &variation->workspace, error);
}

double ost_variation_ffr(const ost_variation *variation, int point, double reported) {
    return ost_anchor(reported, variation->baseline->ffr[point],
                      ost_ratio_at(&variation->tree, &variation->workspace.solution, point));
}

ost_status ost_baseline_make(const ost_run *run, ost_arena *arena, const ost_findings *findings,
                             const ost_physiology *physiology, ost_baseline *baseline) {
    const ost_tree *tree = &findings->anatomy.tree;
    int *into = OST_NEW(arena, int, tree->point_count);
    double *conductance = OST_NEW(arena, double, tree->point_count),
           *outflow = OST_NEW(arena, double, tree->point_count);
    *baseline = (ost_baseline){findings, &run->options, .physiology = *physiology,
                               .ffr = OST_NEW(arena, double, tree->point_count)};
    OST_TRY(ost_tree_thin(arena, tree, &baseline->tree, into, run->error));
    for (int p = 0; p < tree->point_count; p++) {
        conductance[into[p]] += physiology->conductance_ml_s_mmhg[p];
        outflow[into[p]] += physiology->prescribed_outflow_ml_s[p];
    }
    baseline->physiology.conductance_ml_s_mmhg = conductance;
    baseline->physiology.prescribed_outflow_ml_s = outflow;
    ost_variation unchanged;
    OST_TRY(ost_variation_make(arena, baseline, &unchanged, run->error));
    OST_TRY(ost_variation_solve(&unchanged, run->error));
    for (int p = 0; p < baseline->tree.point_count; p++) {
        baseline->ffr[p] = ost_ratio_at(&baseline->tree, &unchanged.workspace.solution, p);
    }
    return OST_OK;
}
