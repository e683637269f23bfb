// Where a training run stands, and the file from which it resumes.
#ifndef OST_LEARN_TRAINING_CHECKPOINT_H
#define OST_LEARN_TRAINING_CHECKPOINT_H

#include "learn/training/weights.h"

typedef struct ost_validation {
    double step;
    double training_loss; // the mean since the validation before
    double loss;          // NaN without validation cases
} ost_validation;

typedef struct ost_checkpoint {
    const char *path;
    int setting_count;
    ost_tensor_note *settings; // [setting_count]: all that the run's course depends on

    int step;        // how many are done
    double loss_sum; // since the last validation
    int validation_count;
    ost_validation *validations; // [validation_count]
    ost_weights *weights;
    float *moments;     // [2][weights->trained_count]
    float *best_values; // [weights->count]: at the best validation
} ost_checkpoint;

// Takes up the file's state, if there is a file. One with other settings is refused.
ost_status ost_checkpoint_resume(ost_arena *arena, ost_checkpoint *state, ost_error *error);

// Replaces the file in one move, so that a kill leaves either the old state or the new.
ost_status ost_checkpoint_save(const ost_checkpoint *state, ost_error *error);

#endif
