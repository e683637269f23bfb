// How well predicted FFR agrees with measured FFR. docs/evaluate.md gives each formula's source.
// Whatever the rows cannot tell is NaN. A function that runs out of memory marks its arena.
#ifndef OST_STATS_STATISTICS_H
#define OST_STATS_STATISTICS_H

#include "base/arena.h"

#define OST_GREY_FROM 0.75
#define OST_GREY_TO 0.85
#define OST_FFR_ROUNDING 2e-8 // 0.80 is still 0.80 after a passage through single precision

static inline bool ost_is_positive(double ffr, double threshold) {
    return ffr <= threshold + OST_FFR_ROUNDING;
}

static inline bool ost_is_grey(double ffr) {
    return ffr >= OST_GREY_FROM - OST_FFR_ROUNDING && ffr <= OST_GREY_TO + 2 * OST_FFR_ROUNDING;
}

typedef struct ost_pairs {
    int count;
    const double *predicted, *measured; // [count]
    const int *patient;                 // [count], numbered from 0; NULL if the rows are independent
    double threshold;
} ost_pairs;

// With its 95% interval.
typedef struct ost_interval {
    double value, low, high;
} ost_interval;

typedef struct ost_agreement {
    ost_interval r, slope, intercept; // of predicted on measured
    double p, spearman;
    ost_interval concordance;
    ost_interval bias, lower_limit, upper_limit; // of predicted less measured
    double deviation, rmse, mae, percent_discrepancy;
} ost_agreement;

ost_agreement ost_agreement_of(ost_arena *arena, const ost_pairs *pairs);

typedef struct ost_diagnosis {
    int true_positives, false_negatives, false_positives, true_negatives;
    ost_interval sensitivity, specificity, ppv, npv, accuracy, auc;
} ost_diagnosis;

ost_diagnosis ost_diagnosis_of(ost_arena *arena, const ost_pairs *pairs);

// The AUC of `pairs` less that of `other` predictions for the same rows, and its p-value.
ost_interval ost_auc_difference(ost_arena *arena, const ost_pairs *pairs, const double *other, double *p);

typedef struct ost_roc_point {
    double threshold; // a prediction up to this counts as positive; NaN at the origin
    double false_positive_rate, true_positive_rate;
} ost_roc_point;

// The origin and a point for each distinct prediction, or none if the rows are all of one class.
ost_roc_point *ost_roc_curve(ost_arena *arena, const ost_pairs *pairs, int *count);

typedef struct ost_test {
    double statistic, p;
} ost_test;

// Kolmogorov-Smirnov: against the normal with the sample's mean and deviation, and between two samples.
ost_test ost_ks_normal(ost_arena *arena, const double *values, int count);
ost_test ost_ks_between(ost_arena *arena, const double *a, const double *b, int count);

#endif
