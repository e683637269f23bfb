// The two protocols: the paper's single split, and repeated nested cross-validation.
#include "learn/refine/refine.h"

#include "base/module.h"
#include "io/file.h"
#include "stats/sample.h"

#include <omp.h>

enum { PAPER_FEATURES = 3, NESTED_FEATURES = 5 };

// One split, and where its results go.
typedef struct round_plan {
    ost_row_split split;
    uint64_t seed;
    int repeat;
    ost_error error;
} round_plan;

static void record(ost_arena *arena, ost_refinement *refinement, const round_plan *plan, const ost_fit *fit) {
    const ost_cohort *cohort = refinement->problem.cohort;
    const ost_row_split *split = &plan->split;
    double *x = OST_NEW(arena, double, split->train_count), *y = OST_NEW(arena, double, split->train_count);
    if (arena->failed) {
        return;
    }
    for (int i = 0; i < split->train_count; i++) {
        x[i] = cohort->predicted_ffr[split->rows[i]];
        y[i] = cohort->measured_ffr[split->rows[i]];
    }
    ost_moments m = ost_moments_of(x, y, split->train_count);
    for (int i = 0; i < split->test_count; i++) {
        const int row = split->rows[split->train_count + i];
        double ffr = cohort->predicted_ffr[row];
        const double predicted[OST_CONTENDERS] = {
            [OST_REFINED] = ost_corrected(ffr, fit->correction[i]),
            [OST_UNCORRECTED] = ffr,
            [OST_LINEAR] = ost_corrected(m.mean_y, m.xx > 0 ? m.xy / m.xx * (ffr - m.mean_x) : 0),
            [OST_CONSTANT] = m.mean_y};
        for (int c = 0; c < OST_CONTENDERS; c++) {
            refinement->contenders[c].predicted[(size_t)plan->repeat * cohort->row_count + row] =
                predicted[c];
        }
    }
    for (int k = 0; k < refinement->problem.kept_count; k++) {
#pragma omp atomic
        refinement->selected_share[fit->kept[k]] += 1;
    }
}

static ost_status play(ost_refinement *refinement, round_plan *plan) {
    OST_SCRATCH(scratch);
    ost_run alone = {.options.threads = 1, .arena = scratch, .error = &plan->error};
    ost_fit fit;
    OST_TRY(ost_fit_make(&alone, &refinement->problem, &plan->split, plan->seed, false, &fit));
    record(scratch, refinement, plan, &fit);
    OST_CHECK_MEMORY(scratch, &plan->error);
    return OST_OK;
}

static ost_status play_all(const ost_run *run, ost_refinement *refinement, round_plan *plans, int count) {
    _Atomic ost_status watched = OST_OK;
#pragma omp parallel for schedule(dynamic) num_threads(ost_run_threads(run))
    for (int p = 0; p < count; p++) {
        if (omp_get_thread_num() == 0 && watched == OST_OK) {
            watched = ost_run_progress(run, "cross-validation", (double)p / count);
        }
        plans[p].error.status = watched == OST_OK ? play(refinement, &plans[p]) : OST_OK;
    }
    OST_TRY(watched);
    for (int p = 0; p < count; p++) {
        if (plans[p].error.status != OST_OK) {
            return ost_fail(run->error, plans[p].error.status, "%s", plans[p].error.message);
        }
    }
    for (int f = 0; f < refinement->problem.features.count; f++) {
        refinement->selected_share[f] /= count;
    }
    return OST_OK;
}

// Every choice that the method makes is made again inside each fold. The model that is kept sees all rows.
static ost_status cross_validate(const ost_run *run, ost_refinement *refinement, int *rows,
                                 ost_random *random) {
    const ost_cohort *cohort = refinement->problem.cohort;
    const int folds = run->options.folds, count = refinement->repeat_count * folds;
    round_plan *plans = OST_NEW(run->arena, round_plan, count);
    for (int repeat = 0; repeat < refinement->repeat_count; repeat++) {
        const int *fold_of = ost_folds_deal(run->arena, cohort, rows, cohort->row_count, folds, random);
        OST_CHECK_MEMORY(run->arena, run->error);
        for (int f = 0; f < folds; f++) {
            plans[repeat * folds + f] =
                (round_plan){.split = ost_split_of(run->arena, rows, fold_of, cohort->row_count, f, f + 1),
                             .seed = ost_random_bits(random),
                             .repeat = repeat};
        }
        for (int row = 0; repeat == 0 && row < cohort->row_count; row++) {
            refinement->fold[row] = fold_of[row] + 1;
        }
    }
    OST_CHECK_MEMORY(run->arena, run->error);
    OST_TRY(play_all(run, refinement, plans, count));
    refinement->split = (ost_row_split){cohort->row_count, 0, rows};
    return ost_fit_make(run, &refinement->problem, &refinement->split, ost_random_bits(random), true,
                        &refinement->fit);
}

static int test_patients(const ost_run *run, const ost_cohort *cohort) {
    return (int)ceil(run->options.test_share * cohort->patient_count - 1e-9); // 27 of 132
}

static ost_status hold_out(const ost_run *run, ost_refinement *refinement, const int *rows,
                           ost_random *random) {
    const ost_cohort *cohort = refinement->problem.cohort;
    const int *place =
        ost_folds_deal(run->arena, cohort, rows, cohort->row_count, cohort->patient_count, random);
    round_plan plan = {
        .split = ost_split_of(run->arena, rows, place, cohort->row_count, 0, test_patients(run, cohort))};
    OST_CHECK_MEMORY(run->arena, run->error);
    refinement->split = plan.split;
    OST_TRY(ost_fit_make(run, &refinement->problem, &plan.split, ost_random_bits(random), true,
                         &refinement->fit));
    record(run->arena, refinement, &plan, &refinement->fit);
    for (int i = 0; i < plan.split.test_count; i++) {
        refinement->fold[plan.split.rows[plan.split.train_count + i]] = 1;
    }
    OST_CHECK_MEMORY(run->arena, run->error);
    return OST_OK;
}

static ost_status pose(ost_run *run, const ost_cohort *cohort, const ost_features *features,
                       ost_problem *problem) {
    static const ost_module module = {"libostium_xgboost.so", "ost_xgboost", "`ostium refine`",
                                      "install XGBoost (libxgboost-dev) and build Ostium again"};
    ost_options *options = &run->options;
    const bool is_paper = options->protocol == OST_PROTOCOL_PAPER;
    if (cohort->patient_count < ost_max_int(OST_FEWEST_TO_JUDGE, 2 * options->folds) ||
        (is_paper && cohort->patient_count - test_patients(run, cohort) < options->folds)) {
        return ost_bad_file(
            run->error, ost_table_path(cohort->tables[0]),
            "it has %d patients with both FFRs, which is too few to fit and test a refinement; at "
            "least %d are needed, and two for each fold",
            cohort->patient_count, OST_FEWEST_TO_JUDGE);
    }
    if (options->ranges == OST_RANGES_AUTO) {
        options->ranges = is_paper ? OST_RANGES_PAPER : OST_RANGES_SMALL;
    }
    int usual = is_paper ? PAPER_FEATURES : *options->features ? features->count : NESTED_FEATURES;
    options->feature_count =
        ost_min_int(options->feature_count ? options->feature_count : usual, features->count);
    *problem =
        (ost_problem){cohort,
                      *features,
                      .ranges = options->ranges == OST_RANGES_PAPER ? ost_paper_ranges : ost_small_ranges,
                      .trial_count = options->trials,
                      .fold_count = options->folds,
                      .kept_count = options->feature_count,
                      .keeps_ffr = !is_paper && features->has_ffr};
    return ost_module_load(&module, (void **)&problem->boost, run->error);
}

ost_status ost_refine(ost_run *run, const ost_cohort *cohort, const ost_features *features,
                      ost_refinement *refinement) {
    if (run->options.protocol == OST_PROTOCOL_AUTO) {
        run->options.protocol =
            run->options.method == OST_METHOD_PUBLISHED ? OST_PROTOCOL_PAPER : OST_PROTOCOL_NESTED;
    }
    const bool is_paper = run->options.protocol == OST_PROTOCOL_PAPER;
    *refinement =
        (ost_refinement){.repeat_count = is_paper ? 1 : run->options.repeats,
                         .has_simulated_reference = run->options.reference == OST_REFERENCE_SIMULATED,
                         .fold = OST_NEW(run->arena, int, cohort->row_count),
                         .selected_share = OST_NEW(run->arena, double, features->count)};
    OST_TRY(pose(run, cohort, features, &refinement->problem));
    const size_t size = (size_t)refinement->repeat_count * cohort->row_count;
    int *rows = OST_NEW(run->arena, int, cohort->row_count);
    for (int c = 0; c < OST_CONTENDERS; c++) {
        double *predicted = refinement->contenders[c].predicted = OST_NEW(run->arena, double, size);
        OST_CHECK_MEMORY(run->arena, run->error);
        for (size_t i = 0; i < size; i++) {
            predicted[i] = NAN;
        }
    }
    for (int row = 0; row < cohort->row_count; row++) {
        rows[row] = row;
    }
    ost_random random = {(uint64_t)run->options.seed};
    OST_TRY(is_paper ? hold_out(run, refinement, rows, &random)
                     : cross_validate(run, refinement, rows, &random));
    return ost_refinement_judge(run, refinement);
}
