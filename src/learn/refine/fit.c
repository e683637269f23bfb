#include "learn/refine/fit.h"

#include "learn/refine/information.h"
#include "stats/sample.h"

#include <stdlib.h>

int *ost_folds_deal(ost_arena *arena, const ost_cohort *cohort, const int *rows, int count, int fold_count,
                    ost_random *random) {
    int *folds = OST_NEW(arena, int, count), *fold_of = OST_NEW(arena, int, cohort->patient_count);
    int *deck = OST_NEW(arena, int, cohort->patient_count), patients = 0;
    if (arena->failed) {
        return NULL;
    }
    for (int i = 0; i < count; i++) {
        int patient = cohort->patient_of[rows[i]];
        if (!fold_of[patient]) {
            int place = (int)(ost_random_bits(random) % (uint64_t)(patients + 1));
            deck[patients++] = deck[place];
            deck[place] = patient;
            fold_of[patient] = 1;
        }
    }
    for (int p = 0; p < patients; p++) {
        fold_of[deck[p]] = p % fold_count;
    }
    for (int i = 0; i < count; i++) {
        folds[i] = fold_of[cohort->patient_of[rows[i]]];
    }
    return folds;
}

ost_row_split ost_split_of(ost_arena *arena, const int *rows, const int *folds, int count, int from, int to) {
    ost_row_split split = {.rows = OST_NEW(arena, int, count)};
    for (int i = 0; !arena->failed && i < count; i++) {
        if (folds[i] < from || folds[i] >= to) {
            split.rows[split.train_count++] = rows[i];
        }
    }
    for (int i = 0; !arena->failed && i < count; i++) {
        if (folds[i] >= from && folds[i] < to) {
            split.rows[split.train_count + split.test_count++] = rows[i];
        }
    }
    return split;
}

static double residual_of(const ost_cohort *cohort, int row) {
    return cohort->measured_ffr[row] - cohort->predicted_ffr[row];
}

// Missing values take the mean, and count in the deviation as that. `filled` gets the training rows' values.
static ost_scale scale_of(const double *values, const ost_row_split *split, double *filled) {
    ost_scale scale = {.low = INFINITY, .high = -INFINITY};
    int known = 0;
    for (int i = 0; i < split->train_count; i++) {
        double value = values[split->rows[i]];
        scale.mean += isnan(value) ? 0 : (value - scale.mean) / ++known;
        scale.low = fmin(scale.low, value);
        scale.high = fmax(scale.high, value);
    }
    for (int i = 0; i < split->train_count; i++) {
        filled[i] = isnan(values[split->rows[i]]) ? scale.mean : values[split->rows[i]];
    }
    double squares = ost_moments_of(filled, filled, split->train_count).xx;
    scale.deviation = squares > 0 ? sqrt(squares / split->train_count) : 1;
    return scale;
}

static ost_status select_features(const ost_run *run, const ost_problem *problem, const ost_row_split *split,
                                  ost_random *random, ost_fit *fit) {
    const int width = problem->features.count, count = split->train_count;
    ost_arena *arena = run->arena;
    double *residual = OST_NEW(arena, double, count), *filled = OST_NEW(arena, double, count);
    double *lack = OST_NEW(arena, double, width);
    fit->scales = OST_NEW(arena, ost_scale, width);
    fit->information = OST_NEW(arena, double, width);
    fit->kept = OST_NEW(arena, int, problem->kept_count);
    OST_CHECK_MEMORY(arena, run->error);
    for (int i = 0; i < count; i++) {
        residual[i] = residual_of(problem->cohort, split->rows[i]);
    }
    for (int f = 0; f < width; f++) {
        fit->scales[f] = scale_of(problem->features.at[f].values, split, filled);
        fit->information[f] = ost_mutual_information(arena, filled, residual, count, random);
        lack[f] = -fit->information[f];
    }
    fit->ranking = ost_order_by_value(arena, lack, width);
    OST_CHECK_MEMORY(arena, run->error);
    for (int rank = 0, kept = problem->keeps_ffr; kept < problem->kept_count; rank++) {
        if (!problem->keeps_ffr || fit->ranking[rank] != 0) {
            fit->kept[kept++] = fit->ranking[rank];
        }
    }
    return OST_OK;
}

// Fills task->predicted, which `arena` owns, and perhaps task->model.
static ost_status boost(ost_arena *arena, const ost_problem *problem, const ost_fit *fit,
                        const ost_row_split *split, const ost_trial *trial, ost_boost_task *task,
                        ost_error *error) {
    const int width = problem->kept_count, count = split->train_count + split->test_count;
    float *rows = OST_NEW(arena, float, (size_t)count *width), *target = OST_NEW(arena, float, count);
    float *weight = OST_NEW(arena, float, count), *predicted = OST_NEW(arena, float, split->test_count);
    OST_CHECK_MEMORY(arena, error);
    double mean = 0;
    for (int i = 0; i < count; i++) {
        const int row = split->rows[i];
        for (int k = 0; k < width; k++) {
            rows[i * width + k] =
                ost_standardised(&fit->scales[fit->kept[k]], problem->features.at[fit->kept[k]].values[row]);
        }
        if (i < split->train_count) {
            target[i] = (float)residual_of(problem->cohort, row);
            weight[i] =
                ost_is_grey(problem->cohort->measured_ffr[row]) ? (float)trial->at[OST_GREY_WEIGHT] : 1;
            mean += residual_of(problem->cohort, row) / split->train_count;
        }
    }
    *task = (ost_boost_task){width,
                             split->train_count,
                             split->test_count,
                             rows,
                             target,
                             weight,
                             .trees = (int)trial->at[OST_TREES],
                             .depth = (int)trial->at[OST_DEPTH],
                             .learning_rate = trial->at[OST_LEARNING_RATE],
                             .start = mean,
                             .predicted = predicted,
                             .wants_model = task->wants_model};
    return problem->boost(task, error);
}

typedef struct outcome {
    double squared_error;
    ost_error error;
} outcome;

static void try_fold(const ost_problem *problem, const ost_fit *fit, const ost_row_split *fold,
                     const ost_trial *trial, outcome *result) {
    OST_SCRATCH(scratch);
    ost_boost_task task = {0};
    result->squared_error = 0;
    result->error.status = boost(scratch, problem, fit, fold, trial, &task, &result->error);
    for (int i = 0; result->error.status == OST_OK && i < fold->test_count; i++) {
        double residual = residual_of(problem->cohort, fold->rows[fold->train_count + i]);
        result->squared_error += ost_square(task.predicted[i] - residual) / fold->test_count;
    }
}

static ost_status search(const ost_run *run, const ost_problem *problem, const ost_row_split *split,
                         ost_random *random, ost_fit *fit) {
    const int folds = problem->fold_count;
    ost_arena *arena = run->arena;
    const int *fold_of =
        ost_folds_deal(arena, problem->cohort, split->rows, split->train_count, folds, random);
    ost_row_split *inner = OST_NEW(arena, ost_row_split, folds);
    outcome *outcomes = OST_NEW(arena, outcome, OST_BLIND_TRIALS * folds);
    fit->trials = OST_NEW(arena, ost_trial, problem->trial_count);
    for (int f = 0; f < folds && !arena->failed; f++) {
        inner[f] = ost_split_of(arena, split->rows, fold_of, split->train_count, f, f + 1);
    }
    OST_CHECK_MEMORY(arena, run->error);
    for (int first = 0, batch; first < problem->trial_count; first += batch) {
        OST_TRY(ost_run_progress(run, "search", (double)first / problem->trial_count));
        batch = first ? 1 : ost_min_int(OST_BLIND_TRIALS, problem->trial_count);
        for (int t = first; t < first + batch; t++) {
            ost_parzen_propose(problem->ranges, fit->trials, t, random);
        }
#pragma omp parallel for schedule(dynamic) num_threads(ost_run_threads(run))
        for (int job = 0; job < batch * folds; job++) {
            try_fold(problem, fit, &inner[job % folds], &fit->trials[first + job / folds], &outcomes[job]);
        }
        for (int job = 0; job < batch * folds; job++) {
            if (outcomes[job].error.status != OST_OK) {
                return ost_fail(run->error, outcomes[job].error.status, "%s", outcomes[job].error.message);
            }
            fit->trials[first + job / folds].loss += outcomes[job].squared_error / folds;
        }
    }
    for (int t = 0; t < problem->trial_count; t++) {
        fit->best = fit->trials[t].loss < fit->trials[fit->best].loss ? t : fit->best;
    }
    return OST_OK;
}

ost_status ost_fit_make(const ost_run *run, const ost_problem *problem, const ost_row_split *split,
                        uint64_t seed, bool wants_model, ost_fit *fit) {
    ost_random random = {seed};
    *fit = (ost_fit){0};
    OST_TRY(select_features(run, problem, split, &random, fit));
    OST_TRY(search(run, problem, split, &random, fit));
    ost_boost_task task = {.wants_model = wants_model};
    OST_TRY(boost(run->arena, problem, fit, split, &fit->trials[fit->best], &task, run->error));
    fit->correction = task.predicted;
    fit->model = task.model ? ost_arena_format(run->arena, "%s", task.model) : NULL;
    free(task.model);
    OST_CHECK_MEMORY(run->arena, run->error);
    return OST_OK;
}
