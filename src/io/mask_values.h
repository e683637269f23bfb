// Deciding what a volume's values mean, and so which voxels are lumen.
#ifndef OST_IO_MASK_VALUES_H
#define OST_IO_MASK_VALUES_H

#include "io/mask_scan.h"

// Leaves the lumen's voxels in the samples of `scan`, with values from 0 to 1, or says what the volume is
// if it is no mask. `arena` owns the samples.
ost_status ost_mask_find_lumen(ost_run *run, ost_arena *arena, const ost_volume *volume, ost_scan *scan);

// Whether the values are on the scale of a CT or an MR image, and so neither labels nor probabilities.
bool ost_volume_is_grey(ost_run *run, const ost_volume *volume);

// Adds the labels that run->options.label names to the choice.
ost_status ost_mask_parse_labels(const ost_run *run, const ost_volume *volume, ost_choice *choice);

// `count` includes the voxels that are under half lumen.
ost_status ost_mask_check_amount(const ost_volume *volume, int64_t inside, int64_t count, ost_error *error);

// Says that the values were read as probabilities, and warns if none is near certain.
void ost_mask_remark_on_scale(ost_run *run, double highest, double scale);

#endif
