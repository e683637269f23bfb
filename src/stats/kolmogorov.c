// Kolmogorov-Smirnov tests, two-sided, with exact p-values for continuous data.
#include "base/vec3.h"
#include "stats/distributions.h"
#include "stats/sample.h"
#include "stats/statistics.h"

#include <stdlib.h>

enum { MOST_EXACT = 10000, TERMS = 24 }; // 1 / 24! is below rounding

static double log_choose(double n, double k) {
    return ost_log_factorial(n) - ost_log_factorial(k) - ost_log_factorial(n - k);
}

// Birnbaum and Tingey's sum. Far in the tail, a sample hardly ever strays on both sides.
static double one_sided_tail(int n, double d) {
    double sum = 0;
    for (int j = 0; j < n * (1 - d); j++) {
        double x = d + (double)j / n;
        sum += x < 1 ? exp(log_choose(n, j) + (n - j) * log1p(-x) + (j - 1) * log(x)) : 0;
    }
    return d * sum;
}

// Durbin's matrix as in Marsaglia, Tsang and Wang (J Stat Softw 2003;8:18), applied n times to a vector.
static double chance_within(ost_arena *arena, int n, double d) {
    const int k = (int)(n * d) + 1, m = 2 * k - 1;
    double h = k - n * d, whole[TERMS], edge[TERMS], scale = 0;
    double *now = OST_NEW(arena, double, m), *next = OST_NEW(arena, double, m);
    if (arena->failed) {
        return NAN;
    }
    for (int t = 0; t < TERMS; t++) {
        whole[t] = t ? whole[t - 1] / t : 1;
        edge[t] = whole[t] * (1 - pow(h, t));
    }
    double corner = (1 - 2 * pow(h, m) + pow(ost_max(2 * h - 1, 0), m)) * exp(-ost_log_factorial(m));
    now[k - 1] = 1;
    for (int step = 1; step <= n; step++) {
        for (int i = 0; i < m; i++) {
            next[i] = 0;
            for (int j = ost_max_int(i + 2 - TERMS, 0); j <= ost_min_int(i + 1, m - 1); j++) {
                bool is_first = j == 0, is_last = i == m - 1;
                next[i] +=
                    now[j] * (is_first && is_last ? corner : (is_first || is_last ? edge : whole)[i - j + 1]);
            }
        }
        for (int i = 0; i < m; i++) {
            now[i] = next[i] / M_E; // what each step multiplies by, so that nothing overflows
        }
        scale += 1 + log((double)step / n);
    }
    return now[k - 1] * exp(scale);
}

static double one_sample_p(ost_arena *arena, int n, double d) {
    if (n * d * d > 4) {
        return 2 * one_sided_tail(n, d);
    }
    if (n <= MOST_EXACT) {
        return ost_clamp(1 - chance_within(arena, n, d), 0, 1);
    }
    double x = sqrt(n) * d + 1 / (6 * sqrt(n)), sum = 0; // Kolmogorov's limit, with its first correction
    for (int j = 1; j < 2000; j++) {
        sum += (j % 2 ? 2 : -2) * exp(-2 * ost_square(j * x));
    }
    return ost_clamp(sum, 0, 1);
}

ost_test ost_ks_normal(ost_arena *arena, const double *values, int count) {
    ost_moments m = ost_moments_of(values, values, count);
    const int *order = ost_order_by_value(arena, values, count);
    if (!order || count < 3 || m.xx < 1e-24) {
        return (ost_test){NAN, NAN};
    }
    double d = 0, deviation = sqrt(m.xx / (count - 1));
    for (int i = 0; i < count; i++) {
        double below = ost_normal_below((values[order[i]] - m.mean_x) / deviation);
        d = ost_max(d, ost_max(below - (double)i / count, (i + 1.0) / count - below));
    }
    return (ost_test){d, one_sample_p(arena, count, d)};
}

// Gnedenko and Korolyuk's count of the lattice paths that stray as far.
ost_test ost_ks_between(ost_arena *arena, const double *a, const double *b, int count) {
    const int *a_order = ost_order_by_value(arena, a, count), *b_order = ost_order_by_value(arena, b, count);
    if (arena->failed || count == 0) {
        return (ost_test){NAN, NAN};
    }
    int widest = 0;
    for (int i = 0, j = 0; i < count && j < count;) {
        double value = ost_min(a[a_order[i]], b[b_order[j]]);
        while (i < count && a[a_order[i]] == value) {
            i++;
        }
        while (j < count && b[b_order[j]] == value) {
            j++;
        }
        widest = ost_max_int(widest, abs(i - j));
    }
    double p = widest == 0;
    for (int k = 1; widest > 0 && k * widest <= count; k++) {
        p += (k % 2 ? 2 : -2) * exp(log_choose(2 * count, count - k * widest) - log_choose(2 * count, count));
    }
    return (ost_test){(double)widest / count, ost_clamp(p, 0, 1)};
}
