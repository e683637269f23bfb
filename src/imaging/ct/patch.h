// The image in the plane across a vessel.
#ifndef OST_IMAGING_CT_PATCH_H
#define OST_IMAGING_CT_PATCH_H

#include "imaging/ct/vessels.h"

enum { OST_CT_PATCH_REACH = 11, OST_CT_PATCH_SIDE = 2 * OST_CT_PATCH_REACH + 1, OST_CT_PATCH_SIZE = 440 };

typedef struct ost_ct_patch {
    ost_vec3 u, v; // its axes; u lies within a slice
    double radius, step;
    double blur_mm[2]; // along u and v
    double lung_share; // of its rim
    int count;
    float x[OST_CT_PATCH_SIZE], y[OST_CT_PATCH_SIZE], value[OST_CT_PATCH_SIZE];
    float weight[OST_CT_PATCH_SIZE]; // 0 in another vessel and outside the image
} ost_ct_patch;

// Around a station of the branch `own`. With `is_even`, the sharper axis is blurred to match the other.
void ost_ct_patch_cut(const ost_ct_scan *scan, const ost_ct_vessels *vessels, const ost_ct_branch *own,
                      const ost_ct_station *station, bool is_even, ost_ct_patch *patch);

#endif
