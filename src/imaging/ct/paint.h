// From measured vessels to a mask on the image's grid.
#ifndef OST_IMAGING_CT_PAINT_H
#define OST_IMAGING_CT_PAINT_H

#include "imaging/ct/vessels.h"

// Each voxel gets the share of its volume that is lumen. A throat narrower than a voxel keeps a thread of
// voxels just over one half, so that it stays open. `extra` voxels are added, in any order.
ost_status ost_ct_vessels_paint(ost_arena *arena, const ost_ct_scan *scan, const ost_ct_vessels *vessels,
                                const ost_voxel *extra, int extra_count, ost_mask *mask, ost_error *error);

#endif
