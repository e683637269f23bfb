// Coarser copies of a scan, with voxels as nearly cubic as its axes allow.
#ifndef OST_IMAGING_CT_RESAMPLE_H
#define OST_IMAGING_CT_RESAMPLE_H

#include "imaging/ct/vessels.h"

// The part within `reach` of `centre` along each axis, kept between `floor` and `ceiling`.
typedef struct ost_ct_resampling {
    ost_vec3 centre;
    double reach, spacing;
    float floor, ceiling;
} ost_ct_resampling;

ost_status ost_ct_scan_resample(const ost_run *run, ost_arena *arena, const ost_ct_scan *scan,
                                const ost_ct_resampling *how, ost_image *copy);

// Filters by 1 4 6 4 1, with taps `stride` voxels apart, which adds stride squared to the blur's variance.
ost_status ost_ct_smooth(const ost_run *run, ost_arena *arena, const ost_image *image, int stride,
                         ost_image *smooth);

#endif
