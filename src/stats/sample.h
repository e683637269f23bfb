// Moments, ranks and clustering of plain arrays.
#ifndef OST_STATS_SAMPLE_H
#define OST_STATS_SAMPLE_H

#include "base/arena.h"

// Of two arrays. The sums of squares and products are about the means.
typedef struct ost_moments {
    double mean_x, mean_y, xx, yy, xy;
} ost_moments;

ost_moments ost_moments_of(const double *x, const double *y, int count);

// Pearson's r; NaN if either array is constant.
double ost_correlation(const double *x, const double *y, int count);

// The indices by rising value, equal ones in their given order. NULL without memory.
int *ost_order_by_value(ost_arena *arena, const double *values, int count);

// Ranks from 1, with ties sharing their mean. NULL without memory.
double *ost_midranks(ost_arena *arena, const double *values, int count);

// Spearman's rho.
double ost_rank_correlation(ost_arena *arena, const double *x, const double *y, int count);

// By how much clustering multiplies the variance of an estimate, at least 1. `influence` is each row's
// share in that estimate's error, and `cluster` holds small numbers from 0; if it is NULL the effect is 1.
double ost_design_effect(ost_arena *arena, const double *influence, const int *cluster, int count);

// How many distinct clusters there are; `count` if `cluster` is NULL.
int ost_cluster_count(ost_arena *arena, const int *cluster, int count);

#endif
