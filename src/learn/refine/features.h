// The numbers that a refinement may learn from, made from a cohort's columns.
#ifndef OST_LEARN_REFINE_FEATURES_H
#define OST_LEARN_REFINE_FEATURES_H

#include "stats/cohort/cohort.h"

// A numeric column, or whether a categorical one has a given level.
typedef struct ost_feature {
    const char *name; // "age", or "sex=male"
    int column;
    const char *level, *levels; // its own, and all that the column often has, a line each; or NULL
    bool is_simulated;          // one of Ostium's own, which cannot know the measurement
    double *values;             // [row_count]; NaN where missing
} ost_feature;

typedef struct ost_features {
    int count;
    ost_feature *at;     // [count]
    bool has_ffr;        // the first is the simulated FFR
    const char **barred; // [column_count]: why a column is no feature, or NULL
} ost_features;

// `own_columns` are those of lesions.csv, ending with NULL.
ost_status ost_features_make(ost_run *run, const ost_cohort *cohort, const char *const *own_columns,
                             ost_features *features);

// Whether a column's name has one of the words in `list`, a line each.
bool ost_name_has_word(const char *name, const char *list);

// These say why a column gives the measured FFR away, or return NULL.
const char *ost_leak_in_name(const char *name);
const char *ost_leak_in_values(ost_arena *arena, const ost_cohort *cohort, const double *values);

// Whether the ratio, sum or difference of two columns is the measured FFR, as with Pd and Pa.
bool ost_leak_in_pair(const ost_cohort *cohort, const double *a, const double *b);

#endif
