// The what-ifs and intervals of a study, from steady solves anchored to its own model's result.
#include "anatomy/stent.h"
#include "study/learned.h"
#include "study/variations.h"

// What every what-if is compared with: the whole tree as it stands, in steady 1D flow.
typedef struct standing {
    const ost_findings *findings;
    ost_physiology physiology;
    ost_solution solution;
} standing;

// What the reported FFR would be in another tree with the same points.
static ost_status ffr_if(const ost_run *run, const standing *now, const ost_tree *other, double *ffr) {
    OST_SCRATCH(scratch);
    const ost_tree *tree = &now->findings->anatomy.tree;
    ost_run unheard = {.options = run->options, .arena = scratch, .error = run->error};
    ost_solution solution;
    OST_TRY(ost_steady_solve(&unheard, other, &now->physiology, &solution));
    for (int p = 0; p < tree->point_count; p++) {
        ffr[p] = ost_anchor(now->findings->ffr[p], ost_ratio_at(tree, &now->solution, p),
                            ost_ratio_at(other, &solution, p));
    }
    return OST_OK;
}

// On the whole tree, so that it agrees with a stent over the same points.
static ost_status treat_alone(const ost_run *run, const standing *now, int index,
                              ost_lesion_estimate *estimate) {
    OST_SCRATCH(scratch);
    const ost_tree *tree = &now->findings->anatomy.tree;
    const ost_lesion *lesion = &tree->lesions[index];
    ost_tree treated = *tree;
    treated.points = ost_arena_copy(scratch, tree->points, tree->point_count * sizeof(ost_point));
    double *ffr = OST_NEW(scratch, double, tree->point_count);
    OST_CHECK_MEMORY(scratch, run->error);
    ost_tree_open(&treated, lesion->last, tree->points[lesion->first].distance_mm, 0);
    OST_TRY(ffr_if(run, now, &treated, ffr));
    estimate->treated_ffr = ffr[lesion->reading];
    estimate->treated_vessel_ffr = ffr[tree->vessels[lesion->vessel].last];
    return OST_OK;
}

ost_status ost_study_estimate(ost_study *study) {
    ost_run *run = &study->run;
    ost_findings *findings = &study->findings;
    if (findings->three_d && run->options.method == OST_METHOD_PUBLISHED) {
        return OST_OK; // the CT paper's outlets have no 1D counterpart
    }
    if (findings->learned && !findings->learned->physics) {
        return OST_OK; // nor have its networks
    }
    OST_SCRATCH(scratch);
    ost_run unheard = {.options = run->options, .arena = scratch, .error = run->error};
    standing now = {.findings = findings};
    OST_TRY(ost_physiology_make(&unheard, &study->untreated.tree, OST_HYPERAEMIA, &now.physiology));
    OST_TRY(ost_steady_solve(&unheard, &findings->anatomy.tree, &now.physiology, &now.solution));
    const ost_tree *tree = &findings->anatomy.tree;
    ost_estimates *estimates = OST_NEW(run->arena, ost_estimates, 1);
    ost_lesion_estimate *lesions = OST_NEW(run->arena, ost_lesion_estimate, tree->lesion_count);
    double *before = run->options.stents.count ? OST_NEW(run->arena, double, tree->point_count) : NULL;
    OST_CHECK_MEMORY(run->arena, run->error);
    *estimates = (ost_estimates){
        .is_anchored = run->options.model != OST_MODEL_STEADY, .lesions = lesions, .ffr_before = before};
    findings->estimates = estimates;
    if (before) {
        OST_TRY(findings->learned ? ost_learned_ffr_before(study, &now.physiology, before)
                                  : ffr_if(run, &now, &study->untreated.tree, before));
        findings->columns[findings->column_count++] = (ost_column){"ffr_before", 4, before};
    }
    for (int l = 0; l < tree->lesion_count; l++) {
        OST_TRY(treat_alone(run, &now, l, &lesions[l]));
    }
    // The published model is too far from 3D flow for an interval around it to hold anything.
    if (run->options.method == OST_METHOD_PUBLISHED || run->options.samples == 0 || tree->lesion_count == 0) {
        return OST_OK;
    }
    ost_baseline baseline;
    OST_TRY(ost_baseline_make(run, scratch, findings, &now.physiology, &baseline));
    return ost_uncertainty_sample(run, &baseline, estimates);
}
