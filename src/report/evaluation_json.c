#include "report/evaluation.h"

static json_t *number(double value) {
    return isfinite(value) ? json_real(value) : json_null();
}

json_t *ost_interval_json(ost_interval interval) {
    return json_pack("{so so so}", "value", number(interval.value), "low", number(interval.low), "high",
                     number(interval.high));
}

static json_t *test_json(ost_test test) {
    return json_pack("{so so}", "statistic", number(test.statistic), "p", number(test.p));
}

static json_t *scores_json(ost_arena *arena, const ost_pairs *pairs) {
    ost_diagnosis d = ost_diagnosis_of(arena, pairs);
    ost_agreement a = ost_agreement_of(arena, pairs);
    json_t *scores = json_pack("{si s{si si si si} so so so so so so}", "n", pairs->count, "counts", "tp",
                               d.true_positives, "fn", d.false_negatives, "fp", d.false_positives, "tn",
                               d.true_negatives, "sensitivity", ost_interval_json(d.sensitivity),
                               "specificity", ost_interval_json(d.specificity), "ppv",
                               ost_interval_json(d.ppv), "npv", ost_interval_json(d.npv), "accuracy",
                               ost_interval_json(d.accuracy), "auc", ost_interval_json(d.auc));
    json_object_update_new(
        scores,
        json_pack("{s{so so so so so} so s{so so so so} so so so}", "correlation", "r",
                  ost_interval_json(a.r), "p", number(a.p), "slope", ost_interval_json(a.slope), "intercept",
                  ost_interval_json(a.intercept), "spearman", number(a.spearman), "concordance",
                  ost_interval_json(a.concordance), "bland_altman", "bias", ost_interval_json(a.bias), "sd",
                  number(a.deviation), "lower_limit", ost_interval_json(a.lower_limit), "upper_limit",
                  ost_interval_json(a.upper_limit), "percent_discrepancy", number(a.percent_discrepancy),
                  "rmse", number(a.rmse), "mae", number(a.mae)));
    return scores;
}

static json_t *zone_json(ost_arena *arena, const ost_pairs *all, bool is_grey) {
    double *predicted = OST_NEW(arena, double, all->count), *measured = OST_NEW(arena, double, all->count);
    int *patient = all->patient ? OST_NEW(arena, int, all->count) : NULL;
    ost_pairs zone = {0, predicted, measured, patient, all->threshold};
    for (int i = 0; !arena->failed && i < all->count; i++) {
        predicted[zone.count] = all->predicted[i];
        measured[zone.count] = all->measured[i];
        if (patient) {
            patient[zone.count] = all->patient[i];
        }
        zone.count += ost_is_grey(all->measured[i]) == is_grey;
    }
    return scores_json(arena, &zone);
}

static json_t *distributions_json(ost_arena *arena, const ost_pairs *pairs) {
    const int n = pairs->count;
    double *differences = OST_NEW(arena, double, n);
    if (!differences) {
        return NULL;
    }
    for (int i = 0; i < n; i++) {
        differences[i] = pairs->predicted[i] - pairs->measured[i];
    }
    return json_pack("{so so so so}", "two_sample",
                     test_json(ost_ks_between(arena, pairs->predicted, pairs->measured, n)),
                     "differences_normal", test_json(ost_ks_normal(arena, differences, n)),
                     "predicted_normal", test_json(ost_ks_normal(arena, pairs->predicted, n)),
                     "measured_normal", test_json(ost_ks_normal(arena, pairs->measured, n)));
}

// A score is negated inside, so that low means diseased; `sign` undoes that.
static json_t *roc_json(ost_arena *arena, const ost_pairs *pairs, int sign) {
    int count;
    const ost_roc_point *curve = ost_roc_curve(arena, pairs, &count);
    json_t *points = json_array();
    for (int i = 0; i < count; i++) {
        json_array_append_new(points,
                              json_pack("{so sf sf}", "threshold", number(sign * curve[i].threshold), "fpr",
                                        curve[i].false_positive_rate, "tpr", curve[i].true_positive_rate));
    }
    return points;
}

json_t *ost_evaluation_json(ost_arena *arena, const ost_pairs *pairs) {
    json_t *evaluation = scores_json(arena, pairs);
    arena->failed |=
        json_object_update_new(
            evaluation, json_pack("{so s{sf sf so so} so}", "kolmogorov_smirnov",
                                  distributions_json(arena, pairs), "grey_zone", "from", OST_GREY_FROM, "to",
                                  OST_GREY_TO, "inside", zone_json(arena, pairs, true), "outside",
                                  zone_json(arena, pairs, false), "roc", roc_json(arena, pairs, 1))) != 0;
    return evaluation;
}

json_t *ost_comparison_json(ost_arena *arena, const ost_series *second, const double *first) {
    ost_pairs pairs = second->pairs;
    json_t *comparison = second->is_score ? json_pack("{si so so}", "n", pairs.count, "auc",
                                                      ost_interval_json(ost_diagnosis_of(arena, &pairs).auc),
                                                      "roc", roc_json(arena, &pairs, -1))
                                          : ost_evaluation_json(arena, &pairs);
    double p;
    pairs.predicted = first;
    ost_interval difference = ost_auc_difference(arena, &pairs, second->pairs.predicted, &p);
    arena->failed |=
        json_object_update_new(comparison, json_pack("{ss so so}", "column", second->name, "auc_difference",
                                                     ost_interval_json(difference), "p", number(p))) != 0;
    return comparison;
}
