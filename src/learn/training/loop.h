// Trains any network on a dataset: batches, AdamW, validation, early stopping and checkpoints.
#ifndef OST_LEARN_TRAINING_LOOP_H
#define OST_LEARN_TRAINING_LOOP_H

#include "learn/training/checkpoint.h"
#include "learn/training/scores.h"

typedef struct ost_training {
    const char *network; // as --network names it
    size_t parameter_count;
    int sample_count, batch_samples;
    int resumed_step, step, best_step;
    bool has_stopped_early;
    int validation_count;
    ost_validation *validations; // [validation_count]
    ost_tensor_file model;       // the weights at `best_step`
    ost_split scored_split;      // the test cases, unless there are none
    int score_every, score_count;
    ost_case_score *scores; // [score_count]
} ost_training;

// Trains training->network, resuming from the checkpoint in `folder` if there is one. It resolves the options
// that were left at auto. The run's arena owns the result.
ost_status ost_train(ost_run *run, const ost_dataset *dataset, const ost_network_kind *kind,
                     const char *folder, ost_training *training);

#endif
