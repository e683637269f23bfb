// What every flow model returns.
#ifndef OST_FLOW_SOLUTION_H
#define OST_FLOW_SOLUTION_H

#include "anatomy/tree.h"

typedef enum ost_stop_reason {
    OST_STOP_CONVERGED,
    OST_STOP_TIME_AVERAGED, // there is no steady state, but the running mean has settled
    OST_STOP_END_TIME,      // a run of fixed length came to its end
} ost_stop_reason;

typedef struct ost_solution {
    double *pressure_mmhg;        // [point_count]: static, averaged over the section
    double *flow_ml_s;            // [point_count]: arriving from the parent, or from the aorta
    double *aortic_pressure_mmhg; // [artery_count]: of the reservoir before the ostium; FFR's denominator
    double *axis_pressure_mmhg;   // [point_count], or NULL where the model has none
    ost_stop_reason stop_reason;
    int iterations;
} ost_solution;

// Pressure over aortic pressure.
static inline double ost_ratio_at(const ost_tree *tree, const ost_solution *solution, int point) {
    return solution->pressure_mmhg[point] /
           solution->aortic_pressure_mmhg[tree->vessels[tree->points[point].vessel].artery];
}

#endif
