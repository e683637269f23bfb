// Each row's losses are averaged over the repeats, and patients are drawn again with replacement. All the
// contenders share each draw, so the interval of a difference is a paired one.
#include "learn/refine/refine.h"

#include "base/sort.h"

#include <string.h>

enum { DRAWS = 2000 };
enum { SQUARED, ABSOLUTE, RIGHT, GAIN, SCORES };
#define LEAST_GAIN 1e-6 // more than single precision can make of a tie

typedef struct tally {
    double rows, sums[OST_CONTENDERS][GAIN];
} tally;

static void add_row(const ost_refinement *refinement, int row, double threshold, tally *patient) {
    const ost_cohort *cohort = refinement->problem.cohort;
    const double measured = cohort->measured_ffr[row];
    for (int repeat = 0; repeat < refinement->repeat_count; repeat++) {
        patient->rows++;
        for (int c = 0; c < OST_CONTENDERS; c++) {
            double predicted = refinement->contenders[c].predicted[(size_t)repeat * cohort->row_count + row];
            patient->sums[c][SQUARED] += ost_square(predicted - measured);
            patient->sums[c][ABSOLUTE] += fabs(predicted - measured);
            patient->sums[c][RIGHT] +=
                ost_is_positive(predicted, threshold) == ost_is_positive(measured, threshold);
        }
    }
}

// Without `random`, each patient is taken once.
static void score(const tally *patients, int count, ost_random *random,
                  double scores[OST_CONTENDERS][SCORES]) {
    double rows = 0;
    memset(scores, 0, OST_CONTENDERS * sizeof *scores);
    for (int p = 0; p < count; p++) {
        const tally *drawn = &patients[random ? ost_random_bits(random) % (uint64_t)count : (uint64_t)p];
        rows += drawn->rows;
        for (int c = 0; c < OST_CONTENDERS; c++) {
            for (int s = 0; s < GAIN; s++) {
                scores[c][s] += drawn->sums[c][s];
            }
        }
    }
    for (int c = 0; c < OST_CONTENDERS; c++) {
        scores[c][SQUARED] = sqrt(scores[c][SQUARED] / rows);
        scores[c][ABSOLUTE] /= rows;
        scores[c][RIGHT] /= rows;
        scores[c][GAIN] = scores[c][SQUARED] - scores[OST_REFINED][SQUARED];
    }
}

ost_status ost_refinement_judge(const ost_run *run, ost_refinement *refinement) {
    OST_SCRATCH(scratch);
    const ost_cohort *cohort = refinement->problem.cohort;
    tally *patients = OST_NEW(scratch, tally, cohort->patient_count);
    double(*draws)[OST_CONTENDERS][SCORES] = ost_arena_new(scratch, DRAWS + 1, sizeof *draws);
    double *column = OST_NEW(scratch, double, DRAWS);
    OST_CHECK_MEMORY(scratch, run->error);
    for (int row = 0; row < cohort->row_count; row++) {
        if (refinement->fold[row]) {
            add_row(refinement, row, run->options.threshold, &patients[cohort->patient_of[row]]);
            refinement->judged_rows++;
        }
    }
    for (int p = 0; p < cohort->patient_count; p++) {
        patients[refinement->judged_patients] = patients[p];
        refinement->judged_patients += patients[p].rows > 0;
    }
    ost_random random = {~(uint64_t)run->options.seed};
    for (int d = 0; d <= DRAWS; d++) {
        score(patients, refinement->judged_patients, d < DRAWS ? &random : NULL, draws[d]);
    }
    for (int c = 0; c < OST_CONTENDERS; c++) {
        ost_contender *contender = &refinement->contenders[c];
        ost_interval *intervals[SCORES] = {&contender->rmse, &contender->mae, &contender->accuracy,
                                           &contender->gain};
        for (int s = 0; s < SCORES; s++) {
            for (int d = 0; d < DRAWS; d++) {
                column[d] = draws[d][c][s];
            }
            *intervals[s] = (ost_interval){draws[DRAWS][c][s], ost_quantile(column, DRAWS, 0.025),
                                           ost_quantile(column, DRAWS, 0.975)};
        }
    }
    refinement->helps = refinement->judged_patients >= OST_FEWEST_TO_JUDGE &&
                        refinement->contenders[OST_UNCORRECTED].gain.low > LEAST_GAIN &&
                        refinement->contenders[OST_CONSTANT].gain.low > LEAST_GAIN;
    return OST_OK;
}
