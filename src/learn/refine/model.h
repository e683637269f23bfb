// A fitted refinement as a file, and its use on a new lesion. Using one does not need XGBoost.
#ifndef OST_LEARN_REFINE_MODEL_H
#define OST_LEARN_REFINE_MODEL_H

#include "learn/refine/refine.h"

// `simulation` is an object that says under which settings the cohort was simulated, or is null.
// Returns NULL without memory.
const char *ost_refiner_text(ost_arena *arena, const ost_refinement *refinement, json_t *simulation);

typedef struct ost_refiner_input {
    const char *column, *level, *levels; // as in ost_feature
    bool is_simulated;                   // it comes from the lesion's row, not from --clinical
    ost_scale scale;
} ost_refiner_input;

typedef struct ost_refiner {
    json_t *file; // owns the texts; the caller releases it, even after a failure
    json_t *simulation, *validation, *trees;
    double start;
    int input_count;
    ost_refiner_input *inputs; // [input_count]
} ost_refiner;

ost_status ost_refiner_read(ost_arena *arena, const char *path, ost_refiner *refiner, ost_error *error);

// What to add to the simulated FFR. `standardised` has a value for each input.
double ost_refiner_correction(const ost_refiner *refiner, const float *standardised);

#endif
