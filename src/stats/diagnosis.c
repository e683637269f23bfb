// The two-by-two table at the threshold, and the ROC curve. A low FFR is the positive finding.
#include "base/vec3.h"
#include "stats/distributions.h"
#include "stats/sample.h"
#include "stats/statistics.h"

// The cells of the table, as bits, so that a share is one set of cells among another.
enum { TP = 1, FN = 2, FP = 4, TN = 8 };

static bool is_diseased(const ost_pairs *pairs, int row) {
    return ost_is_positive(pairs->measured[row], pairs->threshold);
}

static int cell_of(const ost_pairs *pairs, int row) {
    bool is_flagged = ost_is_positive(pairs->predicted[row], pairs->threshold);
    return is_diseased(pairs, row) ? (is_flagged ? TP : FN) : (is_flagged ? FP : TN);
}

static int count_in(const ost_pairs *pairs, int cells) {
    int count = 0;
    for (int i = 0; i < pairs->count; i++) {
        count += (cell_of(pairs, i) & cells) != 0;
    }
    return count;
}

static double effect_on_share(ost_arena *arena, const ost_pairs *pairs, int hits, int among, double share) {
    double *influence = OST_NEW(arena, double, pairs->count);
    int *patient = OST_NEW(arena, int, pairs->count), count = 0;
    for (int i = 0; pairs->patient && !arena->failed && i < pairs->count; i++) {
        if (cell_of(pairs, i) & among) {
            patient[count] = pairs->patient[i];
            influence[count++] = ((cell_of(pairs, i) & hits) != 0) - share;
        }
    }
    return ost_design_effect(arena, influence, patient, count);
}

// Clopper and Pearson's interval, on the effective count as in Korn and Graubard.
static ost_interval share_of(ost_arena *arena, const ost_pairs *pairs, int hits, int among) {
    double k = count_in(pairs, hits), n = count_in(pairs, among);
    if (n == 0) {
        return (ost_interval){NAN, NAN, NAN};
    }
    double effect = effect_on_share(arena, pairs, hits, among, k / n);
    double yes = k / effect, no = (n - k) / effect;
    return (ost_interval){k / n, k == 0 ? 0 : ost_beta_quantile(0.025, yes, no + 1),
                          k == n ? 1 : ost_beta_quantile(0.975, yes + 1, no)};
}

// Mercaldo's logit interval at the sample's prevalence (Stat Med 2007;26:2170), where it has a width.
static ost_interval predictive_value(ost_arena *arena, const ost_pairs *pairs, int right, int wrong) {
    int class_of_right = right == TP ? TP | FN : FP | TN;
    double k = count_in(pairs, right), misses = count_in(pairs, wrong), n = count_in(pairs, class_of_right);
    if (k == 0 || misses == 0 || k + misses == pairs->count) {
        return share_of(arena, pairs, right, right | wrong);
    }
    double value = k / (k + misses), variance = 1 / k - 1 / n + 1 / misses - 1 / (pairs->count - n);
    double odds = exp(OST_Z_95 * sqrt(variance * effect_on_share(arena, pairs, right, right | wrong, value)));
    return (ost_interval){value, k / (k + misses * odds), k / (k + misses / odds)};
}

// DeLong's placements (Biometrics 1988;44:837): for each row, the share of the other class that it is
// rightly ordered against, ties counting half. Their mean over either class is the AUC.
static double *placements(ost_arena *arena, const ost_pairs *pairs, const double *predicted) {
    const int n = pairs->count, diseased = count_in(pairs, TP | FN);
    int *order = ost_order_by_value(arena, predicted, n), below[2] = {0, 0};
    double *placed = OST_NEW(arena, double, n);
    for (int first = 0, end = 0; !arena->failed && first < n; first = end) {
        int tied[2] = {0, 0};
        for (; end < n && predicted[order[end]] == predicted[order[first]]; end++) {
            tied[is_diseased(pairs, order[end])]++;
        }
        for (int i = first; i < end; i++) {
            placed[order[i]] = is_diseased(pairs, order[i]) ? 1 - (below[0] + tied[0] / 2.0) / (n - diseased)
                                                            : (below[1] + tied[1] / 2.0) / diseased;
        }
        below[0] += tied[0];
        below[1] += tied[1];
    }
    return placed;
}

// The mean of `placed`, which this overwrites, and its standard error.
static double mean_placement(ost_arena *arena, const ost_pairs *pairs, double *placed, double *error) {
    const int diseased = count_in(pairs, TP | FN), sizes[2] = {pairs->count - diseased, diseased};
    *error = NAN;
    if (arena->failed || sizes[0] == 0 || sizes[1] == 0) {
        return NAN;
    }
    double mean = 0, variance = 0;
    for (int i = 0; i < pairs->count; i++) {
        mean += is_diseased(pairs, i) ? placed[i] : 0;
    }
    mean /= diseased;
    for (int i = 0; i < pairs->count; i++) {
        double size = sizes[is_diseased(pairs, i)];
        placed[i] = (placed[i] - mean) / size;
        variance += size > 1 ? ost_square(placed[i]) * size / (size - 1) : NAN;
    }
    *error = sqrt(variance * ost_design_effect(arena, placed, pairs->patient, pairs->count));
    return mean;
}

static ost_interval within(double value, double error, double least) {
    return isnan(error) ? (ost_interval){value, NAN, NAN}
                        : (ost_interval){value, ost_max(value - OST_Z_95 * error, least),
                                         ost_min(value + OST_Z_95 * error, 1)};
}

static ost_interval area(ost_arena *arena, const ost_pairs *pairs) {
    double error, auc = mean_placement(arena, pairs, placements(arena, pairs, pairs->predicted), &error);
    if (auc != 0 && auc != 1) {
        return within(auc, error, 0);
    }
    // DeLong's variance is 0 when the classes do not overlap. But as many separate pairs as the smaller
    // class has members were all in order, which bounds the chance that one pair is.
    double bound =
        ost_min(share_of(arena, pairs, TP | FN, TP | FN).low, share_of(arena, pairs, FP | TN, FP | TN).low);
    return auc == 1 ? (ost_interval){1, bound, 1} : (ost_interval){0, 0, 1 - bound};
}

ost_diagnosis ost_diagnosis_of(ost_arena *arena, const ost_pairs *pairs) {
    return (ost_diagnosis){.true_positives = count_in(pairs, TP),
                           .false_negatives = count_in(pairs, FN),
                           .false_positives = count_in(pairs, FP),
                           .true_negatives = count_in(pairs, TN),
                           .sensitivity = share_of(arena, pairs, TP, TP | FN),
                           .specificity = share_of(arena, pairs, TN, FP | TN),
                           .ppv = predictive_value(arena, pairs, TP, FP),
                           .npv = predictive_value(arena, pairs, TN, FN),
                           .accuracy = share_of(arena, pairs, TP | TN, TP | FN | FP | TN),
                           .auc = area(arena, pairs)};
}

ost_interval ost_auc_difference(ost_arena *arena, const ost_pairs *pairs, const double *other, double *p) {
    double *gained = placements(arena, pairs, pairs->predicted), *lost = placements(arena, pairs, other);
    for (int i = 0; !arena->failed && i < pairs->count; i++) {
        gained[i] -= lost[i];
    }
    double error, difference = mean_placement(arena, pairs, gained, &error);
    *p = error > 1e-12 ? 2 * ost_normal_below(-fabs(difference) / error)
                       : (error >= 0 && fabs(difference) < 1e-12 ? 1 : NAN);
    return within(difference, isnan(*p) ? NAN : error, -1);
}

ost_roc_point *ost_roc_curve(ost_arena *arena, const ost_pairs *pairs, int *count) {
    const int n = pairs->count, diseased = count_in(pairs, TP | FN);
    int *order = ost_order_by_value(arena, pairs->predicted, n), flagged[2] = {0, 0};
    ost_roc_point *curve = OST_NEW(arena, ost_roc_point, n + 1);
    *count = 0;
    if (arena->failed || diseased == 0 || diseased == n) {
        return curve;
    }
    curve[(*count)++] = (ost_roc_point){NAN, 0, 0};
    for (int i = 0; i < n; i++) {
        double value = pairs->predicted[order[i]];
        flagged[is_diseased(pairs, order[i])]++;
        if (i + 1 == n || pairs->predicted[order[i + 1]] != value) {
            curve[(*count)++] =
                (ost_roc_point){value, (double)flagged[0] / (n - diseased), (double)flagged[1] / diseased};
        }
    }
    return curve;
}
