// The wide, evenly bright spaces of a scan: the aorta, the chambers, the great vessels and some bones.
#ifndef OST_IMAGING_CT_POOLS_H
#define OST_IMAGING_CT_POOLS_H

#include "imaging/ct/vessels.h"

#define OST_CT_LEAST_BLOOD_HU 150 // unenhanced blood has 45, and a diagnostic scan 250 or more

typedef struct ost_ct_pool {
    double level, radius_mm, volume_ml;
    double likeness; // to an ascending aorta
    int rim_count;
    ost_vec3 *rim; // [rim_count] places just inside its wall
} ost_ct_pool;

typedef struct ost_ct_pools {
    int count;
    ost_ct_pool *at; // [count], the likeliest aorta first
    ost_vec3 centre; // of them all, in which the heart weighs most
} ost_ct_pools;

ost_status ost_ct_pools_find(const ost_run *run, ost_arena *arena, const ost_ct_scan *scan,
                             ost_ct_pools *pools);

// Sets the scan's `ringing` from the wall of the first pool that is as bright as its blood, if there is one.
void ost_ct_pools_learn_ringing(ost_ct_scan *scan, const ost_ct_pools *pools);

#endif
