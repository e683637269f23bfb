// Quick steady solves of a patient with something changed, scaled to the result of the model that was run.
#ifndef OST_STUDY_VARIATIONS_H
#define OST_STUDY_VARIATIONS_H

#include "flow/steady/steady.h"
#include "report/findings.h"

// Shared, and read-only once made.
typedef struct ost_baseline {
    const ost_findings *findings;
    const ost_options *options;
    ost_tree tree; // thinned
    ost_physiology physiology;
    double *ffr; // [tree.point_count]
} ost_baseline;

// One thread's copy to change and solve.
typedef struct ost_variation {
    const ost_baseline *baseline;
    ost_tree tree;
    ost_physiology physiology;
    ost_steady_model model;
    ost_steady_workspace workspace;
} ost_variation;

ost_status ost_baseline_make(const ost_run *run, ost_arena *arena, const ost_findings *findings,
                             const ost_physiology *physiology, ost_baseline *baseline);
ost_status ost_variation_make(ost_arena *arena, const ost_baseline *baseline, ost_variation *variation,
                              ost_error *error);

// Undoes every change.
void ost_variation_reset(ost_variation *variation);

ost_status ost_variation_solve(ost_variation *variation, ost_error *error);

// The last solve's FFR at a point of the thin tree, anchored to the model's `reported` FFR there.
double ost_variation_ffr(const ost_variation *variation, int point, double reported);

// What `reported` becomes if 1D flow goes from one FFR to another. The odds of the loss act as a
// resistance in series with the microcirculation: a fall scales them, and a rise adds to them, so that the
// disagreement between two small losses is not magnified.
double ost_anchor(double reported, double from, double to);

// Fills each lesion's interval, probability and main uncertainty.
ost_status ost_uncertainty_sample(const ost_run *run, const ost_baseline *baseline, ost_estimates *estimates);

#endif
