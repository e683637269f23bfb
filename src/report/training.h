// What `ostium train` reports.
#ifndef OST_REPORT_TRAINING_H
#define OST_REPORT_TRAINING_H

#include "learn/training/loop.h"

// Adds the run's course and each case's scores to `result`.
void ost_training_json(const ost_training *training, json_t *result);

// NULL without memory.
const char *ost_training_summary(ost_arena *arena, const ost_training *training);

// The subject of these is an ost_training.
ost_status ost_training_write_predictions(const void *subject, const char *path, ost_error *error);
ost_status ost_training_draw_errors(const void *subject, const char *path, ost_error *error);

#endif
