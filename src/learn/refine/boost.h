// What the XGBoost module does: one regression, from rows to predictions.
#ifndef OST_LEARN_REFINE_BOOST_H
#define OST_LEARN_REFINE_BOOST_H

#include <ostium/error.h>
#include <stdbool.h>

typedef struct ost_boost_task {
    int width, train_count, test_count;
    const float *rows;            // [train_count + test_count][width]
    const float *target, *weight; // [train_count]
    int trees, depth;
    double learning_rate, start; // the prediction before the first tree
    float *predicted;            // [test_count], to be filled
    bool wants_model;
    char *model; // then set to XGBoost's JSON, which the caller frees
} ost_boost_task;

// Uses the calling thread alone. Several may run at once.
typedef ost_status ost_booster(ost_boost_task *task, ost_error *error);

#endif
