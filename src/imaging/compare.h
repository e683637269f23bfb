// How well a lumen agrees with another mask of the same arteries.
#ifndef OST_IMAGING_COMPARE_H
#define OST_IMAGING_COMPARE_H

#include "anatomy/anatomy.h"
#include "io/json.h"

// `anatomy` is that of `mask`, which is in LPS mm. The reference may lie on any grid. The caller releases
// *scores.
ost_status ost_compare_masks(ost_run *run, const ost_mask *mask, const ost_anatomy *anatomy,
                             const char *reference_path, json_t **scores);

// Lines for the terminal. NULL without memory.
const char *ost_compare_text(ost_arena *arena, const json_t *scores);

#endif
