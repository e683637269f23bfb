// One pass of the paper's method over some rows: impute, standardise, select, search and boost.
#ifndef OST_LEARN_REFINE_FIT_H
#define OST_LEARN_REFINE_FIT_H

#include "base/vec3.h"
#include "learn/refine/boost.h"
#include "learn/refine/features.h"
#include "learn/refine/parzen.h"

typedef struct ost_problem {
    const ost_cohort *cohort;
    ost_features features;
    ost_booster *boost;
    const ost_range *ranges; // [OST_PARAMETERS]
    int trial_count, fold_count, kept_count;
    bool keeps_ffr; // the simulated FFR is selected whatever its rank
} ost_problem;

// The training rows come first.
typedef struct ost_row_split {
    int train_count, test_count;
    int *rows;
} ost_row_split;

typedef struct ost_scale {
    double mean, deviation, low, high;
} ost_scale;

// All that was learned, and from the training rows only.
typedef struct ost_fit {
    ost_scale *scales;   // [features.count]
    double *information; // [features.count], with the residual
    int *ranking;        // [features.count], the most informative first
    int *kept;           // [kept_count]
    ost_trial *trials;   // [trial_count]
    int best;            // trial
    float *correction;   // [test_count]
    const char *model;   // XGBoost's JSON, if it was asked for
} ost_fit;

static inline float ost_standardised(const ost_scale *scale, double value) {
    return isnan(value) ? 0 : (float)((value - scale->mean) / scale->deviation);
}

static inline double ost_corrected(double ffr, double correction) {
    return ost_clamp(ffr + correction, 0.01, 1);
}

// Deals the patients of `rows` into `fold_count` folds at random. Returns each row's fold; NULL without
// memory.
int *ost_folds_deal(ost_arena *arena, const ost_cohort *cohort, const int *rows, int count, int fold_count,
                    ost_random *random);

// Those of `rows` whose fold is below `from`, or `to` and above, are for training. Without memory it is
// empty.
ost_row_split ost_split_of(ost_arena *arena, const int *rows, const int *folds, int count, int from, int to);

// Uses the run's arena, threads and progress callback.
ost_status ost_fit_make(const ost_run *run, const ost_problem *problem, const ost_row_split *split,
                        uint64_t seed, bool wants_model, ost_fit *fit);

#endif
