// Mutual information between two quantities.
#ifndef OST_LEARN_REFINE_INFORMATION_H
#define OST_LEARN_REFINE_INFORMATION_H

#include "base/arena.h"
#include "base/random.h"

// In nats, and at least 0. `random` parts equal values. Without memory it marks `arena`.
double ost_mutual_information(ost_arena *arena, const double *x, const double *y, int count,
                              ost_random *random);

#endif
