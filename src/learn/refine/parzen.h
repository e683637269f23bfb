// The Tree-structured Parzen Estimator: where to look next for the least loss.
#ifndef OST_LEARN_REFINE_PARZEN_H
#define OST_LEARN_REFINE_PARZEN_H

#include "base/random.h"

#include <stdbool.h>

enum { OST_TREES, OST_GREY_WEIGHT, OST_DEPTH, OST_LEARNING_RATE, OST_PARAMETERS };
enum { OST_BLIND_TRIALS = 10, OST_MOST_TRIALS = 500 };

typedef struct ost_range {
    const char *name;
    double low, high;
    bool is_whole, is_logarithmic;
} ost_range;

// The paper's Table 1, and trees that a hundred rows can fill.
extern const ost_range ost_paper_ranges[OST_PARAMETERS], ost_small_ranges[OST_PARAMETERS];

typedef struct ost_trial {
    double at[OST_PARAMETERS], loss;
} ost_trial;

// Sets trials[count].at. The first OST_BLIND_TRIALS need no earlier loss, so they may run side by side.
void ost_parzen_propose(const ost_range *ranges, ost_trial *trials, int count, ost_random *random);

#endif
