// Correlation, concordance and Bland-Altman. With several lesions in a patient, each interval is the usual
// one for as many independent rows as its design effect leaves.
#include "base/vec3.h"
#include "stats/distributions.h"
#include "stats/sample.h"
#include "stats/statistics.h"

#define LIMIT_DEVIATIONS 1.96

static const ost_interval unknown = {NAN, NAN, NAN};

static ost_interval around(double value, double margin) {
    return (ost_interval){value, value - margin, value + margin};
}

static ost_interval around_on_fishers_scale(double value, double variance) {
    double margin = isfinite(variance) && variance >= 0 ? OST_Z_95 * sqrt(variance) : NAN;
    return (ost_interval){value, tanh(atanh(value) - margin), tanh(atanh(value) + margin)};
}

static double effective_count(ost_arena *arena, const ost_pairs *pairs, const double *influence) {
    return pairs->count / ost_design_effect(arena, influence, pairs->patient, pairs->count);
}

static void regress(ost_arena *arena, const ost_pairs *pairs, const ost_moments *m, double *influence,
                    ost_agreement *result) {
    const int n = pairs->count;
    double slope = m->xx > 0 ? m->xy / m->xx : NAN, squares = 0;
    for (int i = 0; i < n; i++) {
        double x = pairs->measured[i] - m->mean_x, residual = pairs->predicted[i] - m->mean_y - slope * x;
        influence[i] = x * residual;
        squares += residual * residual;
    }
    double rows = effective_count(arena, pairs, influence);
    double margin = ost_student_95(rows - 2) * sqrt(squares / (rows - 2) / m->xx);
    result->slope = around(slope, margin);
    result->intercept =
        around(m->mean_y - slope * m->mean_x, margin * sqrt(m->xx / n + ost_square(m->mean_x)));
}

static void correlate(ost_arena *arena, const ost_pairs *pairs, const ost_moments *m, double *influence,
                      ost_agreement *result) {
    double r = ost_correlation(pairs->measured, pairs->predicted, pairs->count);
    for (int i = 0; i < pairs->count; i++) {
        double x = (pairs->measured[i] - m->mean_x) / sqrt(m->xx),
               y = (pairs->predicted[i] - m->mean_y) / sqrt(m->yy);
        influence[i] = x * y - r * (x * x + y * y) / 2;
    }
    double rows = effective_count(arena, pairs, influence);
    result->r = around_on_fishers_scale(r, 1 / (rows - 3));
    result->p = ost_student_tails(r * sqrt((rows - 2) / (1 - r * r)), rows - 2);
    result->spearman = ost_rank_correlation(arena, pairs->measured, pairs->predicted, pairs->count);
}

// Lin, Biometrics 1989;45:255, with the variance as he corrected it in 2000.
static ost_interval concordance(ost_arena *arena, const ost_pairs *pairs, const ost_moments *m, double r,
                                double *influence) {
    const int n = pairs->count;
    double shift = m->mean_y - m->mean_x, spread = m->xx + m->yy + n * shift * shift;
    if (n < 2 || !(spread > 0)) {
        return unknown;
    }
    double c = ost_clamp(2 * m->xy / spread, -1, 1), u2 = n * shift * shift / sqrt(m->xx * m->yy);
    for (int i = 0; i < n; i++) {
        double x = pairs->measured[i] - m->mean_x, y = pairs->predicted[i] - m->mean_y;
        influence[i] = 2 * x * y - c * (x * x + y * y + shift * shift + 2 * shift * (y - x));
    }
    double rest = 1 - c * c, rows = effective_count(arena, pairs, influence);
    double variance = rest == 0 ? 0
                                : (1 - r * r) * c * c / (rest * r * r) +
                                      2 * pow(c, 3) * (1 - c) * u2 / (r * rest * rest) -
                                      pow(c, 4) * u2 * u2 / (2 * r * r * rest * rest);
    return around_on_fishers_scale(c, rows > 2 ? variance / (rows - 2) : NAN);
}

// Bland and Altman, Stat Methods Med Res 1999;8:135.
static void compare_differences(ost_arena *arena, const ost_pairs *pairs, double bias, double *influence,
                                ost_agreement *result) {
    const int n = pairs->count;
    double squares = 0, about_bias = 0, sizes = 0, shares = 0;
    for (int i = 0; i < n; i++) {
        double difference = pairs->predicted[i] - pairs->measured[i];
        influence[i] = difference - bias;
        squares += difference * difference;
        about_bias += influence[i] * influence[i];
        sizes += fabs(difference);
        shares += fabs(difference) / pairs->measured[i];
    }
    double deviation = n > 1 ? sqrt(about_bias / (n - 1)) : NAN,
           rows = effective_count(arena, pairs, influence);
    double t = ost_student_95(ost_cluster_count(arena, pairs->patient, n) - 1);
    double margin = t * deviation * sqrt(1 / rows + ost_square(LIMIT_DEVIATIONS) / (2 * (rows - 1)));
    result->bias = around(bias, t * deviation / sqrt(rows));
    result->lower_limit = around(bias - LIMIT_DEVIATIONS * deviation, margin);
    result->upper_limit = around(bias + LIMIT_DEVIATIONS * deviation, margin);
    result->deviation = deviation;
    result->rmse = sqrt(squares / n);
    result->mae = sizes / n;
    result->percent_discrepancy = 100 * shares / n;
}

ost_agreement ost_agreement_of(ost_arena *arena, const ost_pairs *pairs) {
    ost_agreement result = {0};
    ost_moments m = ost_moments_of(pairs->measured, pairs->predicted, pairs->count);
    double *influence = OST_NEW(arena, double, pairs->count);
    if (influence) {
        regress(arena, pairs, &m, influence, &result);
        correlate(arena, pairs, &m, influence, &result);
        result.concordance = concordance(arena, pairs, &m, result.r.value, influence);
        compare_differences(arena, pairs, m.mean_y - m.mean_x, influence, &result);
    }
    return result;
}
