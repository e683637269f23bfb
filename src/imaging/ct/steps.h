// Where a scan made over several heartbeats has one slab out of line with the next.
#ifndef OST_IMAGING_CT_STEPS_H
#define OST_IMAGING_CT_STEPS_H

#include "imaging/ct/vessels.h"

enum { OST_CT_MOST_STEPS = 32 };

typedef struct ost_ct_steps {
    int count;
    double slice[OST_CT_MOST_STEPS]; // the index along the image's third axis, between two slices
} ost_ct_steps;

ost_status ost_ct_steps_find(const ost_ct_scan *scan, ost_ct_steps *steps, ost_error *error);

// Whether a step passes through the station's section.
bool ost_ct_steps_cut(const ost_ct_steps *steps, const ost_ct_scan *scan, const ost_ct_station *station);

#endif
