// How much each place looks like the axis of a bright tube. It is worked out only where it is asked for.
#ifndef OST_IMAGING_CT_RIDGES_H
#define OST_IMAGING_CT_RIDGES_H

#include "imaging/ct/vessels.h"

enum { OST_CT_RIDGE_LEVELS = 3, OST_CT_RIDGE_BORDER = 3 }; // voxels this near the border have no ridge

typedef struct ost_ct_ridges {
    const ost_ct_scan *scan;
    ost_image level[OST_CT_RIDGE_LEVELS]; // ever smoother, on one grid
    ost_affine to_index;
    double spacing;
    float blood;                      // in the levels' unit
    float least[OST_CT_RIDGE_LEVELS]; // the height that noise and texture seldom reach
} ost_ct_ridges;

typedef struct ost_ct_ridge {
    float height;     // above its flanks, as a share of the blood's level; about 0.25 in a healthy artery
    float evidence;   // above 1 it is no noise
    float brightness; // as a share of the blood's level
} ost_ct_ridge;

// Covers a heart's reach around `centre`.
ost_status ost_ct_ridges_make(const ost_run *run, ost_arena *arena, const ost_ct_scan *scan, ost_vec3 centre,
                              ost_ct_ridges *ridges);

// `axis` may be NULL; otherwise it gets the tube's direction, if there is a tube.
ost_ct_ridge ost_ct_ridge_at(const ost_ct_ridges *ridges, int voxel, ost_vec3 *axis);

// -1 outside the grid or in its border.
int ost_ct_ridges_voxel(const ost_ct_ridges *ridges, ost_vec3 place);

ost_vec3 ost_ct_ridges_place(const ost_ct_ridges *ridges, int voxel);

// The finest level, as a share of the blood's.
double ost_ct_ridges_brightness(const ost_ct_ridges *ridges, ost_vec3 place);

#endif
