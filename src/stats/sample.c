#include "stats/sample.h"

#include "base/vec3.h"

#include <stdlib.h>

// Summed about the first value, so that a constant array has exactly that mean and no variance.
static double mean_of(const double *values, int count) {
    double sum = 0;
    for (int i = 0; i < count; i++) {
        sum += values[i] - values[0];
    }
    return count ? values[0] + sum / count : NAN;
}

ost_moments ost_moments_of(const double *x, const double *y, int count) {
    ost_moments m = {.mean_x = mean_of(x, count), .mean_y = mean_of(y, count)};
    for (int i = 0; i < count; i++) {
        m.xx += ost_square(x[i] - m.mean_x);
        m.yy += ost_square(y[i] - m.mean_y);
        m.xy += (x[i] - m.mean_x) * (y[i] - m.mean_y);
    }
    return m;
}

double ost_correlation(const double *x, const double *y, int count) {
    ost_moments m = ost_moments_of(x, y, count);
    return m.xx > 0 && m.yy > 0 ? ost_clamp(m.xy / sqrt(m.xx * m.yy), -1, 1) : NAN;
}

static int compare_by_value(const void *a, const void *b, void *values) {
    int i = *(const int *)a, j = *(const int *)b;
    const double *v = values;
    return v[i] < v[j] ? -1 : v[i] > v[j] ? 1 : i - j;
}

int *ost_order_by_value(ost_arena *arena, const double *values, int count) {
    int *order = OST_NEW(arena, int, count);
    if (order) {
        for (int i = 0; i < count; i++) {
            order[i] = i;
        }
        qsort_r(order, (size_t)count, sizeof *order, compare_by_value, (void *)values);
    }
    return order;
}

double *ost_midranks(ost_arena *arena, const double *values, int count) {
    int *order = ost_order_by_value(arena, values, count);
    double *ranks = OST_NEW(arena, double, count);
    if (arena->failed) {
        return NULL;
    }
    for (int first = 0, end = 1; first < count; first = end++) {
        while (end < count && values[order[end]] == values[order[first]]) {
            end++;
        }
        for (int i = first; i < end; i++) {
            ranks[order[i]] = (first + end + 1) / 2.0;
        }
    }
    ost_arena_drop(arena, order);
    return ranks;
}

double ost_rank_correlation(ost_arena *arena, const double *x, const double *y, int count) {
    const double *x_ranks = ost_midranks(arena, x, count), *y_ranks = ost_midranks(arena, y, count);
    return arena->failed ? NAN : ost_correlation(x_ranks, y_ranks, count);
}

static int cluster_limit(const int *cluster, int count) {
    int limit = 0;
    for (int i = 0; i < count; i++) {
        limit = ost_max_int(limit, cluster[i] + 1);
    }
    return limit;
}

int ost_cluster_count(ost_arena *arena, const int *cluster, int count) {
    bool *is_seen = cluster ? OST_NEW(arena, bool, cluster_limit(cluster, count)) : NULL;
    int distinct = is_seen ? 0 : count;
    for (int i = 0; is_seen && i < count; i++) {
        distinct += !is_seen[cluster[i]];
        is_seen[cluster[i]] = true;
    }
    return distinct;
}

// The sandwich variance over that of independent rows (Rao and Scott, Biometrics 1992;48:577).
double ost_design_effect(ost_arena *arena, const double *influence, const int *cluster, int count) {
    int clusters = ost_cluster_count(arena, cluster, count);
    if (clusters == count) {
        return 1;
    }
    int limit = cluster_limit(cluster, count);
    double *sums = OST_NEW(arena, double, limit), apart = 0, together = 0;
    for (int i = 0; sums && i < count; i++) {
        sums[cluster[i]] += influence[i];
        apart += ost_square(influence[i]);
    }
    for (int c = 0; sums && c < limit; c++) {
        together += ost_square(sums[c]);
    }
    if (clusters == 1 || !(apart > 1e-24)) { // nothing to judge by, so each cluster counts as one row
        return (double)count / clusters;
    }
    return ost_max(together * clusters / (clusters - 1) / (apart * count / (count - 1)), 1);
}
