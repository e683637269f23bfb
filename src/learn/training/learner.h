// What the training loop needs of a network.
#ifndef OST_LEARN_TRAINING_LEARNER_H
#define OST_LEARN_TRAINING_LEARNER_H

#include "base/random.h"
#include "base/run.h"
#include "learn/training/descent.h"
#include "learn/training/weights.h"

struct ost_dataset;

// A network's defaults for the options of the same names.
typedef struct ost_training_defaults {
    int batch, epochs;
    int patience; // validations without a better score before training stops; 0: it never stops early
    double learning_rate, weight_decay, huber_delta;
    ost_rate_schedule rate_schedule;
} ost_training_defaults;

// So that a run resumes exactly, all that one step hands to the next is in `weights`, and all chance comes
// from the generator that is passed in. Failures go to the run's error.
typedef struct ost_learner {
    void *self;
    ost_weights *weights; // initialised from options.seed; the loop may overwrite the values between calls
    int sample_count;     // an epoch draws each of these once
    int batch_samples;    // how many make a step; 0 for options.batch

    // Sets all of weights->gradients for the mean loss over these samples.
    ost_status (*find_gradient)(void *self, const int *samples, int count, ost_random *random, double *loss);

    // Pressures along one case of the dataset. Those that are not `wanted` may be left as they are.
    ost_status (*predict)(void *self, int case_index, const bool *wanted, double *pressure_mmhg);

    // The rest may be NULL.

    // What early stopping minimises, in place of the validation cases' mean RMSE.
    ost_status (*validate)(void *self, double *loss);

    // Called once the best weights are back, to calibrate fixed tensors and append notes to their model.
    ost_status (*finish)(void *self, ost_tensor_file *model);

    // For weights that a back end holds: AdamW's two moments, [2][trained_count] and zeroed, and its step
    // there.
    float *moments;
    ost_status (*update)(void *self, ost_adamw adamw);

    void (*close)(void *self);
} ost_learner;

typedef struct ost_network_kind {
    ost_training_defaults defaults;
    // The options that `defaults` covers are resolved by now. The model is copied before `close`.
    ost_status (*open)(ost_run *run, const struct ost_dataset *dataset, ost_learner *learner);
} ost_network_kind;

#endif
