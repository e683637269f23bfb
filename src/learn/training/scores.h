// How well a network predicts whole cases, by the CT paper's equations 9 to 12.
#ifndef OST_LEARN_TRAINING_SCORES_H
#define OST_LEARN_TRAINING_SCORES_H

#include "learn/dataset.h"
#include "learn/training/learner.h"

// The paper's equation divides the RMSE by the mean, but its tables look divided by the range.
typedef enum ost_score {
    OST_SCORE_R2,
    OST_SCORE_PCC,
    OST_SCORE_RMSE,
    OST_SCORE_NRMSE_MEAN,
    OST_SCORE_NRMSE_RANGE,
    OST_SCORE_COUNT,
} ost_score;

typedef struct ost_prediction {
    double *pressure_mmhg;          // [point_count]
    double scores[OST_SCORE_COUNT]; // not finite where they are undefined
} ost_prediction;

typedef struct ost_case_score {
    const ost_dataset_case *data;
    int scored_count;
    bool *is_scored; // [point_count]
    ost_prediction network, plain_1d;
} ost_case_score;

// Predicts and scores every options.score_every'th labelled point of a case, counted from its ostium.
ost_status ost_case_score_network(ost_run *run, ost_arena *arena, const ost_dataset *dataset, int case_index,
                                  const ost_learner *learner, ost_case_score *score);

// Adds the steady 1D model's prediction at those points, or NaN where the case's physiology is not known.
ost_status ost_case_score_plain_1d(ost_run *run, ost_case_score *score);

#endif
